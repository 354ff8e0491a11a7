"""The difference in connected information between two conditions."""

import functools
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import check_known
from .._utils.report import MOST_ROWS, Report, Reported
from .._utils.text import braces, fixed
from ..information.bias import LEARNED
from ..information.planning import Budget
from ..information.source import as_source
from ..structure import GraphLike, Order, as_family
from .bootstrap import Bootstrap, bootstrap, shown_bits
from .intervals import Interval


@dataclass(frozen=True, eq=False, repr=False)
class Difference(Reported):
    """The second condition's information less the first's, in bits, each corrected for its bias.

    `first` and `second` are the conditions' own bootstraps.
    """

    first: Bootstrap
    second: Bootstrap

    @property
    def estimate(self) -> float:
        return self._total.estimate

    @property
    def low(self) -> float:
        return self._total.low

    @property
    def high(self) -> float:
        return self._total.high

    @cached_property
    def atoms(self) -> dict[frozenset[Hashable], Interval]:
        """Each atom's difference: its `estimate`, `low` and `high`."""
        after = self.second.atoms
        return {atom: _subtract(before, after[atom]) for atom, before in self.first.atoms.items()}

    @cached_property
    def _total(self) -> Interval:
        first, second = (
            Interval(side.estimate, side.low, side.high) for side in (self.first, self.second)
        )
        return _subtract(first, second)

    def to_frame(self) -> pd.DataFrame:
        """One row for the total and one an atom: each condition's estimate, and the difference."""
        rows = []
        for term in self.first.to_frame().itertuples():
            if term.kind == "total":
                rows.append(
                    ("total", term.variables, term.estimate, self.second.estimate, *self._total)
                )
            elif term.kind == "atom":
                atom = frozenset(term.variables)
                second = self.second.atoms[atom].estimate
                rows.append(("atom", term.variables, term.estimate, second, *self.atoms[atom]))
        return pd.DataFrame(
            rows, columns=["kind", "variables", "first", "second", *Interval._fields]
        )

    def _report(self) -> Report:
        frame = self.to_frame()[1:].drop(columns="kind")
        if len(frame) > MOST_ROWS:
            frame = frame.sort_values("estimate", key=abs, ascending=False, kind="stable")
        rows = [
            (braces(names, 8), *map(shown_bits, bits))
            for names, *bits in frame[:MOST_ROWS].itertuples(index=False)
        ]
        centre = "no estimate" if np.isnan(self.estimate) else f"{fixed(self.estimate)} bits"
        headline = (
            f"Second condition less first: {centre}, {100 * self.first.confidence:g}% interval "
            f"{fixed(self.low)} to {fixed(self.high)}"
        )
        notes = [
            "The conditions are taken as independent samples. Each interval stands alone.",
            f"First: {self.first.result.describe_data()} {self.first.assumption}",
            f"Second: {self.second.result.describe_data()} {self.second.assumption}",
        ]
        if self.first.result.learned:
            headline += " (NOT VALID if the graph was learned from these data)"
            notes.insert(0, f"A condition is favoured if {LEARNED}.")
        header = ("atom", "first", "second", "difference", "low", "high")
        return Report(headline, header, rows, notes, omitted=len(frame) - len(rows))


def compare_conditions(
    first: Any,
    second: Any,
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    confidence: float = 0.95,
    n_resamples: int | None = None,
    budget: Budget | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
) -> Difference:
    """I(G) in `second` less I(G) in `first`, in total and atom by atom, with intervals.

    The two data sets must be independent of each other, and may differ in size. Each is corrected
    for its own bias. Other arguments are as for `bootstrap`, and the cost is two of those.

    Examples
    --------
    >>> import graphinfo as gi
    >>> weak = gi.Distribution.from_table([[300, 200], [200, 300]])
    >>> strong = gi.Distribution.from_table([[400, 100], [100, 400]])
    >>> compare_conditions(weak, strong, rng=0).low > 0.15
    True
    """
    if graph is None:
        names = as_source(first).variables
        check_known(as_source(second).variables, names, "the first condition")
        graph, order = as_family(None, order, variables=names), None
    run = functools.partial(
        bootstrap, order=order, confidence=confidence, n_resamples=n_resamples, budget=budget
    )
    pairs = zip((first, second), np.random.default_rng(rng).spawn(2), strict=True)
    return Difference(*(run(data, graph, rng=own, n_jobs=n_jobs) for data, own in pairs))


def _subtract(first: Interval, second: Interval) -> Interval:
    """Each limit takes its variance from the matching sides of the two skewed intervals."""
    estimate = second.estimate - first.estimate
    if np.isnan(estimate):
        return Interval(estimate, second.low - first.high, second.high - first.low)
    below = np.hypot(second.estimate - second.low, first.high - first.estimate)
    above = np.hypot(second.high - second.estimate, first.estimate - first.low)
    return Interval(estimate, float(estimate - below), float(estimate + above))
