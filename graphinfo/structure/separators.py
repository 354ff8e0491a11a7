"""Separators of a connected graph: all the minimal ones, or a few that are small and balanced."""

import heapq
from collections.abc import Iterator, Set
from itertools import combinations

import numpy as np
from scipy.sparse import csgraph, csr_array

from .adjacency import Adjacency, as_matrix, border, breadth_first, components

# How many vertices and edges to visit in looking for smaller ones before giving the first, and
# each later one. The first allowance finds, and so sorts, all those of a dozen-vertex atom.
FIRST_EFFORT = 500_000
LATER_EFFORT = 5_000

_MOST_TO_LIST = 16  # vertices, up to which every minimal separator is a candidate
_LANDMARKS = 5
_END_FRACTIONS = (0.3, 0.42, 0.5)


def minimal_separators(neighbours: Adjacency) -> Iterator[tuple[int, ...]]:
    """Yield each set that leaves two pieces adjacent to all of it, once, and small ones first.

    All of them are borders of the pieces left by removing either a vertex with its neighbours, or a
    minimal separator with the neighbours of one of its members (Berry, Bordat and Cogis,
    "Generating all the minimal separators of a graph", 2000).
    """
    vertices = set(range(len(neighbours)))
    cost = len(vertices) + sum(map(len, neighbours)) // 2
    known: set[tuple[int, ...]] = set()
    ready: list[tuple[int, tuple[int, ...]]] = []
    # What to remove next: its greatest size, a separator, and a vertex to take with its neighbours.
    removals: list[tuple[int, tuple[int, ...], int]]
    # Vertices with the same neighbours lead to the same separators, so one stands for them all.
    tried = set({frozenset(around): v for v, around in enumerate(neighbours)}.values())
    removals = sorted((len(neighbours[vertex]), (), vertex) for vertex in tried)

    def record(members: frozenset[int]) -> None:
        if members and (found := tuple(sorted(members))) not in known:
            known.add(found)
            heapq.heappush(ready, (len(found), found))
            for member in tried.intersection(found):
                heapq.heappush(removals, (len(found) + len(neighbours[member]), found, member))

    if len(vertices) * cost > FIRST_EFFORT // 10:
        record(_bottleneck(neighbours))
    effort = FIRST_EFFORT
    while removals or ready:
        while removals and (effort > 0 or not ready):
            _, separator, vertex = heapq.heappop(removals)
            removed = neighbours[vertex].union(separator, [vertex])
            for piece in components(neighbours, vertices - removed):
                record(border(neighbours, piece, removed))
            effort -= cost
        if ready:
            yield heapq.heappop(ready)[1]
        effort = LATER_EFFORT


def _bottleneck(neighbours: Adjacency) -> frozenset[int]:
    """Return a smallest set between two distant vertices, which no neighbourhood may reveal."""
    sparsest = min(range(len(neighbours)), key=lambda vertex: len(neighbours[vertex]))
    *_, source = breadth_first(neighbours, sparsest, (), {})
    *_, sink = breadth_first(neighbours, source, (), {})
    ends = ([*neighbours[end]] for end in (source, sink))
    return _minimal_within(neighbours, _minimum_cut(as_matrix(neighbours), *ends))


def balanced_separators(neighbours: Adjacency) -> list[tuple[int, ...]]:
    """Return minimal separators, from the fewest members per vertex cut off to twice as many.

    The vertices cut off are those outside the largest piece. Finding the best is NP-hard, so a
    large graph's vertices are lined up between two distant ones, and the two ends of the line are
    parted by a minimum cut. This is inertial flow (Schild and Sommer, "On balanced separators in
    road networks", 2015), with distances in the graph for coordinates.
    """
    size = len(neighbours)
    if size <= _MOST_TO_LIST:
        found = set(minimal_separators(neighbours))
    else:
        matrix, cuts = as_matrix(neighbours), set()
        for near, far in combinations(_landmark_distances(matrix), 2):
            line = np.argsort(near - far, kind="stable").tolist()
            for count in (int(fraction * size) for fraction in _END_FRACTIONS):
                cuts.add(_minimum_cut(matrix, line[:count], line[-count:]))
                cuts.add(_minimum_cut(matrix, line[-count:], line[:count]))
        found = {tuple(sorted(_minimal_within(neighbours, cut))) for cut in cuts} - {()}
        # In a dense graph the ends touch everywhere, and only a neighbourhood separates anything.
        found.add(next(minimal_separators(neighbours)))

    def badness(separator: tuple[int, ...]) -> tuple[float, int, tuple[int, ...]]:
        pieces = components(neighbours, set(range(size)).difference(separator))
        cut_off = size - len(separator) - max(map(len, pieces))
        return len(separator) / cut_off, len(separator), separator

    ranked = sorted(map(badness, found))
    return [separator for ratio, _, separator in ranked if ratio <= 2 * ranked[0][0]]


def _landmark_distances(matrix: csr_array) -> list[np.ndarray]:
    """Return the distances from a few vertices, each as far as can be from those before it."""
    distances = [csgraph.dijkstra(matrix, indices=0)]
    for _ in range(_LANDMARKS):
        nearest = np.min(distances[1:] or distances, axis=0)
        # Of equally distant vertices, one of low degree is at a corner or on the rim.
        landmark = np.lexsort((np.diff(matrix.indptr), -nearest))[0]
        distances.append(csgraph.dijkstra(matrix, indices=landmark))
    return distances[1:]


def _minimum_cut(matrix: csr_array, sources: list[int], sinks: list[int]) -> frozenset[int]:
    """Return the fewest vertices that meet every path from `sources` to `sinks`, nearest those."""
    size, edges = matrix.shape[0], matrix.tocoo()
    start, end, vertices = 2 * size, 2 * size + 1, np.arange(size)
    # Each vertex v becomes an arc of capacity 1, from v to size + v. No other arc can be cut.
    tails = np.concatenate(
        [vertices, size + edges.row, [start] * len(sources), np.add(sinks, size)]
    )
    heads = np.concatenate([size + vertices, edges.col, sources, [end] * len(sinks)])
    capacities = np.where(tails < size, 1, size).astype(np.int32)
    arcs = tails.astype(np.int32), heads.astype(np.int32)
    network = csr_array((capacities, arcs), shape=(end + 1, end + 1))
    spare = (network - csgraph.maximum_flow(network, start, end).flow) > 0
    is_reached = np.isin(np.arange(start), csgraph.breadth_first_order(spare, start)[0])
    return frozenset(np.flatnonzero(is_reached[:size] & ~is_reached[size:]).tolist())


def _minimal_within(neighbours: Adjacency, cut: Set[int]) -> frozenset[int]:
    """Return a minimal separator of the two largest pieces that `cut` leaves, or else nothing."""
    vertices = set(range(len(neighbours)))
    pieces = sorted(components(neighbours, vertices - cut), key=len)
    if len(pieces) < 2:
        return frozenset()
    rim = border(neighbours, pieces[-1], cut)
    return border(neighbours, list(breadth_first(neighbours, pieces[-2][0], rim, {})), rim)
