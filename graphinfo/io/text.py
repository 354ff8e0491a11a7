"""Delimited text: its first lines give the layout, and pandas parses the rest."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from .._utils.delimited import SPACES, separator, split_rows
from .._utils.files import read_text
from .bodies import Body
from .grid import PEEK_ROWS, from_rows, named, parse_grid
from .layout import find_layout
from .source import Format, Source, check_upright

_PEEK_CHARACTERS = 1 << 18
_LEAST_PEEK_ROWS = 40


def read_delimited(path: Path, form: Format) -> Source:
    in_place = _is_large_and_plain(path, form)
    text = read_text(path, form.encoding, _PEEK_CHARACTERS if in_place else -1)
    text = _without_lines(text, form.skipped_lines())
    head = _head(text)
    sep = separator(head, form.sep, form.decimal)
    if form.unit_axis == 0:
        return from_rows(list(split_rows(text, sep)), form)
    rows = list(split_rows(head, sep))
    layout = find_layout(rows[:-1] if in_place or len(head) < len(text) else rows, form)
    layout.check_widths(layout.body)
    if layout.titles is None and form.unit_axis is None and layout.width > len(layout.body):
        whole = read_text(path, form.encoding) if in_place else text
        check_upright(whole.rstrip().count("\n") + 1 - layout.above, layout.width)

    start = _line_start(text, layout.above)
    body = Body(path if in_place else text[start:].encode(), sep, layout)

    def check_every_row() -> None:
        whole = read_text(path, form.encoding) if in_place else text
        layout.check_widths(split_rows(whole[start:], sep), layout.above)

    try:
        cells = body.parse(form.decimal)
    except (pd.errors.ParserError, UnicodeDecodeError) as error:
        check_every_row()
        raise ValueError(f"Cannot read {path.name} below line {layout.above}: {error}") from None
    frame = parse_grid(cells, form.decimal, body.marker)
    # pandas pads a short row with blanks, which would pass for missing answers.
    if sep == SPACES:
        is_full = not frame.iloc[:, -1].hasnans
    else:
        found = body.count_separators(cells) - in_place * text.count(sep, 0, start)
        is_full = found in ((layout.width - 1) * len(table) for table in (cells, frame))
    if not is_full:
        check_every_row()
    n_wrapped = cells.index[-1] - layout.above - len(cells) if len(cells) else 0
    return named(frame, layout, form, n_wrapped)


def _is_large_and_plain(path: Path, form: Format) -> bool:
    """Whether pandas can take the file as it lies, which is quicker and needs no copy of it."""
    as_it_lies = (form.encoding, form.skip) == ("utf-8", None) and form.unit_axis != 0
    if not as_it_lies or path.suffix.lower() == ".gz" or path.stat().st_size < 8 * _PEEK_CHARACTERS:
        return False
    with path.open("rb") as stream:
        *lines, _ = stream.read(_PEEK_CHARACTERS).split(b"\n", PEEK_ROWS)
    one_row_a_line = all(line.count(b'"') % 2 == 0 and b"\r" not in line[:-1] for line in lines)
    return one_row_a_line and len(lines) >= _LEAST_PEEK_ROWS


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
    most = min(_line_start(text, PEEK_ROWS, start), _line_start(text, 1, _PEEK_CHARACTERS))
    return text[: max(most, _line_start(text, _LEAST_PEEK_ROWS, start))]
