"""Entropies of many small MEDs at once, each with its own choice from one list of features.

A search needs the entropy alone, of atoms with hundreds of different graphs. The optimiser in
`solver` would take them graph by graph, and go on until the marginals matched too.
"""

import itertools
from functools import cached_property

import numpy as np

from ...data.tables import Scope
from ...data.transforms import Shape, to_moments
from ...solver.basis import Basis
from ...solver.starts import independent_theta
from ...solver.table import TableKernel

_SETTLED = 1e-11  # the Newton decrement: about twice the error in nats
_LONGEST_STEP = 4.0
_NEVER = -60.0  # θ of a feature that never occurs
_MOST_STEPS = 150


class Features:
    """Those of the complete graph at an order, on variables of these sizes."""

    def __init__(self, sizes: Shape, order: int) -> None:
        self.basis = Basis(sizes, list(itertools.combinations(range(len(sizes)), order)))
        self._kernel = TableKernel(self.basis)

    @cached_property
    def scopes(self) -> list[Scope]:
        """The variables of each feature."""
        rows = zip(self.basis.variables, self.basis.states, strict=True)
        return [tuple(variables[states > 0].tolist()) for variables, states in rows]

    def moments(self, tables: np.ndarray) -> np.ndarray:
        return self._kernel.point(np.zeros(1), tables).moments

    def entropies(self, target: np.ndarray, free: np.ndarray) -> np.ndarray:
        """The least log Z − θ·target over each row's `free` θ, in nats; NaN if not reached."""
        theta = np.where(free & (target <= 0), _NEVER, independent_theta(self.basis, target))
        moving = free & (target > 0)
        # Each row lists its own features first, so the systems are no larger than they need be.
        chosen = np.argsort(~moving, axis=1, kind="stable")[:, : max(moving.sum(axis=1).max(), 1)]
        chosen[~np.take_along_axis(moving, chosen, axis=1)] = 0  # the constant has no variance
        places = self._product_places[chosen[:, :, None], chosen[:, None]]
        found, atoms = np.full(len(target), np.nan), np.arange(len(target))
        value, step = np.full(len(target), np.inf), np.zeros_like(theta)
        for _ in range(_MOST_STEPS):
            trial = theta + step
            log_z, tables = self._kernel.tables(trial, atoms)
            trial_value = log_z - np.vecdot(trial, target)
            newton, decrement = self._newton(tables, target, chosen, places)
            accepted = trial_value <= value + 1e-13
            value = np.where(accepted, trial_value, value)
            theta = np.where(accepted[:, None], trial, theta)
            step = np.where(accepted[:, None], newton, step / 3)
            done = accepted & (decrement < _SETTLED)
            found[atoms[done]] = value[done]
            if done.all():
                break
            if done.any():
                atoms, theta, step, value, target, chosen, places = (
                    array[~done] for array in (atoms, theta, step, value, target, chosen, places)
                )
        return found

    @cached_property
    def _product_places(self) -> np.ndarray:
        everything = np.arange(self.basis.n_features)
        places = self.basis.product_places(range(len(self.basis.sizes)), everything)
        return np.where(places < 0, np.prod(self.basis.sizes), places)

    def _newton(
        self, tables: np.ndarray, target: np.ndarray, chosen: np.ndarray, places: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The step in the `chosen` features, cut to a safe length, and the decrement."""
        rows, diagonal = np.arange(len(tables))[:, None], np.arange(chosen.shape[1])
        moments = np.zeros((len(tables), tables.shape[1] + 1))  # the last, for a product of 0
        moments[:, :-1] = to_moments(tables, self.basis.sizes)
        hessian = moments.take(places + moments.shape[1] * rows[:, None])
        means = hessian[:, diagonal, diagonal]
        hessian -= means[:, :, None] * means[:, None]
        hessian[:, diagonal, diagonal] += (chosen == 0) + 1e-13
        gradient = means - target[rows, chosen]
        newton = np.linalg.solve(hessian, -gradient[..., None])[..., 0]
        step = np.zeros_like(target)
        length = np.maximum(np.abs(newton).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
        step[rows, chosen] = newton / length
        return step, np.abs(np.vecdot(newton, gradient))
