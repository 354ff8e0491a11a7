"""Shares, against their definition integrated by brute force."""

import math

import networkx as nx
import numpy as np
import pytest

import graphinfo as gi
from graphinfo import shares

from . import oracle

CONNECTED = [g for g in nx.graph_atlas_g()[1:209] if nx.is_connected(g)]


def random_table(size, seed):
    """Mixed alphabets; every other table has empty cells."""
    rng = np.random.default_rng(seed)
    shape = rng.permutation([3, 2, 2, 2, 2, 2][:size])
    table = rng.gamma(0.7, size=shape) + 0.01
    if seed % 2:
        table[(rng.random(shape) < 0.3) & (table < table.max())] = 0
    return table / table.sum()


def shares_by_definition(table, marginals, interactions):
    """The table's last axis is a covariate, which may have a single level."""
    axes = range(table.ndim - 1)
    levels = table.sum(axis=tuple(axes))
    singles = [table.sum(axis=tuple(set(axes) - {v}), keepdims=True) / levels for v in axes]
    product = math.prod(singles) * levels
    nodes, weights = np.polynomial.legendre.leggauss(24)
    logs = 0
    for u, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        time = 1 - (1 - u) ** 3
        med = oracle.med((1 - time) * product + time * table, marginals)
        logs = logs + 3 * (1 - u) ** 2 * weight * np.log2(np.where(product > 0, med, 1))
    found = {}
    for members in interactions:
        component = logs
        for v, single in enumerate(singles):
            mean = (component * single).sum(axis=v, keepdims=True)
            component = component - mean if v in members else mean
        if len(members) > 1:
            found[frozenset(members)] = ((table - product) * component).sum()
    return found


@pytest.mark.parametrize("order", [2, 3])
def test_shares_sum_obey_the_rule_and_ignore_the_order_of_states(order):
    for seed, graph in enumerate(CONNECTED):
        table = random_table(len(graph), seed)
        data = gi.Distribution.from_table(table)
        found = shares(data, graph, order=order)
        exact = oracle.information(table, oracle.cliques(graph, order))
        for parts in (found.edges, found.variables, found.atoms):
            assert sum(parts.values()) == pytest.approx(exact, abs=1e-8)
        flipped = shares(gi.Distribution.from_table(np.flip(table)), graph, order=order)
        assert flipped.edges == pytest.approx(found.edges, abs=1e-7)


@pytest.mark.parametrize("order", [2, 3])
def test_shares_match_the_definition_on_the_whole_table(order):
    """The definition knows nothing of atoms, so this is the rule too."""
    for seed, graph in list(enumerate(CONNECTED))[order::6]:
        table = random_table(len(graph), seed)
        found = shares(gi.Distribution.from_table(table), graph, order=order)
        expected = shares_by_definition(table[..., None], *[oracle.cliques(graph, order)] * 2)
        assert found.edges == pytest.approx(expected, abs=2e-7)


def test_known_values():
    triangle = gi.Distribution.from_table(np.reshape([9, 2, 4, 1, 3, 5, 6, 10], (2, 2, 2)))
    assert list(shares(triangle).edges.values()) == pytest.approx(
        [0.0852866, 0.1381722, 0.0070131], abs=1e-7
    )
    workers = shares(gi.datasets.autoworkers()).edges
    known = {"mental": 0.2670083, "smoke": 0.0106164, "family": -0.0000918}
    for name, bits in known.items():
        assert workers["phys", name] == pytest.approx(bits, abs=1e-7)
    xor = shares(gi.examples.gate("xor"), order=3)
    assert list(xor.edges.values()) == pytest.approx([0, 0, 0, 1], abs=1e-12)


def test_on_a_tree_a_share_is_the_mutual_information():
    table = random_table(5, 1)
    tree = nx.Graph([(0, 1), (1, 2), (1, 3), (3, 4)])
    found = shares(gi.Distribution.from_table(table), tree)
    for edge in tree.edges:
        mutual = oracle.information(oracle.marginal(table, edge), [(0, 1)])
        assert found.graph.edges[edge]["share"] == pytest.approx(mutual, abs=1e-10)
    assert dict(found.graph.nodes(data="share")) == found.variables


def test_constants_and_unseen_states_have_no_share():
    table = np.zeros((3, 2, 2, 1))
    table[1:, :, :, 0] = np.reshape([9, 2, 4, 1, 3, 5, 6, 10], (2, 2, 2))
    found = shares(gi.Distribution.from_table(table))
    assert list(found.edges.values()) == pytest.approx(
        [0.0852866, 0.1381722, 0, 0.0070131, 0, 0], abs=1e-7
    )
    assert shares(gi.datasets.autoworkers(), order=1).edges == {}


@pytest.mark.parametrize("graph", [nx.cycle_graph(16), nx.complete_graph(18)])
def test_large_atoms_share_alike_edges_equally(graph):
    model = gi.examples.ising(0.2, dict.fromkeys(graph.edges, 1.5 / graph.degree[0]))
    found = shares(model, graph)
    assert found.result.solution.plan.routes[0].label in ("junction tree", "dense")
    assert found.bits == pytest.approx(found.value / graph.number_of_edges(), abs=1e-8)


def test_sampled_shares_lie_within_their_errors():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(4000, 5)) + rng.normal(size=(4000, 1)) > 0.5).astype(int)
    exact, sampled = shares(rows), shares(rows, method="sampling", rng=0)
    assert sampled.bits.sum() == pytest.approx(sampled.value)
    assert (np.abs(sampled.bits - exact.bits) < 4 * sampled.error_bits).all()
    assert sampled.error_bits.max() < 0.1 * exact.bits.mean()
    assert "error" in sampled.to_frame("variable")


def test_expanded_shares_lie_within_their_errors():
    grid = nx.grid_2d_graph(5, 6)
    grid.add_edges_from([((0, 0), "tail"), ((0, 1), "tail")])
    rows = gi.examples.ising(0.1, 0.3, graph=grid).sample(3000, rng=0)
    exact, expanded = shares(rows, grid), shares(rows, grid, method="expansion")
    assert expanded.bits.sum() == pytest.approx(expanded.value)
    assert (np.abs(expanded.bits - exact.bits) <= 2 * expanded.error_bits + 1e-7).all()
    assert 0 < expanded.error_bits.max() < 0.02 * exact.bits.mean()
    assert expanded.errors[frozenset({(0, 0), "tail"})] == 0


@pytest.mark.parametrize("couplings", ["shared", "separate"])
@pytest.mark.parametrize(("levels", "order"), [(2, 2), (3, 3), (9, 2), (1, 2)])
def test_shares_given_a_covariate_match_the_definition(couplings, levels, order):
    graph = nx.Graph([(0, 1), (1, 2), (0, 2), (1, 3), (2, 3)])
    table = np.random.default_rng(levels).gamma(2, size=(2, 3, 2, 2, levels))
    table[0, ..., 0] *= levels == 1  # a state that one level never shows
    table /= table.sum()
    cliques = oracle.cliques(graph, order)
    marginals = [(*c, 4) if couplings == "separate" or len(c) == 1 else c for c in cliques]
    data = gi.Distribution.from_table(table)
    found = shares(data, graph, order=order, given=4, couplings=couplings)
    assert found.edges == pytest.approx(shares_by_definition(table, marginals, cliques), abs=2e-7)
    assert sum(found.variables.values()) == pytest.approx(found.value, abs=1e-9)
    assert set(found.variables) == set(graph)


def test_a_huge_marginal_is_refused():
    rows = np.random.default_rng(0).integers(2, size=(50, 25))
    with pytest.raises(gi.TooLargeError):
        shares(rows, order="all")


def test_shares_are_saved(tmp_path):
    found = shares(gi.datasets.autoworkers())
    graph = nx.read_graphml(found.save(tmp_path / "shares.graphml"))
    assert graph.edges["mental", "phys"]["share"] == found.edges[frozenset({"mental", "phys"})]
    assert gi.load(found.save(tmp_path / "shares.json")).value == found.value
    repr(found).encode("cp1252")
