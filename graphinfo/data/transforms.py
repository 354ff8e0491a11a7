"""The four linear maps between a table's cells and its 0/1 coordinates (§3.1).

A cell also names a monomial: the product of the indicators [xᵢ = state] over the variables whose
state is not 0. So η and θ are tables of the same shape as P, and each map is a Kronecker product.
Tables are flat along the last axis, and may be numpy or CuPy arrays.
"""

import functools
import math
import sys
from types import ModuleType
from typing import Any

import numpy as np

Shape = tuple[int, ...]

_MOST_GROUP_CELLS = 32  # axes go in groups, so that each step is one matrix product


def to_moments(probabilities: Any, shape: Shape) -> Any:
    """Return η from P."""
    return _apply(probabilities, shape, inverse=False, transpose=False)


def from_moments(moments: Any, shape: Shape) -> Any:
    """Return P from η."""
    return _apply(moments, shape, inverse=True, transpose=False)


def to_theta(logs: Any, shape: Shape) -> Any:
    """Return θ from a finite log P. The first entry is −ψ."""
    return _apply(logs, shape, inverse=True, transpose=True)


def to_theta_with_zeros(logs: np.ndarray, shape: Shape) -> np.ndarray:
    """Return θ from a log P that may hold −inf.

    θ is an alternating sum of log P. It is infinite where empty cells enter it with one sign, and
    NaN, for undefined, where they enter with both.
    """
    empty = np.isneginf(logs)
    theta = to_theta(np.where(empty, 0, logs), shape)
    if empty.any():
        involved, signed = from_theta(1.0 * empty, shape), to_theta(1.0 * empty, shape)
        limit = np.where(np.abs(signed) == involved, np.copysign(np.inf, -signed), np.nan)
        theta = np.where(involved > 0, limit, theta)
    return theta


def from_theta(theta: Any, shape: Shape) -> Any:
    """Return log P from θ."""
    return _apply(theta, shape, inverse=False, transpose=True)


def _apply(values: Any, shape: Shape, *, inverse: bool, transpose: bool) -> Any:
    xp = sys.modules[type(values).__module__.partition(".")[0]]
    matrices = _matrices(shape, inverse, transpose, xp)
    if len(matrices) == 1:
        return values @ matrices[0]
    result, cells = values, values.shape[-1]
    for matrix in matrices:
        # Each step moves the leading group to the end, so the last restores the order.
        size = len(matrix)
        result = result.reshape(-1, size, cells // size).transpose(0, 2, 1) @ matrix
    return result.reshape(values.shape)


@functools.lru_cache(maxsize=512)
def _matrices(shape: Shape, inverse: bool, transpose: bool, xp: ModuleType) -> list[Any]:
    groups: list[Shape] = [()]
    most = 2 * _MOST_GROUP_CELLS if math.prod(shape) <= 2 * _MOST_GROUP_CELLS else _MOST_GROUP_CELLS
    for size in shape:
        if groups[-1] and math.prod(groups[-1]) * size > most:
            groups.append(())
        groups[-1] += (size,)
    matrices = [_group_matrix(group, inverse) for group in groups]
    return [xp.asarray(matrix.T.copy() if transpose else matrix) for matrix in matrices]


@functools.lru_cache(maxsize=64)
def _group_matrix(shape: Shape, inverse: bool) -> np.ndarray:
    """Whether each cell (row) satisfies each monomial (column), or the inverse of that."""
    matrix: np.ndarray = np.ones((1, 1))
    for size in shape:
        axis = np.eye(size)
        axis[1:, 0] = -1 if inverse else 1
        matrix = np.kron(matrix, axis)
    return matrix
