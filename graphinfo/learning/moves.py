"""The edits that a search considers, and what each is worth."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import networkx as nx
import numpy as np

from ..data import Scope
from .atom_tree import Edge, GrowingGraph, Subgraph, difference, largest_atom, n_parameters, ordered
from .scoring import NEGLIGIBLE, Atom, Scorer, Thresholds

PROMISING = 0.4  # a strength. Partial correlations can show as little as half of an edge's gain.

_PROMISING_FAR = 0.7  # of thousands of distant variables, some pass the lower bar by chance
_MOST_STRENGTHS = 1 << 23  # numbers cached
_NEW_EDGES = 6  # scored at one visit to a vertex
_NEAR_PARTNERS, _FAR_PARTNERS = 40, 3  # considered at each distance, and anywhere
_EXCHANGE_ROOM = 2  # vertices past the cap, in a region where an exchange is tried
_MOST_EXCHANGE_REGION = 8


class Rules(NamedTuple):
    """The edges that a graph must have, and must not, between positions."""

    required: nx.Graph
    forbidden: nx.Graph


class Move(NamedTuple):
    """Edges to add and edges to remove, and the region's graph before and after."""

    added: tuple[Edge, ...]
    removed: tuple[Edge, ...]
    region: Scope
    before: Subgraph
    after: Subgraph

    def terms(self) -> list[tuple[int, Atom]]:
        """Return the gain in information, as multiples of that of atoms."""
        vertex = self.region.__getitem__
        return [
            (times, (tuple(map(vertex, part)), subgraph))
            for times, part, subgraph in difference(self.before, self.after)
        ]


class Moves:
    """Proposes and values moves on one graph, which the search edits.

    An edge's *strength* is its estimated gain, on the scale where chance gives 0 and the threshold
    is 1.
    """

    def __init__(
        self, graph: GrowingGraph, scorer: Scorer, thresholds: Thresholds, rules: Rules
    ) -> None:
        self.graph, self.scorer, self.thresholds = graph, scorer, thresholds
        self.required, self.forbidden = {ordered(*e) for e in rules.required.edges}, rules.forbidden
        self.cap: float = 2
        self._sizes = (thresholds.degrees + 1).tolist()
        self._cached: dict[int, tuple[set[int], np.ndarray]] = {}

    def values(self, moves: Collection[Move]) -> list[float]:
        """Return each move's gain minus its threshold, in nats; NaN if it cannot be solved."""
        terms = [move.terms() for move in moves]
        self.scorer.score(atom for each in terms for _, atom in each)
        known = self.scorer.known
        return [
            sum([times * known[atom] for times, atom in each]) - self._threshold(move)
            for move, each in zip(moves, terms, strict=True)
        ]

    def make(self, added: tuple[Edge, ...], removed: tuple[Edge, ...]) -> Move | None:
        """Return the move as the graph now stands; None if it no longer applies or fits the cap."""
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
        if len(region) > self.cap + (_EXCHANGE_ROOM if added and removed else 0):
            return None
        if not all(graph.around(edge) <= region for edge in removed):
            return None
        move = self.within(region, added, removed)
        return move if len(region) <= self.cap or largest_atom(move.after) <= self.cap else None

    def within(self, region: set[int], added: tuple[Edge, ...], removed: tuple[Edge, ...]) -> Move:
        """Return a move in a known region, whatever the cap."""
        vertices = tuple(sorted(region))
        before = self.graph.subgraph(vertices)
        local = [(vertices.index(a), vertices.index(b)) for a, b in added + removed]
        return Move(added, removed, vertices, before, before.toggled(*local))

    def _strengths(self, vertex: int, given: Collection[int]) -> np.ndarray:
        """Return the strength of an edge from `vertex` to each variable, given these others."""
        chance, threshold = self.thresholds.of_pairs(slice(vertex, vertex + 1))
        gains = self.scorer.estimates(vertex, given)
        return np.ravel((gains - chance) / np.maximum(threshold - chance, NEGLIGIBLE))

    def strength_of(self, edge: Edge) -> float:
        """Return the strength of an edge that the graph has."""
        one, other = sorted(edge, key=lambda end: len(self.graph.neighbours[end]))
        return self._strengths(one, self.graph.neighbours[one] - {other})[other]

    def partners(self, vertex: int) -> list[tuple[float, Edge, set[int]]]:
        """Return the strength and region of promising new edges at a vertex, strongest first.

        They are the best anywhere, and the best nearby, going outwards while regions have room.
        """
        graph, around = self.graph, self.graph.neighbours[vertex]
        given, strengths = self._cached.get(vertex, (None, np.empty(0)))
        if given != around:
            strengths = self._strengths(vertex, around)
            strengths[[vertex, *around, *self.forbidden.adj.get(vertex, ())]] = -math.inf
            if vertex * len(strengths) < _MOST_STRENGTHS:
                self._cached[vertex] = set(around), strengths
        # Above order 2, closing a triangle brings interactions that strengths leave out, so any
        # edge in the first ring that is allowed will do.
        least = PROMISING if graph.order == 2 else -1e9
        regions: dict[int, set[int]] = {}
        frontier = list(around)
        for _ in range(2, int(min(self.cap, 5))):
            ring = {other for near in frontier for other in graph.neighbours[near]} - regions.keys()
            ranked = np.array(sorted(ring), np.intp)
            ranked = ranked[np.argsort(-strengths[ranked], kind="stable")[:_NEAR_PARTNERS]]
            frontier = []
            for other in ranked[strengths[ranked] >= least].tolist():
                regions[other] = graph.hull(vertex, other)
                if len(regions[other]) < self.cap:
                    frontier.append(other)
                    if len(frontier) == _NEW_EDGES:
                        break
            least = PROMISING
        far = np.argpartition(-strengths, min(_FAR_PARTNERS, len(strengths) - 1))[:_FAR_PARTNERS]
        for other in set(far[strengths[far] >= _PROMISING_FAR].tolist()) - regions.keys():
            regions[other] = graph.hull(vertex, other)
        found = [(strengths[other], ordered(vertex, other), regions[other]) for other in regions]
        return sorted(found, key=lambda partner: (-partner[0], partner[1]))

    def additions(self, partners: list[tuple[float, Edge, set[int]]]) -> list[Move]:
        """Return moves in small regions that add these edges, one in exchange for an old edge."""
        small = [partner for partner in partners if self.scorer.is_small(partner[2])]
        fitting = [(edge, region) for _, edge, region in small if len(region) <= self.cap]
        moves = [self.within(region, (edge,), ()) for edge, region in fitting[:_NEW_EDGES]]
        most = min(self.cap + _EXCHANGE_ROOM, _MOST_EXCHANGE_REGION)
        for strength, edge, region in small:
            if self.cap < len(region) <= most and strength >= PROMISING:
                return [*moves, *self._exchanges(edge, region)]
        return moves

    def removals(self, edges: Iterable[Edge]) -> Iterator[Move]:
        """Yield the moves in small regions that remove one of these edges and keep the cap."""
        for edge in sorted(set(edges) - self.required):
            region = self.graph.around(edge)
            if len(region) <= self.cap and self.scorer.is_small(region):
                yield self.within(region, (), (edge,))

    def _exchanges(self, new: Edge, region: set[int]) -> Iterator[Move]:
        addition = self.within(region, (new,), ())
        for one, other in addition.before.edges:
            old = addition.region[one], addition.region[other]
            if old not in self.required and self.graph.around(old) <= region:
                after = addition.after.toggled((one, other))
                if largest_atom(after) <= self.cap:
                    yield addition._replace(removed=(old,), after=after)

    def _threshold(self, move: Move) -> float:
        """Return what the added edges must gain, minus what the removed ones had to."""
        sizes = tuple([self._sizes[vertex] for vertex in move.region])
        both, total = (move.after if move.added else move.before), 0.0
        if move.added and move.removed:
            one, other = map(move.region.index, move.removed[0])
            both, total = both.toggled((one, other)), 10 * NEGLIGIBLE  # so that a tie is no gain
        for sign, edges, without in ((1, move.added, move.before), (-1, move.removed, move.after)):
            if edges:
                df = n_parameters(both, sizes) - n_parameters(without, sizes)
                total += sign * self.thresholds.of_move(list(set().union(*edges)), df)
        return total
