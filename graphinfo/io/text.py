"""Text files. The first lines give the layout, and pandas parses the rest."""

import csv
import gzip
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import Hint, InputError, TooLargeError
from .._utils.names import tidy
from .layout import (
    ROWS_JUDGED,
    Layout,
    Row,
    check_widths,
    find_layout,
    table_of_cells,
    table_of_rows,
)
from .table import Format, Table, factorise, parse_column, value_of

MOST_TEXT_BYTES = 1 << 31
FASTA = (".fasta", ".fas", ".fa", ".faa", ".fna", ".afa")

_SPACES = " "  # as a separator: any run of spaces and tabs
_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": _SPACES, r"\s+": _SPACES}
_QUOTED = re.compile(r'"[^"]*"')
_WORD = re.compile(r'"([^"]*)"|([^ \t\n]+)')
_PATTERN = re.compile(r"[012]{3,}|[+-]{3,}|[ACGTUN-]{3,}")  # a row that needs no separator
_SHORT = np.dtype("S8")  # shorter cells are held and hashed as one integer, at twice the speed
_FIRST_CHARACTERS, _FEWEST_FIRST_LINES = 1 << 18, 40


def read_text(path: Path, encoding: str) -> str:
    """Return the text of a plain or gzipped file, with "\\n" line ends and no byte-order mark."""
    if path.stat().st_size > MOST_TEXT_BYTES:
        raise TooLargeError(
            f"{path.name} is past the limit of {MOST_TEXT_BYTES >> 30} GiB for text. "
            "Save it as Parquet, or as a sparse .npz or .mat file."
        )
    hint = Hint("name its encoding, such as 'cp1252' or 'utf-16'", encoding=...)
    is_gzipped = path.suffix.lower() == ".gz"
    try:
        with (gzip.open if is_gzipped else open)(path, "rt", encoding=encoding) as stream:
            text = stream.read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line:,} of {path.name} is not {encoding} text.", hint) from None
    except (LookupError, UnicodeError, EOFError, gzip.BadGzipFile) as error:
        raise InputError(f"Cannot read {path.name}: {error}.") from None
    if "\0" in text:
        raise InputError(f"{path.name} is binary, or is not {encoding} text.", hint)
    return text.removeprefix("\ufeff")


def separator(text: str, given: str | None, decimal: str = ".") -> str:
    """Return the separator given, or else the one that cuts most lines into equally many cells."""
    if given is not None:
        given = _SEPARATOR_NAMES.get(given, given)
        if not isinstance(given, str) or not re.fullmatch(r"[\t -!#-~]", given):
            cause = f"must be one character, 'tab' or 'space', not {given!r}."
            raise InputError(cause, option="sep")
        return given
    lines = [line for line in _QUOTED.sub("x", _first_lines(text)).split("\n") if line.strip()]
    agreeing = {_SPACES: 0}
    for candidate in "\t;,|".replace(decimal, ""):
        tally = Counter(line.count(candidate) for line in lines)
        if 2 * tally.pop(0, 0) <= len(lines) and tally:
            agreeing[candidate] = max(tally.values())
    return max(agreeing, key=agreeing.__getitem__)


def split_rows(text: str, sep: str) -> Iterator[Row]:
    """Yield the rows that are not blank."""
    rows: Iterable[tuple[int, list[str]]]
    if sep == _SPACES:
        words = (_WORD.findall(line) for line in io.StringIO(text))
        rows = enumerate(([quoted or bare for quoted, bare in found] for found in words), 1)
    else:
        reader = csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=True)
        rows = ((reader.line_num, cells) for cells in reader)
    line, clean = 0, str.strip if text.isascii() else tidy
    try:
        for line, cells in rows:
            if any(tidied := list(map(clean, cells))):
                yield Row(line, tidied)
    except csv.Error:
        raise InputError(f"A quotation mark after line {line:,} is never closed.") from None


def read_delimited(path: Path, form: Format) -> Table:
    """Return the table in a text file."""
    form.allow("header", "skip", "sep", "unit_axis", kind="a text file")
    text = read_text(path, form.encoding)
    skipped = form.skipped_lines(text.count("\n") + 1) if form.skip is not None else []
    if skipped:  # emptied, so that the other lines keep their numbers
        lines = text.split("\n", max(skipped))
        for line in skipped:
            lines[line - 1] = ""
        text = "\n".join(lines)
    head = _first_lines(text)
    has_patterns = head.strip() and all(
        _PATTERN.fullmatch(s.strip()) for s in head.split("\n") if s
    )
    if form.sep == "" or (form.sep is None and has_patterns):
        numbered = enumerate(map(str.strip, text.split("\n")), 1)
        return _table_of_characters({f"Line {k}": line for k, line in numbered if line}, form)
    sep = separator(head, form.sep, form.decimal)
    if form.unit_axis == 0:
        return table_of_rows(list(split_rows(text, sep)), form, skipped)
    rows = list(split_rows(head, sep))
    rows = rows[:-1] if len(head) < len(text) else rows  # the last may end inside quotes
    layout = find_layout(rows, form)

    def checked_rows() -> list[Row]:
        body = [row for row in split_rows(text, sep) if row.line > layout.above]
        check_widths(body, layout.width, skipped)
        return body

    first_rows = [row for row in rows if row.line > layout.above]
    if any(len(row.cells) != layout.width for row in first_rows):
        checked_rows()
    body = text[_line_start(text, layout.above) :].encode()
    try:
        cells = _parse(body, sep, layout, first_rows, form.decimal)
    except pd.errors.ParserError as error:
        checked_rows()
        raise InputError(f"Cannot read {path.name} below line {layout.above}: {error}") from None
    if not _is_rectangular(body, sep, cells):
        rows = checked_rows()
        if len(cells) < len(body.splitlines()):  # some cells hold line breaks
            lines = pd.Index([row.line for row in rows], name="line")
            cells = pd.DataFrame([row.cells for row in rows], lines, dtype=object)
    return table_of_cells(cells, layout, form, skipped)


def _parse(
    body: bytes, sep: str, layout: Layout, first: Sequence[Row], decimal: str
) -> pd.DataFrame:
    """Return the cells as text, or as numbers where that can lose nothing."""
    dtypes: dict[int, Any] = {}
    if not _has_only_single_digits(body, sep):
        columns = enumerate(zip(*(row.cells for row in first), strict=True))
        dtypes = {
            place: dtype
            for place, cells in columns
            if (dtype := _dtype(cells, decimal)) is not None
        }

    def read_csv() -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such cells are parsed again
            return pd.read_csv(
                io.BytesIO(body),
                sep=r"\s+" if sep == _SPACES else sep,
                names=range(layout.width),
                dtype=dtypes or None,
                na_values=[""],
                keep_default_na=False,
                decimal=decimal,
                skipinitialspace=b" " in body,  # which slows the parser by half
                skip_blank_lines=False,
                low_memory=layout.width < 1000,  # or a wide table is cut into very short chunks
            )

    cells = read_csv()
    texts_of = {place: _categories(cells[place], dtype) for place, dtype in dtypes.items()}
    if any(column is None for column in texts_of.values()):
        dtypes = dict.fromkeys(dtypes, str)
        cells = read_csv()
        texts_of = {place: _categories(cells[place], str) for place in dtypes}
    if texts_of:
        parts = {place: texts_of[place] if place in texts_of else cells[place] for place in cells}
        cells = pd.DataFrame(parts, copy=False)
    cells.index = pd.RangeIndex(layout.above + 1, layout.above + 1 + len(cells), name="line")
    return cells


def _categories(column: pd.Series, dtype: Any) -> pd.Categorical | None:
    """Return a column of text as categories, or None if a cell was too long for its `dtype`."""
    if dtype is str:
        codes, texts = pd.factorize(column)
    else:
        codes, packed = pd.factorize(
            np.ascontiguousarray(column, dtype).view(np.uint64), size_hint=1
        )
        words = packed.view(dtype).tolist()
        if max(map(len, words), default=0) == dtype.itemsize:
            return None
        texts = [word.decode() for word in words]
    return pd.Categorical.from_codes(codes, pd.Index(texts, object), validate=False)


def _has_only_single_digits(body: bytes, sep: str) -> bool:
    """Whether every cell is one digit, with or without a minus sign, as in most rasters."""
    if any(part.translate(None, f"0123456789-\n{sep}".encode()) for part in (body[:999], body)):
        return False
    is_digit = np.frombuffer(body, np.uint8) - np.uint8(ord("0")) < 10
    return not (is_digit[1:] & is_digit[:-1]).any()


def _dtype(cells: Sequence[str], decimal: str) -> Any:
    """Return the type that keeps a column's text, or None if pandas' own choice loses nothing."""
    texts = set(cells)
    values = [value_of(text, decimal) for text in texts]
    # Numbers that hardly repeat are measurements, such as times, unless they look like codes.
    are_varied = len(texts) >= ROWS_JUDGED / 2 and str not in map(type, values)
    if are_varied and not any(text.isdecimal() and re.match("0.|.{16}", text) for text in texts):
        return None
    if max(len(text.encode()) for text in texts) < _SHORT.itemsize:
        return _SHORT
    return str if any(isinstance(value, int | float) for value in values) else None


def _is_rectangular(body: bytes, sep: str, cells: pd.DataFrame) -> bool:
    """Whether each line is certainly one whole row. pandas pads a short row with blanks."""
    texts = cells.select_dtypes(exclude="number").items() if b'"' in body else ()
    quoted = "".join(str(text) for _, column in texts for text in factorise(column)[1])
    if "\n" in quoted:
        return False
    last = cells.iloc[:, -1]
    if not last.hasnans and (last.dtype.kind != "O" or "" not in factorise(last)[1]):
        return True
    if sep == _SPACES or sep in quoted:
        return False
    n_rows = len(cells) - max(len(body[-999:]) - len(body[-999:].rstrip(b"\n")) - 1, 0)
    n_separators = np.count_nonzero(np.frombuffer(body, np.uint8) == ord(sep))
    return n_separators == (cells.shape[1] - 1) * n_rows


def read_fasta(path: Path, form: Format) -> Table:
    """Return an alignment as a table with one row per sequence and one column per site."""
    form.allow(kind="a FASTA file")
    before, *records = f"\n{read_text(path, form.encoding)}".split("\n>")
    if before.strip() or not records:
        raise InputError(f"Cannot read {path.name} as FASTA: it must start with a '>' line.")
    parts = enumerate((record.partition("\n") for record in records), 1)
    sequences = {f"Sequence {k} ({name})": "".join(sites.split()) for k, (name, _, sites) in parts}
    return _table_of_characters(sequences, form)


def _table_of_characters(rows: dict[str, str], form: Format) -> Table:
    """Return the table in which each character is a cell. The keys name the rows in errors."""
    if form.header:
        hint = Hint("leave out a first line", skip=1)
        raise InputError("Rows of characters have no column names.", hint)
    if not any(rows.values()):
        raise InputError("The file is empty.")
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    for where, row in rows.items():
        if len(row) != width or not row:
            raise InputError(f"{where} has {len(row):,} characters, but most have {width:,}.")
    points = np.array(list(rows.values())).view(np.uint32).reshape(len(rows), width)
    columns = {}
    for place, column in enumerate(points if form.unit_axis == 0 else points.T):
        codes, used = pd.factorize(column)
        cells = pd.Series(pd.Categorical.from_codes(codes, list(map(chr, used))))
        columns[place] = parse_column(cells, ".")[0]
    frame = pd.DataFrame(columns, copy=False)
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    return Table(frame, ("Took each character as one value, with variables numbered from 0.",))


def _line_start(text: str, n_lines: int, start: int = 0) -> int:
    """Return the position that follows `n_lines` lines from `start`, or the end."""
    for _ in range(n_lines):
        start = text.find("\n", start) + 1 or len(text)
    return start


def _first_lines(text: str) -> str:
    """Return enough of the text to work out its layout."""
    first = re.search(r"\S", text)
    start = first.start() if first else 0
    most = min(_line_start(text, ROWS_JUDGED, start), _line_start(text, 1, _FIRST_CHARACTERS))
    return text[: max(most, _line_start(text, _FEWEST_FIRST_LINES, start))]
