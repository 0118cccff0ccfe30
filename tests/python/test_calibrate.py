import hitweave
import numpy as np
import pytest
from hitweave import plots

FLAWED = {"simulate.flaws": 1, "simulate.drift_times": True}


def test_arrays_give_the_settings_and_the_folder_of_the_command(command):
    drawing = hitweave.geometry("straws").to_pandas()
    sample = hitweave.simulate("straws", 2000, settings=FLAWED)
    hits = {name: sample["hits"][name] for name in ("event", "straw", "drift_time_ns")}
    found = hitweave.calibrate("straws", hits, "cal", settings={"geometry": drawing})
    result = hitweave.reconstruct("straws", hits, settings=found.settings, tables=["tracks", "track_hits", "residuals"])
    assert hitweave.evaluate("straws", result, sample)["efficiency"] > 99
    assert result.to_awkward().tracks.residuals.straw.ndim == 3

    sample.write("run")
    command("reco", "straws", "run", "--config", "cal/conditions.toml", "-o", "out")
    np.testing.assert_array_equal(hitweave.read("out")["tracks"]["tx"], result["tracks"]["tx"])

    # A result without the table gets the same residuals for its pictures.
    kept, again = plots.Run(result, hits).residuals, plots.Run("out", "run").residuals
    np.testing.assert_array_equal(kept["residual_cm"], again["residual_cm"])
    fired = again["row"] >= 0
    np.testing.assert_array_equal(hits["straw"][again["row"][fired]], again["straw"][fired])
    assert plots.calibration(found).axes[1].lines[1].get_ydata().sum() > 20000


def test_what_cannot_be_calibrated_raises():
    with pytest.raises(hitweave.InputError, match="too few tracks"):
        hitweave.calibrate("straws", hitweave.simulate("straws", 200, settings=FLAWED)["hits"])
    with pytest.raises(hitweave.InputError, match="straws, ft and stt"):
        hitweave.calibrate("pf", {})


@pytest.mark.parametrize("is_stream", [False, True])
def test_the_trackers_of_a_chain_have_their_residuals(is_stream):
    sample = hitweave.simulate("panda", 40, settings={"simulate.stream": is_stream})
    chain = plots.Run(hitweave.reconstruct("panda", sample["hits"]), sample["hits"])
    for run in map(chain.tracker, chain.trackers):
        table = run.residuals
        assert sorted(table["row"][table["on_track"] != 0]) == sorted(run.used)
