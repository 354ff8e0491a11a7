"""Whether the cap stopped a search, and whether going past it for a while leads back within it."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from .moves import Moves, ordered
from .problem import Edge
from .scoring import MOST_SMALL_CELLS
from .search import Search

_PARTNERS = 3  # looked at for each vertex
_MOST_LARGE_CHECKS = 3
_DETOUR_ROOM = 6  # vertices past the cap
_FEW_BLOCKED = 24


class Blocked(NamedTuple):
    """A move past the limits. It looks worth making if `strength` is above 1."""

    strength: float
    added: tuple[Edge, ...]
    removed: tuple[Edge, ...]
    region: set[int]

    def value(self, moves: Moves) -> float:
        return moves.values([moves.within(self.region, self.added, self.removed)])[0]


def is_capped(moves: Moves) -> bool:
    """Whether the data support a move that the cap, or the cost of solving, rules out."""
    large = []
    for blocked in _blocked(moves):
        if not moves.scorer.is_small(blocked.region):
            large.append(blocked)
        elif blocked.value(moves) > 0:
            return True
    for blocked in sorted(large, key=lambda each: -each.strength)[:_MOST_LARGE_CHECKS]:
        value = blocked.value(moves)
        if value > 0 or (math.isnan(value) and blocked.strength > 1):
            return True
    return False


def detour(moves: Moves, bar: tqdm) -> Moves:
    """A false edge can block a true one, and leave only once that is in. So where few moves are
    blocked, make them regardless, and keep the outcome if it ends within the cap after all.
    """
    problem = moves.problem
    typical = max(float(np.median(problem.data.sizes)), 2)
    loose = min(moves.cap + _DETOUR_ROOM, math.log2(MOST_SMALL_CELLS) // math.log2(typical))
    if loose <= moves.cap or (problem.evidence.level == 1 and problem.data.n is not None):
        return moves
    few = _FEW_BLOCKED + len(problem.pairs) // 10
    blocked = list(itertools.islice((each for each in _blocked(moves) if each.strength > 1), few))
    if len(blocked) in (0, few):
        return moves
    trial = Moves(problem, moves.graph.edges(), loose, moves.scorer)
    first = [trial.make(each.added, each.removed) for each in blocked]
    search = Search(trial, bar)
    if not search.climb(filter(None, first), with_exchanges=False, room=few // 5):
        return moves
    search.prune()
    if trial.graph.largest_atom() > moves.cap:
        return moves
    trial.cap = moves.cap
    return trial


def _blocked(moves: Moves) -> Iterator[Blocked]:
    """New edges that the screen likes and the limits may rule out, then needless old ones."""
    graph, seen = moves.graph, set()
    for vertex in range(len(graph.neighbours)):
        hints = moves.hints(vertex)
        for other in np.argpartition(-hints, min(_PARTNERS, len(hints) - 1))[:_PARTNERS].tolist():
            edge, strength = ordered(vertex, other), moves.strength(hints[other], vertex, other)
            if strength > 0.5 and edge not in seen:
                seen.add(edge)
                region = graph.hull(*edge)
                if len(region) > moves.cap or not moves.scorer.is_small(region):
                    yield Blocked(strength, (edge,), (), region)
    yield from _needless_chords(moves)


def _needless_chords(moves: Moves) -> Iterator[Blocked]:
    """Edges that only keep atoms apart. The screen overrates them, so small ones are all scored."""
    small = []
    for one, other in moves.graph.edges():
        region = moves.graph.around((one, other))
        if len(region) <= moves.cap or other in moves.problem.required[one]:
            continue
        if moves.scorer.is_small(region):
            small.append(moves.within(region, (), ((one, other),)))
        elif (strength := 1 / max(moves.edge_strength(one, other), 0.01)) > 0.5:
            yield Blocked(strength, (), ((one, other),), region)
    for move, value in zip(small, moves.values(small), strict=True):
        if value > 0:
            yield Blocked(math.inf, (), move.removed, set(move.region))
