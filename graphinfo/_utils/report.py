"""One way for every result to explain itself, in a terminal and in Jupyter."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest
from typing import Any

import pandas as pd

from .errors import Hint
from .text import plural

MOST_ROWS = 20
ALL_ROWS = Hint("see them all", call=".to_frame()")
_WIDEST_CELL = 52  # characters; longer ones wrap in a terminal


@dataclass(frozen=True, repr=False)
class Report:
    """A headline, a table and notes, all as plain text.

    The first `labels` columns are aligned left and the rest right. A long table shows its first
    `MOST_ROWS` rows, so put those that matter first; `omitted` counts rows left out already.
    A note that advises an option is a `Hint` with its `call`, which each front end words.
    """

    headline: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str | Hint] = ()
    labels: int = 1
    omitted: int = 0

    @classmethod
    def from_frame(
        cls,
        headline: str,
        frame: pd.DataFrame,
        columns: Mapping[str, Callable[[Any], str]],
        notes: Sequence[str | Hint] = (),
        *,
        labels: int = 1,
        largest: str | None = None,
    ) -> "Report":
        """Return a report of a frame's rows.

        `columns` maps each heading to a function that makes a cell from a row of `itertuples`.
        If the frame is too long to show whole, the rows with the `largest` values come first.
        """
        if largest is not None and len(frame) > MOST_ROWS:
            frame = frame.sort_values(largest, ascending=False, kind="stable")
        shown = frame.head(MOST_ROWS).itertuples()
        rows = [[cell(row) for cell in columns.values()] for row in shown]
        return cls(headline, list(columns), rows, notes, labels, len(frame) - len(rows))

    def text(self, word: Callable[[Hint], str | None] = Hint.in_python) -> str:
        """Return the report as plain text, with its hints put into words by `word`."""
        rows = [self.header, *self.rows[:MOST_ROWS]] if self.rows else []
        table = [line for row in rows for line in zip_longest(*map(_wrapped, row), fillvalue="")]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(
                cell.ljust(width) if place < self.labels else cell.rjust(width)
                for place, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in table
        ]
        blocks = [self.headline, "\n".join(lines), "\n".join(self._footer(word))]
        return ("\n\n" if table else "\n").join(block for block in blocks if block)

    def html(self) -> str:
        """Return the report as an HTML fragment."""

        def row_html(row: Sequence[str], tag: str) -> str:
            cells = (
                f'<{tag} style="text-align:{"left" if place < self.labels else "right"}">'
                f"{escape(cell)}</{tag}>"
                for place, cell in enumerate(row)
            )
            return f"<tr>{''.join(cells)}</tr>"

        body = "".join(row_html(row, "td") for row in self.rows[:MOST_ROWS])
        table = f"<table><thead>{row_html(self.header, 'th')}</thead><tbody>{body}</tbody></table>"
        notes = "<br>".join(map(escape, self._footer(Hint.in_python)))
        # The classes stop MathJax from reading a pair of dollar signs in labels as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{escape(self.headline)}</strong></p>"
            f"{table if self.rows else ''}<p>{notes}</p></div>"
        )

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return self.html()

    def _footer(self, word: Callable[[Hint], str | None]) -> list[str]:
        hidden = self.omitted + max(len(self.rows) - MOST_ROWS, 0)
        more: list[str | Hint] = (
            [f"… and {plural(hidden, 'more row')}.", ALL_ROWS] if hidden else []
        )
        notes = (word(note) if isinstance(note, Hint) else note for note in [*more, *self.notes])
        return list(dict.fromkeys(filter(None, notes)))


def _wrapped(cell: str) -> list[str]:
    if len(cell) <= _WIDEST_CELL:
        return [cell]
    return textwrap.wrap(
        cell, _WIDEST_CELL, subsequent_indent=" ", break_long_words=False, break_on_hyphens=False
    )


class Reported:
    """Prints as its `_report()`. Dataclasses that inherit this need `repr=False`."""

    def _report(self) -> Report:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()


def report_of(result: Reported) -> Report:
    """Return the report that a result prints, for a front end that words its hints differently."""
    return result._report()
