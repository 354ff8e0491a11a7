"""Chordless cycles, and the motifs that grow from them: the induced subgraphs that are atoms."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from itertools import pairwise

import numpy as np

from .._utils.errors import Hint, TooLargeError
from .adjacency import Adjacency, collector_paused
from .atoms import split
from .family import Family

MOST_MOTIFS = 250_000
_MOST_CANDIDATES = 2_000_000  # unions of cycles, of which the motifs are some
_FEWEST_TO_EXTRAPOLATE = 500
_MARGIN = 1.25  # for the error of an extrapolated count


def cycles_through(
    neighbours: Adjacency, vertex: int, among: Set[int], longest: int
) -> Iterator[list[int]]:
    """Yield once each chordless cycle through `vertex` that has at most `longest` vertices.

    Its other vertices come from `among`, and are yielded in order. Triangles count.
    """
    ends = neighbours[vertex] & among
    if len(ends) < 2 or longest < 3:
        return
    within = _distances(neighbours, ends, among, longest // 2 - 1).keys() - ends
    goals = set(ends)
    for start in sorted(ends)[:-1]:
        goals.remove(start)
        yield from ([start, goal] for goal in neighbours[start] & goals)
        if open_goals := goals - neighbours[start]:
            distance = _distances(neighbours, open_goals, within, longest - 3)
            # A path goes with the vertices that it may not enter, since they would make a chord.
            stack: list[tuple[list[int], Set[int]]] = [([start], neighbours[start] & goals)]
            while stack:
                path, barred = stack.pop()
                around = neighbours[path[-1]]
                for step in around - barred:
                    if step in open_goals:
                        yield [*path, step]
                    elif len(path) + distance.get(step, longest) <= longest - 2:
                        stack.append(([*path, step], barred | around))


def _distances(
    neighbours: Adjacency, sources: set[int], among: Set[int], radius: int
) -> dict[int, int]:
    """Return the steps from the nearest source to each vertex within `radius` of one."""
    found, layer = dict.fromkeys(sources, 0), sources
    for distance in range(1, radius + 1):
        layer = {v for u in layer for v in neighbours[u] if v in among and v not in found}
        if not layer:
            break
        found.update(dict.fromkeys(layer, distance))
    return found


@collector_paused
def find_motifs(family: Family, largest: int) -> list[tuple[int, ...]]:
    """Return the sets of 2 to `largest` variables on which the family is one atom, smallest first.

    Raises
    ------
    TooLargeError
        If there are over `MOST_MOTIFS`. That is known early, from a random part of the graph.
    """
    found: dict[tuple[int, ...], None] = {}  # an edge may lie in several atoms
    is_atom: dict[object, bool] = {}
    for atom in split(family).atoms:
        if family.is_complete(atom):  # then every subset is a motif
            count = sum(math.comb(len(atom), k) for k in range(2, min(largest, len(atom)) + 1))
            if count > MOST_MOTIFS:
                raise _too_many(f"{count:,} motifs in one atom", MOST_MOTIFS)
        part = family.restrict(atom)
        motifs, candidates = Counter[int](), Counter[int]()
        for n_seen, members in _biconnected_sets(part.neighbours, largest):
            shape = tuple(part.marginals(members))
            if shape not in is_atom:
                is_atom[shape] = len(split(part.restrict(members)).atoms) == 1
            if is_atom[shape]:
                motifs[len(members)] += 1
                found[tuple([atom[vertex] for vertex in members])] = None
            candidates[len(members)] += 1
            if candidates[len(members)] % _FEWEST_TO_EXTRAPOLATE == 0 or len(found) > MOST_MOTIFS:
                estimates = (_extrapolate(n, n_seen, len(atom)) for n in (motifs, candidates))
                _check_numbers(len(found), *estimates)
    return sorted(found, key=lambda members: (len(members), members))


def _biconnected_sets(neighbours: Adjacency, largest: int) -> Iterator[tuple[int, list[int]]]:
    """Yield the edges, and the sets that no one vertex disconnects, as vertices join the graph.

    Each is a union of chordless cycles that share edges. With it comes the number of vertices so
    far. They join in a fixed random order, so that what is found early is a fair sample.
    """
    seen: set[int] = set()
    cycles_on: defaultdict[frozenset[int], list[frozenset[int]]] = defaultdict(list)
    for vertex in np.random.default_rng(0).permutation(len(neighbours)).tolist():
        n_seen, known = len(seen) + 1, []
        yield from ((n_seen, sorted([vertex, other])) for other in neighbours[vertex] & seen)
        for others in cycles_through(neighbours, vertex, seen, largest):
            known.append(cycle := frozenset([vertex, *others]))
            for edge in pairwise([vertex, *others, vertex]):
                cycles_on[frozenset(edge)].append(cycle)
            yield n_seen, sorted(cycle)
        distinct = set(known)
        for members in known:
            if len(members) == largest:
                continue
            edges = ((u, v) for u in members for v in neighbours[u] & members if u < v)
            for cycle in set().union(*(cycles_on[frozenset(edge)] for edge in edges)):
                if len(union := members | cycle) <= largest and union not in distinct:
                    distinct.add(union)
                    known.append(union)
                    yield n_seen, sorted(union)
        seen.add(vertex)


def _extrapolate(counts: Counter[int], n_seen: int, n_vertices: int) -> int:
    """Estimate how many sets a graph has, from their counts by size among some of its vertices."""
    return sum(
        count * math.comb(n_vertices, size) // math.comb(n_seen, size)
        if count >= _FEWEST_TO_EXTRAPOLATE
        else count
        for size, count in counts.items()
    )


def _check_numbers(found: int, motifs: int, candidates: int) -> None:
    """Refuse a search that has passed its limit, or is estimated to be clearly past it."""
    if found > MOST_MOTIFS or motifs > _MARGIN * MOST_MOTIFS:
        raise _too_many(f"roughly {max(found, motifs):,} motifs or more", MOST_MOTIFS)
    if candidates > _MOST_CANDIDATES:
        raise _too_many(f"roughly {candidates:,} subgraphs to try as motifs", _MOST_CANDIDATES)


def _too_many(what: str, limit: int) -> TooLargeError:
    cause = f"There are {what}, and the limit is {limit:,}."
    return TooLargeError(cause, Hint("take only smaller motifs", max_size=...))
