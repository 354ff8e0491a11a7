"""The full-table route: small atoms, all those of one shape at once, and high orders."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from .._utils.progress import progress
from ..data import cell_codes, entropies
from .basis import Basis
from .budget import Limits
from .factors import Piece, Table
from .kernel import MOST_CELLS, KernelCost, KernelRoute, Task, largest_residual
from .newton import Curvature, Fresh, Optimum, minimise
from .route import Cost, Count, Fits, Job, Summary
from .starts import independent_theta, swapped_cells
from .support import Face, Support, find_face
from .table import TableKernel, ruling_out

MOST_BATCHED_FEATURES = 130
_SMALLEST_FOR_REGRESSION = 1e-7  # a cell with less weight may be extrapolated wildly
BATCH_ENTRIES = 1 << 17  # of tables or Hessians in one step, to stay in cache


class FullTable(KernelRoute):
    """The joint table of the data is counted, and that of the model is stored."""

    name = "full table"

    @classmethod
    def offer(cls, basis: Basis, limits: Limits) -> Self | None:
        return (
            cls(basis, limits)
            if limits.device == "cpu" and math.prod(basis.sizes) <= MOST_CELLS
            else None
        )

    def kernel(self, masks: Sequence[object]) -> TableKernel:
        return TableKernel(self.basis)

    @cached_property
    def kernel_cost(self) -> KernelCost:
        cells = math.prod(self.sizes)
        return KernelCost(3e-5 + 1e-9 * cells * max(math.log2(cells), 8), 64.0 * cells, 0.0)

    @cached_property
    def cost(self) -> Cost:
        cost = super().cost
        if not self.is_batched:
            return cost
        seconds = 1e-7 * math.prod(self.sizes) + 2e-7 * self.basis.n_features**2
        return Cost(seconds, cost.memory)

    @property
    def counted_cells(self) -> int:
        return math.prod(self.sizes)

    @property
    def is_batched(self) -> bool:
        return self.basis.n_features <= MOST_BATCHED_FEATURES

    @property
    def atoms_at_once(self) -> int:
        entries = max(math.prod(self.sizes), self.basis.n_features**2)
        return BATCH_ENTRIES // entries + 1 if self.is_batched else 1

    def kernel_for(self, cells: np.ndarray) -> TableKernel:
        kernel = TableKernel(self.basis)
        if cells.all():
            return kernel
        return TableKernel(self.basis, offset=ruling_out(kernel.allowed_by(cells > 0)))

    def curvature(self, cells: np.ndarray, features: np.ndarray) -> Curvature:
        if self.is_batched:
            return Fresh(self.basis.n_features)
        return super().curvature(cells, features)

    def tasks(self, scopes: np.ndarray, job: Job) -> list[Task]:
        """Return none: these atoms are fitted together, as arrays."""
        return []

    def fit(self, scopes: np.ndarray, job: Job) -> Fits:
        basis, tables = self.basis, job.source.probabilities(scopes)
        data = tables.reshape(-1, tables.shape[2])
        step = self.atoms_at_once
        fit_part = self._fit_batch if self.is_batched else self._fit_one_table
        starts = range(0, len(data), step)
        fitted, entropy = np.empty_like(data), np.empty(len(data))
        residual, evaluations = 0.0, 0
        for start in progress("Solving atoms", starts) if len(starts) > 1 else starts:
            part = slice(start, start + step)
            order = fullest_cell_first(basis, data[part])
            recoded, optimum = fit_part(reordered(data[part], order))
            fitted[part] = reordered(recoded, order)
            entropy[part] = optimum.entropy
            residual = max(residual, largest_residual(basis, optimum))
            evaluations = max(evaluations, optimum.evaluations)
        summary = Summary(entropy.reshape(tables.shape[:2]), residual, evaluations)
        return _TableFits(summary, basis, data, fitted)

    def _fit_batch(self, data: np.ndarray) -> tuple[np.ndarray, Optimum]:
        basis = self.basis
        kernel, curvature = TableKernel(basis), Fresh(basis.n_features)
        observed = kernel.point(np.zeros(1), data)
        if data.min() > _SMALLEST_FOR_REGRESSION:
            # Regress log P on the features, weighted by P: all but exact where the model fits.
            logs = data * (np.log(data) + entropies(data)[:, None])
            start = curvature.solve(observed, kernel.moments(logs))
        else:
            start = independent_theta(basis, observed.moments)
            kernel = TableKernel(basis, offset=ruling_out(kernel.allowed_by_marginals(data > 0)))
        optimum = minimise(kernel.evaluate, observed.moments, start, curvature)
        return kernel.tables(optimum.theta, np.arange(len(data)))[1], optimum

    def _fit_one_table(self, data: np.ndarray) -> tuple[np.ndarray, Optimum]:
        """With many features, finding the support first is quicker than creeping up on it."""
        basis, observed = self.basis, data[0] > 0
        kernel = TableKernel(basis)
        target = kernel.moments(data)[0]
        face = find_face(basis, observed, effort=1 / 16)
        if (
            face is not None and len(face.features) == face.cells.sum() - 1
        ):  # saturated on its support
            none = np.zeros((1, basis.n_features))
            return data, Optimum(none, entropies(data), none, 0)
        if face is None:
            face = Face(kernel.allowed_by_marginals(data > 0)[0], np.flatnonzero(target > 0)[1:])
        kernel = TableKernel(basis, offset=ruling_out(face.cells[None]))
        occupied = basis.cells(kernel.moments(1.0 * observed[None])[0]) > 0.5
        cells = np.where(occupied, np.maximum(basis.cells(target), 1e-17), 0)
        optimum = self.minimise(kernel, cells, target, face.features)
        return kernel.tables(optimum.theta, np.arange(1))[1], optimum


@dataclass(eq=False)
class _TableFits(Fits):
    """Arrays have one row for each atom of each replicate."""

    basis: Basis
    data: np.ndarray
    fitted: np.ndarray
    _faces: dict[bytes, Face | None] = field(default_factory=dict)

    def piece(self, atom: int, count: Count) -> Piece:
        table = self.fitted[atom]
        if (face := self._face(atom)) is not None:
            table = table * face.cells
        return Table((table / table.sum()).reshape(self.basis.sizes))

    def support(self, atom: int, count: Count) -> Support | None:
        if (face := self._face(atom)) is None:
            return None
        sizes = self.basis.sizes
        masks = [] if face.cells.all() else [(tuple(range(len(sizes))), face.cells.reshape(sizes))]
        return Support(masks, len(face.features))

    def _face(self, atom: int) -> Face | None:
        observed = self.data[atom] > 0
        if (key := observed.tobytes()) not in self._faces:
            self._faces[key] = find_face(self.basis, observed)
        return self._faces[key]


def fullest_cell_first(basis: Basis, data: np.ndarray) -> np.ndarray | None:
    """Return each table's order of cells, or None if all are in that order already."""
    fullest = data.argmax(axis=1)
    return swapped_cells(basis.sizes, cell_codes(fullest, basis.sizes).T) if fullest.any() else None


def reordered(tables: np.ndarray, order: np.ndarray | None) -> np.ndarray:
    return tables if order is None else np.take_along_axis(tables, order, axis=1)
