"""Tables of counts or shares, which would give a meaningless number if read as samples."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.text import listing
from ..data import COUNT_NAMES, cell_tables, tabulations
from .cells import check_numbers, has_numbers
from .source import Source

_PERCENT_NAMES = ("percent", "percentage", "pct", "%")
_MOST_LINES_NAMED = 300


def count_column(source: Source) -> Hashable | None:
    """The column that is plainly the counts. One that only may be is refused."""
    frame = source.samples
    found = [name for name in source.names if str(name).casefold() in COUNT_NAMES]
    found = [name for name in found if has_numbers(frame[name]) or frame[name].isna().all()]
    if not found:
        _check_no_counts(frame, source.names)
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
    if not isinstance(frame := source.samples, pd.DataFrame):
        return None
    for name, dtype in frame.dtypes.items():
        spelling = str(name).casefold()
        if dtype.kind not in ("iuf" if spelling in _PERCENT_NAMES else "f"):
            continue
        column = frame[name]
        if spelling in COUNT_NAMES:  # as R names the column of any table
            wholes = [1, 100] if (column % 1 > 0).any() else []
        else:
            wholes = [100 if spelling in _PERCENT_NAMES else 1]
        if not any(_are_shares(column, whole) for whole in wholes):
            continue
        others = frame.drop(columns=[name])
        if COUNT_NAMES.intersection(str(other).casefold() for other in others):
            return None
        are_cells = not (others.empty or others.duplicated().any() or _are_signals(others))
        if spelling == "probability" or (are_cells and "weight" not in spelling):
            _check_no_counts(others, others.columns.tolist())
            return name
    return None


def restated_columns(source: Source, names: Sequence[Hashable], mass: np.ndarray) -> list[Hashable]:
    """Those of a table's columns that only give its masses again."""
    return [names[place] for place in cell_tables.restatements(source.samples[names], mass)]


def check_no_statistics(source: Source, names: Sequence[Hashable]) -> None:
    if extra := [names[place] for place in cell_tables.cell_statistics(source.samples[names])]:
        raise ValueError(
            f"The other columns tell the table's cells apart, so {listing(map(repr, extra))} may "
            f"describe them and be no variable. Give drop={extra!r}, or counts= if one holds the "
            "counts, or name every variable with variables=."
        )


def check_no_margins(source: Source, names: Sequence[Hashable], mass: np.ndarray) -> None:
    if source.skipped is not None and not source.skipped:
        return
    frame = source.samples[names]
    frame = frame.drop(columns=frame.columns[cell_tables.cell_statistics(frame)])
    if not (places := cell_tables.margin_rows(frame, mass)):
        return
    unit, lines = frame.index.name, frame.index[places].tolist()
    cells = listing(("" if pd.isna(cell) else cell for cell in frame.iloc[places[0]]), 6)
    way_out = "Save the table without such totals"
    if unit == "line":
        if len(skip := sorted([*(source.skipped or ()), *lines])) <= _MOST_LINES_NAMED:
            way_out = f"Leave out all such totals with skip={skip}"
        way_out += ", or keep every line with skip=0"
    raise ValueError(f"The cell on {unit} {lines[0]} ({cells}) is the sum of others. {way_out}.")


def _check_no_counts(samples: Any, names: Sequence[Hashable]) -> None:
    place = None if sparse.issparse(samples) else tabulations.find_count_column(samples, names)
    if place is not None:
        column = pd.DataFrame(samples).iloc[:, place]
        check_numbers(column, "counts or shares", " If it is a variable, give counts=False.")
        raise tabulations.count_column_error(names[place], column)


def _are_shares(column: pd.Series, whole: int) -> bool:
    values = column.to_numpy(float, na_value=np.nan)
    return abs(values.sum() / whole - 1) < 0.01 and 0 <= values.min() <= values.max() < whole


def _are_signals(frame: pd.DataFrame) -> bool:
    return any(column.dtype.kind == "f" and column.is_unique for _, column in frame.items())
