"""Arithmetic on joint tables, which have one axis per variable."""

import math
from collections.abc import Sequence

import numpy as np

from .._utils.errors import TooLargeError

Scope = tuple[int, ...]  # variables, by position

MOST_TABLE_CELLS = 1 << 26
NATS_PER_BIT = math.log(2)


def describe_cells(shape: Sequence[int]) -> str:
    """Return the size of a table as a power of two, in words."""
    return f"2^{sum(map(math.log2, shape)):,.1f} cells".replace(".0 ", " ")


def check_table_size(shape: Sequence[int]) -> None:
    """Refuse a joint table past the limit, or past numpy's limit on axes."""
    cells = math.prod(map(int, shape))
    if cells > MOST_TABLE_CELLS or len(shape) > 60:
        raise TooLargeError(
            f"A joint table of these {len(shape):,} variables has {describe_cells(shape)}; "
            f"the limit is 2^{math.log2(MOST_TABLE_CELLS):.0f}. Ask for fewer variables."
        )


def entropies(probabilities: np.ndarray) -> np.ndarray:
    """Return the entropy in nats along the last axis."""
    logs = np.log(np.maximum(probabilities, np.finfo(float).tiny))
    return 0.0 - np.einsum("...i,...i->...", probabilities, logs)


def log_of(table: np.ndarray) -> np.ndarray:
    """Return the logarithm, with −inf at zero cells."""
    with np.errstate(divide="ignore"):
        return np.log(table)


def aligned(table: np.ndarray, scope: Sequence[int], onto: Sequence[int]) -> np.ndarray:
    """Return a table on `scope`, ready to broadcast against one on `onto`."""
    places = [onto.index(variable) for variable in scope]
    shape = [1] * len(onto)
    for place, size in zip(places, table.shape, strict=True):
        shape[place] = size
    return table.transpose(sorted(range(len(places)), key=places.__getitem__)).reshape(shape)


def marginals_of(table: np.ndarray, scopes: Sequence[Sequence[int]]) -> list[np.ndarray]:
    """Return the table summed down to each scope of axes, in the scope's order.

    Axes are summed out from the first, where memory is contiguous, and scopes share partial sums.
    """
    found: dict[int, np.ndarray] = {}
    pending: list[tuple[np.ndarray, int, list[int]]]
    pending = [(table.reshape(1, -1), 0, list(range(len(scopes))))]
    while pending:
        partial, axis, wanted = pending.pop()
        if axis == table.ndim:
            found.update((place, partial) for place in wanted)
            continue
        partial = partial.reshape(len(partial), table.shape[axis], -1)
        if keeping := [place for place in wanted if axis in scopes[place]]:
            pending.append((partial.reshape(-1, partial.shape[2]), axis + 1, keeping))
        if dropping := [place for place in wanted if axis not in scopes[place]]:
            pending.append((partial.sum(axis=1), axis + 1, dropping))
    results = []
    for place, scope in enumerate(scopes):
        ordered = sorted(scope)
        marginal = found[place].reshape([table.shape[axis] for axis in ordered])
        results.append(marginal.transpose([ordered.index(axis) for axis in scope]))
    return results


def strides_of(shape: Sequence[int]) -> np.ndarray:
    """Return how far each axis moves a flat index."""
    return np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], dtype=np.int64)


def cell_codes(cells: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Return the codes, variables × cells, of flat indices into a table."""
    if len(cells) > 2 * (total := math.prod(shape)):  # look-ups beat divisions
        return cell_codes(np.arange(total), shape).take(cells, axis=1)
    codes = np.empty((len(shape), len(cells)), np.min_scalar_type(max(shape, default=0)))
    for row, size, stride in zip(codes, shape, strides_of(shape), strict=True):
        row[:] = cells // stride % size
    return codes
