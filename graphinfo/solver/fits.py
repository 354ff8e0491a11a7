"""Fitting atoms by an exact route, and what a fit then offers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._utils.progress import progress
from ..data import Scope, cell_codes, entropies
from .basis import Basis
from .curvature import Fresh, Reused
from .factors import Factor, Piece, Restricted, Table
from .kernel import Kernel
from .newton import TOLERANCE, Optimum, minimise
from .routes import MOST_BATCHED_FEATURES, Route, hessian_price
from .starts import commonest_state_first, independent_theta, kikuchi_theta, swapped_cells
from .support import Face, Support, find_face, support_of_fit
from .table import TableKernel

_SMALLEST_FOR_REGRESSION = 1e-7  # a cell with less weight may be extrapolated wildly
_BATCH_ENTRIES = 1 << 17  # of tables or Hessians a step, to stay in cache
_MOST_ORDER_FOR_KIKUCHI = 8  # it sums each marginal down to every subset
_MOST_CELLS_TO_SETTLE = 1 << 16  # up to here a model looks for its support unasked

Count = Callable[[Scope], np.ndarray]  # the data's table on some of an atom's variables


class Summary(NamedTuple):
    """By atom: the entropy in nats, its standard error, and the worst mismatch of a marginal."""

    entropy: np.ndarray
    error: np.ndarray
    residual: np.ndarray
    evaluations: int


@dataclass(eq=False)
class TableFits:
    """Atoms of one shape, with their tables and the data's, atoms × cells."""

    route: Route
    data: np.ndarray
    fitted: np.ndarray
    summary: Summary
    _faces: dict[bytes, Face | None] = field(default_factory=dict)

    def piece(self, atom: int, count: Count) -> Piece:
        table = self.fitted[atom]
        if self.route.basis is not None and (face := self._face(atom)) is not None:
            table = table * face.cells
        return Table((table / table.sum()).reshape(self.route.sizes))

    def support(self, atom: int, count: Count) -> Support | None:
        if self.route.basis is None:
            cells = self.data[atom] > 0
            dimension = int(cells.sum()) - 1
        elif (face := self._face(atom)) is not None:
            cells, dimension = face.cells, len(face.features)
        else:
            return None
        scope = tuple(range(len(self.route.sizes)))
        return Support([] if cells.all() else [(scope, cells.reshape(self.route.sizes))], dimension)

    def _face(self, atom: int) -> Face | None:
        observed = self.data[atom] > 0
        if (key := observed.tobytes()) not in self._faces:
            assert self.route.basis is not None
            self._faces[key] = find_face(self.route.basis, observed)
        return self._faces[key]


@dataclass(eq=False)
class KernelFit:
    """One large atom. Its kernel is made again when needed, since that can hold large tables."""

    route: Route
    masks: list[Factor]
    theta: np.ndarray
    summary: Summary
    _support: list[Support | None] = field(default_factory=list)

    def piece(self, atom: int, count: Count) -> Piece:
        piece = self.route.kernel(self.masks).piece(self.theta)
        # A fit that heads for the boundary is slow, and settling its support takes one Hessian.
        cheap = math.prod(self.route.sizes) <= _MOST_CELLS_TO_SETTLE or self._price < 50
        if cheap or self.summary.evaluations > 60:
            support = self.support(atom, count)
            if support is not None and (found := support.masks[len(self.masks) :]):
                return Restricted(piece, found)
        return piece

    def support(self, atom: int, count: Count) -> Support | None:
        if not self._support:
            self._support.append(self._find_support(count))
        return self._support[0]

    @cached_property
    def _price(self) -> float:
        assert self.route.basis is not None
        return hessian_price(self.route.cost, self.route.basis.n_features)

    def _find_support(self, count: Count) -> Support | None:
        basis = self.route.basis
        assert basis is not None
        if self.route.bags and all(count(bag.scope).all() for bag in self.route.bags):
            return Support([], basis.n_features - 1)
        if self._price == math.inf:
            return None
        return support_of_fit(basis, self.route.kernel(self.masks), self.theta, self.masks, count)


def fit_tables(route: Route, data: np.ndarray) -> TableFits:
    """Fit atoms of one shape to their joint probabilities, atoms × cells."""
    basis, exact = route.basis, np.zeros(len(data))
    if basis is None:
        return TableFits(route, data, data, Summary(entropies(data), exact, exact, 0))
    is_small = basis.n_features <= MOST_BATCHED_FEATURES
    step = _BATCH_ENTRIES // max(data.shape[1], basis.n_features**2) + 1 if is_small else 1
    starts = range(0, len(data), step)
    fitted, entropy, residual = np.empty_like(data), np.empty(len(data)), np.empty(len(data))
    evaluations = 0
    for start in progress("Solving atoms", starts) if len(starts) > 1 else starts:
        part = slice(start, start + step)
        fullest = data[part].argmax(axis=1)
        cells = (
            swapped_cells(basis.sizes, cell_codes(fullest, basis.sizes).T)
            if fullest.any()
            else None
        )
        tables = np.take_along_axis(data[part], cells, axis=1) if cells is not None else data[part]
        tables, optimum = _fit_batch(basis, tables) if is_small else _fit_one_table(route, tables)
        fitted[part] = tables if cells is None else np.take_along_axis(tables, cells, axis=1)
        entropy[part], residual[part] = optimum.entropy, _residuals(basis, optimum)
        evaluations = max(evaluations, optimum.evaluations)
    return TableFits(route, data, fitted, Summary(entropy, exact, residual, evaluations))


def fit_marginals(route: Route, cells: np.ndarray) -> KernelFit:
    """Fit one large atom to the cells of its marginals, in the order of its basis."""
    basis = route.basis
    assert basis is not None
    order = commonest_state_first(basis, cells)
    kernel, target = route.kernel(_empty_cells(basis, cells[order])), basis.moments(cells[order])
    optimum = _fit_one(route, kernel, cells[order], target, np.flatnonzero(target > 0)[1:])
    theta = basis.theta(basis.potentials(optimum.theta[0])[order])
    summary = Summary(optimum.entropy, np.zeros(1), _residuals(basis, optimum), optimum.evaluations)
    return KernelFit(route, _empty_cells(basis, cells), theta, summary)


def _fit_batch(basis: Basis, data: np.ndarray) -> tuple[np.ndarray, Optimum]:
    kernel, curvature = TableKernel(basis), Fresh(basis.n_features)
    observed = kernel.point(np.zeros(1), data)
    if data.min() > _SMALLEST_FOR_REGRESSION:
        # Regress log P on the features, weighted by P: all but exact where the model fits.
        logs = data * (np.log(data) + entropies(data)[:, None])
        start = curvature.solve(observed, kernel.moments(logs))
    else:
        start = independent_theta(basis, observed.moments)
        kernel = TableKernel(basis, kernel.allowed_by_marginals(data > 0))
    optimum = minimise(kernel.evaluate, observed.moments, start, curvature)
    return kernel.tables(optimum.theta, np.arange(len(data)))[1], optimum


def _fit_one_table(route: Route, data: np.ndarray) -> tuple[np.ndarray, Optimum]:
    """With many features, finding the support first is quicker than creeping up on it."""
    basis, observed = route.basis, data[0] > 0
    assert basis is not None
    kernel = TableKernel(basis)
    target = kernel.moments(data)[0]
    face = find_face(basis, observed, effort=1 / 16)
    if face is not None and len(face.features) == face.cells.sum() - 1:  # saturated on its support
        none = np.zeros((1, basis.n_features))
        return data, Optimum(none, entropies(data), none, 0)
    if face is None:
        face = Face(kernel.allowed_by_marginals(data > 0)[0], np.flatnonzero(target > 0)[1:])
    kernel = TableKernel(basis, face.cells[None])
    occupied = basis.cells(kernel.moments(1.0 * observed[None])[0]) > 0.5
    cells = np.where(occupied, np.maximum(basis.cells(target), 1e-17), 0)
    optimum = _fit_one(route, kernel, cells, target, face.features)
    return kernel.tables(optimum.theta, np.arange(1))[1], optimum


def _fit_one(
    route: Route, kernel: Kernel, cells: np.ndarray, target: np.ndarray, features: np.ndarray
) -> Optimum:
    basis, atom = route.basis, np.arange(1)
    assert basis is not None
    start = independent_theta(basis, target[None])
    if route.bags and basis.order <= _MOST_ORDER_FOR_KIKUCHI:
        starts = start, kikuchi_theta(basis, cells)[None]
        start = min(starts, key=lambda at: kernel.evaluate(at, atom).log_z[0] - at[0] @ target)
    curvature = Reused(basis, cells, features, hessian_price(route.cost, len(features)))
    with progress(f"Fitting an atom of {len(basis.sizes):,}", total=100) as bar:

        def report(mismatch: float) -> None:
            share = math.log(min(max(mismatch, TOLERANCE), 1)) / math.log(TOLERANCE)
            bar.update(max(int(100 * share) - bar.n, 0))

        return minimise(kernel.evaluate, target[None], start, curvature, report)


def _empty_cells(basis: Basis, cells: np.ndarray) -> list[Factor]:
    if cells.all():
        return []
    return [mask for mask in basis.tables(cells > 0) if not mask[1].all()]


def _residuals(basis: Basis, optimum: Optimum) -> np.ndarray:
    return np.abs(basis.cells(optimum.gradient)).max(axis=1)
