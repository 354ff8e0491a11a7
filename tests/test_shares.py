"""Shares, against their definition integrated by brute force."""

import itertools

import networkx as nx
import numpy as np
import pytest

import graphinfo as gi
from graphinfo.interior import shares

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


def shares_by_definition(table, marginals, points=40):
    singles = [oracle.marginal(table, [v]) for v in range(table.ndim)]
    product = np.einsum(*itertools.chain(*((p, [v]) for v, p in enumerate(singles))))
    nodes, weights = np.polynomial.legendre.leggauss(points)
    logs = 0
    for u, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        time = 1 - (1 - u) ** 3
        med = oracle.med((1 - time) * product + time * table, marginals)
        logs = logs + 3 * (1 - u) ** 2 * weight * np.log2(np.where(product > 0, med, 1))
    found = {}
    for members in marginals:
        component = logs
        for v, single in enumerate(singles):
            mean = np.expand_dims(np.tensordot(component, single, (v, 0)), v)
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
    for seed, graph in list(enumerate(CONNECTED))[order::7]:
        table = random_table(len(graph), seed)
        found = shares(gi.Distribution.from_table(table), graph, order=order)
        expected = shares_by_definition(table, oracle.cliques(graph, order), points=24)
        assert found.edges == pytest.approx(expected, abs=2e-7)


def test_known_values():
    triangle = gi.Distribution.from_table(np.reshape([9, 2, 4, 1, 3, 5, 6, 10], (2, 2, 2)))
    assert list(shares(triangle).edges.values()) == pytest.approx(
        [0.0852866, 0.1381722, 0.0070131], abs=1e-7
    )
    workers = shares(gi.datasets.autoworkers()).edges
    known = {"mental": 0.2670083, "smoke": 0.0106164, "family": -0.0000918}
    for name, bits in known.items():
        assert workers[frozenset({name, "phys"})] == pytest.approx(bits, abs=1e-7)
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
    rows = (rng.normal(size=(4000, 6)) + rng.normal(size=(4000, 1)) > 0.5).astype(int)
    exact, sampled = shares(rows), shares(rows, method="sampling", rng=0)
    assert sampled.bits.sum() == pytest.approx(sampled.value)
    assert (np.abs(sampled.bits - exact.bits) < 4 * sampled.error_bits).all()
    assert sampled.error_bits.max() < 0.1 * exact.bits.mean()
    assert "error" in sampled.to_frame("variable")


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
