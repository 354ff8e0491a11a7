"""Rows that are not data: units or a second header, a repeated header, totals, a footnote."""

import numpy as np
import pandas as pd

from .._utils.text import listing
from ..data import MOST_COLUMNS_JUDGED, summary_rows
from .cells import has_numbers, texts_of

_TOTALS = {"total", "totals", "sum", "grand total", "mean", "average"}
_LEAST_ROWS = 12  # in a shorter table, a row of values seen nowhere else is no surprise
_MOST_NAMED = 50


def check_no_stray_row(frame: pd.DataFrame, *, has_header: bool) -> None:
    """Refuse a table with a row that would quietly add a state to each of its variables."""
    frame = frame.iloc[:, :MOST_COLUMNS_JUDGED]
    if frame.shape[1] < 2:
        return
    # All are named at once, because no row is looked for once skip= is given.
    reasons: dict[int, str] = {}
    rest = frame
    while len(rest) >= 4 and len(reasons) < _MOST_NAMED and (found := _strays(rest, has_header)):
        reasons |= found
        rest = rest.drop(list(found))
    if reasons:
        line, reason = next(iter(reasons.items()))
        cells = ["" if pd.isna(cell) else cell for cell in frame.loc[line].astype(object)]
        others = " and the other such lines" * (len(reasons) > 1)
        raise ValueError(
            f"Line {line} ({listing(cells, 6)}) {reason}. Leave it{others} out with "
            f"skip={sorted(reasons)}, or keep every line with skip=0."
        )


def _strays(frame: pd.DataFrame, has_header: bool) -> dict[int, str]:
    """The first kind of stray row that is found: its lines, each with the reason."""
    last = len(frame) - 1
    if has_header and (places := _repeated_headers(frame)):
        reason = "repeats the header, unless header=False"
    elif _is_totals(frame):
        places, reason = [last], "looks like totals"
    elif places := summary_rows(frame):
        reason = "looks like totals or means"
    else:
        places = [place for place in (0, last) if _is_remark(frame, place)]
        reason = "is unlike every other row, as units or a note would be"
    return dict.fromkeys(frame.index[places].tolist(), reason)


def _repeated_headers(frame: pd.DataFrame) -> list[int]:
    if not all(name in texts_of(column) for name, column in frame.items()):
        return []
    equal = np.array([column == name for name, column in frame.items()])
    # Loci a and b may well hold the alleles a and b, but not only ever together.
    together = equal.all(axis=0)
    return np.flatnonzero(together).tolist() if (together == equal.any(axis=0)).all() else []


def _is_totals(frame: pd.DataFrame) -> bool:
    summed = []
    for _, column in frame.items():
        last = column.iloc[-1]
        if isinstance(last, str):
            if last.casefold().rstrip(":") in _TOTALS and (column == last).sum() == 1:
                return True
            summed.append(False)
        elif column.dtype.kind in "iuf" and pd.notna(last) and all(summed):
            values = column.to_numpy()[:-1]
            summed.append(bool(np.isclose(np.nansum(values, dtype=float), last)))
    if not (summed and all(summed)):
        return False
    numbers = frame.select_dtypes("number")
    return bool((numbers.iloc[-1] > numbers.iloc[:-1].max()).any())


def _is_remark(frame: pd.DataFrame, place: int) -> bool:
    """Whether the row is all text that no other row has, in columns of numbers or of repeats."""
    found = []
    for _, column in frame.items():
        if pd.isna(cell := column.iloc[place]):
            continue
        if not isinstance(cell, str) or (column == cell).sum() > 1:
            return False
        n_texts = len(texts_of(column))
        among_numbers = n_texts == 1 and has_numbers(column)
        found.append(among_numbers or len(column) >= max(_LEAST_ROWS, 4 * n_texts))
    return any(found)
