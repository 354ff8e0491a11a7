"""The information of candidate atoms, each worked out once, and thousands at a time."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .._utils.errors import ConvergenceError, TooLargeError
from ..data import NATS_PER_BIT, Scope, dense, entropies
from ..information.planning import Budget, make_plan
from ..information.solving import solve
from ..information.source import Source
from ..solver import Features, count_features
from .problem import Problem
from .small_graphs import Motif, cliques_of, family_of, marginals_of

Atom = tuple[Scope, Motif]

MOST_SMALL_CELLS = 1 << 13  # larger atoms are solved one by one
_MOST_FEATURES = 300
_MOST_SATURATED_CELLS = 1 << 16
_MOST_DENSIFIED = 1 << 29
_BATCH_ENTRIES = 1 << 18
_MOST_REMEMBERED = 1 << 19


class Scorer:
    """`known` maps an atom to its information in nats, or NaN if it is too costly to solve."""

    def __init__(self, problem: Problem, cap: float = math.inf) -> None:
        # For one of many candidates. A low cap asks for a quick search, whatever the alphabets.
        self._budget = Budget(seconds=min(max(cap / 20, 0.3), 2), memory=5e8)
        self._pairs, self._order = problem.pairs, problem.order
        data, rows = problem.data, problem.data.store.rows
        self._sizes = np.maximum(rows.sizes, 2)  # as in `Pairs`
        self._size_of = self._sizes.tolist().__getitem__
        fits = self._order > 2 and math.prod(rows.codes.shape) <= _MOST_DENSIFIED
        codes = dense(rows.codes) if fits else rows.codes  # dense codes are counted bit by bit
        self._data = replace(data, store=replace(rows, codes=codes, sizes=self._sizes))
        self.known: dict[Atom, float] = {}

    def is_small(self, vertices: Iterable[int]) -> bool:
        return math.prod(map(self._size_of, vertices)) <= MOST_SMALL_CELLS

    def learn(self, atoms: Iterable[Atom]) -> None:
        """Make these atoms `known`. Those of earlier calls may be forgotten."""
        if len(self.known) > _MOST_REMEMBERED:
            self.known.clear()
        groups = defaultdict(list)
        for atom in dict.fromkeys(atom for atom in atoms if atom not in self.known):
            groups[tuple(map(self._size_of, atom[0])), _top_order(atom[1])].append(atom)
        for (sizes, order), alike in groups.items():
            self.known.update(zip(alike, self._informations(sizes, order, alike), strict=True))

    def _informations(self, sizes: Scope, order: int, atoms: list[Atom]) -> list[float]:
        cells, is_saturated = math.prod(sizes), order == len(sizes)
        if cells > (_MOST_SATURATED_CELLS if is_saturated else MOST_SMALL_CELLS):
            return [self._solve_alone(*atom) for atom in atoms]
        n_features = 1 if is_saturated else count_features(sizes, order)
        if n_features > _MOST_FEATURES:
            return [self._solve_alone(*atom) for atom in atoms]
        step, found = _BATCH_ENTRIES // max(cells, n_features**2) + 1, []
        for start in range(0, len(atoms), step):
            part = atoms[start : start + step]
            scopes = np.array([scope for scope, _ in part])
            if is_saturated and order > 2:
                joint = entropies(self._data.probabilities(scopes))
            elif is_saturated:
                joint = entropies(_features(sizes, 2).basis.cells(self._moments(sizes, 2, scopes)))
            else:
                free = np.array([_free_features(motif, sizes, order) for _, motif in part])
                target = self._moments(sizes, order, scopes)
                joint = _features(sizes, order).entropies(target, free)
            found += (self._pairs.entropies[scopes].sum(axis=1) - joint).tolist()
        return found

    def _moments(self, sizes: Scope, order: int, scopes: np.ndarray) -> np.ndarray:
        """Pairwise moments are looked up: only a higher order goes back to the rows."""
        if order > 2:
            return _features(sizes, order).kernel.moments(self._data.probabilities(scopes))
        basis = _features(sizes, 2).basis
        index = self._pairs.indicators(scopes[:, basis.variables], basis.states)
        counts = self._pairs.counts[index[..., 0], index[..., 1]]
        return np.divide(counts, self._pairs.total, dtype=float)

    def _solve_alone(self, scope: Scope, motif: Motif) -> float:
        names = tuple(self._data.variables[vertex] for vertex in scope)
        states = {
            name: tuple(range(self._size_of(v))) for name, v in zip(names, scope, strict=True)
        }
        source = Source(replace(self._data.select(names), states=states), names, len(names))
        try:
            plan = make_plan(family_of(motif), source.sizes, "exact", budget=self._budget)
            return float(solve(plan, source).total[0]) * NATS_PER_BIT
        except (TooLargeError, ConvergenceError):
            return math.nan


@functools.lru_cache(maxsize=1 << 15)
def _top_order(motif: Motif) -> int:
    return 2 if motif.order == 2 else max(map(len, marginals_of(motif)))


_features = functools.lru_cache(maxsize=256)(Features)


@functools.lru_cache(maxsize=1 << 15)
def _free_features(motif: Motif, sizes: Scope, order: int) -> np.ndarray:
    """Which features of the complete graph the motif's model has."""
    cliques = cliques_of(motif)
    return np.array([len(part) == 1 or part in cliques for part in _features(sizes, order).scopes])
