"""The search: from the best forest, add, remove and exchange edges, the best move first."""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Iterable

from tqdm import tqdm

from .moves import Move, Moves, ordered
from .problem import Edge

_ROUND = 0.5  # moves down to this share of the best are made before new ones are proposed
_MOST_SWEEPS = 8
_WORTH_A_SWEEP = 0.02  # of the value gained so far
_MOST_RETURNS = 2  # of one edge: prices depend on the region, so moves could go round in a circle


class Search:
    """Improves `moves.graph` in place. `bar` counts the moves made."""

    def __init__(self, moves: Moves, bar: tqdm) -> None:
        self._moves, self._graph, self._bar = moves, moves.graph, bar
        self._additions: Counter[Edge] = Counter()
        self._ties = itertools.count()

    def run(self) -> None:
        """Sweep over all vertices while that pays, then until every edge left is supported."""
        vertices, total = range(len(self._graph.neighbours)), 0.0
        for sweep in range(_MOST_SWEEPS):
            self._bar.set_postfix_str(f"sweep {sweep + 1}", refresh=False)
            gained = self.climb(self._proposals(vertices, sweep > 0), sweep > 0)
            total += gained
            if sweep and gained <= _WORTH_A_SWEEP * total:
                break
        self.prune()

    def prune(self) -> None:
        """Remove edges until the data support every one whose removal would keep the cap."""
        while self.climb(self._moves.removals(self._graph.edges()), with_exchanges=False):
            pass

    def climb(
        self, proposed: Iterable[Move], with_exchanges: bool, room: float = math.inf
    ) -> float:
        """Make these moves and those that they open up, while any gains, and return their value.

        Gives up, and returns 0, once the graph has grown by more than `room` edges.
        """
        heap: list[tuple[float, int, Move]] = []
        gained = 0.0
        self._enqueue(heap, proposed)
        while heap:
            floor, altered, touched = -heap[0][0] * _ROUND, [], set[int]()
            while heap and -heap[0][0] >= floor:
                loss, _, move = heapq.heappop(heap)
                current = self._moves.make(move.added, move.removed)
                if current is None:
                    continue
                if current != move and self._moves.scorer.is_small(current.region):
                    altered.append(current)
                elif current != move:  # large atoms gain nothing from being scored together
                    self._enqueue(heap, [current])
                elif all(self._additions[edge] <= _MOST_RETURNS for edge in move.added):
                    self._graph.edit(move.added + move.removed)
                    self._additions.update(move.added)
                    touched.update(*move.added, *move.removed)
                    gained -= loss
                    self._bar.update()
                    room -= len(move.added) - len(move.removed)
            if room < 0:
                return 0
            self._enqueue(
                heap, itertools.chain(altered, self._proposals(sorted(touched), with_exchanges))
            )
        return gained

    def _proposals(self, vertices: Iterable[int], with_exchanges: bool) -> Iterable[Move]:
        moves, seen = self._moves, set[Edge]()
        for vertex in vertices:
            self._bar.update(0)
            yield from moves.additions(vertex, with_exchanges)
            if moves.problem.evidence.level < 1:
                edges = {ordered(vertex, other) for other in self._graph.neighbours[vertex]} - seen
                seen |= edges
                yield from moves.removals(sorted(edges), screened=True)

    def _enqueue(self, heap: list[tuple[float, int, Move]], proposed: Iterable[Move]) -> None:
        proposed = iter(proposed)
        while batch := dict.fromkeys(itertools.islice(proposed, 1 << 13)):
            for move, value in zip(batch, self._moves.values(batch), strict=True):
                if value > 0:
                    heapq.heappush(heap, (-value, next(self._ties), move))
