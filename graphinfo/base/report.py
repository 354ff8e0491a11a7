"""One way for every result to explain itself, in a terminal and in Jupyter."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest

MOST_ROWS = 20
_WIDEST_CELL = 52  # characters; longer ones wrap in a terminal


@dataclass(frozen=True)
class Report:
    """A headline, a table and notes, all as plain text.

    The first `labels` columns are aligned left and the rest right. A long table shows its first
    `MOST_ROWS` rows, so put those that matter first; `omitted` counts rows left out already.
    """

    headline: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    labels: int = 1
    omitted: int = 0

    def text(self) -> str:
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
        blocks = [self.headline, "\n".join(lines), "\n".join(self._footer())]
        return ("\n\n" if table else "\n").join(block for block in blocks if block)

    def html(self) -> str:
        def row_html(row: Sequence[str], tag: str) -> str:
            cells = (
                f'<{tag} style="text-align:{"left" if place < self.labels else "right"}">'
                f"{escape(cell)}</{tag}>"
                for place, cell in enumerate(row)
            )
            return f"<tr>{''.join(cells)}</tr>"

        body = "".join(row_html(row, "td") for row in self.rows[:MOST_ROWS])
        table = f"<table><thead>{row_html(self.header, 'th')}</thead><tbody>{body}</tbody></table>"
        notes = "<br>".join(map(escape, self._footer()))
        # The classes stop MathJax from reading a pair of dollar signs in labels as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{escape(self.headline)}</strong></p>"
            f"{table if self.rows else ''}<p>{notes}</p></div>"
        )

    def _footer(self) -> list[str]:
        hidden = self.omitted + max(len(self.rows) - MOST_ROWS, 0)
        more = [f"… and {hidden:,} more rows: .to_frame() has them all."] if hidden else []
        return [*more, *self.notes]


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
