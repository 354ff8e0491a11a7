"""Small tools for graphs held as one set of neighbours for each of the vertices 0..N−1."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeAlias

Adjacency: TypeAlias = Sequence[set[int]]  # read only


def subgraph(neighbours: Adjacency, vertices: Sequence[int]) -> list[set[int]]:
    """The graph induced on `vertices`, which are renumbered from 0."""
    local = {vertex: place for place, vertex in enumerate(vertices)}.__getitem__
    chosen = set(vertices)
    return [set(map(local, neighbours[vertex] & chosen)) for vertex in vertices]


def is_clique(neighbours: Adjacency, vertices: Iterable[int]) -> bool:
    """Whether every two of `vertices` are joined."""
    rest = set(vertices)
    while len(rest) > 1:
        if not neighbours[rest.pop()] >= rest:
            return False
    return True


def maximal_sets(sets: Iterable[frozenset[int]]) -> list[frozenset[int]]:
    """The non-empty sets that lie in no other, largest first."""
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
    """Lazily, the cliques of `largest` vertices and the maximal cliques with fewer."""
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
