"""Tables of counts or shares, which would give a meaningless number if read as samples."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..screening import COUNT_NAMES, check_no_count_column
from .cells import has_numbers
from .source import Source

_PERCENT_NAMES = ("percent", "percentage", "pct", "%")


def count_column(source: Source) -> Hashable | None:
    """The column that is plainly the counts. One that only may be is refused."""
    frame = source.samples
    found = [name for name in source.names if str(name).casefold() in COUNT_NAMES]
    found = [name for name in found if has_numbers(frame[name]) or frame[name].isna().all()]
    if not found:
        check_no_count_column(frame, source.names)
        return None
    name, others = found[0], frame.drop(columns=found)
    # A column of identifiers would make any rows distinct.
    repeating = [other for other, column in others.items() if not column.is_unique]
    repeated = others[repeating or others.columns].duplicated()
    if len(found) == 1 and not repeated.any():
        return name
    if len(found) > 1:
        doubt = f"so may {found[1]!r}"
    else:
        doubt = f"{frame.index.name} {repeated.idxmax()} repeats an earlier row's other columns"
    raise ValueError(
        f"Column {name!r} may be counts, but {doubt}. Give counts={name!r} if it is, "
        "or counts=False if each row is one sample."
    )


def probability_column(source: Source) -> Hashable | None:
    """The column of shares that sum to 1, or of percentages, in a table of distinct cells."""
    frame, spellings = source.samples, [str(name).casefold() for name in source.names]
    if not isinstance(frame, pd.DataFrame) or COUNT_NAMES.intersection(spellings):
        return None
    for (name, column), spelling in zip(frame.items(), spellings, strict=True):
        whole = 100 if spelling in _PERCENT_NAMES else 1
        if column.dtype.kind not in ("iuf" if whole > 1 else "f") or not _are_shares(column, whole):
            continue
        others = frame.drop(columns=[name])
        are_cells = not (others.empty or others.duplicated().any() or _are_signals(others))
        if spelling == "probability" or (are_cells and "weight" not in spelling):
            return name
    return None


def _are_shares(column: pd.Series, whole: int) -> bool:
    values = column.to_numpy(float, na_value=np.nan)
    return abs(values.sum() / whole - 1) < 0.01 and 0 <= values.min() <= values.max() < whole


def _are_signals(frame: pd.DataFrame) -> bool:
    return any(column.dtype.kind == "f" and column.is_unique for _, column in frame.items())
