"""The bias of the entropy of one table, cell by cell.

A cell that expects λ samples and gets k adds k·ln k − λ·ln λ to n times the error in nats. Its mean
is ½ for a full cell, which gives the textbook correction, but not for a cell that is nearly empty.
Everything here is in those units, and tables lie along the last axis.
"""

import functools

import numpy as np

from ..data import Distribution, Rows
from .design import Design

MOST_CELLS = 1 << 22  # of one table, and of an array of them
_AMPLE = 40.0  # from here on, two terms of a series are exact to 1e-4


def measure(
    data: Distribution, design: Design, scopes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tables, and for each: its bias, what that would be in a simple sample, and `_loners`."""
    counts = data.store.count(scopes)
    if design.is_simple:
        bias = _jackknife(counts, counts)
        return counts, np.column_stack([bias, bias, *_loners(counts, np.rint(counts))])
    rows = data.store.rows
    if design.labels is None:
        assert rows.mass is not None
        squares = Rows(rows.codes, rows.sizes, rows.mass**2).count(scopes)
        units = np.rint(counts**2 / np.maximum(squares, 1e-300))
        bias, lone = _jackknife(counts, squares), _loners(counts, units)
    else:
        bias, *lone = _by_block(rows, design.labels, scopes, counts.shape[1])
    thinned = np.maximum(counts / design.inflation.within(scopes)[:, None], counts > 0)
    return counts, np.column_stack([bias, _jackknife(thinned, thinned), *lone])


def expected_bias(expected: np.ndarray) -> np.ndarray:
    """The bias of tables whose cells expect these counts."""
    return _cell_bias(expected).sum(axis=-1) - _cell_bias(expected.sum(axis=-1))


def _jackknife(counts: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The bias that leaving out one row at a time reveals. `squares` sums their squared weights."""
    return _by_row(counts, squares).sum(axis=-1) - _by_row(
        counts.sum(axis=-1), squares.sum(axis=-1)
    )


def _left_out(parts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """What a cell with the count `totals` adds to the bias when its `parts` are left out."""
    rest = np.maximum(totals - parts, 0)
    return parts - rest * np.log1p(parts / np.maximum(rest, 1e-300 + 1e-12 * totals))


def unseen_bias(expected: np.ndarray) -> np.ndarray:
    """What to add for an empty cell that expects this count, for the jackknife to be unbiased."""
    logs, _, unseen = _tabulated()
    return np.interp(np.log(expected + 1e-300), logs, unseen, left=0, right=0)


def _by_block(rows: Rows, labels: np.ndarray, scopes: np.ndarray, cells: int) -> np.ndarray:
    """Each table's bias by leaving out one block at a time, and its loners."""
    sizes = np.bincount(labels, rows.mass)
    whole = _left_out(sizes, sizes.sum()).sum()
    step, found = MOST_CELLS // (4 * len(sizes) * cells), []
    for start in range(0, len(scopes), max(step, 1)):
        if step:
            parts = rows.count_by_block(scopes[start : start + step], labels)
            totals = parts.sum(axis=0)
            bias, units = _left_out(parts, totals).sum(axis=(0, 2)), np.count_nonzero(parts, axis=0)
        else:  # only the occupied cells of one large table
            patterns = rows.select(scopes[start].tolist()).patterns()
            pairs, which = np.unique(patterns * len(sizes) + labels, return_inverse=True)
            owners, totals = pairs // len(sizes), np.bincount(patterns, rows.mass)[None]
            bias = _left_out(np.bincount(which, rows.mass), totals[0, owners]).sum(keepdims=True)
            units = np.bincount(owners)[None]
        found.append([bias - whole, *_loners(totals, units)])
    return np.concatenate(found, axis=1)


def _loners(counts: np.ndarray, units: np.ndarray) -> list[np.ndarray]:
    """Two measures of the cells that few independent units reach.

    The first is the mass in cells that one does, less that in cells that two do: it stands for
    those never seen. The second is the variance that the correction brings and resamples miss,
    since they cannot fill an empty cell. Its form was fitted to simulations of sparse tables.
    """
    lone = np.vecdot(counts, 1.0 * (units == 1) - (units == 2))
    return [lone, 4.5 * np.vecdot(counts, counts * (units < 5) / np.maximum(units, 1.0) ** 3)]


def _by_row(counts: np.ndarray, squares: np.ndarray) -> np.ndarray:
    weight = squares / np.maximum(counts, 1e-300)
    return _left_out(weight, counts) * counts / np.maximum(weight, 1e-300)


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
