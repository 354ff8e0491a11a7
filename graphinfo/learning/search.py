"""The search: from the best forest, raise the cap one at a time, and make every move that gains.

The search at one cap is the start of the search at the next, so a larger cap never does worse.
"""

import functools
import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .._utils.progress import progress
from ..data import Scope
from ..structure import Order, collector_paused
from .atom_tree import Edge, GrowingGraph, Subgraph, ordered
from .moves import PROMISING, Move, Moves, Rules
from .scoring import Scorer, Thresholds

_ROUND = 0.8  # moves down to this fraction of the best are made before new ones are proposed
_MOST_RETURNS = 2  # of one edge: thresholds depend on the region, so moves could form a cycle
_PARTNERS = 3  # of each vertex, among moves that are scored one by one
_MOST_LARGE_CHECKS = 3
_MOST_SETS = 20_000  # of one size: all triples of 50 variables, all quadruples of 27
_LAST_STEP = 6  # with no cap, the search goes from this size straight to any
_BLOCK, _MOST_KEPT = 1 << 14, 1 << 24  # pairs whose information is computed at once, and stored

Heap = list[tuple[float, int, Move]]


class Candidate(NamedTuple):
    """One edge to add or to remove, not yet scored. It looks worth it if `promise` is above 1."""

    promise: float
    added: tuple[Edge, ...]
    removed: tuple[Edge, ...]
    region: set[int]


class Search:
    """One search of one data set. `grow` may be called again with a larger cap."""

    def __init__(
        self, scorer: Scorer, order: Order, alpha: float, serial: bool, rules: Rules
    ) -> None:
        count = len(scorer.pairs)
        order = max(count if order == "all" else min(order, count), 2)
        # The sizes at which every set is examined. Like the thresholds, they ignore the cap.
        sizes = range(3, order + 1)
        self._set_sizes = [*itertools.takewhile(lambda k: math.comb(count, k) <= _MOST_SETS, sizes)]
        n_tests = sum(math.comb(count, size) for size in (2, *self._set_sizes))
        thresholds = Thresholds(scorer, alpha, n_tests, serial)
        forest = best_forest(scorer, thresholds, rules)
        edges = {ordered(*edge) for edge in (*forest, *rules.required.edges)}
        self.graph = GrowingGraph(count, edges, order)
        self.moves = Moves(self.graph, scorer, thresholds, rules)
        self._unsettled = set(range(count))  # vertices that may have a promising new edge
        self._synergies: list[Scope] = []
        self._additions: Counter[Edge] = Counter()
        self._ties = itertools.count()

    @collector_paused
    def grow(self, cap: float) -> list[Edge]:
        """Continue the search up to this cap, and return the edges."""
        count, first = len(self.graph.neighbours), int(self.moves.cap) + 1
        if cap == math.inf:
            steps = [*range(first, _LAST_STEP + 1), cap]
        else:
            steps = [*range(first, min(int(cap), count) + 1)]
        for step in progress("Learning the graph", steps):
            self.moves.cap = step
            self._climb(self._proposals(self._unsettled))
            self._climb(self._completions())
            self._change_large_atoms()
            while self._climb(self.moves.removals(self.graph.edges())):
                pass
        return self.graph.edges()

    def is_capped(self) -> bool:
        """Return whether the data support a move that the cap or the cost of a fit rules out."""
        moves, large = self.moves, []
        candidates = self._candidates(self._is_out_of_reach)
        while batch := list(itertools.islice(candidates, 64)):
            small = [each for each in batch if moves.scorer.is_small(each.region)]
            large += [each for each in batch if not moves.scorer.is_small(each.region)]
            values = moves.values([moves.within(region, new, old) for _, new, old, region in small])
            if any(value > 0 for value in values):
                return True
        for promise, added, removed, region in sorted(large, reverse=True)[:_MOST_LARGE_CHECKS]:
            (value,) = moves.values([moves.within(region, added, removed)])
            if (math.isnan(value) and promise > 1) or (value > 0 and len(region) > moves.cap):
                return True
        return False

    def _is_out_of_reach(self, region: set[int]) -> bool:
        return len(region) > self.moves.cap or not self.moves.scorer.is_small(region)

    def _candidates(self, accept: Callable[[set[int]], bool]) -> Iterator[Candidate]:
        """Yield promising new edges, then doubtful old ones, whose regions pass a test."""
        for vertex in sorted(self._unsettled):
            for strength, edge, region in self.moves.partners(vertex)[:_PARTNERS]:
                if strength >= PROMISING and accept(region):
                    yield Candidate(strength, (edge,), (), region)
        for edge in self.graph.edges():
            region = self.graph.around(edge)
            if edge not in self.moves.required and accept(region):
                # A needless chord's strength is overrated, so small regions are all scored.
                promise = 1 / max(self.moves.strength_of(edge), 0.01)
                if promise >= PROMISING or self.moves.scorer.is_small(region):
                    yield Candidate(promise, (), (edge,), region)

    def _change_large_atoms(self) -> None:
        """Try moves in large regions, where each takes a fit: once each, in order of promise."""
        moves, tried = self.moves, set()

        def is_large(region: set[int]) -> bool:
            return len(region) <= moves.cap and not moves.scorer.is_small(region)

        by_size = np.argsort(moves.scorer.source.sizes)[::-1].tolist()
        if moves.scorer.is_small(by_size[: int(min(moves.cap, len(by_size)))]):
            return
        while waiting := [
            each for each in self._candidates(is_large) if (each.added, each.removed) not in tried
        ]:
            touched: set[int] = set()
            additions = [each for each in waiting if each.added]
            for _, added, removed, _ in sorted(additions or waiting, reverse=True):
                # An edit makes the other estimates at its two vertices stale.
                if (added, removed) not in tried and touched.isdisjoint(*added, *removed):
                    tried.add((added, removed))
                    move = moves.make(added, removed)
                    if move is not None and moves.values([move])[0] > 0:
                        touched |= self._apply(move)
            self._climb(self._proposals(touched))

    def _climb(self, proposed: Iterable[Move]) -> bool:
        """Make these moves and those that they open up, best first. Return whether any was made."""
        heap: Heap = []
        self._enqueue(heap, proposed)
        has_moved = False
        while heap:
            floor, altered, touched = -heap[0][0] * _ROUND, [], set[int]()
            while heap and -heap[0][0] >= floor:
                move = heapq.heappop(heap)[2]
                current = self.moves.make(move.added, move.removed)
                if current is None or not self.moves.scorer.is_small(current.region):
                    continue
                if current != move:
                    altered.append(current)
                elif all(self._additions[edge] <= _MOST_RETURNS for edge in move.added):
                    touched |= self._apply(move)
                    has_moved = True
            edges = {ordered(v, other) for v in touched for other in self.graph.neighbours[v]}
            removals = self.moves.removals(edges)
            proposals = self._proposals(touched)
            self._enqueue(heap, itertools.chain(altered, proposals, removals))
        return has_moved

    def _apply(self, move: Move) -> set[int]:
        self.graph.edit(move.added + move.removed)
        self._additions.update(move.added)
        touched = set[int]().union(*move.added, *move.removed)
        self._unsettled |= touched
        return touched

    def _proposals(self, vertices: set[int]) -> Iterator[Move]:
        for vertex in sorted(vertices):
            partners = self.moves.partners(vertex)
            if not partners:
                self._unsettled.discard(vertex)
            yield from self.moves.additions(partners)

    def _enqueue(self, heap: Heap, proposed: Iterable[Move]) -> None:
        proposed = iter(proposed)
        while batch := dict.fromkeys(itertools.islice(proposed, 1 << 13)):
            for move, value in zip(batch, self.moves.values(batch), strict=True):
                if value > 0:
                    heapq.heappush(heap, (-value, next(self._ties), move))

    def _completions(self) -> Iterator[Move]:
        """Yield moves that make a clique of a set with synergy, such as a parity check."""
        while self._set_sizes and self._set_sizes[0] <= self.moves.cap:
            self._synergies += self._sets_with_synergy(self._set_sizes.pop(0))
        for members in self._synergies:
            pairs = itertools.combinations(members, 2)
            missing = tuple((a, b) for a, b in pairs if b not in self.graph.neighbours[a])
            if missing and not any(self.moves.forbidden.has_edge(*edge) for edge in missing):
                yield from filter(None, [self.moves.make(missing, ())])

    def _sets_with_synergy(self, size: int) -> list[Scope]:
        """Return the sets whose information most exceeds the sum over their pairs."""
        scorer, thresholds, count = (
            self.moves.scorer,
            self.moves.thresholds,
            len(self.moves.scorer.pairs),
        )
        varying = np.flatnonzero(thresholds.degrees).tolist()
        sets = list(filter(scorer.is_small, itertools.combinations(varying, size)))
        if not sets:
            return []
        clique = Subgraph(size, tuple(itertools.combinations(range(size), 2)), self.graph.order)
        scorer.score((members, clique) for members in sets)
        ends = np.array(sets)[:, np.array(clique.edges)]
        surplus = np.array([scorer.known[members, clique] for members in sets])
        surplus -= scorer.pairs.mutual_informations(0, count)[ends[..., 0], ends[..., 1]].sum(
            axis=1
        )
        best = np.argsort(-surplus, kind="stable")[: 4 * count]
        return [
            sets[place] for place in best if surplus[place] > thresholds.of_move(sets[place], 1)
        ]


def best_forest(scorer: Scorer, thresholds: Thresholds, rules: Rules) -> list[Edge]:
    """Return the forest of supported edges that explains most (Chow and Liu, 1968).

    This is Prim's algorithm, in N² time. It spans each group of required edges by required edges.
    """
    size = len(scorer.pairs)
    step = max(_BLOCK // size, 1) if size * size <= _MOST_KEPT else 1

    @functools.lru_cache(maxsize=None if step > 1 else 1)
    def weights(first: int) -> np.ndarray:
        stop = min(first + step, size)
        block = scorer.pairs.mutual_informations(first, stop)
        block[block <= thresholds.of_pairs(slice(first, stop))[1]] = 0
        for ruled, weight in ((rules.forbidden, 0), (rules.required, np.inf)):
            for vertex in ruled.nbunch_iter(range(first, stop)):
                block[vertex - first, list(ruled[vertex])] = weight
        return block

    best, partner = np.zeros(size), np.zeros(size, np.intp)
    outside, edges = np.ones(size, bool), []
    for _ in range(size):
        vertex = int(best.argmax())
        if best[vertex] > 0:
            edges.append(ordered(vertex, int(partner[vertex])))
        outside[vertex], best[vertex] = False, -1
        row = weights(vertex - vertex % step)[vertex % step]
        better = np.flatnonzero((row > best) & outside)
        best[better], partner[better] = row[better], vertex
    return edges
