"""Obstructions, cuts, repairs, hidden variables and chordality, with no data."""

from itertools import combinations, islice

import networkx as nx
import pytest

from graphinfo import InputError, TooLargeError
from graphinfo.examples import paper_graph
from graphinfo.structure import (
    chordless_cycle,
    decompose,
    induced_interactions,
    is_chordal,
    judge_cut,
    marginal_graph,
    markov_rule,
    obstructions,
    plan_repair,
    triangulate,
)

from . import brute_graphs as brute

ATLAS = nx.graph_atlas_g()[1:]
SMALL = [graph for graph in ATLAS if len(graph) <= 6]
MODELS = [
    *((graph, order) for graph in ATLAS[::3] for order in (2, 3)),
    *((brute.random_hypergraph(seed), None) for seed in range(100)),
]


def test_obstructions_are_the_minimal_separators_of_the_atoms():
    for graph, order in MODELS:
        matched = brute.matched_sets(graph, order)
        adjacent, result = brute.primal(matched), obstructions(graph, order=order)
        found = list(result)
        for atom in result.decomposition.atoms:
            cuts = [one.separator for one in found if one.atom == atom]
            assert len(cuts) == len(set(cuts))
            assert set(cuts) == brute.minimal_separators(adjacent, atom)
            assert cuts == sorted(cuts, key=len)
            assert (atom in result.complete_atoms) == (not cuts)
        for one in found:
            assert one.separator not in matched
            assert one.induced == {one.separator}
            assert set(one.sides) == set(brute.components(adjacent, one.atom - one.separator))
            assert judge_cut(graph, one.separator, order=order).verdict == "obstructed"


def test_a_long_cycle_has_an_obstruction_for_each_missing_edge():
    cuts = [one.separator for one in obstructions(nx.cycle_graph(60))]
    assert len(cuts) == len(set(cuts)) == 60 * 57 // 2


def test_first_obstructions_of_a_large_atom_are_small():
    assert all(len(o.separator) <= 3 for o in islice(obstructions(nx.grid_2d_graph(32, 32)), 8))
    blobs = nx.disjoint_union(*(nx.random_regular_graph(8, 500, seed) for seed in (0, 1)))
    blobs.add_edges_from([(3, 700), (250, 900), (400, 600)])
    first = next(obstructions(blobs))
    assert len(first.separator) == 3
    assert min(map(len, first.sides)) >= 497


def test_obstructions_read_as_sentences():
    assert (
        "In the atom {1, 2, 3, 4}, the cut {2, 3} separates {1} from {4}, "
        "but summing out a side induces the missing edge 2–3."
    ) in map(str, obstructions(paper_graph("4a")))
    result = obstructions(paper_graph("4c"))
    assert "3-body interaction on {1, 2, 5}, which the model lacks at order 2" in str(result)
    assert next(result).missing_edges == []
    assert "Complete, so with no cut" in str(obstructions(nx.complete_graph(4)))
    assert len(obstructions(nx.cycle_graph(5)).to_frame()) == 5
    with pytest.raises(TooLargeError, match="4"):
        obstructions(nx.cycle_graph(5)).to_frame(most=4)


def test_the_cuts_of_the_paper():
    assert judge_cut(paper_graph("3"), [3, 4]).valid
    assert judge_cut(paper_graph("4a"), [2, 3]).missing_edges == [(2, 3)]
    assert judge_cut(paper_graph("4b"), [3, 4, 5]).induced == {frozenset({3, 5})}
    assert judge_cut(paper_graph("4c"), [1, 2, 5]).induced == {frozenset({1, 2, 5})}
    assert judge_cut(paper_graph("4c"), [1, 2, 5], order=3).valid


def test_a_cut_that_separates_nothing_shows_a_path():
    for graph in SMALL[::4]:
        for separator in brute.subsets(graph):
            cut, rest = judge_cut(graph, separator), graph.subgraph(set(graph) - separator)
            assert (cut.verdict == "no separator") == (nx.number_connected_components(rest) < 2)
            assert cut.verdict in str(cut)
            if cut.verdict == "no separator" and len(rest) > 1:
                assert len(cut.path) > 1
                assert nx.is_simple_path(rest, cut.path)


def test_sides_can_be_named_and_grouped():
    assert judge_cut(nx.star_graph(4), [0], sides=[[1, 2], [3]]).sides == [{1, 2}, {3}, {4}]
    assert judge_cut(paper_graph("3"), [3], sides=[[1], [6]]).path == (1, 2, 4, 6)
    tailed = nx.Graph([(1, 2), (1, 3), (2, 4), (3, 4), (2, 5)])
    assert judge_cut(tailed, [2, 3]).verdict == "obstructed"
    assert judge_cut(tailed, [2, 3], sides=[[1, 4], [5]]).valid


@pytest.mark.parametrize(
    ("separator", "sides", "message"),
    [
        ([3, "4"], None, "did you mean 4"),
        (3, None, r"write \[3\]"),
        ([3, 4], [[1]], "two or more"),
        ([3, 4], [[1], [3]], "share no variable"),
    ],
)
def test_bad_cuts_are_refused(separator, sides, message):
    with pytest.raises((TypeError, ValueError), match=message):
        judge_cut(paper_graph("3"), separator, sides=sides)


def test_a_repair_makes_its_cut_valid():
    for graph, order in MODELS[::3]:
        for one in islice(obstructions(graph, order=order), 2):
            for repair in (
                plan_repair(graph, one.separator, order=order),
                plan_repair(graph, order=order),
            ):
                assert judge_cut(repair.graph, repair.cut.separator).valid
                assert len(repair.after.atoms) > len(repair.before.atoms)


def test_repairs_of_the_paper():
    square, wide = plan_repair(paper_graph("4a"), [2, 3]), plan_repair(paper_graph("4c"))
    assert (square.edges, square.order, wide.edges, wide.order) == ([(2, 3)], 2, [], 3)
    assert "To split at {1, 2, 5}, raise the order from 2 to 3." in str(wide)
    assert wide.to_frame()["largest_atom"].tolist() == [5, 4]
    with pytest.raises(InputError):
        plan_repair(nx.complete_graph(4))
    with pytest.raises(InputError, match="valid"):
        plan_repair(paper_graph("3"), [3, 4])


def test_hidden_variables():
    star = nx.star_graph(3)
    assert induced_interactions(star, [1, 2, 3]) == {frozenset({1, 2, 3})}
    assert induced_interactions(paper_graph("3"), [1, 2, 3, 4]) == set()
    marginal = marginal_graph(star, [1, 2, 3])
    assert nx.utils.edges_equal(marginal.edges, combinations([1, 2, 3], 2))
    assert marginal.graph["order"] == 3


def test_markov_rules_hold_whatever_the_dotted_edges():
    given = ["y_c", "y_d", "z_c", "z_d"]
    for dotted in brute.subsets(paper_graph("1d").graph["dotted"]):
        graph = paper_graph("1d")
        graph.add_edges_from(dotted)
        assert markov_rule(graph, "x").kept == {"y", "y_c", "y_d"}
        rule = markov_rule(graph, "y", given)
        assert (rule.dropped, rule.paths["y_d"]) == ({"z_d"}, ("y", "x", "y_d"))
    assert markov_rule(nx.grid_2d_graph(2, 2), (0, 0)).dropped == {(1, 1)}
    assert markov_rule(nx.path_graph(6), [1, 2], [0, 4, 5]).paths == {0: (1, 0), 4: (2, 3, 4)}
    with pytest.raises(InputError, match="x"):
        markov_rule(graph, "x", ["x"])


def test_chordality_comes_with_a_witness():
    for graph in [*ATLAS[::2], *map(brute.random_glued_graph, range(50))]:
        cycle = chordless_cycle(graph)
        assert is_chordal(graph) == (cycle is None) == nx.is_chordal(graph)
        if cycle:
            assert len(cycle) >= 4
            assert nx.utils.edges_equal(graph.subgraph(cycle).edges, nx.cycle_graph(cycle).edges)


def test_triangulations_are_minimal():
    for graph in [*SMALL, *map(brute.random_glued_graph, range(30)), nx.grid_2d_graph(5, 5)]:
        filled = triangulate(graph)
        added = [(one, other) for one, other, new in filled.edges(data="added") if new]
        assert nx.is_chordal(filled)
        assert filled.number_of_edges() == graph.number_of_edges() + len(added)
        assert not any(is_chordal(nx.restricted_view(filled, [], [edge])) for edge in added)
        assert set(decompose(filled).atoms) == set(map(frozenset, nx.find_cliques(filled)))


def test_labels_in_a_path_are_printed_as_they_are():
    assert "(0, 1) – (1, 1) – (1, 0)" in str(judge_cut(nx.grid_2d_graph(2, 2), [(0, 0)]))
    assert "1 – 2 – 3 – 4 – 5 – 6 – … – 95" in str(judge_cut(nx.cycle_graph(100), [0]))


def test_vertices_with_the_same_neighbours_are_searched_once():
    found = [o.separator for o in obstructions(nx.complete_bipartite_graph(2, 5000))]
    assert found == [{0, 1}, set(range(2, 5002))]


def test_many_missing_edges_are_counted_and_not_listed():
    sentence = str(judge_cut(nx.complete_bipartite_graph(2, 5000), range(2, 5002)))
    assert "with 12,497,500 missing edges" in sentence


def test_a_graph_made_from_a_learned_one_is_still_learned():
    square = nx.cycle_graph(4)
    square.graph["learned"] = {"n": 100}
    made = triangulate(square), plan_repair(square).graph, marginal_graph(square, [0, 1, 2])
    assert [graph.graph["learned"] for graph in made] == [{"n": 100}] * 3


@pytest.mark.parametrize(
    ("graph", "size", "smaller_side"),
    [
        (nx.grid_2d_graph(10, 10), 10, 45),
        (nx.grid_2d_graph(5, 40), 5, 85),
        (nx.grid_2d_graph(8, 8, periodic=True), 16, 20),
        (nx.cycle_graph(100), 2, 44),
        (nx.wheel_graph(30), 3, 12),
        (nx.complete_bipartite_graph(2, 50), 2, 1),
        (nx.complete_multipartite_graph(*[2] * 10), 18, 1),
    ],
)
def test_a_repair_takes_a_small_balanced_cut(graph, size, smaller_side):
    shuffled = nx.Graph(sorted(graph.edges, key=lambda edge: hash(edge) % 101))
    for cut in (plan_repair(graph).cut, plan_repair(shuffled).cut):
        assert cut.verdict == "obstructed"
        assert len(cut.separator) <= size
        assert min(map(len, cut.sides)) >= smaller_side


def test_a_cut_takes_an_obstruction_and_writes_its_identity():
    square = nx.cycle_graph("abcd")
    cut = judge_cut(square, next(obstructions(square)))
    plain = cut.latex().replace(r"\text", "").replace("{", "").replace("}", "")
    assert plain == r"I(G) \neq I(a, b, c) + I(a, c, d) - I(a, c)"
    with pytest.raises(InputError):
        judge_cut(square, ["a"]).latex()
