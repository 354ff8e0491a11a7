"""Motifs, the expansion, and cuts with data, against brute force and Onsager's solution."""

import itertools

import networkx as nx
import numpy as np
import pytest

import graphinfo as gi
from graphinfo import best_cuts, motifs
from graphinfo.structure import as_family, cycles_through

from . import brute_graphs as brute
from . import oracle
from .lattices import ising_torus
from .test_shares import CONNECTED, random_table


def induced_information(table, graph, order, members):
    members = sorted(members)
    local = nx.relabel_nodes(graph.subgraph(members), members.index)
    return oracle.information(oracle.marginal(table, members), oracle.cliques(local, order))


def test_chordless_cycles_are_found_once_each():
    for seed in range(20):
        graph = nx.gnm_random_graph(14, 26, seed)
        neighbours, longest = as_family(graph).neighbours, 3 + seed % 8
        cycles = [
            sorted([vertex, *others])
            for vertex in graph
            for others in cycles_through(neighbours, vertex, set(range(vertex)), longest)
        ]
        assert sorted(cycles) == sorted(map(sorted, nx.chordless_cycles(graph, longest)))


def test_motifs_are_the_induced_subgraphs_that_are_atoms():
    # Two tripods on a triangle: this is no atom until the whole of each is there.
    tripods = nx.cycle_graph(3)
    for hub in (3, 7):
        tripods.add_edges_from((end, hub + 1 + leg) for leg in range(3) for end in (leg, hub))
    models = [(graph, order) for graph in nx.graph_atlas_g()[3::40] for order in (1, 2, 3)]
    models += [(tripods, 2), *((brute.random_hypergraph(seed), None) for seed in range(15))]
    for graph, order in models:
        matched = brute.matched_sets(graph, order)
        expected = {
            part
            for part in brute.subsets(brute.primal(matched), 2)
            if brute.atoms_by_splitting({members & part for members in matched}) == {part}
        }
        assert set(motifs(None, graph, max_size=11, order=order).terms) == expected


@pytest.mark.parametrize("order", [2, 3])
def test_motifs_sum_to_the_whole_and_other_subgraphs_contribute_nothing(order):
    """Every subgraph is in the list itself, so most graphs need only their sum checked."""
    for seed, graph in enumerate(CONNECTED):
        table = random_table(len(graph), seed)
        found = motifs(gi.Distribution.from_table(table), graph, max_size=6, order=order)
        assert found.value == pytest.approx(
            induced_information(table, graph, order, graph), abs=1e-7
        )
        if len(graph) < 6 or seed % 16 == 1:
            terms = {}
            for part in brute.subsets(graph, 2):
                within = sum(bits for other, bits in terms.items() if other < part)
                terms[part] = induced_information(table, graph, order, part) - within
                assert found.terms.get(part, 0) == pytest.approx(terms[part], abs=1e-7)


def test_motifs_are_summed_by_shape_and_leave_a_remainder(tmp_path):
    grid = nx.grid_2d_graph(5, 5)
    assert motifs(grid, max_size=9).to_frame("shape")[["shape", "count"]].values.tolist() == [
        ["edge", 40],
        ["square", 16],
        ["cycle of 8", 9],
        ["9 vertices, 12 edges", 9],
    ]
    model = gi.examples.ising(0, 0.25, graph=grid)
    found = motifs(model, grid, max_size=4)
    whole = gi.connected_information(model, grid).value
    assert found.value + found.remainder == pytest.approx(whole, abs=1e-9)
    assert 0 < -found.remainder < 1e-3 * whole
    assert found.to_frame("size")["running_total"].iloc[-1] == pytest.approx(found.value)
    assert gi.load(found.save(tmp_path / "motifs.json")).value == found.value
    assert repr(found).encode("cp1252")
    assert "0 motifs" in repr(motifs(nx.empty_graph(3), max_size=3))


def test_shapes_are_the_classes_of_isomorphism():
    found = motifs(nx.gnm_random_graph(12, 30, 0), max_size=6)
    graph = found.family.graph()
    for row in found.to_frame().itertuples():
        assert nx.is_isomorphic(graph.subgraph(row.variables), found.shapes[row.shape])
    assert not any(
        itertools.starmap(nx.is_isomorphic, itertools.combinations(found.shapes.values(), 2))
    )


def test_too_many_motifs_are_refused_with_their_number():
    with pytest.raises(gi.TooLargeError, match="79,375,395") as refusal:
        motifs(nx.complete_graph(100), max_size=5)
    assert "max_size" in refusal.value.advice
    with pytest.raises(gi.TooLargeError):
        motifs(nx.gnp_random_graph(200, 0.1, 0), max_size=8)


def expansion(data, graph, **options):
    return gi.connected_information(data, graph, method="expansion", **options)


@pytest.mark.parametrize(
    ("side", "coupling", "is_triangular"), [(30, 0.3, False), (40, 0.9, False), (18, 0.18, True)]
)
def test_the_expansion_matches_onsager(side, coupling, is_triangular):
    graph, data, exact = ising_torus(side, coupling, is_triangular)
    found = expansion(data, graph)
    assert abs(found.value - exact) < 2 * found.truncation_error < 0.02 * exact
    assert found.monte_carlo_error == 0


@pytest.mark.parametrize(
    ("graph", "coupling", "order"),
    [
        (nx.hexagonal_lattice_graph(3, 4), 0.45, 2),
        (nx.line_graph(nx.hexagonal_lattice_graph(2, 3)), 0.25, 3),
        (nx.grid_graph([3, 3, 4]), 0.15, 2),
        (nx.connected_watts_strogatz_graph(50, 4, 0.1, seed=5), 0.25, 2),
        (nx.cycle_graph(20), 0.9, 2),  # no cluster sees this loop, and only its weight tells of it
        (nx.karate_club_graph(), 0.2, 2),  # its cliques need the variables joined to three
    ],
)
def test_the_expansion_is_within_its_error(graph, coupling, order):
    rows = gi.examples.ising(0, coupling, graph=graph).sample(5000, rng=0)
    exact, found = (
        gi.connected_information(rows, graph, order=order),
        expansion(rows, graph, order=order),
    )
    assert exact.truncation_error == 0
    assert abs(found.value - exact.value) <= 2 * found.truncation_error
    assert found.truncation_error < 0.01 * exact.value


def test_an_expansion_that_does_not_settle_raises():
    # In the ordered phase the rings of ten change little, yet the sum is 2% off.
    graph, data, _ = ising_torus(24, 0.5)
    with pytest.raises(gi.ConvergenceError):
        expansion(data, graph)
    # Here short cycles are too rare to change anything, and it is the long ones that matter.
    graph = nx.random_regular_graph(3, 60, 0)
    rows = gi.examples.ising(0, 0.8, graph=graph).sample(2000, rng=0)
    with pytest.raises(gi.ConvergenceError):
        expansion(rows, graph)
    with pytest.raises(gi.InputError) as refusal:
        expansion(np.eye(20, dtype=int), None)
    assert refusal.value.advice == {"method": "auto"}


def test_auto_takes_the_expansion_past_the_budget_and_gives_no_model_past_sampling():
    graph, data, exact = ising_torus(52, 0.2)
    found = gi.connected_information(data, graph)
    assert found.value == pytest.approx(exact, rel=1e-4)
    assert found.to_frame(correct=False)["route"].tolist() == ["expansion"]
    with pytest.raises(gi.TooLargeError):
        gi.maxent(data, graph)


def test_cutting_bonds_loses_the_divergence_between_the_two_models():
    for seed, graph in list(enumerate(CONNECTED))[3::11]:
        table, order, edges = random_table(len(graph), seed), 2 + seed % 2, list(graph.edges)[::2]
        found = gi.cut(graph, edges=edges, data=gi.Distribution.from_table(table), order=order)
        left = nx.restricted_view(graph, [], edges)
        whole, rest = (oracle.med(table, oracle.cliques(g, order)) for g in (graph, left))
        divergence = (
            whole * np.log2(np.where(whole > 0, whole, 1) / np.where(rest > 0, rest, 1))
        ).sum()
        assert found.gap == pytest.approx(divergence, abs=1e-8)
        assert set(found.sides) == set(map(frozenset, nx.connected_components(left)))
        pieces = [induced_information(table, left, order, side) for side in found.sides]
        assert found.pieces == pytest.approx(pieces, abs=1e-8)


@pytest.mark.parametrize(
    "arguments", [{}, {"edges": [(0, 2)]}, {"edges": [(0, 9)]}, {"edges": [], "separator": [0]}]
)
def test_a_cut_needs_real_edges_or_else_variables(arguments):
    with pytest.raises(gi.InputError):
        gi.cut(nx.cycle_graph(4), **arguments)


def test_best_cuts_find_the_weak_direction_of_a_grid():
    grid = nx.grid_2d_graph(8, 8)
    for axis in (0, 1):
        couplings = {(u, v): 0.05 if u[axis] != v[axis] else 0.5 for u, v in grid.edges}
        rows = gi.examples.ising(0, couplings).sample(5000, rng=0)
        (best,) = best_cuts(grid, rows, count=1)
        assert len({site[axis] for site in best.separator}) == 1


def test_best_cuts_are_ranked_by_their_gap():
    grid = nx.grid_2d_graph(5, 6)
    rows = gi.examples.ising(0.1, 0.4, graph=grid).sample(2000, rng=0)
    cuts = best_cuts(grid, rows)
    assert [abs(cut.gap) for cut in cuts] == sorted(abs(cut.gap) for cut in cuts)
    assert len({cut.separator for cut in cuts}) == 5
    for cut in cuts:
        assert cut.result is cuts[0].result
        assert cut.gap == pytest.approx(gi.cut(cut, data=rows).gap, abs=1e-9)
        assert len(cut.separator) <= 6
        assert min(map(len, cut.sides)) >= 5
    assert best_cuts(nx.complete_graph(4)) == []
    mended = gi.repair(grid, cuts[0], rows)
    assert mended.cut_before.gap == pytest.approx(cuts[0].gap, abs=1e-9)
    assert mended.cut_after.gap == pytest.approx(0, abs=1e-9)
