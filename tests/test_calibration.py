"""Brief, seeded runs of the tuning cases. Each guards a term that docs/calibration.md lists."""

import networkx as nx
import numpy as np
import pytest

import graphinfo as gi

from . import simulations as sim


@pytest.mark.parametrize("name", ["strong", "weak", "strong, held", "strong, weighted"])
def test_intervals_cover_the_truth_and_are_no_wider_than_needed(name):
    table, sampler, n, graphs, options = sim.INTERVALS[name]
    found = sim.coverage(table, sampler, n, graphs, options | {"n_resamples": 50}, 80)
    assert found.withheld == 0
    assert found.covered >= 0.89
    assert 0.8 < found.width < 1.35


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
