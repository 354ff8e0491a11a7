"""Many small MEDs at once, each with its own choice from one list of features.

A search needs the entropy alone, of atoms with hundreds of different graphs. The routes would take
them graph by graph, and go on until the marginals matched too.
"""

import itertools
from functools import cached_property

import numpy as np

from .._utils.errors import ConvergenceError
from ..data import Scope, Shape, to_moments
from .basis import Basis
from .newton import Point, minimise
from .starts import independent_theta
from .table import TableKernel

_NEVER = -60.0  # θ of a feature that never occurs


class Features:
    """Those of the complete graph at an order, on variables of these sizes."""

    def __init__(self, sizes: Shape, order: int) -> None:
        self.basis = Basis(sizes, list(itertools.combinations(range(len(sizes)), order)))
        self.kernel = TableKernel(self.basis)

    @cached_property
    def scopes(self) -> list[Scope]:
        """The variables of each feature."""
        rows = zip(self.basis.variables, self.basis.states, strict=True)
        return [tuple(variables[states > 0].tolist()) for variables, states in rows]

    @cached_property
    def product_places(self) -> np.ndarray:
        """A product that is always zero lies one past the table's end."""
        everything = np.arange(self.basis.n_features)
        places = self.basis.product_places(range(len(self.basis.sizes)), everything)
        return np.where(places < 0, np.prod(self.basis.sizes), places)

    def entropies(self, target: np.ndarray, free: np.ndarray) -> np.ndarray:
        """The least log Z − θ·target over each row's `free` θ, in nats; NaN if not reached."""
        start = np.where(free & (target <= 0), _NEVER, independent_theta(self.basis, target))
        models = _Submodels(self, free & (target > 0))
        try:
            return minimise(models.evaluate, target, start, models, entropy_only=True).entropy
        except ConvergenceError:
            if len(target) == 1:
                return np.array([np.nan])
        return np.hstack(list(map(self.entropies, target[:, None], free[:, None])))


class _Submodels:
    """A kernel and its curvature. Each system holds only the features that its atom moves.

    Its points' `products` therefore take each atom's own places in the table, and not features.
    """

    most_evaluations = 150

    def __init__(self, features: Features, moving: np.ndarray) -> None:
        self._features = features
        chosen = np.argsort(~moving, axis=1, kind="stable")[:, : max(moving.sum(axis=1).max(), 1)]
        self._chosen = chosen * np.take_along_axis(moving, chosen, axis=1)  # padded by the constant
        self._places = features.product_places[self._chosen[:, :, None], self._chosen[:, None]]

    def evaluate(self, theta: np.ndarray, atoms: np.ndarray) -> Point:
        kernel, self._atoms = self._features.kernel, atoms
        log_z, tables = kernel.tables(theta, atoms)
        moments = np.zeros((len(tables), tables.shape[1] + 1))
        moments[:, :-1] = to_moments(tables, self._features.basis.sizes)
        starts = moments.shape[1] * np.arange(len(atoms))[:, None, None]
        return Point(log_z, moments[:, kernel.places], lambda places: moments.take(places + starts))

    def step(self, theta: np.ndarray, gradient: np.ndarray, point: Point) -> np.ndarray:
        chosen, rows = self._chosen[self._atoms], np.arange(len(theta))[:, None]
        hessian, means = point.products(self._places[self._atoms]), point.moments[rows, chosen]
        hessian -= means[:, :, None] * means[:, None]
        np.einsum("aii->ai", hessian)[:] += (chosen == 0) + 1e-13
        step = np.zeros_like(theta)
        step[rows, chosen] = np.linalg.solve(hessian, -gradient[rows, chosen, None])[..., 0]
        return step
