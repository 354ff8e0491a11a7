"""Users' values to integer codes: one row of codes a variable, counting its sorted states."""

import numbers
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..base.errors import TooLargeError

States = tuple[Hashable, ...]
Codes = Any  # an ndarray or a sparse.csr_array, variables × rows

_TILE_CELLS = 1 << 19
_MOST_DENSIFIED_CELLS = 1 << 30


class Encoded(NamedTuple):
    """A missing value has the code `len(states[variable])`; `has_gaps` says if there is any."""

    codes: Codes
    states: list[States]
    has_gaps: bool = False


def encode(samples: Any) -> Encoded:
    """Encode a DataFrame, an array or a sparse matrix of samples × variables."""
    if sparse.issparse(samples):
        return _encode_sparse(samples)
    if isinstance(samples, np.ndarray):
        return _encode_small_integers(samples) or _encode_columns(samples.T)
    dtypes = set(samples.dtypes)
    if len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype) and dtype.kind in "biuf":
        return encode(samples.to_numpy())
    return _encode_columns(column for _, column in samples.items())


def dense(codes: Codes) -> np.ndarray:
    return codes.toarray() if sparse.issparse(codes) else codes


def _encode_small_integers(samples: np.ndarray) -> Encoded | None:
    """Rasters and rating scales, without hashing; None for anything else."""
    shifted = _as_bytes(samples)
    if shifted is None:
        return None
    codes, offset = shifted
    label = bool if samples.dtype.kind == "b" else int
    states: list[States] = []
    lows, highs = codes.min(axis=1).tolist(), codes.max(axis=1).tolist()
    for row, low, high in zip(codes, lows, highs, strict=True):
        levels = [low] if low == high else [low, high]
        if high - low > 1 and ((row != low) & (row != high)).any():
            present = np.bincount(row) > 0
            levels = np.flatnonzero(present).tolist()
            row[:] = (np.cumsum(present) - 1).astype(np.uint8).take(row)
        elif low or high > 1:
            np.not_equal(row, low, out=row.view(bool))
        states.append(tuple(label(level + offset) for level in levels))
    return Encoded(codes, states)


def _as_bytes(samples: np.ndarray) -> tuple[np.ndarray, int] | None:
    """The transpose less an offset, as bytes, if every value is a whole number that fits."""
    if samples.dtype.kind not in "biuf":
        return None
    low, high = (0, 1) if samples.dtype.kind == "b" else (samples.min(), samples.max())
    if not (-128 <= float(low) <= float(high) < 256 + min(float(low), 0)):
        return None
    offset = min(int(low), 0)
    codes = np.empty(samples.shape[::-1], np.uint8)
    # Transposing tile by tile keeps both sides in cache.
    width = min(samples.shape[1], 512)
    height = _TILE_CELLS // width
    for top in range(0, samples.shape[0], height):
        for left in range(0, samples.shape[1], width):
            tile = samples[top : top + height, left : left + width]
            whole = tile.astype(np.int16 if offset else np.uint8, copy=False)
            if samples.dtype.kind == "f" and not np.array_equal(whole, tile):
                return None
            codes[left : left + width, top : top + height] = (whole - offset if offset else whole).T
    return codes, offset


def _encode_columns(columns: Iterable[Any]) -> Encoded:
    rows, states, has_gaps = [], [], False
    for column in columns:
        try:
            found, uniques = pd.factorize(column)
        except TypeError as error:
            raise TypeError(f"Each value must be one label, such as a number: {error}.") from None
        levels = [_plain(level) for level in uniques.tolist()]
        if isinstance(column.dtype, pd.CategoricalDtype):
            order = np.argsort(uniques.codes).tolist()
        else:
            order = _sorted_places(levels)
        # factorize marks a missing value −1, which picks the last rank.
        ranks = np.append(np.argsort(order), len(levels))
        rows.append(ranks.astype(np.min_scalar_type(len(levels))).take(found))
        states.append(tuple(levels[place] for place in order))
        has_gaps = has_gaps or bool(found.min() < 0)
    return Encoded(np.stack(rows), states, has_gaps)


def _plain(level: Any) -> Hashable:
    """1.0 as 1: a blank turns a column of integers into floats."""
    return int(level) if isinstance(level, float) and level.is_integer() else level


def _sorted_places(levels: Sequence[Any]) -> list[int]:
    """Numbers in order, then other labels by their text, so that row order never matters."""
    keys = [
        (0, level, "") if isinstance(level, numbers.Real) else (1, 0, str(level))
        for level in levels
    ]
    return sorted(range(len(levels)), key=keys.__getitem__)


def _encode_sparse(samples: Any) -> Encoded:
    matrix = sparse.csr_array(samples.T, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    n_variables, n_rows = matrix.shape
    if not (matrix.data > 0).all():
        # Codes stay sparse only where zero is every variable's first state.
        if n_variables * n_rows > _MOST_DENSIFIED_CELLS:
            raise TooLargeError(
                "A sparse matrix this large cannot hold negative or missing values. "
                "Recode it so that 0 is the lowest state, or pass fewer columns."
            )
        return encode(samples.toarray())
    states: list[States] = []
    ranks = np.empty(matrix.nnz, np.int32)
    zero = matrix.dtype.type(0).item()
    for start, stop in zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True):
        values = matrix.data[start:stop]
        levels = np.sort(pd.unique(values))
        has_zero = int(stop - start < n_rows)
        ranks[start:stop] = np.searchsorted(levels, values) + has_zero
        states.append(tuple(map(_plain, [zero] * has_zero + levels.tolist())))
    matrix.data = ranks.astype(np.min_scalar_type(max(map(len, states))))
    matrix.eliminate_zeros()
    return Encoded(matrix, states)
