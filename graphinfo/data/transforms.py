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
    steps = _steps(shape, inverse, transpose, xp, None if xp is np else values.device.id)
    if len(steps) == 1 and steps[0][1] is not None:
        return values @ steps[0][1]
    result, cells = values, values.shape[-1]
    for size, matrix in steps:
        # Each step moves the leading group to the end, so the last restores the order.
        result = result.reshape(-1, size, cells // size).transpose(0, 2, 1)
        result = _along_last_axis(result, inverse, transpose) if matrix is None else result @ matrix
    return result.reshape(values.shape)


def _along_last_axis(values: Any, inverse: bool, transpose: bool) -> Any:
    """Apply the map of one variable with many states, whose matrix is nearly all zeros."""
    result, sign = values.copy(), -1 if inverse else 1
    if transpose:
        result[..., 1:] += sign * result[..., :1]
    else:
        result[..., 0] += sign * result[..., 1:].sum(axis=-1)
    return result


@functools.lru_cache(maxsize=512)
def _steps(
    shape: Shape, inverse: bool, transpose: bool, xp: ModuleType, gpu: int | None
) -> list[tuple[int, Any]]:
    """Return the cells and the matrix of each group of axes. Each GPU has copies of its own."""
    groups: list[Shape] = [()]
    most = 2 * _MOST_GROUP_CELLS if math.prod(shape) <= 2 * _MOST_GROUP_CELLS else _MOST_GROUP_CELLS
    for size in shape:
        if groups[-1] and math.prod(groups[-1]) * size > most:
            groups.append(())
        groups[-1] += (size,)
    steps = []
    for group in groups:
        matrix = None
        if math.prod(group) <= 2 * _MOST_GROUP_CELLS:
            matrix = _group_matrix(group, inverse)
            matrix = xp.asarray(matrix.T.copy() if transpose else matrix)
        steps.append((math.prod(group), matrix))
    return steps


@functools.lru_cache(maxsize=64)
def _group_matrix(shape: Shape, inverse: bool) -> np.ndarray:
    """Whether each cell (row) satisfies each monomial (column), or the inverse of that."""
    matrix: np.ndarray = np.ones((1, 1))
    for size in shape:
        axis = np.eye(size)
        axis[1:, 0] = -1 if inverse else 1
        matrix = np.kron(matrix, axis)
    return matrix
