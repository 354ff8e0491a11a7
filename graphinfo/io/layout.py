"""Where a table starts among a file's first rows, and whether it starts with a header."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from .._utils.delimited import Row, as_name
from .._utils.text import listing, plural
from .cells import value_of
from .source import Format

_MOST_COLUMNS_JUDGED = 200


@dataclass(frozen=True)
class Layout:
    """`body` is the rows seen below the header; `titles` has one cell for each of their columns."""

    body: Sequence[Row]
    titles: list[str] | None
    above: int  # lines before the body
    notes: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.body[0].cells if self.titles is None else self.titles)

    def names(self) -> list[Hashable]:
        """Each column's name, which is "" where the header leaves it blank."""
        if self.titles is None:
            return list(range(self.width))
        names = [as_name(title) for title in self.titles]
        for name, times in Counter(names).items():
            if times > 1 and name != "":
                places = [place for place, other in enumerate(names, 1) if other == name]
                raise ValueError(
                    f"Columns {listing(places)} on line {self.above} share the name {name!r}. "
                    f"Rename them, or number every column with skip={self.above} and header=False."
                )
        return names

    def check_widths(self, rows: Iterable[Row], offset: int = 0) -> None:
        for line, cells in rows:
            if len(cells) != self.width:
                raise ValueError(
                    f"Line {line + offset} has {plural(len(cells), 'cell')}, but the table has "
                    f"{plural(self.width, 'column')}. Mend it, leave it out with "
                    f"skip=[{line + offset}], or name the separator with sep=."
                )


def find_layout(rows: Sequence[Row], form: Format) -> Layout:
    """The layout that a file's first rows, less the blank ones, imply."""
    if not rows:
        raise ValueError("The file is empty.")
    if len(rows) > 3 and all(cell.startswith('{"ImportId"') for cell in rows[2].cells):
        note = "Passed over the two rows that Qualtrics puts below the header."
        return Layout(rows[3:], rows[0].cells, rows[2].line, (note,))
    top = 0 if form.skip is not None else _count_title_rows(rows, form)
    notes = []
    if top:
        notes.append(f"Passed over {plural(rows[top - 1].line, 'line')} above the table.")
    first, *rest = rows[top:]
    if not (_is_header(first, rest, form.decimal) if form.header is None else form.header):
        if form.header is None:
            notes.append("The file has no header, so its variables are numbered from 0.")
        return Layout(rows[top:], None, rows[top - 1].line if top else 0, tuple(notes))
    if not rest:
        raise ValueError("The file has a header and no rows of data.")
    return Layout(rest, _titles(first.cells, rest), first.line, tuple(notes))


def _count_title_rows(rows: Sequence[Row], form: Format) -> int:
    """Rows above the table: text that fills too few cells, or is set off from a header below."""
    filled = [sum(map(bool, row.cells)) for row in rows]
    usual = sorted(filled)[len(filled) // 2]
    enough = max(usual - 1, min(usual, 2))  # a header may leave its corner blank
    top = next(place for place, count in enumerate(filled) if count >= enough)
    for place in range(top + 1, min(top + 12, len(rows) - 1)):
        after_gap = rows[place].line > rows[place - 1].line + 1
        after_comment = rows[place - 1].cells[0].startswith("#")
        after_shorter = len(rows[place - 1].cells) < len(rows[place].cells)
        if after_gap or after_comment or after_shorter:
            recurring, _, over_numbers = _evidence(rows[place], rows[place + 1 :], form.decimal)
            texts = all(isinstance(value_of(cell), str) for cell in rows[place].cells if cell)
            ample = len(rows) > place + 8
            if filled[place] >= enough and texts and not recurring and (over_numbers or ample):
                return place
    below = {cell for row in rows[top:] for cell in row.cells}
    for place, row in enumerate(rows[:top]):
        if not any(isinstance(value_of(cell), str) and cell not in below for cell in row.cells):
            return place  # a row of data with gaps
        if filled[place] > 1 and not row.cells[0].startswith("#") and len(row.cells) > enough:
            recurring = _evidence(rows[top], rows[top + 1 :], form.decimal)[0]
            if recurring and rows[top].line == row.line + 1:
                return place  # a header with gaps
    return top


def _evidence(first: Row, rest: Sequence[Row], decimal: str) -> tuple[int, int, int]:
    """How many of a row's cells recur in their column, are foreign to it, are text over numbers."""
    recurring = foreign = over_numbers = 0
    width = len(first.cells)
    shift = bool(rest) and all(len(row.cells) == width + 1 and row.cells[-1] for row in rest)
    for place, cell in enumerate(first.cells[:_MOST_COLUMNS_JUDGED], shift):
        cells = [row.cells[place] for row in rest if place < len(row.cells)]
        values = {value_of(other, decimal) for other in set(cells)} - {None}
        if (value := value_of(cell, decimal)) is None:
            continue
        if value in values:
            recurring += 1
        elif isinstance(value, str):
            foreign += 1
            over_numbers += bool(values) and not any(isinstance(other, str) for other in values)
        elif values:  # a new number is news only among text, or among numbers that repeat
            foreign += 2 * len(values) <= len(cells) or all(isinstance(v, str) for v in values)
    return recurring, foreign, over_numbers


def _is_header(first: Row, rest: Sequence[Row], decimal: str) -> bool:
    values = [value for cell in first.cells if (value := value_of(cell, decimal)) is not None]
    distinct = len(set(values)) == len(values)
    has_text = any(isinstance(value, str) for value in values)
    if has_text and distinct:  # files that were joined repeat their header
        rest = [row for row in rest if row.cells != first.cells]
    recurring, foreign, over_numbers = _evidence(first, rest, decimal)
    if not distinct:
        return has_text and foreign > recurring
    if over_numbers or foreign > recurring:
        return True
    if has_text:
        lettered = len(values) > 2 and ascii_lowercase.startswith("".join(first.cells).lower())
        doubtful = foreign > 0 or lettered or _names_recur(first, rest)
    else:
        numbering = values in (list(range(len(values))), list(range(1, len(values) + 1)))
        if numbering and len(values) > 1 and (foreign or not first.cells[0]) and len(rest) > 3:
            return True
        doubtful = foreign > 0 or (numbering and len(values) > 2)
    if doubtful:
        raise ValueError(
            f"Line {first.line} ({listing(first.cells, 6)}) could be column names or a row of "
            "data. Say which with header=True or header=False."
        )
    return False


def _names_recur(first: Row, rest: Sequence[Row]) -> bool:
    """Whether the cells could be names though they recur, as loci a and b do among alleles."""
    twins = (cell.swapcase() for cell in first.cells if cell.swapcase() != cell)
    seen = {cell for row in rest for cell in row.cells}
    return any(twin in seen for twin in twins)


def _titles(cells: list[str], body: Sequence[Row]) -> list[str]:
    """The header's cells, lined up with the body's columns."""
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    if cells[0] == "#" and len(cells) == width + 1:  # as numpy.savetxt writes it
        return cells[1:]
    cells = [cells[0].removeprefix("# "), *cells[1:]]
    if len(cells) >= width:
        return cells if any(cells[width:]) else cells[:width]
    if not any(cell for row in body for cell in row.cells[len(cells) :]):
        return cells + [""] * (width - len(cells))
    row_names = len(cells) == width - 1 and len({row.cells[0] for row in body}) == len(body)
    return ["", *cells] if row_names else cells  # R leaves its row names without a title
