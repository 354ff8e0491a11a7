"""Cuts with data: what an obstruction costs in bits, and the θ that it induces."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from .._utils.errors import TooLargeError
from .._utils.report import MOST_ROWS, Report
from .._utils.text import fixed, listing
from ..data import to_moments
from ..structure import Cut, GraphLike, Order, judge_cut
from .analysis import connected_information
from .codings import Coordinates, Names, block, check_coding, subsets
from .induced import induced_theta
from .planning import Budget
from .result import ConnectedInformation
from .source import prepare

MOST_CELLS = 1 << 16  # in a marginal whose θ is read off its table
ROUNDING = 1e-12  # a smaller difference between two exact results is no difference
_MOST_CELLS_PRINTED = 1 << 10
_MOST_SIDES_PRINTED = 3


@dataclass(frozen=True, repr=False, eq=False)
class MeasuredCut(Cut):
    """A `Cut` with data. θ and η are for the sets that are induced and that the model lacks.

    Attributes
    ----------
    gap : float
        I(G) − Σ I(side ∪ cut) + (k−1)·I(cut) in bits, of either sign.
    theta_by_side : list of mappings
        θ in the MED's marginal with one side summed out, for each of `sides` (eqs. 37, 40).
    theta : mapping
        θ in the MED's marginal on the cut, with all sides summed out: the sum of the above.
    eta, data_eta : mappings
        η in the MED and in the data. Nothing makes them agree (end of §3.5).
    pieces, shared : I(side ∪ cut) for each of `sides`, and I(cut).
    result : the whole graph's connected information.
    coding : that of θ. η is always in 0/1 coding.
    """

    result: ConnectedInformation
    pieces: list[float]
    shared: float
    coding: str = "0/1"

    @property
    def in_pieces(self) -> float:
        return math.fsum(self.pieces) - (len(self.pieces) - 1) * self.shared

    @property
    def gap(self) -> float:
        return self.result.value - self.in_pieces

    @cached_property
    def theta(self) -> Coordinates:
        return self._theta_without([v for side in self.side_positions for v in side])

    @cached_property
    def theta_by_side(self) -> list[Coordinates]:
        return [self._theta_without(side) for side in self.side_positions]

    @cached_property
    def eta(self) -> Coordinates:
        names = self.family.labels(self.positions)
        return self._eta(lambda: self.result.model.marginal(list(names)).to_table())

    @cached_property
    def data_eta(self) -> Coordinates:
        source = self.result.solution.source
        return self._eta(lambda: source.probabilities(np.array([self.positions])))

    def to_frame(self) -> pd.DataFrame:
        """One row for each induced coordinate: θ in all and by side, and η in the MED and data."""
        return self._frame(self.theta_by_side)

    def _frame(self, by_side: list[Coordinates]) -> pd.DataFrame:
        columns = {f"theta_side_{number}": terms for number, terms in enumerate(by_side)}
        columns = {"theta": self.theta, **columns, "eta": self.eta, "data_eta": self.data_eta}
        keys = ["variables", "states"]
        frame = self.theta.to_frame()[keys]
        for name, coordinates in columns.items():  # in zero-sum coding, some θ have no η
            column = coordinates.to_frame().rename(columns={"value": name})[[*keys, name]]
            frame = frame.merge(column, "left", keys)
        return frame

    def _cells(self, positions: Iterable[int]) -> int:
        return math.prod(map(self.result.solution.source.sizes.__getitem__, positions))

    @cached_property
    def _induced_sets(self) -> list[Names]:
        if self.induced_positions and self._cells(self.positions) > MOST_CELLS:
            raise TooLargeError(
                f"The cut's table has over {MOST_CELLS:,} cells, too many for its θ and η. "
                "The gap is still there; for θ, use a smaller cut."
            )
        parts = {part for whole in self.induced_positions for part in subsets(whole)}
        lacked = sorted(part for part in parts if not self.family.is_saturated(part))
        return [self.family.labels(part) for part in sorted(lacked, key=len)]

    def _theta_without(self, hidden: list[int]) -> Coordinates:
        model, kept = self.result.model, tuple(self.positions)
        return self._induced(
            "θ", self.coding, lambda: induced_theta(model, kept, hidden, self.coding)
        )

    def _eta(self, marginal: Callable[[], np.ndarray]) -> Coordinates:
        shape = tuple(self.result.solution.source.sizes[v] for v in self.positions)
        return self._induced(
            "η", "0/1", lambda: to_moments(marginal().ravel(), shape).reshape(shape)
        )

    def _induced(self, symbol: str, coding: str, table: Callable[[], np.ndarray]) -> Coordinates:
        """Return the induced sets' blocks of a table of coordinates on the cut."""
        names = self.family.labels(self.positions)
        states = {name: self.result.data.states[name] for name in names}
        sets = [part for part in self._induced_sets if all(len(states[name]) > 1 for name in part)]
        values = table() if sets else np.zeros(0)
        return Coordinates(symbol, states, {p: values[block(names, p)] for p in sets}, coding)

    def _report(self) -> Report:
        gap = fixed(self.gap) if self.valid else _number(self.gap)
        notes = [
            f"Gap: {gap} bits. The whole graph holds {fixed(self.result.value)} bits, and the "
            f"pieces less their overlap {fixed(self.in_pieces)}."
        ]
        report = replace(super()._report(), notes=notes)
        if self.valid or self._cells(self.positions) > _MOST_CELLS_PRINTED:
            return report
        sides = self.side_positions if len(self.side_positions) <= _MOST_SIDES_PRINTED else []
        frame = self._frame(self.theta_by_side if sides else [])
        rows = [
            [listing(names), listing(states), *map(_number, values)]
            for names, states, *values in frame[:MOST_ROWS].itertuples(index=False)
        ]
        if not np.isfinite(frame.iloc[:, 2:-2].to_numpy(float)).all():
            notes.append("Empty cells leave some θ infinite or undefined; pseudocount= avoids it.")
        by_side = [f"θ from {self._name(side, 3)}" for side in sides]
        header = ["induced", "states", "θ", *by_side, "η of MED", "η of data"]
        return replace(report, header=header, rows=rows, labels=2, omitted=len(frame) - len(rows))


def _number(value: float) -> str:
    """Induced terms are often tiny, and must not print as zero."""
    if math.isnan(value):
        return "undefined"
    return f"{value:.3e}" if ROUNDING < abs(value) < 1e-4 else fixed(value)


def cut(
    graph: GraphLike,
    separator: Iterable[Hashable],
    data: Any = None,
    *,
    order: Order | None = None,
    sides: Iterable[Iterable[Hashable]] | None = None,
    coding: str = "0/1",
    pseudocount: float = 0.0,
    budget: Budget | None = None,
) -> Cut:
    """Judge a proposed cut: "valid", "no separator" or "obstructed". See `Cut` and `MeasuredCut`.

    The verdict comes from the graph alone, in the time that `decompose` takes. With data, the whole
    graph and each side are also solved exactly, unless the cut is no separator and so has no gap.

    Parameters
    ----------
    sides : lists of variables, optional
        By default each component that the cut leaves is a side. Naming variables groups their
        components into sides, and asks whether the cut parts them; others stay sides of their own.
    coding : {"0/1", "±1", "zero-sum"}
        That of the induced θ, as for `Model.theta_in`.
    data, order, pseudocount, budget
        As for `connected_information`.

    Examples
    --------
    >>> import graphinfo as gi, networkx as nx
    >>> square = nx.cycle_graph(["smoke", "mental", "phys", "systol"])
    >>> judged = cut(square, ["smoke", "phys"], gi.datasets.autoworkers())
    >>> judged.verdict, judged.missing_edges
    ('obstructed', [('smoke', 'phys')])
    """
    if data is None:
        return judge_cut(graph, separator, order=order, sides=sides)
    if isinstance(data, nx.Graph):
        raise TypeError("A cut takes the graph first, then the separator, and the data last.")
    source, family = prepare(data, graph, order)
    judged = judge_cut(family, separator, sides=sides)
    coding = check_coding(coding, {name: source.data.states[name] for name in judged.separator})
    if judged.verdict == "no separator":
        return judged

    def solved(positions: Iterable[int]) -> ConnectedInformation:
        part = family.restrict(sorted(positions))
        return connected_information(
            source.data, part, method="exact", pseudocount=pseudocount, budget=budget
        )

    whole = solved(range(len(family.variables)))
    pieces = [solved([*side, *judged.positions]).value for side in judged.side_positions]
    shared = solved(judged.positions).value if judged.positions else 0.0
    graph_part = {field.name: getattr(judged, field.name) for field in fields(judged)}
    return MeasuredCut(**graph_part, result=whole, pieces=pieces, shared=shared, coding=coding)
