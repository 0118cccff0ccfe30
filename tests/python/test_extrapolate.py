import hitweave
import numpy as np
import pytest


@pytest.fixture
def result():
    sample = hitweave.simulate("ft", 60)
    return hitweave.reconstruct("ft", sample["hits"])


def test_each_track_gets_a_row_at_the_plane(result):
    wall = hitweave.extrapolate(result, z_cm=774)
    for key in ("event", "track"):
        np.testing.assert_array_equal(wall[key], result["tracks"][key])
    reached = wall["reached"] == 1
    assert reached.mean() > 0.9
    assert (wall["z_cm"][reached] == 774).all()
    assert (wall["path_cm"][reached] > 774 - result["tracks"]["z_cm"][reached]).all()
    bend = (wall["tx"] - result["tracks"]["tx"])[reached]
    np.testing.assert_array_equal(np.sign(bend), -result["tracks"]["charge"][reached])


@pytest.mark.parametrize("name", ["out", "out.h5"])
def test_a_stored_result_brings_its_field(result, name):
    result.write(name)
    expected = hitweave.extrapolate(result, z_cm=0)
    np.testing.assert_allclose(hitweave.extrapolate(name, z_cm=0)["x_cm"], expected["x_cm"], atol=1e-3)
    without = hitweave.extrapolate(name, z_cm=0, settings={"field.solenoid_t": 0})
    assert np.nanmedian(np.hypot(without["x_cm"], without["y_cm"])) > 3 * np.nanmedian(
        np.hypot(expected["x_cm"], expected["y_cm"])
    )


def test_a_straw_tube_track_reaches_only_the_planes_that_it_can():
    result = hitweave.reconstruct("stt", hitweave.simulate("stt", 100)["hits"])
    there = hitweave.extrapolate(result, z_cm=100)
    assert not there["reached"][result["tracks"]["has_z"] == 0].any()
    assert np.isnan(there["x_cm"][there["reached"] == 0]).all()
    assert there["reached"][result["tracks"]["tan_dip"] > 1].all()


def test_a_result_of_version_0_1_is_carried_too(source):
    assert hitweave.extrapolate(source / "tests/stored/1/ft.h5", z_cm=774)["reached"].any()


def test_refusals_name_their_cause(result):
    with pytest.raises(hitweave.InputError, match="z_cm"):
        hitweave.extrapolate(result, z_cm=float("inf"))
    with pytest.raises(hitweave.InputError, match="tracks"):
        hitweave.extrapolate(hitweave.simulate("ft", 1), z_cm=0)
