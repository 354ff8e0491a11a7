"""The edits that a search considers, and what each is worth."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..data import Scope
from . import small_graphs as motifs
from .atom_tree import Skeleton
from .evidence import NEGLIGIBLE
from .problem import Edge, Problem
from .scoring import Atom, Scorer
from .screen import Screen
from .small_graphs import Motif

# New edges scored at one visit to a vertex. A large atom costs as much as a hundred small ones.
_WIDTHS = {"small": 6, "large": 2, "exchange": 3}
_LOOKED_AT = 40  # partners whose region is found, at each distance
_FAR_PARTNERS = 3
_EXCHANGE_ROOM = 2  # vertices past the cap, in a region where an exchange is tried
_MOST_EXCHANGE_REGION = 8


class Move(NamedTuple):
    """Edges to add and edges to remove, and the region's graph before and after."""

    added: tuple[Edge, ...]
    removed: tuple[Edge, ...]
    region: Scope
    before: Motif
    after: Motif

    def terms(self) -> list[tuple[int, Atom]]:
        """The gain in information, as multiples of that of atoms."""
        vertex = self.region.__getitem__
        return [
            (times, (tuple(map(vertex, part)), motif))
            for times, part, motif in motifs.difference(self.before, self.after)
        ]


class Moves:
    """Proposes and values moves on one graph, which the search edits."""

    def __init__(self, problem: Problem, edges: Iterable[Edge], cap: float, scorer: Scorer) -> None:
        self.problem, self.cap, self.scorer = problem, cap, scorer
        self.graph = Skeleton(len(problem.pairs), edges, problem.order)
        self.screen = Screen(problem.pairs)
        self._freedoms = problem.evidence.freedoms.tolist()

    def values(self, moves: Collection[Move]) -> list[float]:
        """Each move's gain in nats, less the price of what it adds. NaN if it cannot be solved."""
        terms = [move.terms() for move in moves]
        self.scorer.learn(atom for each in terms for _, atom in each)
        known = self.scorer.known
        return [
            sum([times * known[atom] for times, atom in each]) - self._price(move)
            for move, each in zip(moves, terms, strict=True)
        ]

    def make(self, added: tuple[Edge, ...], removed: tuple[Edge, ...]) -> Move | None:
        """The move as the graph now stands; None if it no longer applies or breaks the cap."""
        graph = self.graph
        if any(b in graph.neighbours[a] for a, b in added):
            return None
        if any(b not in graph.neighbours[a] for a, b in removed):
            return None
        if not added:
            region = graph.around(removed[0])
        elif len(added) == 1:
            region = graph.hull(*added[0])
        else:
            region = graph.closure(itertools.chain(*added), self.cap)
        if len(region) > self.cap + _EXCHANGE_ROOM * bool(added and removed):
            return None
        if not all(graph.around(edge) <= region for edge in removed):
            return None
        move = self.within(region, added, removed)
        return move if motifs.largest_atom(move.after) <= self.cap else None

    def within(self, region: set[int], added: tuple[Edge, ...], removed: tuple[Edge, ...]) -> Move:
        vertices = tuple(sorted(region))
        before = self.graph.motif(vertices)
        local = [(vertices.index(a), vertices.index(b)) for a, b in added + removed]
        return Move(added, removed, vertices, before, before.toggled(*local))

    def hints(self, vertex: int) -> np.ndarray:
        """The screen's guess at the gain of an edge to each variable; −1 where none can go."""
        around = self.graph.neighbours[vertex]
        hints = self.screen.hints(vertex, around)
        hints[[vertex, *around, *self.problem.forbidden[vertex]]] = -1
        return hints

    def edge_strength(self, one: int, other: int) -> float:
        """The screen's guess at what removing an edge would lose, as a `strength`."""
        one, other = sorted((one, other), key=lambda end: len(self.graph.neighbours[end]))
        hints = self.screen.hints(one, self.graph.neighbours[one] - {other})
        return self.strength(hints[other], one, other)

    def strength(self, hint: float, one: int, other: int) -> float:
        """A hint for a pair, on the scale where chance gives 0 and a supported edge 1."""
        evidence, df = self.problem.evidence, self._freedoms[one] * self._freedoms[other]
        if not df:
            return 0
        chance = df * evidence.noise(one, other)
        return (hint - chance) / max(evidence.price((one, other), df) - chance, NEGLIGIBLE)

    def additions(self, vertex: int, with_exchanges: bool) -> Iterator[Move]:
        """The most promising new edges at a vertex, some in exchange for an old one."""
        hints, left = self.hints(vertex), dict(_WIDTHS)
        most = min(self.cap + _EXCHANGE_ROOM, _MOST_EXCHANGE_REGION) if with_exchanges else 0
        for other, region in sorted(self._partners(vertex, hints), key=lambda p: -hints[p[0]]):
            if len(region) > max(self.cap, most):
                continue
            is_small = self.scorer.is_small(region)
            kind = "exchange" if len(region) > self.cap else "small" if is_small else "large"
            if not left[kind] or (kind == "exchange" and not is_small):
                continue
            if kind != "small" and self.strength(hints[other], vertex, other) < 0.5:
                continue
            left[kind] -= 1
            if kind == "exchange":
                yield from self._exchanges(ordered(vertex, other), region)
            else:
                yield self.within(region, (ordered(vertex, other),), ())

    def removals(self, edges: Iterable[Edge], *, screened: bool = False) -> Iterator[Move]:
        """Those that keep the cap. `screened` leaves out edges of large atoms that look strong."""
        for one, other in edges:
            region = self.graph.around((one, other))
            if len(region) > self.cap or other in self.problem.required[one]:
                continue
            is_tried = not screened or self.scorer.is_small(region)
            if is_tried or self.edge_strength(one, other) < 5:
                yield self.within(region, (), ((one, other),))

    def _partners(self, vertex: int, hints: np.ndarray) -> Iterator[tuple[int, set[int]]]:
        """The best anywhere, then the best nearby, going outwards as long as regions have room."""
        graph, seen = self.graph, set[int]()
        frontier = list(graph.neighbours[vertex])
        far = np.argpartition(-hints, min(_FAR_PARTNERS, len(hints) - 1))[:_FAR_PARTNERS]
        for _ in range(2, int(min(self.cap, 5))):
            ring = {other for near in frontier for other in graph.neighbours[near]} - seen
            ranked = np.array(sorted(ring), np.intp)
            ranked = ranked[np.argsort(-hints[ranked], kind="stable")[:_LOOKED_AT]]
            seen |= ring
            frontier = []
            for other in ranked[hints[ranked] >= 0].tolist():
                region = graph.hull(vertex, other)
                yield other, region
                if len(region) < self.cap:
                    frontier.append(other)
                    if len(frontier) == _WIDTHS["small"]:
                        break
        for other in far[hints[far] >= 0].tolist():
            if other not in seen:
                yield other, graph.hull(vertex, other)

    def _exchanges(self, new: Edge, region: set[int]) -> Iterator[Move]:
        vertices = tuple(sorted(region))
        before = self.graph.motif(vertices)
        local = vertices.index(new[0]), vertices.index(new[1])
        for one, other in motifs.exchanges(before, local, self.cap):
            old = vertices[one], vertices[other]
            if old[1] not in self.problem.required[old[0]] and self.graph.around(old) <= region:
                yield Move((new,), (old,), vertices, before, before.toggled(local, (one, other)))

    def _price(self, move: Move) -> float:
        """What the added edges must bring, less what the removed ones had to."""
        evidence, freedoms = self.problem.evidence, tuple([self._freedoms[v] for v in move.region])
        both = move.after if move.added else move.before
        if move.added and move.removed:
            one, other = map(move.region.index, move.removed[0])
            both = both.toggled((one, other))
        count, price = motifs.parameters(both, freedoms), 0.0
        for sign, edges, without in ((1, move.added, move.before), (-1, move.removed, move.after)):
            if edges:
                df = count - motifs.parameters(without, freedoms)
                price += sign * evidence.price(list(set().union(*edges)), df)
        return price + 1e-9 * bool(move.added and move.removed)


def ordered(one: int, other: int) -> Edge:
    return (one, other) if one < other else (other, one)
