"""Refuse columns that would give a number with no meaning: counts, measurements, identifiers."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..base.text import listing
from .encoding import States

COUNT_NAMES = {"count", "counts", "freq"}
_POSSIBLE_COUNT_NAMES = {"n", "frequency", "weight", "weights", "probability", "total"}
_MOST_FRACTIONAL_LEVELS = 32
_MOST_WHOLE_LEVELS = 1000
_GLANCE_ROWS = 256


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
    # Without a telling name: the other columns list most of their combinations, once each.
    levels = others.nunique().tolist()
    lists_cells = 2 * len(frame) >= math.prod(levels) and column.nunique() > max(levels)
    return spelling in _POSSIBLE_COUNT_NAMES or lists_cells
