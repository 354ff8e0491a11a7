"""A brief, seeded run of the simulations. The limits allow for its few runs."""

import networkx as nx
import numpy as np
import pytest

import graphinfo as gi

from . import simulations as sim

SQUARE = sim.figure_3(1.0).sum(axis=(4, 5))
CHORD = (nx.cycle_graph([0, 1, 3, 2]), sim.with_edges(nx.cycle_graph([0, 1, 3, 2]), (0, 3)))


@pytest.mark.parametrize(
    ("table", "sampler", "is_strong"),
    [
        (sim.figure_3(1.0), sim.independent, True),
        (sim.figure_3(0.2), sim.independent, False),
        (sim.one_empty_square(), sim.independent, False),
        (sim.figure_3(1.0), sim.held, False),
        (sim.figure_3(1.0), sim.weighted, True),
    ],
)
def test_intervals_cover_the_truth(table, sampler, is_strong):
    covered, width = sim.coverage(table, sampler, 2000, 100, n_resamples=60)
    assert covered.min() >= 0.89
    assert width[0] < 1.3 or not is_strong


@pytest.mark.parametrize(
    ("table", "sampler", "n", "graphs"),
    [
        (SQUARE, sim.held, 2000, CHORD),
        (SQUARE, sim.trials, 2000, CHORD),
        (sim.ising(3, sim.all_pairs(3, 0.5), -0.5), sim.independent, 15, []),
    ],
)
def test_tests_hold_their_size_where_chi_square_does_not(table, sampler, n, graphs):
    ours, plain, _ = sim.rejections(table, sampler, n, 80, *graphs)
    assert ours <= 0.1
    assert plain > ours


def test_ample_rows_keep_the_power_of_chi_square():
    table = sim.ising(4, dict.fromkeys(CHORD[0].edges, 1.0) | {(0, 3): 0.35}, -0.5)
    ours, plain, _ = sim.rejections(table, sim.independent, 2000, 60, *CHORD)
    assert ours == plain > 0.4


@pytest.mark.parametrize("table", [sim.ising(8, {}), sim.retina_like()])
def test_the_correction_removes_most_of_the_bias(table):
    plug_in, left, given = sim.bias_removed(table, sim.independent, 1000, 100)
    assert abs(left) < 0.2 * plug_in
    assert given > 0.95


@pytest.mark.parametrize(
    ("table", "sampler", "n", "order"),
    [
        (sim.ratings(2, 0.7), sim.independent, 60, 2),
        (sim.ratings(3, 1), sim.independent, 250, 3),
        (sim.ising(2, {(0, 1): 2.0}, -1.0), sim.among_fast, 5000, 2),
        (sim.ising(4, {}), sim.drifting, 6000, 2),
        (sim.ising(4, {}), sim.oscillating, 4000, 2),
        (sim.ising(2, {(0, 1): 1.6}, -0.8), sim.switching, 10_000, 2),
    ],
)
def test_intervals_cover_sparse_tables_slow_atoms_and_drift(table, sampler, n, order):
    assert sim.total_coverage(table, sampler, n, 80, order, n_resamples=40) >= 0.87


@pytest.mark.parametrize("n", [20, 80, 120])
def test_a_null_that_collapses_on_its_rows_is_not_rejected(n):
    table, path = sim.ratings(3, 0), nx.path_graph(3)
    assert sim.rejections(table, sim.independent, n, 15, path, n_surrogates=39)[0] < 0.15


def test_trial_shuffles_keep_a_drift():
    pair, options = (nx.empty_graph(2), nx.path_graph(2)), {"null": "trials", "n_surrogates": 39}
    ours, plain, _ = sim.rejections(sim.ising(2, {}), sim.drifting, 6000, 40, *pair, **options)
    assert ours <= 0.125 < 0.3 < plain


@pytest.mark.parametrize("sampler", [sim.oscillating, sim.undersampled])
def test_no_edge_is_learned_from_oscillations_or_weights(sampler):
    table, seeds = sim.ising(10, {}, -1.7), np.random.default_rng(0).spawn(40)
    assert sum(bool(gi.learn_graph(sampler(table, 3000, rng)).edges) for rng in seeds) <= 4


def is_found(data):
    p_value = gi.compare(data, nx.empty_graph(2), nx.path_graph(2), rng=0).p_value
    return p_value < 0.05 and gi.learn_graph(data).has_edge(0, 1)


def test_weighting_cases_down_to_their_prevalence_costs_no_power():
    rng, case = np.random.default_rng(0), np.arange(1000) % 2
    rows = np.column_stack([case, rng.random(1000) < 0.3 + 0.15 * case])
    weights = np.where(case, 0.01, 0.99)
    assert is_found(gi.Distribution.from_samples(rows, weights=weights, rows="independent"))


def test_mild_cluster_effects_cost_little_power():
    groups, found = np.arange(4000) // 200, 0
    for rng in np.random.default_rng(0).spawn(20):
        levels = rng.logistic(rng.normal(0, 0.3, (2, 20))[:, groups])
        rows = np.column_stack([levels[0] > 0, levels[1] + 0.45 * (levels[0] > 0) > 0])
        found += is_found(gi.Distribution.from_samples(rows, groups=groups, rows="independent"))
    assert found >= 16
