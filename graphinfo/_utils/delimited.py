"""Delimited text as rows of cells, and cells as numbers and names, for tables and edge lists."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import NamedTuple

from .errors import check_known

SPACES = " "  # as a separator: any run of spaces and tabs

_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": SPACES, r"\s+": SPACES}
_QUOTED = re.compile(r'"[^"]*"')
_WORD = re.compile(r'"([^"]*)"|([^ \t\n]+)')
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.IGNORECASE)
_WHOLE_NAME = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0+|\.0+e\+00)?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff")) | {0xA0: " ", 0x202F: " "}


class Row(NamedTuple):
    line: int  # where it ends, from 1
    cells: list[str]


def separator(text: str, given: str | None, decimal: str = ".") -> str:
    """The separator given, or else the one that cuts most lines into equally many cells."""
    if given is not None:
        given = _SEPARATOR_NAMES.get(given, given)
        if not isinstance(given, str) or not re.fullmatch(r"[\t -!#-~]", given):
            raise ValueError(f"sep must be one character, 'tab' or 'space', not {given!r}.")
        return given
    lines = [line for line in _QUOTED.sub("x", text).split("\n") if line.strip()]
    agreeing = {SPACES: 0}
    for candidate in "\t;,|".replace(decimal, ""):
        tally = Counter(line.count(candidate) for line in lines)
        if 2 * tally.pop(0, 0) <= len(lines) and tally:
            agreeing[candidate] = max(tally.values())
    return max(agreeing, key=agreeing.__getitem__)


def split_rows(text: str, sep: str) -> Iterator[Row]:
    """The rows that are not blank, with their cells tidied."""
    if sep == SPACES:
        words = (_WORD.findall(line) for line in io.StringIO(text))
        rows: Iterable[tuple[int, list[str]]]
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
        raise ValueError(f"A quotation mark after line {line:,} is never closed.") from None


def tidy(cell: str) -> str:
    """Without padding or invisible marks, and with one spelling of each accent."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    return cell.strip()


def as_number(cell: str, decimal: str = ".") -> int | float | None:
    """The number that a tidy cell spells, if any."""
    if cell.isdecimal() and len(cell) < 100:
        return int(cell)
    cell = cell.replace("−", "-").replace(decimal, ".")
    if not _NUMBER.fullmatch(cell):
        return None
    number = float(cell)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def as_name(cell: str) -> Hashable:
    """A column's or a node's name. Whole numbers become integers, as an array's columns are."""
    whole = _WHOLE_NAME.fullmatch(cell)
    return int(whole[1]) if whole else cell


class Names:
    """Finds names however they were typed: 1 or "1", and in any case where only one name fits."""

    def __init__(self, known: Collection[Hashable]) -> None:
        self.known = known
        self._exact = {name: name for name in known}
        self._by_text = {as_name(tidy(str(name))): name for name in known}
        folded = Counter(str(text).casefold() for text in self._by_text)
        self._by_fold = {
            fold: name
            for text, name in self._by_text.items()
            if folded[fold := str(text).casefold()] == 1
        }

    def get(self, typed: Hashable) -> Hashable | None:
        if typed in self._exact:
            return self._exact[typed]
        text = as_name(tidy(str(typed)))
        return self._by_text.get(text, self._by_fold.get(str(text).casefold()))

    def __contains__(self, typed: Hashable) -> bool:
        return self.get(typed) is not None

    def find(self, typed: Iterable[Hashable], where: str) -> list[Hashable]:
        """Every name as it is known, or an error that suggests what was meant."""
        typed = list(typed)
        check_known((name for name in typed if name not in self), self.known, where)
        return [self.get(name) for name in typed]
