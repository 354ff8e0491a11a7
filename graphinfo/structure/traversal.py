"""Searches of graphs held as sets of neighbours."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Set

from .cliques import Adjacency


def components(neighbours: Adjacency, vertices: Iterable[int]) -> list[list[int]]:
    """The connected pieces of the graph on `vertices`, in the order of their least members."""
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
    """The `removed` vertices that are adjacent to `piece`."""
    if len(piece) <= len(removed):
        return frozenset().union(*(neighbours[vertex] & removed for vertex in piece))
    inside = set(piece)
    return frozenset(vertex for vertex in removed if not inside.isdisjoint(neighbours[vertex]))


def breadth_first(
    neighbours: Adjacency, start: int, blocked: Container[int], trail: dict[int, int]
) -> Iterator[int]:
    """The vertices reached from `start`, nearest first, recording in `trail` how each was."""
    trail[start] = start
    queue = [start]
    for vertex in queue:
        yield vertex
        for other in neighbours[vertex]:
            if other not in trail and other not in blocked:
                trail[other] = vertex
                queue.append(other)


def way_back(trail: dict[int, int], vertex: int) -> list[int]:
    """The path from `vertex` to where its search began."""
    path = [vertex]
    while trail[path[-1]] != path[-1]:
        path.append(trail[path[-1]])
    return path


def shortest_path(
    neighbours: Adjacency, start: int, goals: Container[int], blocked: Container[int]
) -> list[int]:
    """A shortest path from `start` to one of `goals`, of which one must be within reach."""
    trail: dict[int, int] = {}
    end = next(v for v in breadth_first(neighbours, start, blocked, trail) if v in goals)
    return way_back(trail, end)[::-1]


def maximum_cardinality(
    size: int, votes_for: Callable[[int], Iterable[int]], start: int = 0
) -> Iterator[int]:
    """The items 0..size−1, each time the one with most votes from those before it."""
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
