"""Each window of a timeline is an ordinary analysis."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphinfo as gi

from .planted import switching_modules


@pytest.fixture(scope="module")
def switching():
    return switching_modules(np.random.default_rng(0))


def test_each_window_is_an_ordinary_analysis(switching):
    graph = nx.Graph(["ab", "bc", "ac", "ad", "bd", "de"])
    found = gi.timeline(switching, graph, window=8000, step=6000, width=0.5, start=10)
    frame = found.to_frame()
    assert found.windows["start"].tolist() == [10 + 3000 * k for k in range(8)]
    for window, first in enumerate(range(0, 42_001, 6000)):
        expected = gi.connected_information(switching.take_rows(slice(first, first + 8000)), graph)
        assert found.atoms.iloc[window].to_dict() == pytest.approx(expected.atoms, abs=1e-9)
        assert found.total.iloc[window] == pytest.approx(expected.value, abs=1e-9)
    assert frame.groupby("window")["term"].sum().tolist() == pytest.approx(found.total.tolist())


def test_windows_are_corrected_as_ordinary_analyses_are(switching):
    graph = nx.Graph(["ab", "bc", "ac", "ad", "bd", "de"])
    found = gi.timeline(switching, graph, window=10_000)
    expected = gi.connected_information(found.result(3).data, graph)
    graph.clear()
    assert expected.value == pytest.approx(found.total.iloc[3])
    assert (found.chance.iloc[3], found.corrected.iloc[3]) == (expected.chance, expected.corrected)
    frame = found.to_frame().query("window == 3")
    assert frame["factor"] @ frame["corrected"] == pytest.approx(expected.corrected)
    assert found.chance_levels.iloc[3].to_dict() == pytest.approx(expected.chance_atoms)
    assert gi.timeline(switching, gi.learn_graph, window=25_000).corrected.isna().all()


def test_a_switch_of_modules_is_located(switching):
    fixed = gi.timeline(switching, [tuple("abc")], window=2000, step=500)
    assert abs(fixed.switch - 30_000) <= 500
    relearned = gi.timeline(switching, gi.learn_graph, window=5000)
    assert relearned.switch == 30_000
    assert gi.timeline(switching, gi.learn_graph, window=6000, step=2000).switch == 30_000
    present = relearned.atoms.notna()
    assert present[frozenset("abc")].tolist() == [True] * 6 + [False] * 4
    assert present[frozenset("cef")].tolist() == [False] * 6 + [True] * 4
    assert "{a, b, c}" in repr(relearned)


def test_trials_are_aligned_even_when_interleaved_and_uneven():
    rng = np.random.default_rng(0)
    time, trial = np.divmod(np.arange(30 * 200 - 50), 200)
    a, b = rng.integers(2, size=(2, len(time)))
    frame = pd.DataFrame({"a": a, "b": np.where((time >= 10) & (time < 20), a, b), "trial": trial})
    data = gi.Distribution.from_samples(frame, groups="trial")
    found = gi.timeline(data, [("a", "b")], window=10, align=True, start=-10)
    assert found.total.round(1).to_dict() == {-5: 0, 5: 1, 15: 0}
    assert found.windows["n"].tolist() == [2000, 2000, 1500]


def test_spike_bins_keep_their_clock():
    spikes = {unit: np.random.default_rng(unit).uniform(0, 100, 300) for unit in (0, 1)}
    epochs = gi.bin_spikes(spikes, 0.1, start=[10, 60], stop=[30, 80])
    assert gi.timeline(epochs, window=100).total.index.tolist() == pytest.approx([15, 25, 65, 75])
    aligned = gi.timeline(epochs, window=100, align=True)
    assert aligned.total.index.tolist() == pytest.approx([5, 15])
    table = pd.DataFrame({"trial": np.arange(300) % 5, "unit": np.arange(300) % 2})
    trials = gi.bin_spikes(table.assign(time=spikes[0] / 100 - 0.5), 0.05, start=-0.5, stop=0.5)
    aligned = gi.timeline(trials, window=10, align=True)
    assert aligned.windows["start"].tolist() == pytest.approx([-0.5, 0])


def test_dropped_rows_keep_their_time():
    a, b = np.random.default_rng(0).integers(2, size=(2, 1000)).astype(float)
    b[600:], a[:150:2] = a[600:], np.nan
    data = gi.Distribution.from_samples(pd.DataFrame({"a": a, "b": b}), missing="drop")
    found = gi.timeline(data, window=100)
    assert (found.switch, found.windows["n"].tolist()[:3]) == (600, [50, 75, 100])


@pytest.mark.parametrize(
    ("options", "option"),
    [
        ({"window": 60_000}, "window"),
        ({"window": 0.5}, "window"),
        ({"window": 10, "step": 0}, "step"),
        ({"window": 10, "width": 0}, "width"),
        ({"window": 10, "align": True}, "align"),
    ],
)
def test_bad_windows_are_named(switching, options, option):
    with pytest.raises(gi.InputError) as refusal:
        gi.timeline(switching, **options)
    assert refusal.value.option == option


def test_counts_have_no_timeline():
    with pytest.raises(ValueError, match="no order in time"):
        gi.timeline(gi.datasets.autoworkers(), window=10)


def test_constant_variables_have_a_flat_timeline():
    assert gi.timeline(np.zeros((40, 3), int), window=10).total.tolist() == [0] * 4
