"""The kernel that stores the whole table, for any number of atoms of equal sizes at once."""

import math

import numpy as np

from ..data import cell_codes, transforms
from .basis import Basis
from .factors import Table
from .newton import EXCLUDED, Point


class TableKernel:
    """Two transforms of the table give every moment, so the Hessian is only a look-up.

    Parameters
    ----------
    basis : Basis
        The atoms' sizes and features.
    offset : numpy.ndarray, optional
        A fixed part of log P, atoms × cells: θ that are held fixed, and −inf in cells ruled out.
    free : numpy.ndarray, optional
        The features that θ and the moments refer to, with the constant first; by default all. If it
        has one row per atom, a row is padded with −1, which stands for a feature that is always 0.
    """

    def __init__(
        self, basis: Basis, *, offset: np.ndarray | None = None, free: np.ndarray | None = None
    ) -> None:
        self._basis, self._scope, self._free = basis, range(len(basis.sizes)), free
        self._offset = None if offset is None else np.maximum(offset, EXCLUDED)
        self.places = basis.table_places
        if free is not None:
            self.places = np.where(free < 0, -1, self.places[free])
        self._products: tuple[np.ndarray, np.ndarray] | None = None

    def energies(self, theta: np.ndarray, atoms: np.ndarray | None = None) -> np.ndarray:
        """Return the value in each cell of the functions with these coefficients."""
        cells = math.prod(self._basis.sizes)
        if self.places.ndim == 1:
            spread = np.zeros((len(theta), cells))
            spread[:, self.places] = theta
        else:
            padded = np.zeros((len(theta), cells + 1))
            np.put_along_axis(padded, self.places[atoms], theta, axis=1)
            spread = padded[:, :-1]
        return transforms.from_theta(spread, self._basis.sizes)

    def tables(self, theta: np.ndarray, atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return log Z and the probabilities."""
        weights = self.energies(theta, atoms)
        if self._offset is not None:
            weights += self._offset[atoms]
        top = weights.max(axis=1)
        weights -= top[:, None]
        np.exp(weights, out=weights)
        total = np.einsum("ac->a", weights)
        weights /= total[:, None]
        return top + np.log(total), weights

    def evaluate(self, theta: np.ndarray, atoms: np.ndarray) -> Point:
        return self.point(*self.tables(theta, atoms), atoms)

    def point(
        self, log_z: np.ndarray, tables: np.ndarray, atoms: np.ndarray | None = None
    ) -> Point:
        """Return the moments of these tables. `atoms` is needed if each has its own features."""
        # Place −1, of a feature or a product that is always zero, picks the last column.
        moments = np.zeros((len(tables), tables.shape[1] + 1))
        moments[:, :-1] = transforms.to_moments(tables, self._basis.sizes)

        def at(places: np.ndarray) -> np.ndarray:
            if self.places.ndim == 1:
                return moments.take(places, axis=1)
            # In the flat array, −1 falls on the last column of the row before, which is zero too.
            starts = moments.shape[1] * np.arange(len(moments))
            return moments.take((places[atoms].T + starts).T)

        return Point(log_z, at(self.places), lambda features: at(self._product_places(features)))

    def moments(self, tables: np.ndarray) -> np.ndarray:
        return self.point(np.zeros(1), tables, np.arange(len(tables))).moments

    def piece(self, theta: np.ndarray) -> Table:
        return Table(self.tables(theta[None], np.arange(1))[1].reshape(self._basis.sizes))

    def likeliest(self, theta: np.ndarray, count: int) -> tuple[np.ndarray, float]:
        energies = self.energies(theta[None])[0] + (0 if self._offset is None else self._offset[0])
        cells = largest(energies, count)
        cells = cells[energies[cells] > EXCLUDED / 2]
        return cell_codes(cells, self._basis.sizes), self.tables(theta[None], np.arange(1))[0][0]

    def allowed_by_marginals(self, observed: np.ndarray) -> np.ndarray:
        """Return the cells in no empty cell of a marginal. Every step counts, so it is exact."""
        return self.allowed_by(self._basis.cells(self.moments(1.0 * observed)) > 0.5)

    def allowed_by(self, is_occupied: np.ndarray) -> np.ndarray:
        """Return the cells that lie only in these cells of the marginals."""
        return self.energies(self._basis.theta(1.0 * ~is_occupied)) < 0.5

    def _product_places(self, features: np.ndarray) -> np.ndarray:
        if self._products is None or self._products[0] is not features:
            chosen = features if self._free is None else self._free[..., features]
            if chosen.ndim == 1:
                places = self._basis.product_places(self._scope, chosen)
            else:
                places = self._basis.all_product_places[chosen[:, :, None], chosen[:, None]]
            self._products = features, places
        return self._products[1]


def ruling_out(allowed: np.ndarray) -> np.ndarray:
    """Return the offset that leaves only the `allowed` cells."""
    return np.where(allowed, 0, EXCLUDED)


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the `count` largest values, in no order."""
    return np.argpartition(values, max(len(values) - count, 0))[-count:]
