"""Graph questions answered by plain search, from their definitions."""

from itertools import combinations

import networkx as nx
import numpy as np


def subsets(items, smallest=0):
    items = list(items)
    for size in range(smallest, len(items) + 1):
        yield from map(frozenset, combinations(items, size))


def maximal(sets):
    sets = set(sets)
    return {one for one in sets if not any(one < other for other in sets)}


def matched_sets(graph, order=None):
    """Every matched marginal, subsets included."""
    if not isinstance(graph, nx.Graph):
        return {part for members in graph for part in subsets(members)}
    cliques = map(frozenset, nx.enumerate_all_cliques(graph))
    return {frozenset()} | {c for c in cliques if order == "all" or len(c) <= order}


def primal(matched):
    adjacent = {v: set() for members in matched for v in members}
    for members in matched:
        for v in members:
            adjacent[v] |= members - {v}
    return adjacent


def components(adjacent, vertices):
    left, found = set(vertices), []
    while left:
        part = [left.pop()]
        for v in part:
            part += adjacent[v] & left
            left -= adjacent[v]
        found.append(frozenset(part))
    return found


def atoms(matched):
    """The maximal vertex sets that no matched marginal disconnects."""
    adjacent, found = primal(matched), set()
    for piece in reversed(list(subsets(adjacent, 1))):
        if not any(piece < atom for atom in found) and all(
            len(components(adjacent, piece - cut)) <= 1 for cut in matched if cut < piece
        ):
            found.add(piece)
    return found


def atoms_by_splitting(matched):
    """The same, by cutting wherever possible: quick enough for some dozens of vertices."""
    adjacent, found = primal(matched), set()
    pieces = [frozenset(adjacent)]
    while pieces:
        piece = pieces.pop()
        for cut in matched:
            if cut < piece and len(sides := components(adjacent, piece - cut)) > 1:
                pieces += [side | cut for side in sides]
                break
        else:
            found.add(piece)
    return maximal(found)


def minimal_separators(adjacent, vertices):
    """The sets that leave two components, each adjacent to all of the set."""
    return {
        cut
        for cut in subsets(vertices)
        if sum(
            all(adjacent[v] & side for v in cut) for side in components(adjacent, vertices - cut)
        )
        >= 2
    }


def random_hypergraph(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(4, 9))
    return [
        rng.choice(size, rng.integers(1, 5), replace=False).tolist()
        for _ in range(rng.integers(1, 10))
    ]


def random_glued_graph(seed, pieces=8, largest_cut=4):
    """Random pieces glued along cliques, then shuffled: rich in separators of every size."""
    rng = np.random.default_rng(seed)
    graph = nx.empty_graph(1)
    for _ in range(pieces):
        clique = [int(rng.integers(len(graph)))]
        for other in rng.permutation(list(graph[clique[0]])).tolist():
            if len(clique) < largest_cut and all(other in graph[v] for v in clique):
                clique.append(other)
        new = list(range(len(graph), len(graph) + rng.integers(1, 5)))
        graph.add_nodes_from(new)
        density = rng.uniform(0.4, 0.9)
        pairs = [pair for pair in combinations(clique + new, 2) if rng.random() < density]
        graph.add_edges_from(pairs)
    graph.add_edges_from([rng.choice(len(graph), 2, replace=False).tolist()] * (seed % 2))
    shuffled = nx.empty_graph(rng.permutation(len(graph)).tolist())
    shuffled.add_edges_from(graph.edges)
    return shuffled
