"""The result of `timeline`: information window by window."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._utils.progress import progress
from .._utils.report import Report, Reported
from .._utils.text import braces, fixed, plural
from ..information.result import ConnectedInformation

Names = tuple[Hashable, ...]
Terms = list[tuple[str, Names, int, float]]  # kind, variables, factor, bits


@dataclass(frozen=True, eq=False, repr=False)
class Timeline(Reported):
    """Connected information in each window, in bits, from the frequencies as they are.

    Attributes
    ----------
    windows : one row a window: its "start", "stop" and central "time", and its samples "n".
    terms : for each window, its atoms and separators that have two or more variables.
    graphs : each window's graph.
    result : called with a window's number, gives its result, as `connected_information` does.
    whole : called, gives that of all the rows on a fixed graph. None if each window has its own.
    """

    windows: pd.DataFrame
    terms: list[Terms]
    graphs: list[Any]
    notes: tuple[str, ...]
    result: Callable[[int], ConnectedInformation]
    whole: Callable[[], ConnectedInformation] | None

    @cached_property
    def total(self) -> pd.Series:
        """I(G) by time."""
        sums = [max(sum(factor * bits for *_, factor, bits in each), 0.0) for each in self.terms]
        return pd.Series(sums, self._times, name="value")

    @property
    def chance(self) -> pd.Series:
        """What chance alone gives for `total`. It takes one more analysis a window."""
        return self._corrections[0]["chance"]

    @property
    def corrected(self) -> pd.Series:
        """`total` less its bias; NaN where there is no correction, as on a learned graph."""
        return self._corrections[0]["corrected"]

    @cached_property
    def _corrections(self) -> tuple[pd.DataFrame, np.ndarray]:
        """Chance and the corrected value: of each window's total, and of every term."""
        totals, terms, columns = [], [], ["chance", "corrected"]
        for result in map(self.result, progress("Windows", range(len(self.terms)))):
            totals.append((result.chance, result.corrected))
            frame = result.to_frame()
            terms.append(frame.reindex(columns=columns)[frame["variables"].map(len) > 1])
        return pd.DataFrame(totals, self._times, columns, float), np.concatenate(terms, dtype=float)

    @cached_property
    def atoms(self) -> pd.DataFrame:
        """Times × atoms, most informative first. NaN where a window's graph lacks the atom."""
        series: dict[Names, dict[int, float]] = {}
        for window, each in enumerate(self.terms):
            for kind, names, _, bits in each:
                if kind == "atom":
                    series.setdefault(names, {})[window] = bits
        ranked = sorted(series, key=lambda names: -sum(series[names].values()))
        table = np.full((len(self.terms), len(ranked)), np.nan)
        for column, names in zip(table.T, ranked, strict=True):
            column[list(series[names])] = list(series[names].values())
        columns = pd.Index(list(map(frozenset, ranked)), dtype=object, name="atom")
        return pd.DataFrame(table, self._times, columns)

    @cached_property
    def switch(self) -> float | None:
        """The time that best parts the atoms' values into two steady stretches, by least squares.

        Windows that straddle the time belong to neither. It locates a change, and is no test of
        one. None if there is nothing to part.
        """
        values = np.nan_to_num(self.atoms.to_numpy())
        starts, stops = self.windows["start"].to_numpy(), self.windows["stop"].to_numpy()
        before = np.searchsorted(stops, starts + 1e-9 * (stops - starts))
        (after,) = np.nonzero(before)  # each candidate's first window, and the number before it
        if not (len(after) and np.ptp(values, axis=0).any()):
            return None
        misfit = _scatter(values)[before[after] - 1] + _scatter(values[::-1])[::-1][after]
        first = after[np.argmin(misfit)]
        return float(stops[before[first] - 1] + starts[first]) / 2

    def to_frame(self, *, correct: bool = True) -> pd.DataFrame:
        """One row for each atom and separator of each window. "term" sums to the window's total.

        "chance" and "corrected" go with "value", on a fixed graph and unless `correct` is False.
        """
        rows = [(window, *term) for window, each in enumerate(self.terms) for term in each]
        frame = pd.DataFrame(rows, columns=["window", "kind", "variables", "factor", "value"])
        frame["term"] = frame["factor"] * frame["value"] + 0.0
        if correct and self.whole is not None:
            frame[["chance", "corrected"]] = self._corrections[1]
        places = self.windows.iloc[frame.pop("window").to_numpy(int)].reset_index()
        return pd.concat([places, frame], axis=1)

    @cached_property
    def names(self) -> dict[frozenset[Hashable], Names]:
        """Each atom's variables in the data's order."""
        return {frozenset(term[1]): term[1] for each in self.terms for term in each}

    @property
    def _times(self) -> pd.Index:
        return pd.Index(self.windows["time"])

    def _report(self) -> Report:
        shown = self.atoms.iloc[:, :20]
        rows = [
            (
                braces(self.names[atom], 8),
                f"{bits.count():,}",
                fixed(bits.mean()),
                fixed(bits.max()),
                f"{bits.idxmax():,.6g}",
            )
            for atom, bits in shown.items()
        ]
        middle = self.result(len(self.terms) // 2)
        chance = f"No chance level or correction: {middle.correction_reason}."
        if middle.chance is not None:
            chance = (
                f"Chance alone gives {fixed(middle.chance)} bits in the middle window: "
                "see .chance and .corrected."
            )
        notes = [chance, *self.notes]
        if self.switch is not None:
            notes.append(f"The largest lasting change, real or not, is at {self.switch:,.6g}.")
        headline = (
            f"Connected information in {plural(len(self.terms), 'window')}: "
            f"{fixed(self.total.min())} to {fixed(self.total.max())} bits"
        )
        header = ("atom", "windows", "mean bits", "most", "at")
        return Report(headline, header, rows, notes, omitted=self.atoms.shape[1] - len(rows))


def _scatter(values: np.ndarray) -> np.ndarray:
    """For each row, the sum of squares of it and all rows before it, about their mean."""
    sums, counts = np.cumsum(values, axis=0), np.arange(1, len(values) + 1)
    return np.cumsum(np.vecdot(values, values)) - np.vecdot(sums, sums) / counts
