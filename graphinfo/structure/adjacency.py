"""Tools for graphs held as one set of neighbours for each of the vertices 0..N−1."""

import gc
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence, Set
from functools import wraps
from itertools import chain
from typing import ParamSpec, TypeAlias, TypeVar

import numpy as np
from scipy.sparse import csgraph, csr_array

Adjacency: TypeAlias = Sequence[set[int]]  # read only
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def collector_paused(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Turn Python's garbage collector off during a call that makes many containers and no cycles.

    The collector would walk them again and again, for two thirds of the time at 10⁵ vertices.
    """

    @wraps(function)
    def paused(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        was_on = gc.isenabled()
        gc.disable()
        try:
            return function(*arguments, **keywords)
        finally:
            if was_on:
                gc.enable()

    return paused


def subgraph(neighbours: Adjacency, vertices: Sequence[int]) -> list[set[int]]:
    """Return the graph induced on `vertices`, which are renumbered from 0."""
    local = {vertex: place for place, vertex in enumerate(vertices)}.__getitem__
    chosen = set(vertices)
    return [set(map(local, neighbours[vertex] & chosen)) for vertex in vertices]


def as_matrix(neighbours: Adjacency) -> csr_array:
    """Return the adjacency matrix."""
    starts = np.cumsum([0, *map(len, neighbours)], dtype=np.int32)
    columns = np.fromiter(chain.from_iterable(map(sorted, neighbours)), np.int32)
    return csr_array((np.ones(len(columns)), columns, starts), shape=(len(neighbours),) * 2)


def is_clique(neighbours: Adjacency, vertices: Iterable[int]) -> bool:
    """Return whether every two of `vertices` are joined."""
    rest = set(vertices)
    while len(rest) > 1:
        if not neighbours[rest.pop()] >= rest:
            return False
    return True


def maximal_sets(sets: Iterable[frozenset[int]]) -> list[frozenset[int]]:
    """Return the non-empty sets that lie in no other, largest first."""
    kept: list[frozenset[int]] = []
    holding: defaultdict[int, list[frozenset[int]]] = defaultdict(list)
    for members in sorted(filter(None, dict.fromkeys(sets)), key=len, reverse=True):
        rivals = min((holding[member] for member in members), key=len)
        if not any(map(members.issubset, rivals)):
            kept.append(members)
            for member in members:
                holding[member].append(members)
    return kept


def bounded_cliques(neighbours: Adjacency, largest: int) -> Iterator[tuple[int, ...]]:
    """Yield the cliques of `largest` vertices and the maximal cliques with fewer."""
    for first, around in enumerate(neighbours):
        later = {vertex for vertex in around if vertex > first}
        if largest == 2 and around:
            yield from [(first, second) for second in sorted(later)]
        else:
            yield from _extensions(neighbours, largest, first, later)


def _extensions(
    neighbours: Adjacency, largest: int, first: int, later: set[int]
) -> Iterator[tuple[int, ...]]:
    """Bron and Kerbosch's search from one vertex, cut off at `largest` vertices."""

    def branches(clique: tuple[int, ...], free: set[int], used: set[int]) -> Iterator[tuple]:
        worth: Collection[int] = free
        if len(clique) + len(free) < largest:  # only maximal cliques are left, so pivot
            pivot = max(free | used, key=lambda vertex: len(neighbours[vertex] & free))
            worth = free - neighbours[pivot]
        for vertex in sorted(worth):
            free.remove(vertex)
            yield (*clique, vertex), free & neighbours[vertex], used & neighbours[vertex]
            used.add(vertex)

    stack: list[Iterator[tuple]] = [iter([((first,), later, neighbours[first] - later)])]
    while stack:
        for clique, free, used in stack[-1]:
            if len(clique) == largest or not (free or used):
                yield tuple(sorted(clique))
            elif free:
                stack.append(branches(clique, free, used))
                break
        else:
            stack.pop()


def components(neighbours: Adjacency, vertices: Iterable[int]) -> list[list[int]]:
    """Return the connected components on `vertices`, in the order of their least members."""
    left = set(vertices)
    pieces = []
    for start in sorted(left):
        if start in left:
            left.remove(start)
            piece = [start]
            for vertex in piece:
                if found := neighbours[vertex] & left:
                    left -= found
                    piece += found
                if not left:
                    break
            pieces.append(piece)
    return pieces


def border(neighbours: Adjacency, piece: list[int], removed: Set[int]) -> frozenset[int]:
    """Return the `removed` vertices that are adjacent to `piece`."""
    if len(piece) <= len(removed):
        return frozenset().union(*(neighbours[vertex] & removed for vertex in piece))
    inside = set(piece)
    return frozenset(vertex for vertex in removed if not inside.isdisjoint(neighbours[vertex]))


def breadth_first(
    neighbours: Adjacency, start: int, blocked: Container[int], trail: dict[int, int]
) -> Iterator[int]:
    """Yield the vertices reached from `start`, nearest first; `trail` records their parents."""
    trail[start] = start
    queue = [start]
    for vertex in queue:
        yield vertex
        for other in neighbours[vertex]:
            if other not in trail and other not in blocked:
                trail[other] = vertex
                queue.append(other)


def way_back(trail: dict[int, int], vertex: int) -> list[int]:
    """Return the path from `vertex` to where its search began."""
    path = [vertex]
    while trail[path[-1]] != path[-1]:
        path.append(trail[path[-1]])
    return path


def shortest_path(
    neighbours: Adjacency, start: int, goals: Container[int], blocked: Container[int]
) -> list[int]:
    """Return a shortest path from `start` to one of `goals`, which must be within reach."""
    trail: dict[int, int] = {}
    end = next(v for v in breadth_first(neighbours, start, blocked, trail) if v in goals)
    return way_back(trail, end)[::-1]


def sweep_order(neighbours: Adjacency) -> list[int]:
    """Return the vertices in Cuthill and McKee's order, which crosses a graph on a narrow front."""
    return csgraph.reverse_cuthill_mckee(as_matrix(neighbours), symmetric_mode=True)[::-1].tolist()


def maximum_cardinality(
    size: int, votes_for: Callable[[int], Iterable[int]], start: int = 0
) -> Iterator[int]:
    """Yield the items 0..size−1, each time the one with most votes from those before it."""
    votes = [0] * size
    waiting = defaultdict(list, {0: [*range(size - 1, -1, -1), start][: 2 * size]})
    most = 0
    while most >= 0:
        if not waiting[most]:
            most -= 1
        elif votes[item := waiting[most].pop()] == most:
            votes[item] = -1
            yield item
            for other in votes_for(item):
                if count := votes[other] + 1:
                    votes[other] = count
                    waiting[count].append(other)
                    if count > most:
                        most = count
