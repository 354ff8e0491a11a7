"""Serial dependence, and the resamples, folds and surrogates that respect it."""

import itertools

import numpy as np
import pytest
from scipy import sparse

import graphinfo as gi
from graphinfo.data.pairs import count_pairs
from graphinfo.inference import resampling
from graphinfo.inference.folds import split_folds
from graphinfo.inference.surrogates import surrogate_maker
from graphinfo.information.autocorrelation import UnknownDependence, autocorrelation_times
from graphinfo.information.design import design_of
from graphinfo.learning.evidence import evidence_for

from . import oracle
from . import simulations as sim

samples = gi.Distribution.from_samples


def own_times(data):
    return design_of(data).inflation.times


def coins(n, width=3, seed=0):
    return np.random.default_rng(seed).integers(2, size=(n, width))


@pytest.mark.parametrize("flip", [0.5, 0.2, 0.02])
def test_times_of_a_markov_chain(flip):
    chains = (np.random.default_rng(0).random((50_000, 20)) < flip).cumsum(axis=0) % 2
    times = own_times(samples(chains))
    assert np.median(times) == pytest.approx((1 - flip) / flip, rel=0.1)
    assert own_times(samples(sparse.csr_array(chains))) == pytest.approx(times)


def test_a_faint_drift_can_be_discounted():
    rates = np.linspace(0.45, 0.55, 50_000)[:, None]
    drifting = samples(np.random.default_rng(0).random((50_000, 3)) < rates)
    assert own_times(drifting).min() > 20
    assert autocorrelation_times(drifting).squares.max() < 9
    held = samples(coins(5000).repeat(10, axis=0))
    assert autocorrelation_times(held).squares == pytest.approx(9, rel=0.15)


def test_times_of_many_states():
    held = np.random.default_rng(0).integers(12, size=(3000, 2)).repeat(5, axis=0)
    assert own_times(samples(held)) == pytest.approx(5, rel=0.15)


def test_interleaved_groups_are_read_one_after_another():
    first, second = (coins(500, seed=seed).repeat(10, axis=0) for seed in (0, 1))
    mixed = np.stack([first, second], axis=1).reshape(-1, 3)
    apart = own_times(samples(np.concatenate([first, second])))
    assert own_times(samples(mixed, groups=[0, 1] * 5000)) == pytest.approx(apart)


def test_clusters_of_independent_rows():
    data = samples(coins(200).repeat(4, axis=0), groups=np.arange(800) // 4, rows="independent")
    assert own_times(data) == pytest.approx(4, rel=0.01)


def test_the_units_follow_declarations_and_then_measurement():
    plain, held = coins(2000), coins(200).repeat(10, axis=0)
    assert design_of(samples(plain)).unit == "row"
    assert design_of(samples(plain, rows="series")).unit == "block"
    assert design_of(samples(held)).unit == "block"
    assert design_of(samples(held, rows="independent")).is_simple
    assert design_of(samples(held, groups=np.arange(2000) // 100)).unit == "group"
    assert (
        "2 groups is not covered"
        in design_of(samples(held, groups=np.arange(2000) // 1000)).assumption
    )
    assert design_of(samples(plain, weights=np.full(2000, 0.3))).is_simple


def test_what_cannot_be_measured_is_asked_about():
    rows = coins(500)
    ordered = rows[np.argsort(rows[:, 1])]
    with pytest.raises(UnknownDependence, match=r"sorted by 1.*rows='independent'"):
        design_of(samples(ordered))
    assert design_of(samples(ordered, rows="independent")).is_simple
    with pytest.raises(UnknownDependence, match="longer recording"):
        design_of(samples(coins(6).repeat(100, axis=0), rows="series"))
    with pytest.raises(UnknownDependence, match="2 groups are too few"):
        design_of(samples(rows, groups=[0, 1] * 250, rows="independent"))


@pytest.mark.parametrize("room", [1, 1 << 22])
@pytest.mark.parametrize("options", [{}, {"rows": "series"}, {"weights": np.arange(400)}])
def test_resamples_are_the_reweighted_rows(monkeypatch, room, options):
    monkeypatch.setattr(resampling, "_MOST_ENTRIES", room)
    monkeypatch.setattr(resampling, "MOST_COUNTED_CELLS", room)
    data, rng = samples(coins(400), **options), np.random.default_rng(0)
    drawn = resampling.units_of(data, design_of(data), rng).draw(3, rng)
    rows, scope = drawn.data.store.rows, np.array([[2, 0]])
    for replicate, factors in enumerate(drawn.factors):
        table = np.zeros((2, 2, 2))
        np.add.at(
            table,
            tuple(rows.codes),
            factors[drawn.labels] * (1 if rows.mass is None else rows.mass),
        )
        expected = oracle.marginal(table, [2, 0])
        assert drawn.probabilities(scope)[replicate, 0] == pytest.approx(expected.ravel())
        assert drawn.entropies(scope)[replicate, 0] / np.log(2) == pytest.approx(
            oracle.entropy(expected)
        )


def test_folds_are_contiguous_and_keep_groups_whole():
    rows, rng = coins(100), np.random.default_rng(0)
    for fold, (training, test) in enumerate(split_folds(samples(rows), 4, rng)):
        assert (test.to_frame().to_numpy() == rows[25 * fold : 25 * fold + 25]).all()
        assert training.n == 75
    grouped = samples(rows, groups=np.arange(100) % 10)
    for _, test in split_folds(grouped, 5, rng):
        assert np.bincount(test.groups).tolist() == [10, 10]


def test_folds_of_counts_deal_every_sample_once():
    data, scope = gi.datasets.autoworkers(), np.arange(6)[None]
    splits = list(split_folds(data, 3, np.random.default_rng(0)))
    assert (sum(test.store.count(scope) for _, test in splits) == data.store.count(scope)).all()
    assert all(training.n + test.n == 1841 for training, test in splits)


@pytest.mark.parametrize("folds", [1, 101, [], [np.arange(100)], [[100]], [3], [[0.5]], 2.5])
def test_bad_folds(folds):
    with pytest.raises(ValueError, match="fold"):
        list(split_folds(samples(coins(100)), folds, np.random.default_rng(0)))


@pytest.mark.parametrize("kind", ["permute", "shift", "trials"])
def test_surrogates_part_variables_and_keep_the_rest(kind):
    rows = coins(600, 1).repeat(3, axis=1)
    data = samples(rows, groups=np.arange(600) // 30)
    mixed = (
        surrogate_maker(data, kind, [[0], [1, 2]])(np.random.default_rng(0)).to_frame().to_numpy()
    )
    assert (mixed[:, 1] == mixed[:, 2]).all()
    assert 0.35 < (mixed[:, 0] == mixed[:, 1]).mean() < 0.65
    kept = 0 if kind == "trials" else 1  # each moment's count, or each trial's
    assert (mixed.reshape(20, 30, 3).sum(axis=kept) == rows.reshape(20, 30, 3).sum(axis=kept)).all()


@pytest.mark.parametrize(("width", "rate"), [(6, 0.01), (200, 0.002), (1200, 0.5)])
def test_chance_among_many_or_rare_variables_is_no_series(width, rate):
    for rng in np.random.default_rng(0).spawn(5):
        assert design_of(samples(rng.random((3000, width)) < rate)).is_simple


def test_one_large_group_leaves_few_degrees_of_freedom():
    data = samples(coins(2000), groups=np.maximum(np.arange(2000) // 50, 29), rows="independent")
    units = resampling.units_of(data, design_of(data), np.random.default_rng(0))
    assert (len(units), units.freedom) == (11, 1)


def test_inflation_is_the_same_pair_by_pair_and_in_a_search():
    rng = np.random.default_rng(0)
    rows = np.column_stack([coins(400, 2).repeat(10, axis=0), coins(4000, 2)])
    data = samples(rows, weights=rng.random(4000) + rows[:, 3])
    evidence = evidence_for(data, count_pairs(data.store.rows), 0.05, 6)
    for pair in itertools.combinations(range(4), 2):
        within = evidence.inflation.within(np.array([pair]))[0]
        assert evidence.noise(*pair) == pytest.approx(within / 8000)
        assert evidence.pair_prices(slice(4))[pair] == pytest.approx(evidence.price(pair, 1))


def test_the_slowest_pair_sets_the_blocks():
    rows = np.column_stack([coins(400, 2).repeat(50, axis=0), coins(20_000, 60)])
    assert design_of(samples(rows)).block_length == pytest.approx(500, rel=0.3)


def test_drifting_groups_stay_with_their_neighbours():
    rng = np.random.default_rng(0)
    data = sim.drifting(np.ones((2,) * 5), 20_000, rng)
    design = design_of(data)
    assert "drift" in design.assumption
    assert (np.diff(design.labels) >= 0).all()
    assert not np.ptp(design.labels.reshape(200, -1), axis=1).any()
    scrambled = data.take_rows(rng.permutation(np.arange(20_000).reshape(200, -1)).ravel())
    assert design_of(scrambled).unit == "group"


def test_a_part_of_weighted_rows_holds_the_evidence_of_its_own_rows():
    rows, weights = coins(2000), np.random.default_rng(1).random(2000) * np.repeat([1, 50], 1000)
    parts = (
        samples(rows, weights=weights).take_rows(slice(1000)),
        samples(rows[:1000], weights=weights[:1000]),
    )
    cut, own = (evidence_for(part, count_pairs(part.store.rows), 0.05, 3) for part in parts)
    assert cut.noise(0, 1) == pytest.approx(own.noise(0, 1))
