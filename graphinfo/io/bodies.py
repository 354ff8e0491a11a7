"""The rows below a header, parsed by pandas with the quickest settings that are safe for them."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.delimited import SPACES
from .cells import MISSING, value_of
from .layout import Layout

_CHUNK_BYTES = 1 << 18
_ROWS_JUDGED = 50
_WIDE, _MOST_CELLS_AT_ONCE = 1000, 1 << 24  # pandas would cut a wide table into very short chunks
_WORD_BYTES = 8  # a shorter word is held and hashed as one integer, and never made a string


class Body:
    """A whole file, or the bytes below its header. NaN in its cells was the text `marker`."""

    def __init__(self, source: Path | bytes, sep: str, layout: Layout) -> None:
        self._source, self._sep, self._layout = source, sep, layout
        # One marker only, or a row of NA could not be told from a blank row.
        self.marker = max(MISSING & {cell for row in layout.body for cell in row.cells}, default="")
        self._n_separators, self._has_quotes, self._has_spaces = 0, False, False
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                found = np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(sep))
                self._n_separators += int(found)
                self._has_quotes = self._has_quotes or b'"' in chunk
                self._has_spaces = self._has_spaces or b" " in chunk

    def parse(self, decimal: str) -> pd.DataFrame:
        """The cells, as numbers or as categories of text, by the line on which each row ends."""
        seen = self._layout.body[:_ROWS_JUDGED] if isinstance(self._source, Path) else ()
        columns = enumerate(zip(*(row.cells for row in seen), strict=True))
        short = [place for place, cells in columns if _are_short_words(set(cells))]
        cells = self._read(decimal, short)
        for place in short:
            integers = np.ascontiguousarray(cells[place], f"S{_WORD_BYTES}").view(np.uint64)
            codes, packed = pd.factorize(integers, size_hint=1)
            words = packed.view(f"S{_WORD_BYTES}").tolist()
            if max(map(len, words)) == _WORD_BYTES:  # a longer one, further down, was cut short
                cells = self._read(decimal, [])
                break
            cells[place] = _categories(codes, [word.decode() for word in words])
        for place in cells.select_dtypes(exclude=["number", "category"]):
            cells[place] = _categories(*pd.factorize(cells[place]))
        first = self._layout.above + 1
        cells.index = pd.RangeIndex(first, first + len(cells), name="line")
        if np.any(breaks := self._count_quoted("\n", cells)):
            cells.index += np.cumsum(breaks)
        return cells

    def count_separators(self, cells: pd.DataFrame) -> int:
        """How many there are, less those inside quoted cells."""
        return self._n_separators - int(np.sum(self._count_quoted(self._sep, cells)))

    def _count_quoted(self, character: str, cells: pd.DataFrame) -> np.ndarray | int:
        """How often the character stands inside each row's cells."""
        found: np.ndarray | int = 0
        for _, column in cells.select_dtypes("category").items() if self._has_quotes else ():
            if any(times := [str(level).count(character) for level in column.cat.categories]):
                found = found + np.array([*times, 0]).take(column.array.codes)
        return found

    def _read(self, decimal: str, short: list[int]) -> pd.DataFrame:
        source, above = self._source, self._layout.above
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such a column is parsed again
            return pd.read_csv(
                source if isinstance(source, Path) else io.BytesIO(source),
                skiprows=above if isinstance(source, Path) else 0,
                compression=None,
                sep=r"\s+" if self._sep == SPACES else self._sep,
                names=range(self._layout.width),
                dtype=dict.fromkeys(short, f"S{_WORD_BYTES}") or None,  # even {} is slow
                low_memory=self._layout.width < _WIDE or self._n_separators > _MOST_CELLS_AT_ONCE,
                na_values=[self.marker],
                keep_default_na=False,
                decimal=decimal,
                skipinitialspace=self._has_spaces,  # which slows the parser by half
                skip_blank_lines=False,
            )


def _categories(codes: np.ndarray, levels: Iterable[Any]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object), validate=False)


def _are_short_words(cells: set[str]) -> bool:
    is_short = all(len(cell.encode()) < _WORD_BYTES for cell in cells)
    return is_short and any(isinstance(value_of(cell), str) for cell in cells)
