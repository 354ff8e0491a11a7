"""Time-dependent modules: connected information, atom by atom, in windows of a series."""

import math
import numbers
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...base.errors import TooLargeError, check_integer
from ...base.parallel import spread
from ...base.report import Report, Reported
from ...base.text import braces, fixed, plural
from ...data.dependence import time_order
from ...data.distribution import Distribution
from ...information.planning import Plan, make_plan
from ...information.solving import solve
from ...information.source import as_source, prepare
from ...structure.family import GraphLike, Order, as_family
from ..resampling import batch_sizes, stacked

Names = tuple[Hashable, ...]
Terms = list[tuple[str, Names, int, float]]  # kind, variables, factor, bits

_MOST_TERMS = 10_000_000  # windows × variables


@dataclass(frozen=True, eq=False, repr=False)
class Timeline(Reported):
    """Connected information in each window, in bits, from the frequencies as they are.

    Attributes
    ----------
    windows : one row a window: its "start", "stop" and central "time", and its samples "n".
    terms : for each window, its atoms and separators that have two or more variables.
    graphs : each window's graph.
    """

    windows: pd.DataFrame
    terms: list[Terms]
    graphs: list[Any]
    notes: tuple[str, ...]

    @cached_property
    def total(self) -> pd.Series:
        """I(G) by time."""
        sums = [max(sum(factor * bits for *_, factor, bits in each), 0.0) for each in self.terms]
        return pd.Series(sums, self._times, name="bits")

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

        It locates a change, and is no test of one. None if there is nothing to part.
        """
        values, count = np.nan_to_num(self.atoms.to_numpy()), len(self.terms)
        if count < 2 or not np.ptp(values, axis=0).any():
            return None
        sums, before = np.cumsum(values - values.mean(axis=0), axis=0)[:-1], np.arange(1, count)
        last = int(np.argmax(np.square(sums).sum(axis=1) / (before * (count - before))))
        return float(self._times[last] + self._times[last + 1]) / 2

    def to_frame(self) -> pd.DataFrame:
        """One row for each atom and separator of each window. "term" sums to the window's total."""
        rows = [(window, *term) for window, each in enumerate(self.terms) for term in each]
        frame = pd.DataFrame(rows, columns=["window", "kind", "variables", "factor", "bits"])
        frame["term"] = frame["factor"] * frame["bits"] + 0.0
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
        notes = list(self.notes)
        if self.switch is not None:
            notes.append(f"The largest lasting change, real or not, is at {self.switch:,.6g}.")
        headline = (
            f"Connected information in {plural(len(self.terms), 'window')}: "
            f"{fixed(self.total.min())} to {fixed(self.total.max())} bits"
        )
        header = ("atom", "windows", "mean bits", "most", "at")
        return Report(headline, header, rows, notes, omitted=self.atoms.shape[1] - len(rows))


def timeline(
    data: Any,
    graph: "GraphLike | Callable[[Distribution], GraphLike] | None" = None,
    *,
    window: int,
    step: int | None = None,
    align: bool = False,
    order: Order | None = None,
    width: float = 1,
    start: float = 0,
    n_jobs: int | None = None,
) -> Timeline:
    """Each atom's connected information over time. It costs one exact analysis a window.

    Parameters
    ----------
    data : as for `connected_information`, with one row a time step.
    graph : a graph, or a function from a window's data to a graph, such as `gi.learn_graph`
        A fixed graph gives every atom a value in every window. A function lets the atoms change.
    window, step : in rows
        By default windows do not overlap. Rows after the last whole window are left out.
    align : bool
        Count rows from the start of each group (trial), and pool each window over the groups that
        reach its end. Otherwise groups are laid end to end.
    order : as for `connected_information`.
    width, start : the duration of a row and the time of the first, to label the windows.
    n_jobs : workers, as in joblib. The result does not depend on it.

    Examples
    --------
    >>> a, b = np.random.default_rng(0).integers(2, size=(2, 1000))
    >>> b[600:] = a[600:]
    >>> timeline({"a": a, "b": b}, [("a", "b")], window=100).switch
    600.0
    """
    window = check_integer("window", window, 2)
    step = window if step is None else check_integer("step", step, 1)
    if (
        not all(isinstance(x, numbers.Real) and math.isfinite(x) for x in (width, start))
        or width <= 0
    ):
        raise ValueError(f"width must be above 0 and start finite, not {width!r} and {start!r}.")
    family = None if graph is None or callable(graph) else as_family(graph, order)
    series = _series(data, None if family is None else family.variables)
    cutter = _Cutter(series, _trial_bounds(series, align), window)
    longest = int(np.diff(cutter.bounds).max())
    firsts = range(0, longest - window + 1, step)
    if not firsts:
        where = "the longest group" if align else "the data"
        raise ValueError(f"window={window:,} is longer than {where}, of {plural(longest, 'row')}.")
    if len(firsts) * len(series.variables) > _MOST_TERMS:
        raise TooLargeError(
            f"{len(firsts):,} windows of {plural(len(series.variables), 'variable')} are past the "
            f"limit of {_MOST_TERMS:,} in all. Raise step=."
        )

    if callable(graph):
        shared: Any = cutter, graph, order
        found = spread(_relearned, shared, firsts, n_jobs=n_jobs, description="Windows")
    else:
        source, family = prepare(series, graph, order)
        plan = make_plan(family, source.sizes, "exact")
        rows = window * len(cutter.bounds) * (len(series.variables) // 8 + 1)
        ends = np.cumsum(batch_sizes(len(firsts), [plan], rows))
        tasks = np.split(np.array(firsts), ends[:-1])
        batches = spread(_fixed, (cutter, plan), tasks, n_jobs=n_jobs, description="Windows")
        found = [(n, terms, graph) for batch in batches for n, terms in batch]
    sizes, terms, graphs = map(list, zip(*found, strict=True))
    begins = np.array(firsts)
    edges = {"start": begins, "stop": begins + window, "time": begins + window / 2}
    windows = pd.DataFrame({name: start + width * rows for name, rows in edges.items()})
    note = f"Windows of {window:,} rows, {step:,} apart"
    note += f", pooled over {plural(len(cutter.bounds) - 1, 'group')}" * bool(align)
    note += ", each with a graph of its own." if callable(graph) else "."
    if left := longest - firsts[-1] - window:
        note += f" {plural(left, 'row')} at the end fill no window."
    notes = note, "Values are not corrected for chance, which grows as windows shorten."
    windows = windows.assign(n=sizes).rename_axis("window")
    return Timeline(windows, terms, graphs, (*notes, *series.notes))


@dataclass(frozen=True, eq=False)
class _Cutter:
    """Cuts windows from the stretches of `series` that lie between successive `bounds`."""

    series: Distribution
    bounds: np.ndarray
    window: int

    def cut(self, first: int) -> Distribution:
        begins = self.bounds[:-1][np.diff(self.bounds) >= first + self.window] + first
        part = self.series.take_rows((begins[:, None] + np.arange(self.window)).ravel())
        try:
            return part.complete()
        except ValueError as error:
            raise ValueError(f"In the window that starts at row {first:,}: {error}") from None


def _series(data: Any, names: Sequence[Hashable] | None) -> Distribution:
    """In time order. Rows with missing values stay for now, so that each row keeps its time."""
    if isinstance(data, Distribution):
        wanted = set(data.variables if names is None else data.select(names).variables)
        data = data.select([name for name in data.variables if name in wanted])
    else:
        data = as_source(data, names).data
    if not isinstance(data, Distribution) or data.n is None or data.rows == "independent":
        raise ValueError(
            "A timeline needs one row a time step. Counts, probabilities and rows that are "
            "declared independent have no order in time."
        )
    order = time_order(data)
    return replace(data if isinstance(order, slice) else data.take_rows(order), rows="series")


def _trial_bounds(series: Distribution, align: bool) -> np.ndarray:
    if not align:
        return np.array([0, len(series.store.rows)])
    if series.groups is None:
        raise ValueError(
            "align=True needs trials: give groups= to gi.Distribution.from_samples, or one start "
            "and stop a trial to gi.bin_spikes."
        )
    return np.concatenate([[0], np.cumsum(np.bincount(series.groups))])


def _fixed(shared: tuple[_Cutter, Plan], firsts: np.ndarray) -> list[tuple[int | None, Terms]]:
    cutter, plan = shared
    parts = [cutter.cut(first) for first in firsts.tolist()]
    return list(zip([part.n for part in parts], _terms(plan, parts), strict=True))


def _relearned(shared: tuple[_Cutter, Callable, Order | None], first: int) -> tuple[Any, ...]:
    cutter, search, order = shared
    part = cutter.cut(first)
    if (graph := search(part)) is None:
        raise TypeError("The function passed as the graph must return a graph, not None.")
    source, family = prepare(part, graph, order)
    plan = make_plan(family, source.sizes, "exact")
    return part.n, _terms(plan, [part.select(source.variables)])[0], graph


def _terms(plan: Plan, parts: Sequence[Distribution]) -> list[Terms]:
    solution, label = solve(plan, stacked(parts)), plan.decomposition.family.labels
    kinds = [("atom", label(atom), 1) for atom in plan.decomposition.atom_tree.atoms]
    kinds += [("separator", label(scope), -times) for scope, times in plan.links.items()]
    return [
        [(*kind, bits) for kind, bits in zip(kinds, row, strict=True) if len(kind[1]) > 1]
        for row in np.hstack([solution.atoms, solution.separators]).tolist()
    ]
