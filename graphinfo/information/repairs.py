"""Repairs with data: what making an atom split changes in bits."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .._utils.report import Report
from .._utils.text import fixed
from ..structure import GraphLike, Order, Repair, plan_repair
from .analysis import connected_information
from .cuts import ROUNDING
from .planning import Budget
from .source import prepare


@dataclass(frozen=True, repr=False, eq=False)
class MeasuredRepair(Repair):
    """A `Repair` with data: the connected information in bits, before and after."""

    value_before: float
    value_after: float

    @property
    def change(self) -> float:
        """The bits gained. Matching more marginals never loses any."""
        gain = self.value_after - self.value_before
        return gain if gain > ROUNDING else 0.0

    def to_frame(self) -> pd.DataFrame:
        return super().to_frame().assign(value=[self.value_before, self.value_after])

    def _report(self) -> Report:
        report = super()._report()
        bits = (
            f"Connected information goes from {fixed(self.value_before)} to "
            f"{fixed(self.value_after)} bits, a gain of {self.change:.4g}."
        )
        return replace(report, notes=[*report.notes, bits])


def repair(
    graph: GraphLike,
    separator: Iterable[Hashable] | None = None,
    data: Any = None,
    *,
    order: Order | None = None,
    pseudocount: float = 0.0,
    budget: Budget | None = None,
) -> Repair:
    """The edges, or the order, that make an obstructed cut valid. See `Repair`.

    With no `separator`, the largest atom that is not complete is repaired, at the best of its first
    30 obstructions: the lowest order, then the fewest edges, then the most even sides. With data,
    both are solved exactly, and the result has `.value_before`, `.value_after` and `.change`.

    Examples
    --------
    >>> import graphinfo as gi
    >>> repair(gi.examples.paper_graph("4c"))
    To split at {1, 2, 5}, raise the order from 2 to 3.
    Before: 1 atom of up to 5 variables. After: 2 atoms of up to 4 variables.
    """
    planned = plan_repair(graph, separator, order=order)
    if data is None:
        return planned
    source, family = prepare(data, planned.cut.family, None)
    before, after = (
        connected_information(
            source.data, model, method="exact", pseudocount=pseudocount, budget=budget
        ).value
        for model in (family, planned.graph)
    )
    return MeasuredRepair(planned.cut, before, after)
