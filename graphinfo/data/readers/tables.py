"""Delimited text, Excel and Parquet files as a DataFrame of values."""

import io
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...base.delimited import SPACES, Row, as_name, as_number, separator, split_rows, tidy
from ...base.files import parsing, read_text, require
from ...base.text import listing, plural
from ..inputs import as_names
from .cells import MISSING, parse_cells, recode
from .layout import Layout, find_layout
from .source import Format, Source, check_upright
from .strays import check_no_stray_row

_PEEK_LINES = 500
_PEEK_CHARACTERS = 1 << 18
_LEAST_PEEK_LINES = 40
_MOST_REPEATING_CELLS = 64  # distinct cells among the first rows; more are parsed as numbers


def read_delimited(path: Path, form: Format) -> Source:
    text = _without_lines(read_text(path, form.encoding), form.skipped_lines()).rstrip("\n")
    head = _head(text)
    sep = separator(head, form.sep, form.decimal)
    if form.unit_axis == 0:
        return _from_rows(list(split_rows(text, sep)), form)
    rows = list(split_rows(head, sep))
    layout = find_layout(rows if len(head) == len(text) else rows[:-1], form)
    layout.check_widths(layout.body)
    body = text[_line_start(text, layout.above) :]
    if layout.titles is None and form.unit_axis is None and layout.width > len(layout.body):
        check_upright(body.count("\n") + 1, layout.width)
    try:
        cells = _parse(body, sep, layout, form.decimal)
    except pd.errors.ParserError as error:
        layout.check_widths(split_rows(body, sep), layout.above)
        raise ValueError(f"Cannot read {path.name} below line {layout.above}: {error}") from None
    cells.index = pd.RangeIndex(layout.above + 1, layout.above + 1 + len(cells), name="line")
    frame, n_blank, last_is_full = _values(cells, form.decimal)
    # pandas pads a short row with blanks, which would pass for missing answers.
    if not (last_is_full if sep == SPACES else _separators_add_up(body, sep, cells, n_blank)):
        layout.check_widths(split_rows(body, sep), layout.above)
    return _named(frame, layout, n_blank, form)


def read_excel(path: Path, form: Format) -> Source:
    require("openpyxl", "excel")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it cannot keep
        with parsing(path, "an Excel workbook"), pd.ExcelFile(path, engine="openpyxl") as book:
            wanted = [form.key] if form.key in book.sheet_names else None
            sheets = pd.read_excel(book, wanted, header=None, dtype=object, na_filter=False)
    names = [name for name, sheet in sheets.items() if sheet.size]
    sheet = sheets[form.choose(names, names, "sheet")].fillna("NA")  # an error such as #DIV/0!
    skipped = form.skipped_lines()
    lines = enumerate(sheet.to_numpy().tolist(), 1)
    rows = (Row(line, [tidy(str(cell)) for cell in cells]) for line, cells in lines)
    return _from_rows([row for row in rows if any(row.cells) and row.line not in skipped], form)


def read_parquet(path: Path, form: Format) -> Source:
    require("pyarrow", "parquet")
    with parsing(path, "Parquet"):
        frame = pd.read_parquet(path)
    frame.columns = pd.Index(as_names(map(as_name, map(str, frame.columns)), "Column names"))
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    for name, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            frame[name] = recode(column, lambda level: None if level in MISSING else level)
        elif pd.api.types.is_string_dtype(column.dtype):
            cells = column if column.dtype != object else column.map(str, na_action="ignore")
            frame[name] = parse_cells(cells, form.decimal)[0]
    return Source(frame)


def _without_lines(text: str, skipped: Sequence[int]) -> str:
    """With some lines emptied, so that the others keep their numbers."""
    if not skipped:
        return text
    if (last := max(skipped[-1:] if isinstance(skipped, range) else skipped)) > text.count(
        "\n"
    ) + 1:
        raise ValueError(f"skip reaches line {last:,}, which is past the end of the file.")
    lines = text.split("\n", last)
    for line in skipped:
        lines[line - 1] = ""
    return "\n".join(lines)


def _line_start(text: str, n_lines: int, start: int = 0) -> int:
    """The place that follows `n_lines` lines from `start`, or the end."""
    for _ in range(n_lines):
        start = text.find("\n", start) + 1 or len(text)
    return start


def _head(text: str) -> str:
    """Enough of the first lines to work out the layout."""
    first = re.search(r"\S", text)
    start = first.start() if first else 0
    most = min(_line_start(text, _PEEK_LINES, start), _line_start(text, 1, _PEEK_CHARACTERS))
    return text[: max(most, _line_start(text, _LEAST_PEEK_LINES, start))]


def _parse(body: str, sep: str, layout: Layout, decimal: str) -> pd.DataFrame:
    """The body's cells: as categories, but as numbers in the columns that hold measurements."""
    columns = map(set, zip(*(row.cells for row in layout.body), strict=True))
    measured = [
        place
        for place, cells in enumerate(columns)
        if len(cells) > _MOST_REPEATING_CELLS
        and all(as_number(cell, decimal) is not None for cell in cells - MISSING)
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such a column is parsed again
        return pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if sep == SPACES else sep,
            names=range(layout.width),
            dtype=dict.fromkeys(set(range(layout.width)) - set(measured), "category"),
            na_values=dict.fromkeys(measured, MISSING),
            keep_default_na=False,
            decimal=decimal,
            skipinitialspace=True,
            skip_blank_lines=False,
        )


def _separators_add_up(body: str, sep: str, cells: pd.DataFrame, n_blank: int) -> bool:
    """Whether the text has just the separators that rows of full width would have."""
    found = body.count(sep)
    if '"' in body:
        for _, column in cells.select_dtypes(exclude="number").items():
            if any(sep in str(level) for level in column.unique()):
                found -= sum(str(cell).count(sep) * n for cell, n in column.value_counts().items())
    return found in ((cells.shape[1] - 1) * rows for rows in (len(cells), len(cells) - n_blank))


def _from_rows(rows: Sequence[Row], form: Format) -> Source:
    """A table whose cells are all in hand."""
    unit = "line"
    if form.unit_axis == 0 and rows:
        Layout(rows, None, 0, ()).check_widths(rows)
        turned = enumerate(zip(*(row.cells for row in rows), strict=True), 1)
        rows, unit = [Row(place, list(cells)) for place, cells in turned if any(cells)], "column"
    layout = find_layout(rows[:_PEEK_LINES], form)
    body = [row for row in rows if row.line > layout.above]
    if layout.titles is None and form.unit_axis is None:
        check_upright(len(body), layout.width)
    lines = pd.Index([row.line for row in body], name=unit)
    frame = _values(pd.DataFrame([row.cells for row in body], lines, dtype=object), form.decimal)[0]
    return _named(frame, layout, body[-1].line - layout.above - len(body), form)


def _values(cells: pd.DataFrame, decimal: str) -> tuple[pd.DataFrame, int, bool]:
    """The values of the rows that are not blank, how many are, and if the last column is full."""
    columns: dict[Any, Any] = {}
    blank, empty = np.ones(len(cells), bool), None
    for place, column in cells.items():
        if column.dtype.kind in "iuf":
            columns[place], empty = column.to_numpy(), column.isna().to_numpy()
        else:
            columns[place], empty = parse_cells(column, decimal)
        blank &= False if empty is None else empty
    frame = pd.DataFrame(columns, cells.index, copy=False)
    n_blank = int(blank.sum())
    return frame[~blank] if n_blank else frame, n_blank, empty is None or empty.sum() == n_blank


def _named(frame: pd.DataFrame, layout: Layout, n_blank: int, form: Format) -> Source:
    """With the header's names, and without the columns that are only padding or row names."""
    notes, names = list(layout.notes), layout.names()
    if skipped := form.skipped_lines():
        notes.append(f"Left out line{'s' * (len(skipped) > 1)} {listing(skipped)}, as asked.")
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
    return Source(frame, tuple(notes))
