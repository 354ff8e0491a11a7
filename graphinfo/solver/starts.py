"""Where a fit starts, and the coding of the states in which it is best conditioned."""

import math

import numpy as np

from ..data import Scope, cell_codes, strides_of, transforms
from .basis import Basis


def independent_theta(basis: Basis, target: np.ndarray) -> np.ndarray:
    """θ of the product of the single marginals. States that never occur are ruled out anyway."""
    singles, owners = basis.singles
    shares = target[:, singles]
    rest = np.ones((len(target), len(basis.sizes)))
    np.subtract.at(rest.T, owners, shares.T)
    theta = np.zeros_like(target)
    theta[:, singles] = np.log(
        np.where(shares > 0, shares, 1) / np.where(rest > 1e-15, rest, 1)[:, owners]
    )
    return theta


def kikuchi_theta(basis: Basis, cells: np.ndarray) -> np.ndarray:
    """θ of the marginals' product over their overlaps: exact on a tree, and nearly on a long cycle.

    Every set of variables inside a marginal has a term of its own, in which those that hold it
    take equal shares. For pairs this is the Bethe approximation.
    """
    holders, potentials = np.bincount(basis.feature_of_cell), np.zeros(basis.n_cells)
    for shape, _, place in basis.groups:
        tables, binary = cells[place].reshape(-1, *shape), (2,) * len(shape)
        sets = cell_codes(np.arange(2 ** len(shape)), binary).T
        features = basis.feature_of_cell[place].reshape(len(tables), -1)[
            :, sets @ strides_of(shape)
        ]
        weights = transforms.from_moments(1 / holders[features], binary)
        logs = potentials[place].reshape(tables.shape)
        for members, weight in zip(sets[1:], weights.T[1:], strict=True):
            part = tables.sum(axis=tuple(1 + np.flatnonzero(members == 0)), keepdims=True)
            logs += (weight * np.log(np.where(part > 0, part, 1)).T).T
    theta = basis.theta(potentials)
    theta[0] = 0
    return theta


def swapped_cells(shape: Scope, commonest: np.ndarray) -> np.ndarray:
    """For tables of one shape, the cells' order once each state 0 is swapped with the `commonest`.

    Rare events then have features of their own, and do not drown in differences of large moments.
    The order is its own inverse.
    """
    cells = np.zeros((len(commonest), 1), np.intp)
    for size, top in zip(shape, commonest.T[:, :, None], strict=True):
        states = np.arange(size)
        swapped = np.where(states == top, 0, np.where(states == 0, top, states))
        cells = (cells[:, :, None] * size + swapped[:, None]).reshape(len(cells), -1)
    return cells


def commonest_state_first(basis: Basis, cells: np.ndarray) -> np.ndarray:
    """Return `swapped_cells` for the cells of all the marginals, given one atom per row."""
    singles, owners = basis.singles
    frequencies = np.zeros((len(cells), len(basis.sizes), max(basis.sizes)))
    frequencies[:, owners, basis.states[singles, -1]] = basis.moments(cells)[:, singles]
    frequencies[:, :, 0] = 1 - frequencies.sum(axis=2)
    commonest, parts = frequencies.argmax(axis=2), []
    for shape, scopes, place in basis.groups:
        order = swapped_cells(shape, commonest[:, scopes].reshape(-1, len(shape)))
        starts = np.arange(place.start, place.stop, math.prod(shape))[:, None]
        parts.append((starts + order.reshape(len(cells), len(scopes), -1)).reshape(len(cells), -1))
    return np.concatenate(parts, axis=1)
