"""What a reader of the pictures would trip over."""

from itertools import pairwise

import hitweave
import numpy as np
import pandas as pd
import pytest
from hitweave import plots


def run_of(detector, events, **settings):
    sample = hitweave.simulate(detector, events, settings=settings)
    return plots.Run(hitweave.reconstruct(detector, sample["hits"]), sample["hits"], sample)


@pytest.fixture(scope="module")
def muons():
    return run_of("ft", 1000, **{"simulate.p_min_gev": 0.3, "simulate.p_max_gev": 8.0})


def test_the_resolution_against_momentum_shows_the_figure_of_evaluate(muons):
    widths, biases = (axes.lines[0] for axes in plots.momentum_resolution(muons).axes)
    expected = muons.evaluation.figures["p_resolution"].value
    assert np.median(widths.get_ydata()) == pytest.approx(expected, rel=0.15)
    assert np.abs(biases.get_ydata()).max() < expected
    assert 0.3 < widths.get_xdata().min() < 0.6 < 4 < widths.get_xdata().max() < 8


def test_a_wrong_field_shows_as_a_bias_at_all_momenta():
    sample = hitweave.simulate("stt", 300)
    result = hitweave.reconstruct("stt", sample["hits"], settings={"field.bz_t": 2.2})
    biases = plots.momentum_resolution(plots.Run(result, sample["hits"], sample)).axes[1].lines[0].get_ydata()
    assert biases == pytest.approx(10, abs=1.5)


def test_the_side_view_follows_the_true_particles(muons):
    side = next(axes for axes in plots.event_display(muons, 0).axes if axes.get_ylabel() == "y [cm]")
    truth = muons.truth["particles"].to_pandas().query("event == 0 and n_chambers == 6")
    starts = np.array([line.get_ydata()[0] for line in side.lines[::2]])
    assert len(truth) > 0
    assert all(np.abs(starts - y).min() < 1 for y in truth["y_cm"])


@pytest.mark.parametrize(
    "draw", [plots.spectra, plots.efficiency, plots.ghosts, plots.event_display, plots.layer_efficiency]
)
def test_no_label_or_legend_hides_another_or_the_data(draw, muons):
    figure = draw(muons)
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    for axes in figure.axes:
        low, high = axes.get_xlim()
        labels = [own for own in axes.get_xticklabels(which="both") if own.get_text()]
        boxes = [own.get_window_extent() for own in labels if low <= own.get_position()[0] <= high]
        assert not any(left.overlaps(right) for left, right in pairwise(sorted(boxes, key=lambda box: box.x0)))
        assert not any(legend.get_window_extent().fully_overlaps(axes.bbox) for legend in legends)


def test_no_point_stands_for_a_handful_of_particles(muons):
    for axes in plots.efficiency(muons).axes:
        bars = axes.containers[0].lines[2][1].get_segments()
        assert max(abs(top[1] - bottom[1]) for bottom, top in bars) < 12


def test_one_huge_cluster_does_not_set_the_axis():
    hits = hitweave.simulate("velo", 2)["hits"].to_pandas()[["event", "sensor", "col", "row"]]
    column, row = np.divmod(np.arange(2500), 50)
    hits = pd.concat([hits, pd.DataFrame({"event": 1, "sensor": 7, "col": column, "row": row})])
    sizes = plots.spectra(plots.Run(hitweave.reconstruct("velo", hits), hits)).axes[0]
    assert sizes.get_xlim()[1] < 20
    assert "beyond the axis" in sizes.get_title("right")


@pytest.mark.parametrize(("events_with_noise", "is_hot"), [(1, False), (2, False), (100, True)])
def test_a_straw_is_hot_only_if_it_fires_in_many_events(events_with_noise, is_hot):
    hits = hitweave.simulate("stt", 100)["hits"].to_pandas()
    noise = {"event": np.arange(200) % events_with_noise, "straw": 700, "radius_cm": np.linspace(0, 0.5, 200)}
    hits = pd.concat([hits, pd.DataFrame(noise)]).sort_values("event")
    run = plots.Run(hitweave.reconstruct("stt", hits, settings={"field.bz_t": 2}), hits)
    assert plots.suspect_channels(run)["straw"].tolist() == [700] * is_hot
