"""A junction tree with small tables, from the best of several elimination orders."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..data import Scope

MOST_BAG_CELLS = 1 << 30
SMALL_BAG_CELLS = 256  # smaller tables cost as much as this, in calls, so they are merged
_WORTH_SEARCHING = 1 << 17  # total cells

Graph = list[set[int]]
Ordering = Callable[[Graph, Sequence[int]], Iterator[int]]


class Bag(NamedTuple):
    """A table on `summed + separator`. Bags are listed children first; a root's parent is −1."""

    summed: Scope
    separator: Scope
    parent: int

    @property
    def scope(self) -> Scope:
        return self.summed + self.separator


def junction_tree(sizes: Sequence[int], scopes: Sequence[Scope]) -> list[Bag] | None:
    """Return bags that cover every scope, or None if no order tried keeps them within the limit."""
    graph: Graph = [set() for _ in sizes]
    for scope in scopes:
        for variable in scope:
            graph[variable].update(scope)
    for variable, around in enumerate(graph):
        around.discard(variable)
    best, fewest = None, math.inf
    for ordering in (_smallest_table_first, _sweep, _as_given, _least_fill_first):
        found = _eliminate(sizes, [set(around) for around in graph], ordering, fewest)
        if found:
            best, fewest = found
        if fewest < max(_WORTH_SEARCHING / 8, SMALL_BAG_CELLS * len(sizes) / 4):
            break
    return None if best is None else _merged_bags(sizes, best)


def _eliminate(
    sizes: Sequence[int], graph: Graph, ordering: Ordering, to_beat: float
) -> tuple[list[tuple[int, set[int]]], int] | None:
    """Return each variable with its neighbours as it goes, and the cells in all their tables."""
    steps, total = [], 0
    for variable in ordering(graph, sizes):
        around = graph[variable]
        cells = _cells(graph, sizes, variable)
        total += cells
        if cells > MOST_BAG_CELLS or total >= to_beat:
            return None
        for other in around:
            graph[other] |= around
            graph[other] -= {other, variable}
        steps.append((variable, around))
    return steps, total


def _cells(graph: Graph, sizes: Sequence[int], variable: int) -> int:
    if len(graph[variable]) > 40:
        return MOST_BAG_CELLS + 1
    return sizes[variable] * math.prod(map(sizes.__getitem__, graph[variable]))


def _greedy(graph: Graph, score: Callable[[int], tuple[float, ...]]) -> Iterator[int]:
    """Yield the variable of least score each time, as the caller eliminates them from `graph`."""
    scores = {variable: score(variable) for variable in range(len(graph))}
    queue = sorted((value, variable) for variable, value in scores.items())
    while queue:
        value, variable = heapq.heappop(queue)
        if scores.get(variable) == value:
            del scores[variable]
            yield variable
            for other in graph[variable]:
                scores[other] = score(other)
                heapq.heappush(queue, (scores[other], other))


def _smallest_table_first(graph: Graph, sizes: Sequence[int]) -> Iterator[int]:
    return _greedy(graph, lambda variable: (_cells(graph, sizes, variable),))


def _least_fill_first(graph: Graph, sizes: Sequence[int]) -> Iterator[int]:
    bits = [math.log2(size) for size in sizes]

    def score(variable: int) -> tuple[float, ...]:
        around, cells = graph[variable], _cells(graph, sizes, variable)
        if cells > MOST_BAG_CELLS:
            return (math.inf,)
        return sum(bits[one] * (len(around - graph[one]) - 1) for one in around), cells

    return _greedy(graph, score)


def _sweep(graph: Graph, sizes: Sequence[int]) -> Iterator[int]:
    """Go breadth first from a corner. Greedy orders do badly on lattices; this does well."""
    from scipy.sparse import csgraph

    ends = np.cumsum([0, *map(len, graph)])
    neighbours = np.fromiter((other for around in graph for other in sorted(around)), np.int32)
    adjacency = sparse.csr_array((np.ones(len(neighbours)), neighbours, ends), (len(graph),) * 2)
    return iter(csgraph.reverse_cuthill_mckee(adjacency, symmetric_mode=True).tolist())


def _as_given(graph: Graph, sizes: Sequence[int]) -> Iterator[int]:
    return iter(range(len(graph)))


def _merged_bags(sizes: Sequence[int], steps: list[tuple[int, set[int]]]) -> list[Bag]:
    rank = {variable: place for place, (variable, _) in enumerate(steps)}
    separators = [tuple(sorted(around, key=rank.__getitem__)) for _, around in steps]
    summed: list[Scope] = [(variable,) for variable, _ in steps]
    parents = [rank[separator[0]] if separator else -1 for separator in separators]
    kept = []
    for place, parent in enumerate(parents):
        merged = summed[place] + summed[parent] + separators[parent]
        if parent >= 0 and math.prod(map(sizes.__getitem__, merged)) <= SMALL_BAG_CELLS:
            summed[parent] = summed[place] + summed[parent]
        else:
            kept.append(place)
    bag_of = {variable: bag for bag, place in enumerate(kept) for variable in summed[place]}
    return [
        Bag(
            summed[place],
            separators[place],
            bag_of[separators[place][0]] if separators[place] else -1,
        )
        for place in kept
    ]
