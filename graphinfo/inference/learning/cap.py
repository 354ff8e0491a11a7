"""Whether the cap stopped a search, and whether going past it for a while leads back within it."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from .moves import Move, Moves, ordered
from .problem import Edge
from .scoring import MOST_TABLE_CELLS
from .search import Search

_PARTNERS = 3  # looked at for each vertex
_MOST_LARGE_CHECKS = 3
_DETOUR_ROOM = 6  # vertices past the cap
_FEW_BLOCKED = 24


def is_capped(moves: Moves) -> bool:
    """Whether the data support a move that the cap, or the cost of solving, rules out."""
    large = []
    for strength, added, removed, region in _blocked(moves):
        if not moves.scorer.is_small(region):
            large.append((strength, added, removed, region))
        elif moves.values([moves.within(region, added, removed)])[0] > 0:
            return True
    large.sort(key=lambda entry: -entry[0])
    for strength, added, removed, region in large[:_MOST_LARGE_CHECKS]:
        (value,) = moves.values([moves.within(region, added, removed)])
        if value > 0 or (math.isnan(value) and strength > 1):
            return True
    return False


def detour(moves: Moves) -> Moves:
    """A false edge can block a true one, and leave only once that is in. So where few moves are
    blocked, make them regardless, and keep the outcome if it ends within the cap after all.
    """
    problem = moves.problem
    typical = max(float(np.median(problem.data.sizes)), 2)
    loose = min(moves.cap + _DETOUR_ROOM, math.log2(MOST_TABLE_CELLS) // math.log2(typical))
    if loose <= moves.cap or (problem.evidence.level == 1 and problem.data.n is not None):
        return moves
    few = _FEW_BLOCKED + len(problem.pairs) // 10
    blocked = list(itertools.islice((entry for entry in _blocked(moves) if entry[0] > 1), few + 1))
    if len(blocked) > few:
        return moves
    trial = Moves(problem, moves.graph.edges(), loose, moves.scorer)
    first: list[Move | None] = [trial.make(added, removed) for _, added, removed, _ in blocked]
    search = Search(trial)
    if not search.climb(filter(None, first), with_exchanges=False):
        return moves
    search.prune()
    if trial.graph.largest_atom() > moves.cap:
        return moves
    trial.cap = moves.cap
    return trial


def _blocked(moves: Moves) -> Iterator[tuple[float, tuple[Edge, ...], tuple[Edge, ...], set[int]]]:
    """Moves past the limits that the screen likes: how much, their edges, and their region."""
    graph, seen = moves.graph, set()
    for vertex in range(len(graph.neighbours)):
        hints = moves.hints(vertex)
        for other in np.argpartition(-hints, min(_PARTNERS, len(hints) - 1))[:_PARTNERS].tolist():
            edge, strength = ordered(vertex, other), hints[other] / moves.pair_price(vertex, other)
            if strength > 0.5 and edge not in seen:
                seen.add(edge)
                region = graph.hull(*edge)
                if len(region) > moves.cap or not moves.scorer.is_small(region):
                    yield strength, (edge,), (), region
    for one, other in graph.edges():
        region = graph.around((one, other))
        if len(region) > moves.cap and other not in moves.problem.required[one]:
            strength = moves.pair_price(one, other) / max(moves.edge_hint(one, other), 1e-300)
            if strength > 0.5:
                yield strength, (), ((one, other),), region
