"""The bias of the entropy of one table, cell by cell.

A cell that expects λ samples and gets k adds k·ln k − λ·ln λ to n times the error in nats. Its mean
is ½ for a full cell, which gives the textbook correction, but not for a cell that is nearly empty.
Everything here is in those units, and tables lie along the last axis.
"""

import functools

import numpy as np

_AMPLE = 40.0  # from here on, two terms of a series are exact to 1e-4


def expected_bias(expected: np.ndarray) -> np.ndarray:
    """The bias of tables whose cells expect these counts."""
    return _cell_bias(expected).sum(axis=-1) - _cell_bias(expected.sum(axis=-1))


def jackknife(counts: np.ndarray, squares: np.ndarray | None = None) -> np.ndarray:
    """The bias that leaving out one row at a time reveals.

    For weighted rows, `squares` holds each cell's sum of squared weights.
    """
    squares = counts if squares is None else squares
    return _by_row(counts, squares).sum(axis=-1) - _by_row(counts.sum(axis=-1), squares.sum(axis=-1))


def block_jackknife(parts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """What a cell with the count `totals` adds to the bias when its `parts` are left out."""
    rest = np.maximum(totals - parts, 0)
    return parts - rest * np.log1p(parts / np.maximum(rest, 1e-300 + 1e-12 * totals))


def unseen_bias(expected: np.ndarray) -> np.ndarray:
    """What to add for an empty cell that expects this count, for the jackknife to be unbiased."""
    logs, _, unseen = _tabulated()
    return np.interp(np.log(expected + 1e-300), logs, unseen, left=0, right=0)


def _by_row(counts: np.ndarray, squares: np.ndarray) -> np.ndarray:
    weight = squares / np.maximum(counts, 1e-300)
    return block_jackknife(weight, counts) * counts / np.maximum(weight, 1e-300)


def _cell_bias(expected: np.ndarray) -> np.ndarray:
    logs, bias, _ = _tabulated()
    ample = np.maximum(expected, _AMPLE)
    sparse = np.interp(np.log(expected + 1e-300), logs, bias, left=0)
    return np.where(expected < _AMPLE, sparse, 0.5 + (1 + 1 / ample) / (12 * ample))


@functools.cache
def _tabulated() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Poisson means, on a grid of ln λ."""
    logs, counts = np.linspace(-25, np.log(_AMPLE), 1500), np.arange(1.0, 100)
    means = np.exp(logs)
    chances = np.exp(logs[:, None] * counts - means[:, None] - np.cumsum(np.log(counts)))
    bias = chances @ (counts * np.log(counts)) - means * logs
    missed = bias - chances @ _by_row(counts, counts)
    return logs, bias, np.cumprod(missed > 0) * missed * np.exp(means)
