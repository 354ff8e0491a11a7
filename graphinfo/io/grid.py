"""A grid of cells, from text or from a sheet, as named columns of values."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._utils.delimited import Row
from .._utils.text import listing, plural
from ..data import COUNT_NAMES
from .cells import THOUSANDS, parse_cells
from .layout import Layout, find_layout
from .source import Format, Source, check_upright
from .strays import check_no_stray_row

PEEK_ROWS = 500  # enough to work out the layout


def from_rows(rows: Sequence[Row], form: Format) -> Source:
    """A table whose cells are all in hand."""
    unit = "line"
    if form.unit_axis == 0 and rows:
        Layout(rows, None, 0, ()).check_widths(rows)
        turned = enumerate(zip(*(row.cells for row in rows), strict=True), 1)
        rows, unit = [Row(place, list(cells)) for place, cells in turned if any(cells)], "column"
    layout = find_layout(rows[:PEEK_ROWS], form)
    body = [row for row in rows if row.line > layout.above]
    if layout.titles is None and form.unit_axis is None:
        check_upright(len(body), layout.width)
    lines = pd.Index([row.line for row in body], name=unit)
    cells = pd.DataFrame([row.cells for row in body], lines, dtype=object)
    return named(parse_grid(cells, form.decimal), layout, form)


def parse_grid(cells: pd.DataFrame, decimal: str, marker: str = "") -> pd.DataFrame:
    """The values of the rows that are not blank. A NaN among `cells` was the text `marker`."""
    if cells.shape[1] > len(cells) / 100 and set(cells.dtypes) == {np.dtype(np.int64)}:
        # One block, since pandas is slow to visit many short columns.
        return pd.DataFrame(cells.to_numpy(), cells.index, copy=False)
    columns: dict[Any, Any] = {}
    blank = np.ones(len(cells), bool)
    for place, column in cells.items():
        if column.dtype.kind in "iuf":
            columns[place] = column.to_numpy()
            empty = np.isnan(columns[place]) if blank.any() and not marker else None
        else:
            columns[place], empty = parse_cells(column, decimal, marker)
        blank &= False if empty is None else empty
    frame = pd.DataFrame(columns, cells.index, copy=False)
    return frame[~blank] if blank.any() else frame


def named(frame: pd.DataFrame, layout: Layout, form: Format, n_wrapped: int = 0) -> Source:
    """With the header's names, and without the columns that are only padding or row names.

    `n_wrapped` is the number of line breaks inside cells.
    """
    if not len(frame):
        raise ValueError("The file has no rows of data.")
    notes, names = list(layout.notes), layout.names()
    _check_no_thousands(layout, names)
    if skipped := form.skipped_lines():
        notes.append(f"Left out line{'s' * (len(skipped) > 1)} {listing(skipped)}, as asked.")
    n_blank = frame.index[-1] - layout.above - len(frame) - n_wrapped
    n_blank -= sum(layout.above < line < frame.index[-1] for line in set(skipped))
    if n_blank:
        notes.append(f"Passed over {plural(n_blank, 'blank row')}.")
    unnamed = [place for place, name in enumerate(names) if name == "" or layout.titles is None]
    dropped = {place for place in unnamed if frame[place].isna().all()}
    kept = [place for place in range(len(names)) if place not in dropped]
    if len(kept) > 1 and names[kept[0]] in ("", "Unnamed: 0") and frame[kept[0]].is_unique:
        notes.append("Took the first column as row names.")
        kept.pop(0)
    if len(kept) < len(names):
        frame = frame[kept]
    names = [f"column {place + 1}" if names[place] == "" else names[place] for place in kept]
    frame.columns = pd.Index(names, dtype=object)
    if form.skip is None:
        check_no_stray_row(frame, has_header=layout.titles is not None)
    return Source(frame, tuple(notes), skipped=None if form.skip is None else skipped)


def _check_no_thousands(layout: Layout, names: Sequence[Hashable]) -> None:
    """Among counts that have no decimals, 2.000 is more likely two thousand than two."""
    for place, name in enumerate(names):
        if str(name).casefold() in COUNT_NAMES:
            cells = {row.cells[place]: row.line for row in layout.body}
            grouped = [cell for cell in cells if THOUSANDS.fullmatch(cell)]
            if grouped and any(map(str.isdecimal, cells)):
                raise ValueError(
                    f"Column {name!r} has {grouped[0]} on line {cells[grouped[0]]}. "
                    "Write counts as whole numbers, with no separator for thousands."
                )
