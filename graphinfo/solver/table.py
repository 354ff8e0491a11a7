"""The kernel that stores the whole table, for any number of atoms of one shape at once."""

import math

import numpy as np

from ..data import transforms
from .basis import Basis
from .factors import Table
from .newton import EXCLUDED, Point


class TableKernel:
    """Two transforms of the table give every moment, so the Hessian is only a look-up.

    `allowed`, atoms × cells, is False at the cells that are ruled out.
    """

    def __init__(self, basis: Basis, allowed: np.ndarray | None = None) -> None:
        self._basis, self._scope = basis, range(len(basis.sizes))
        self.places = basis.places(self._scope)
        self._exclusions = None if allowed is None else np.where(allowed, 0, EXCLUDED)
        self._products: tuple[np.ndarray, np.ndarray] | None = None

    def energies(self, theta: np.ndarray) -> np.ndarray:
        """The value in each cell of the functions with these coefficients."""
        spread = np.zeros((len(theta), math.prod(self._basis.sizes)))
        spread[:, self.places] = theta
        return transforms.from_theta(spread, self._basis.sizes)

    def tables(self, theta: np.ndarray, atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log Z and the probabilities."""
        weights = self.energies(theta)
        if self._exclusions is not None:
            weights += self._exclusions[atoms]
        top = weights.max(axis=1)
        weights -= top[:, None]
        np.exp(weights, out=weights)
        total = np.einsum("ac->a", weights)
        weights /= total[:, None]
        return top + np.log(total), weights

    def evaluate(self, theta: np.ndarray, atoms: np.ndarray) -> Point:
        return self.point(*self.tables(theta, atoms))

    def point(self, log_z: np.ndarray, tables: np.ndarray) -> Point:
        moments = transforms.to_moments(tables, self._basis.sizes)

        def products(features: np.ndarray) -> np.ndarray:
            if self._products is None or self._products[0] is not features:
                self._products = features, self._basis.product_places(self._scope, features)
            # Place −1, of a product that is always zero, picks the column added here.
            padded = np.concatenate([moments, np.zeros((len(moments), 1))], axis=1)
            return padded.take(self._products[1], axis=1)

        return Point(log_z, moments.take(self.places, axis=1), products)

    def moments(self, tables: np.ndarray) -> np.ndarray:
        return self.point(np.zeros(1), tables).moments

    def piece(self, theta: np.ndarray) -> Table:
        return Table(self.tables(theta[None], np.arange(1))[1].reshape(self._basis.sizes))

    def allowed_by_marginals(self, observed: np.ndarray) -> np.ndarray:
        """The cells that lie in no empty cell of a marginal. Every step counts, so it is exact."""
        occupancy = self._basis.cells(self.moments(1.0 * observed))
        return self.energies(self._basis.theta(1.0 * (occupancy < 0.5))) < 0.5
