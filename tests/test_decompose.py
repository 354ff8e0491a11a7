import math
import shutil
import subprocess
from collections import Counter
from itertools import combinations, islice

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphinfo.examples import paper_graph
from graphinfo.structure import as_family, decompose, judge_cut

from . import brute_graphs as brute

ATLAS = nx.graph_atlas_g()[1:]


def check(result, expected, matched):
    """The atoms are those expected, on a tree that keeps each variable's atoms connected."""
    assert len(result.atoms) == len(expected)
    assert set(result.atoms) == expected
    seen = set(result.atoms[0])
    links = zip(result.atoms[1:], result.atom_tree.parents[1:], result.separators, strict=True)
    for number, (atom, parent, separator) in enumerate(links, 1):
        assert parent < number
        assert separator == atom & seen == atom & result.atoms[parent]
        assert separator in matched
        seen |= atom


@pytest.mark.parametrize(
    ("order", "indecomposable"),
    [(2, [1, 1, 1, 2, 6, 30, 242]), (3, None), ("all", [1, 1, 1, 2, 5, 24, 177])],
)
def test_atlas_against_brute_force(order, indecomposable):
    counts = Counter()
    for graph in ATLAS:
        result, matched = decompose(graph, order=order), brute.matched_sets(graph, order)
        check(result, brute.atoms(matched), matched)
        counts[len(graph)] += len(result.atoms) == 1
    assert indecomposable in (None, [counts[size] for size in range(1, 8)])


def test_hypergraphs_against_brute_force():
    for seed in range(300):
        marginals = brute.random_hypergraph(seed)
        matched = brute.matched_sets(marginals)
        check(decompose(marginals), brute.atoms(matched), matched)


@pytest.mark.parametrize(("order", "largest_cut"), [(2, 2), (3, 4), ("all", 4)])
def test_glued_graphs_against_repeated_cutting(order, largest_cut):
    for seed in range(150):
        graph = brute.random_glued_graph(seed, largest_cut=largest_cut)
        matched = brute.matched_sets(graph, order)
        check(decompose(graph, order=order), brute.atoms_by_splitting(matched), matched)


@pytest.mark.parametrize("order", [1, 2, 3, 4, "all", None])
def test_marginals_are_the_maximal_intersections(order):
    rng = np.random.default_rng(0)
    for seed in range(100):
        graph = nx.gnp_random_graph(8, 0.7, seed) if order else brute.random_hypergraph(seed)
        family, matched = as_family(graph, order), brute.matched_sets(graph, order)
        positions = rng.permutation(len(family.variables))[: rng.integers(1, 9)].tolist()
        names = family.labels(positions)
        expected = brute.maximal(part for part in matched if part <= set(names))
        found = list(family.marginals(positions))
        assert Counter(frozenset(names[i] for i in part) for part in found) == Counter(expected)
        assert all(list(part) == sorted(part) for part in found)
        assert set(family.restrict(positions).marginals(range(len(names)))) == set(found)
        assert family.is_saturated(positions[:3]) == (frozenset(names[:3]) in matched)


def test_the_traps():
    assert len(decompose(paper_graph("4c")).atoms) == 1
    assert decompose(paper_graph("4c"), order=3).separators == [{1, 2, 5}]
    crown = nx.cycle_graph(4)
    crown.add_edges_from((4 + side, (side + end) % 4) for side in range(4) for end in (0, 1))
    assert sorted(map(len, decompose(crown).atoms)) == [3, 3, 3, 3, 4]


def test_long_graphs_need_no_recursion():
    assert len(decompose(nx.ladder_graph(5000)).atoms) == 4999
    assert len(decompose(nx.cycle_graph(5000)).atoms) == 1


def test_dense_graphs_enumerate_no_cliques():
    graph = nx.complete_graph(200)
    graph.remove_edge(0, 1)
    assert len(decompose(graph, order=100).atoms) == 1
    assert len(decompose(graph, order="all").atoms) == 2
    assert len(list(as_family(graph, "all").marginals(range(200)))) == 2
    everything = as_family(None, 3, variables=range(100_000))
    assert len(decompose(everything).atoms) == 1
    assert list(islice(everything.marginals(range(100_000)), 2)) == [(0, 1, 2), (0, 1, 3)]


def test_awkward_graphs_just_work():
    graph = nx.Graph([(1, "1"), ("1", (2, 3)), (1, 1)])
    graph.add_node(2.5)
    result = decompose(graph)
    assert result.atoms == [{1, "1"}, {"1", (2, 3)}, {2.5}]
    assert result.separators == [{"1"}, set()]
    assert nx.is_tree(result.tree)
    assert graph.has_edge(1, 1)
    assert decompose(nx.Graph()).atoms == []
    assert decompose(nx.path_graph(3), order=1).atoms == [{0}, {1}, {2}]
    assert decompose(nx.path_graph(3).edges).atoms == [{0, 1}, {1, 2}]
    assert decompose({frozenset("cb"), frozenset("ba")}).variables == ("a", "b", "c")


def test_order_comes_from_the_graph_unless_given():
    graph = paper_graph("4c")
    graph.graph["order"] = 3
    assert len(decompose(graph).atoms) == 2
    assert len(decompose(graph, order=2).atoms) == 1


@pytest.mark.parametrize(
    ("graph", "order", "message"),
    [
        (nx.DiGraph([(1, 2)]), None, "directed"),
        (nx.MultiGraph([(1, 2)]), None, "multigraph"),
        (np.eye(2), None, "adjacency matrix"),
        (pd.DataFrame(np.eye(2)), None, "adjacency matrix"),
        ("ab", None, "not a str"),
        ({"a": ["b"]}, None, "not a dict"),
        (["ab", "bc"], None, "bare 'ab'"),
        ([1, 2], None, "bare 1"),
        ([(1, 2, {})], None, "only names"),
        ([(1, 1)], None, "repeat"),
        ([(1, 2)], 2, "order"),
        (None, None, "graph is needed"),
        *((nx.path_graph(2), order, "order must be") for order in (0, 2.0, True, "any")),
    ],
)
def test_bad_graphs_are_refused(graph, order, message):
    with pytest.raises((TypeError, ValueError), match=message):
        decompose(graph, order=order)


def test_identity_counts_a_separator_once_a_link():
    book = nx.Graph(pair for page in "xyz" for pair in combinations(("a_1", "$", page), 2))
    result = decompose(book)
    assert result.identity().endswith(" − 2·I(a_1, $)")
    assert result.latex().endswith(r" - 2\,I(\text{a\_1}, \text{\$})")
    assert result.to_frame()["factor"].tolist() == [1, 1, 1, -2]
    assert result.identity().replace("−", "-") in repr(result)


def test_large_results_print_a_summary():
    text = repr(decompose(nx.ladder_graph(1000)))
    assert "999 atoms" in text
    assert len(text.splitlines()) < 30


def test_parameters_are_counted_once():
    models = [(graph, order) for graph in nx.graph_atlas_g()[1::9] for order in (1, 2, 3, "all")]
    models += [(nx.complete_graph(5), 3), *((brute.random_hypergraph(s), None) for s in range(60))]
    for seed, (graph, order) in enumerate(models):
        family = as_family(graph, order)
        sizes = np.random.default_rng(seed).integers(1, 5, len(family.variables)).tolist()
        matched = brute.matched_sets(graph, order) - {frozenset()}
        expected = sum(math.prod(sizes[family.index[v]] - 1 for v in part) for part in matched)
        assert family.n_parameters(sizes) == expected
    assert as_family(nx.complete_graph(70), "all").n_parameters([2] * 70) == 2**70 - 1


def test_removing_an_edge_removes_every_marginal_that_holds_it():
    for seed in range(30):
        marginals = brute.random_hypergraph(seed)
        family = as_family(marginals)
        pair = (0, len(family.variables) - 1)
        left = family.without_edges([pair])
        found = {frozenset(left.labels(part)) for part in left.marginals(range(pair[1] + 1))}
        kept = {s for s in brute.matched_sets(marginals) if not s >= set(family.labels(pair))}
        assert pair[1] == 0 or found == brute.maximal(kept)


def test_a_graph_keeps_its_layout():
    graph = nx.hexagonal_lattice_graph(1, 2)
    part = as_family(graph).with_order(3).restrict([2, 0]).graph()
    assert dict(part.nodes(data="pos")) == {node: graph.nodes[node]["pos"] for node in part}


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex")
def test_long_identities_fit_the_page(tmp_path):
    karate = nx.karate_club_graph()
    named = nx.relabel_nodes(karate, lambda v: f"Member_{v} age≥65" if v % 2 else f"WOMAN{v}")
    results = [*map(decompose, (karate, named, nx.ladder_graph(30))), judge_cut(karate, [0, 2, 33])]
    body = "\n\n".join(rf"\[{result.latex()}\]" for result in results)
    page = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "page.tex").write_text(page, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"Overfull" not in log
