"""What the two dense kernels share. Both cover every cell of an atom but never store its table.

Each splits the variables into a *head*, whose marginal it can store, and a *tail*.
"""

import math
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from ..data import Scope, cell_codes, log_of
from .basis import Basis
from .factors import Factor, Piece, Table, draw
from .newton import Point

_CHUNK_CELLS = 1 << 22


def cut_near(sizes: Sequence[int], share: float, at_least: int = 0) -> int:
    """How many leading variables hold nearest to this share of the bits in a cell's index."""
    bits = np.cumsum([0, *np.log(sizes)])
    return max(int(np.abs(bits - share * bits[-1]).argmin()), at_least)


class DenseKernel:
    """The variables in `lead` are put in the head. `xp` is numpy or CuPy."""

    head: Scope
    tail: Scope

    def __init__(
        self, basis: Basis, masks: Sequence[Factor], xp: ModuleType, lead: Scope = ()
    ) -> None:
        self.basis, self.masks, self.xp, self.lead = basis, masks, xp, lead
        self._arrange((*lead, *(v for v in range(len(basis.sizes)) if v not in lead)), len(lead))

    def _arrange(self, order: Scope, n_lead: int) -> None:
        raise NotImplementedError

    def evaluate(self, theta: np.ndarray, atoms: np.ndarray) -> Point:
        raise NotImplementedError

    def head_table(self, theta: np.ndarray) -> tuple["DenseKernel", np.ndarray]:
        """The kernel that can handle this θ, as a rule this one, and its head's marginal, flat."""
        raise NotImplementedError

    def tail_energies(self, theta: np.ndarray, heads: np.ndarray, step: int) -> Any:
        """For `step` of these cells of the head at a time, the tail's energies, on the host."""
        raise NotImplementedError

    def shape(self, scope: Scope) -> tuple[int, ...]:
        return tuple(self.basis.sizes[variable] for variable in scope)

    def piece(self, theta: np.ndarray) -> Piece:
        return _DensePiece(self, theta)


class _DensePiece:
    def __init__(self, kernel: DenseKernel, theta: np.ndarray) -> None:
        basis = kernel.basis
        point = kernel.evaluate(theta[None], np.arange(1))
        self._kernel, self._theta, self._log_z = kernel, theta, point.log_z[0]
        self._potentials = dict(basis.tables(basis.potentials(theta)))
        self._matched = dict(basis.tables(np.maximum(basis.cells(point.moments[0]), 0)))
        for scope, allowed in kernel.masks:
            self._potentials[scope] += log_of(1.0 * allowed)
            self._matched[scope] *= allowed
        self._last: tuple[DenseKernel, Table] | None = None

    def marginal(self, scope: Scope) -> np.ndarray:
        for variables, table in self._matched.items():
            if set(scope) <= set(variables):
                return Table(table).marginal(tuple(map(variables.index, scope)))
        kernel, head = self._head_with(scope)
        return head.marginal(tuple(map(kernel.head.index, scope)))

    def log_prob(self, codes: np.ndarray) -> np.ndarray:
        terms = (table[tuple(codes[list(scope)])] for scope, table in self._potentials.items())
        return sum(terms) - self._log_z

    def sample(
        self, n: int, rng: np.random.Generator, given: Scope = (), codes: np.ndarray | None = None
    ) -> np.ndarray:
        kernel, head = self._head_with(given)
        head_codes = head.sample(n, rng, tuple(map(kernel.head.index, given)), codes)
        cells = np.ravel_multi_index(tuple(head_codes), head.table.shape)
        heads, which = np.unique(cells, return_inverse=True)
        tails = np.empty(n, np.intp)
        step = _CHUNK_CELLS // math.prod(kernel.shape(kernel.tail)) + 1
        for part, energies in enumerate(kernel.tail_energies(self._theta, heads, step)):
            rows = np.flatnonzero(which // step == part)
            weights = np.exp(energies - energies.max(axis=1, keepdims=True))
            tails[rows] = draw(weights, which[rows] % step, rng)
        drawn = np.concatenate([head_codes, cell_codes(tails, kernel.shape(kernel.tail))])
        return drawn[np.argsort(kernel.head + kernel.tail)]

    def _head_with(self, scope: Scope) -> tuple[DenseKernel, Table]:
        if self._last is None or not set(scope) <= set(self._last[0].head):
            old = self._kernel
            kernel, table = type(old)(old.basis, old.masks, old.xp, scope).head_table(self._theta)
            self._last = kernel, Table(table.reshape(kernel.shape(kernel.head)))
        return self._last
