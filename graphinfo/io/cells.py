"""A column of cells as values. The work is done once for each distinct cell, not each row."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._utils.delimited import as_number, tidy
from ..data import encode

MISSING = frozenset({"", "NA", "?", "NaN", "nan", "<NA>", "#N/A"})
THOUSANDS = re.compile(r"[1-9]\d{0,2}([,. ']\d{3})+")


def value_of(cell: str, decimal: str = ".") -> Hashable:
    """A tidy cell's number, else its text, or None if it is missing."""
    if cell in MISSING:
        return None
    number = as_number(cell, decimal)
    return cell if number is None else number


def parse_cells(cells: Any, decimal: str, marker: str = "") -> tuple[Any, np.ndarray | None]:
    """A column of text as values, and which cells are blank, if any. NaN was the text `marker`."""
    codes, levels = _factorise(cells)
    texts = [tidy(str(level)) for level in levels]
    column = _column(codes, [value_of(text, decimal) for text in texts])
    if all(texts) and codes.min(initial=0) >= 0:
        return column, None
    return column, np.array([not text for text in texts] + [not marker]).take(codes)


def recode(column: pd.Series, change: Callable[[Any], Hashable]) -> pd.Series:
    """With `change` applied to each value. None is missing; values that become equal merge."""
    codes, levels = _factorise(column)
    changed = [change(level) for level in levels]
    if changed == levels:
        return column
    return pd.Series(_column(codes, changed), column.index, name=column.name)


def levels_of(column: pd.Series) -> list[Any]:
    return _factorise(column)[1]


def texts_of(column: pd.Series) -> list[str]:
    """The distinct values that are text."""
    if column.dtype.kind != "O":
        return []
    return [level for level in levels_of(column) if isinstance(level, str)]


def has_numbers(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return column.dtype.kind in "iuf"
    return any(isinstance(level, int | float) for level in _factorise(column)[1])


def locate(column: pd.Series, values: Collection[Hashable]) -> str:
    """The first cell that holds one of `values`, for a message: 'x' on line 7."""
    place = int(np.argmax(column.isin(values)))
    value = column.iloc[place : place + 1].tolist()[0]
    shown = "a blank" if pd.isna(value) else repr(value)
    return f"{shown} on {column.index.name or 'row'} {column.index[place]}"


def check_numbers(column: pd.Series, role: str, advice: str = "") -> None:
    """Refuse a column that must be numbers and holds text."""
    if texts := texts_of(column):
        if all(THOUSANDS.fullmatch(text) for text in texts):
            advice = " Write thousands with no separator; for a decimal comma, give decimal=','."
        elif all(as_number(text, ",") is not None for text in texts):
            advice = " If its commas are decimal points, give decimal=','."
        raise ValueError(
            f"Column {column.name!r} must be numbers to be {role}, "
            f"but has {locate(column, texts)}.{advice}"
        )


def _factorise(cells: Any) -> tuple[np.ndarray, list[Any]]:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.array.codes, cells.array.categories.tolist()
    codes, levels = pd.factorize(cells)
    return codes, levels.tolist()


def _column(codes: np.ndarray, values: Sequence[Hashable]) -> Any:
    """`values[codes]`, where −1 is missing: narrow numbers if it can be, else a Categorical."""
    if all(isinstance(value, int | float | None) for value in values):
        gaps = [None] if codes.min(initial=0) < 0 else []
        numbers = pd.to_numeric(pd.Series([*values, *gaps]), downcast="integer").to_numpy()
        if numbers.dtype.kind != "O":
            return numbers.take(codes)
    ranks, (states,), _ = encode(pd.DataFrame({0: pd.Series([*values, None], dtype=object)}))
    ranks = np.where(ranks[0] == len(states), -1, ranks[0].astype(np.int32))
    narrow = ranks.astype(np.min_scalar_type(-len(states) - 1))
    return pd.Categorical.from_codes(
        _looked_up(narrow, codes), pd.Index(states, dtype=object), validate=False
    )


def _looked_up(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """`table[codes]`, where −1 is the last. For bytes, `translate` spares widening the codes."""
    if table.itemsize > 1 or codes.itemsize > 1:
        return table.take(codes)
    mapping = table.tobytes().ljust(256, table[-1:].tobytes())
    return np.frombuffer(bytearray(codes.tobytes()).translate(mapping), table.dtype)
