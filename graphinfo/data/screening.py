"""Refuse columns that would give a number with no meaning: counts, measurements, identifiers."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..base.text import listing
from .encoding import States, dense

COUNT_NAMES = {"count", "counts", "freq"}
_POSSIBLE_COUNT_NAMES = {"n", "frequency", "weight", "weights", "total"}
_POSSIBLE_COUNT_NAMES |= {"p", "prob", "probability", "proportion", "percent"}
_MOST_FRACTIONAL_LEVELS = 32
_MOST_WHOLE_LEVELS = 1000
_GLANCE_ROWS, _MOST_CROSS_ROWS = 256, 32


def check_no_count_column(samples: Any, names: Sequence[Hashable]) -> None:
    """Refuse a table of counts that is about to be read as one sample a row."""
    if not isinstance(samples, pd.DataFrame | np.ndarray):
        return
    for place in _possible_counts(samples, names):
        if _holds_counts(pd.DataFrame(samples), place, _spelling(names[place])):
            raise ValueError(
                f"Column {names[place]!r} looks like counts, not a variable. Say which it is: "
                f"gi.Distribution.from_samples(samples, counts={names[place]!r}), "
                "or weights= for sampling weights, or counts=False if each row is one sample."
            )
    if isinstance(samples, pd.DataFrame):  # a bare array is always samples
        check_no_cross_table(samples)


def check_no_cross_table(samples: Any) -> None:
    """Refuse a few rows of whole numbers that are large and seldom repeat, as cells' counts are."""
    if samples.shape[0] > _MOST_CROSS_ROWS:
        return
    frame = pd.DataFrame(dense(samples))
    if frame.shape[1] > 2 and frame.iloc[:, 0].is_unique:  # the labels of its rows
        frame = frame.iloc[:, 1:]
    if frame.shape[1] < 2 or any(dtype.kind not in "iuf" for dtype in frame.dtypes):
        return
    cells = frame.to_numpy(float, na_value=np.nan)
    levels = np.mean([len(np.unique(column)) for column in cells.T])
    are_counts = (cells >= 0).all() and (cells % 1 == 0).all()
    if are_counts and (cells.max(axis=0) >= 10).sum() > 1 and levels > len(cells) / 2:
        raise ValueError(
            "This looks like a cross-tabulation, with a count in each cell. Pass it to "
            "gi.Distribution.from_table (from a file, pd.read_csv(path, index_col=0)); or give one "
            "row a cell, with a column named count. If each row is one sample, give counts=False."
        )


def check_discrete(
    names: Sequence[Hashable], states: Sequence[States], n_samples: float, declared: set[Hashable]
) -> None:
    """Refuse columns that look continuous or like identifiers, unless `declared` discrete."""
    continuous, identifiers = [], []
    for name, levels in zip(names, states, strict=True):
        if name in declared:
            continue
        described = f"{name!r} ({len(levels):,} distinct values)"
        rarely_repeats = len(levels) > n_samples / 2
        if any(isinstance(level, float) for level in levels):
            if any(level in (math.inf, -math.inf) for level in levels):
                raise ValueError(f"Column {name!r} holds infinity. Recode it, or set it to NaN.")
            is_many = len(levels) > _MOST_FRACTIONAL_LEVELS or (len(levels) > 4 and rarely_repeats)
            if is_many or len(levels) == n_samples:
                continuous.append(described)
        elif len(levels) > _MOST_WHOLE_LEVELS or (len(levels) > 16 and rarely_repeats):
            identifiers.append(described)
    way_out = "If they are discrete, pass them as DataFrame columns of dtype 'category'."
    if continuous:
        if n_samples <= 16:
            way_out += " For a table of probabilities, use Distribution.from_table."
        raise ValueError(
            f"These columns look continuous: {listing(continuous, 5)}. "
            f"Discretise them (gi.discretise) or leave them out. {way_out}"
        )
    if identifiers:
        raise ValueError(
            f"These columns look like identifiers or measurements: {listing(identifiers, 5)}. "
            f"Leave them out, or discretise them (gi.discretise). {way_out}"
        )


def _spelling(name: Hashable) -> str:
    return name.strip().casefold() if isinstance(name, str) else ""


def _possible_counts(samples: Any, names: Sequence[Hashable]) -> list[int]:
    """A glance that spares ordinary samples the full check."""
    known = COUNT_NAMES | _POSSIBLE_COUNT_NAMES
    named = [place for place, name in enumerate(names) if _spelling(name) in known]
    n_rows, n_columns = samples.shape
    if named or n_rows < 4 or not 2 < n_columns <= math.log2(n_rows) + 2:
        return named
    glance = np.asarray(samples[:_GLANCE_ROWS])
    if glance.dtype.kind in "biuf":
        return np.flatnonzero((glance >= 10).any(axis=0)).tolist()
    return [
        place
        for place, column in enumerate(glance.T)
        if any(isinstance(value, int | float) and value >= 10 for value in column)
    ]


def _holds_counts(frame: pd.DataFrame, place: int, spelling: str) -> bool:
    column = frame.iloc[:, place].infer_objects()
    if column.dtype.kind not in "iuf" or (column < 0).any():
        return False
    if spelling in COUNT_NAMES:
        return True
    others = frame.iloc[:, [other for other in range(frame.shape[1]) if other != place]]
    if others.empty or others.duplicated().any() or column.isin([0, 1]).all():
        return False
    if spelling in ("n", "p") and column.dtype.kind != "f" and len(others.columns) > 12:
        return False  # one of many variables named by letters
    # Without a telling name: the other columns list most of their combinations, once each.
    levels = others.nunique().tolist()
    lists_cells = 2 * len(frame) >= math.prod(levels) and column.nunique() > max(levels)
    return spelling in _POSSIBLE_COUNT_NAMES or lists_cells
