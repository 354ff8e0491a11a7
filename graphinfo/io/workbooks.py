"""Excel and Parquet files as a DataFrame of values."""

import warnings
from pathlib import Path

import pandas as pd

from .._utils.delimited import Row, as_name, tidy
from .._utils.files import parsing, require
from ..data import as_names
from .cells import MISSING, parse_cells, recode
from .grid import from_rows
from .source import Format, Source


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
    return from_rows([row for row in rows if any(row.cells) and row.line not in skipped], form)


def read_parquet(path: Path, form: Format) -> Source:
    require("pyarrow", "parquet")
    with parsing(path, "Parquet"):
        frame = pd.read_parquet(path)
        if frame.index.nlevels > 1 or (frame.index.name is not None and not frame.index.is_unique):
            frame = frame.reset_index()  # variables, as value_counts leaves them, not row names
    frame.columns = pd.Index(as_names(map(as_name, map(str, frame.columns)), "Column names"))
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    for name, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            frame[name] = recode(column, lambda level: None if level in MISSING else level)
        elif pd.api.types.is_string_dtype(column.dtype):
            cells = column if column.dtype != object else column.map(str, na_action="ignore")
            frame[name] = parse_cells(cells, form.decimal)[0]
    return Source(frame)
