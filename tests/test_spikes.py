"""Binning spikes and discretising signals."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from graphinfo._utils.errors import InputError, TooLargeError
from graphinfo.data.discretise import discretise
from graphinfo.io.spikes import bin_spikes

TRAINS = {0: [0.3, 0.6, 0.7], 1: [0.05, 0.61, 0.62]}
TABLE = pd.DataFrame([(u, t) for u in TRAINS for t in TRAINS[u]], columns=["unit", "time"])


def fired(data):
    return {name: np.flatnonzero(column).tolist() for name, column in data.to_frame().items()}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("width", "start"), [(100, 0), (1, 0), (20, 1300), (7, -2100)])
def test_bins_agree_with_whole_milliseconds(dtype, width, start):
    ticks = np.random.default_rng(0).integers(-3000, 60_000, 4000)
    data = bin_spikes(
        {"a": (ticks / 1000).astype(dtype)}, width / 1000, start=start / 1000, stop=50, max_count=99
    )
    n_bins = (50_000 - start) // width
    expected = np.bincount((ticks[ticks >= start] - start) // width)[:n_bins]
    assert data.to_frame()["a"].tolist() == expected.tolist()
    assert f"Left out {4000 - expected.sum()} spikes" in data.notes[1]


@pytest.mark.parametrize(
    "times",
    [
        TRAINS,
        list(TRAINS.values()),
        TABLE,
        TABLE[["time", "unit"]].set_axis(["x", "y"], axis=1),
        TABLE.assign(amplitude=1.5),
        TABLE.assign(time=pd.to_timedelta(TABLE["time"] * 1000, unit="ms").dt.round("ms")),
    ],
)
def test_every_form_gives_one_raster(times):
    data = bin_spikes(times, 0.1, start=0, stop=1)
    assert fired(data) == {0: [3, 6, 7], 1: [0, 6]}
    assert (data.n, data.rows, data.states[1]) == (10, "series", (0, 1))
    assert sparse.issparse(data.store.codes)


def test_files(tmp_path):
    TABLE.to_csv(tmp_path / "long.csv", index=False)
    np.save(tmp_path / "long.npy", TABLE.to_numpy())
    np.savez(tmp_path / "long.npz", **TABLE)
    np.savez(tmp_path / "units.npz", **{str(unit): times for unit, times in TRAINS.items()})
    cells = np.empty(2, object)
    cells[:] = [np.array(times) for times in TRAINS.values()]
    io.savemat(tmp_path / "cells.mat", {"spikes": cells, "rate": 1})
    for path in tmp_path.iterdir():
        assert fired(bin_spikes(path, 0.1, start=0, stop=1)) == {0: [3, 6, 7], 1: [0, 6]}, path


def test_silent_units_are_kept():
    assert fired(bin_spikes({"a": [0.5], "b": []}, 1, start=0, stop=2)) == {"a": [0], "b": []}
    assert fired(bin_spikes(TABLE, 0.1, start=0, stop=1, units=[5, "1"])) == {5: [], 1: [0, 6]}
    assert "Kept 1 silent unit." in bin_spikes(TABLE, 0.1, start=0, stop=1, units=[5, 1]).notes


def test_epochs_and_trials_become_groups():
    data = bin_spikes(TRAINS, 0.1, start=[0.6, 0], stop=[0.8, 0.45])
    assert fired(data) == {0: [0, 1, 5], 1: [0, 2]}
    assert data.groups.tolist() == [0, 0, 1, 1, 1, 1]
    data = bin_spikes(TABLE.assign(trial=[1, 1, 2, 2, 1, 1]), 0.1, start=0, stop=1)
    assert fired(data) == {0: [3, 6, 17], 1: [6, 10]}
    assert np.bincount(data.groups).tolist() == [10, 10]


@pytest.mark.parametrize(
    ("times", "width", "span", "message"),
    [
        (TRAINS, 0.1, (None, None), "from 0.05 to 0.7.*start="),
        (TRAINS, 0, (0, 1), "positive"),
        (TRAINS, 20, (0, 1), "same unit"),
        (TRAINS, 0.1, (1, 0), "after"),
        (TRAINS, 0.1, (5, 6), "No spike"),
        (TRAINS, 0.1, ([0, 1], 2), "one time each"),
        ({"a": [0.1, np.nan]}, 0.1, (0, 1), "NaN"),
        ([0.1, 0.2], 0.1, (0, 1), "one list of times"),
        (TABLE.assign(cluster=1), 0.1, (0, 1), "columns="),
        (
            pd.DataFrame({"unit": 0, "time": np.arange(40) / 10, "trial": np.arange(40) // 20}),
            0.1,
            (0, 4),
            "follow one another",
        ),
    ],
)
def test_refusals(times, width, span, message):
    with pytest.raises(InputError, match=message):
        bin_spikes(times, width, start=span[0], stop=span[1])


def test_a_nanosecond_over_an_hour_is_refused():
    with pytest.raises(TooLargeError, match=r"3.6e\+12"):
        bin_spikes(TRAINS, 1e-9, start=0, stop=3600)


def test_discretise_matches_its_definition():
    signals = np.random.default_rng(0).normal([0, 50], [1, 9], (300, 2))
    before = signals.copy()
    scores = (signals - signals.mean(axis=0)) / signals.std(axis=0)
    assert np.array_equal(discretise(signals), scores > 0)
    assert np.array_equal(discretise(signals, z=[-1, 1]), np.digitize(scores, [-1, 1]))
    assert np.bincount(discretise(signals, quantiles=3)[:, 1]).tolist() == [100, 100, 100]
    assert discretise(signals, quantiles=0.9).sum(axis=0).tolist() == [30, 30]
    assert np.array_equal(signals, before)


def test_discretise_keeps_labels_gaps_and_constants():
    frame = pd.DataFrame({"a": [1, np.nan, 3], "b": 0.1, "c": np.nan}, index=[5, 6, 7])
    expected = pd.DataFrame({"a": [0, np.nan, 1], "b": 0, "c": np.nan}, index=[5, 6, 7])
    pd.testing.assert_frame_equal(discretise(frame), expected, check_dtype=False)


@pytest.mark.parametrize(
    ("signals", "options", "message"),
    [
        ([[1.0]], {"z": 1, "quantiles": 2}, "not both"),
        ([[1.0]], {"quantiles": [90]}, "between 0 and 1"),
        ([[1.0]], {"quantiles": 10**12}, "100 levels"),
        ([[np.inf]], {}, "infinity"),
        (pd.DataFrame({"a": ["x"]}), {}, "'a' must be numbers"),
    ],
)
def test_discretise_refusals(signals, options, message):
    with pytest.raises(InputError, match=message):
        discretise(signals, **options)


def test_single_precision_beside_double():
    edges = np.arange(0, 2000, 3)
    data = bin_spikes([(edges / 1000).astype(np.float32), [0.5]], 0.001, start=0, stop=2)
    assert np.flatnonzero(data.to_frame()[0]).tolist() == edges.tolist()


def test_whole_times_before_their_units():
    names = ["sample", "cluster"]
    table = pd.DataFrame(zip([5, 15, 17, 25, 31, 38], [7, 9] * 3, strict=True), columns=names)
    data = bin_spikes(table, 10, start=0, stop=40)
    assert data.to_frame().to_dict("list") == {7: [1, 1, 0, 1], 9: [0, 1, 1, 1]}
    with pytest.raises(InputError, match="columns="):
        bin_spikes(table.to_numpy(), 10, start=0, stop=40)
    assert bin_spikes(table.to_numpy(), 10, start=0, stop=40, columns=[1, 0]).variables == (7, 9)


def test_one_column_a_unit():
    table = pd.DataFrame({"unit a": [0.1, 0.3, 0.35], "unit b": [0.2, None, None]})
    data = bin_spikes(table, 0.1, start=0, stop=0.4)
    assert data.to_frame().to_dict("list") == {"unit a": [0, 1, 0, 1], "unit b": [0, 0, 1, 0]}


def test_units_beside_times_are_not_trains():
    units, times = [0, 1, 0, 1], [0.1, 0.2, 0.5, 0.7]
    for given in (times, units), list(zip(units, times, strict=True)):
        with pytest.raises(InputError, match="units beside times"):
            bin_spikes(given, 0.1, start=0, stop=2)


def test_epochs_that_overlap_absurdly_are_refused():
    with pytest.raises(TooLargeError, match="overlap"):
        bin_spikes([np.linspace(0, 1, 10**5)], 0.1, start=[0] * 10**4, stop=[1] * 10**4)


def test_a_matlab_array_of_structs(tmp_path):
    from scipy.io import savemat

    units = np.array([([0.1, 0.3], "a"), ([0.2], "b")], [("times", object), ("name", object)])
    savemat(tmp_path / "units.mat", {"units": units})
    data = bin_spikes(tmp_path / "units.mat", 0.1, start=0, stop=0.4)
    assert data.to_frame().to_dict("list") == {0: [0, 1, 0, 1], 1: [0, 0, 1, 0]}


def test_quantiles_keep_a_signal_that_ties_at_the_top():
    signals = [[0, 3], [1, 3], [1, 3], [1, 3], [0.5, 3]]
    assert discretise(signals, quantiles=2).T.tolist() == [[0, 1, 1, 1, 0], [0] * 5]


SPARSE = pd.DataFrame({"trial": [0, 0, 2, 3, 5], "unit": [0, 1, 0, 1, 1], "time": 0.05})


def test_trials_with_no_spikes_are_asked_for_and_kept():
    binned = partial(bin_spikes, width=0.1, start=0, stop=0.1)
    with pytest.raises(InputError, match=r"lacks 2.*trials=range\(0, 6\)"):
        binned(SPARSE)
    with pytest.raises(InputError, match="trials="):
        binned(SPARSE.assign(trial=list("aabcd")))
    data = binned(SPARSE, trials=range(8))
    assert (data.n, fired(data)) == (8, {0: [0, 2], 1: [0, 3, 5]})
    assert "Kept 4 trials with no spikes." in data.notes
    assert binned(SPARSE.assign(trial=pd.Categorical(SPARSE["trial"], range(8)))).n == 8
    assert binned(SPARSE.assign(trial=["t9", "t9", "t10", "t11", "t12"])).n == 4
    data = binned(SPARSE, trials=["5", "1", "0"], units=[1])
    assert (fired(data), data.notes[-1]) == ({1: [0, 2]}, "Left out 2 trials not named: 2, 3.")
    with pytest.raises(InputError, match="a trial column"):
        binned(TABLE, trials=[1])


def test_a_gap_among_well_filled_trials_is_only_noted():
    data = bin_spikes(pd.concat([SPARSE] * 9), 0.1, start=0, stop=0.1)
    assert data.n == 4
    assert "Of the trials 0 to 5, the table lacks 2." in data.notes[-1]


def test_counts_that_look_like_missing_codes_are_counts():
    times = {"a": [0.5, *np.linspace(1.1, 1.9, 9)], "b": [0.5]}
    assert bin_spikes(times, 1, start=0, stop=50, max_count=10).states["a"] == (0, 1, 9)


@pytest.mark.parametrize("turn", [False, True])
def test_a_matrix_padded_with_nan(turn):
    matrix = np.array([[0.1, 0.2, 0.35, 0.5], [0.2, np.nan, np.nan, np.nan], [0, 0.3, 0.7, np.nan]])
    data = bin_spikes(matrix.T if turn else matrix, 0.1, start=0, stop=1)
    assert fired(data) == {0: [1, 2, 3, 5], 1: [2], 2: [0, 3, 7]}


def test_a_padded_matrix_with_more_units_than_spikes():
    matrix = np.array([[0.1, 0.2, 0.3], [0.5, np.nan, np.nan], [0.0, 0.1, np.nan], [0.2, 0.3, 0.4]])
    with pytest.raises(InputError, match="unit_axis="):
        bin_spikes(matrix, 0.1, start=0, stop=1)
    assert bin_spikes(matrix, 0.1, start=0, stop=1, unit_axis=0).variables == (0, 1, 2, 3)


def test_units_that_are_numbered_within_each_channel():
    table = pd.DataFrame({"channel": [3, 3, 4], "unit": [1, 2, 1], "time": [0.1, 0.2, 0.3]})
    assert fired(bin_spikes(table, 0.1, start=0, stop=1)) == {"3_1": [1], "3_2": [2], "4_1": [3]}
    assert bin_spikes(table.assign(unit=[1, 2, 7]), 0.1, start=0, stop=1).variables == (1, 2, 7)
