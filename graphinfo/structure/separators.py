"""The minimal separators of a connected graph, lazily and small ones first.

Berry, Bordat and Cogis showed that all of them are borders of the pieces left by removing either a
vertex with its neighbours, or a minimal separator with the neighbours of one of its members.
"""

import heapq
from collections.abc import Iterator
from itertools import chain

import numpy as np

from .cliques import Adjacency
from .traversal import border, breadth_first, components

# How many vertices and edges to visit in looking for smaller ones before giving the first, and
# each later one. The first allowance finds, and so sorts, all those of a dozen-vertex atom.
FIRST_EFFORT = 500_000
LATER_EFFORT = 5_000


def minimal_separators(neighbours: Adjacency) -> Iterator[tuple[int, ...]]:
    """Each set that leaves two pieces adjacent to all of it, once."""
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
    """A smallest set between two distant vertices: a waist that no neighbourhood may reveal."""
    from scipy.sparse import csgraph, csr_array

    size = len(neighbours)
    sparsest = min(range(size), key=lambda vertex: len(neighbours[vertex]))
    *_, source = breadth_first(neighbours, sparsest, (), {})
    *_, sink = breadth_first(neighbours, source, (), {})
    # Each vertex v becomes an arc of capacity 1, from v to size + v.
    degrees = np.array([1] * size + [len(around) for around in neighbours])
    heads = np.fromiter(chain(range(size, 2 * size), *neighbours), np.int32)
    capacities = np.where(heads < size, size, 1).astype(np.int32)
    starts = np.concatenate([[0], degrees.cumsum()]).astype(np.int32)
    network = csr_array((capacities, heads, starts), shape=(2 * size, 2 * size))
    spare = (network - csgraph.maximum_flow(network, size + source, sink).flow) > 0
    reached = set(csgraph.breadth_first_order(spare, size + source)[0].tolist())
    return frozenset(v for v in range(size) if v in reached and size + v not in reached)
