"""The result of `compare`: one test a row."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from .._utils.report import MOST_ROWS, Report, Reported
from .._utils.text import braces, fixed, plural

_METHODS = {
    "scaled χ²": "scaled χ²: G² is divided by its design effect, for dependence or weights.",
    "simulate": "simulate: too sparse for χ², so G² is ranked among draws from the null model.",
    "bound": "bound: too sparse for χ², so p is only an upper bound. Rank by G², not by p.",
    "permute": "permute: G² is ranked among permutations, which ignore any serial dependence.",
    "shift": "shift: G² is ranked among circular shifts. A shared clock or stimulus misleads them.",
    "trials": "trials: G² is ranked among trial shuffles, which keep what is locked to the trial.",
}
_SHOWN = {
    "graph": {
        "value": "bits",
        "deviance": "deviance",
        "df": "df",
        "aic": "AIC",
        "bic": "BIC",
    },
    "edge": {"mutual_information": "mutual", "gain": "drop-one"},
    "atom": {"gain": "adds"},
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Reported):
    """Tests, one a row of `to_frame()`, by "graph", "edge" or "atom".

    Every row has "gain", the information that the larger model adds; "statistic", G²; "test_df";
    "design_effect"; "p_value"; and "method", how that was found.
    """

    by: str
    table: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def p_value(self) -> float:
        """That of the only test: one graph against the full table, or two nested graphs."""
        tested = self.table[self.table["statistic"].notna()]
        if len(tested) != 1:
            raise ValueError(f"There are {len(tested):,} tests, not one: see .to_frame().")
        return float(tested["p_value"].iloc[0])

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def _report(self) -> Report:
        frame = self.table
        if len(frame) > MOST_ROWS and self.by != "graph":
            frame = frame.sort_values("gain", ascending=False, kind="stable")
        columns = _SHOWN[self.by] | {"statistic": "G²"}
        columns |= (
            {"design_effect": "÷ effect"} if frame["design_effect"].fillna(1).ne(1).any() else {}
        )
        columns |= {"test_df": "on df", "p_value": "p"}
        columns |= {"adjusted": "adjusted"} if "adjusted" in frame else {}
        rows = [
            (
                str(row["graph"]) if self.by == "graph" else braces(row["variables"], 8),
                *(_cell(column, row[column]) for column in columns),
                row["method"],
            )
            for row in frame[:MOST_ROWS].to_dict("records")
        ]
        headline = {
            "graph": "Graphs compared" if len(frame) > 1 else "The graph against the full table",
            "edge": f"{plural(len(frame), 'edge')}, each dropped in turn (bits)",
            "atom": f"What the next order adds to {plural(len(frame), 'atom')} (bits)",
        }[self.by]
        methods = [text for method, text in _METHODS.items() if (frame["method"] == method).any()]
        header = (self.by, *columns.values(), "method")
        return Report(headline, header, rows, [*self.notes, *methods], 1, len(frame) - len(rows))


def _cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return ""
    if column in ("p_value", "adjusted"):
        return f"{value:.2g}" if value > 1e-300 else "<1e-300"
    if column in ("df", "test_df"):
        return f"{value:,.0f}" if value < 1e12 else f"2^{math.log2(value):.1f}"
    is_bits = column in ("value", "mutual_information", "gain")
    return fixed(value) if is_bits else f"{value:,.2f}"
