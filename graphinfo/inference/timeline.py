"""Time-dependent modules: connected information, atom by atom, in windows of a series."""

import functools
import math
import numbers
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from .._utils.errors import TooLargeError, check_integer
from .._utils.parallel import spread
from .._utils.text import plural
from ..data import Clock, Distribution
from ..information.analysis import connected_information
from ..information.autocorrelation import time_order
from ..information.planning import Plan, make_plan
from ..information.result import ConnectedInformation
from ..information.solving import solve
from ..information.source import as_source, prepare
from ..structure import GraphLike, Order, as_family
from .cross_validation import Search, run_search
from .resampling import batch_sizes, stacked
from .timeline_result import Terms, Timeline

_MOST_TERMS = 10_000_000  # windows × variables


def timeline(
    data: Any,
    graph: "GraphLike | Search | None" = None,
    *,
    window: int,
    step: int | None = None,
    align: bool = False,
    order: Order | None = None,
    width: float | None = None,
    start: float | None = None,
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
    width, start : the duration of a row and the time of the first, to label the windows
        Spike bins know their own times. For other data, times are in rows by default.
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
    given = [x for x in (width, start) if x is not None]
    if not all(isinstance(x, numbers.Real) and math.isfinite(x) for x in given) or (
        width is not None and width <= 0
    ):
        raise ValueError(f"width must be above 0 and start finite, not {width!r} and {start!r}.")
    if isinstance(graph, nx.Graph | list):
        graph = graph.copy()  # corrections are worked out later, when the caller's may have changed
    family = None if graph is None or callable(graph) else as_family(graph, order)
    series = _series(data, None if family is None else family.variables)
    if not series.variables:
        raise ValueError("The graph has no nodes, so there is nothing to follow.")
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

    found = _analyse(cutter, firsts, graph, order, n_jobs)
    sizes, terms, graphs = map(list, zip(*found, strict=True))
    windows = _window_times(series, np.array(firsts), window, align, width, start)
    note = f"Windows of {window:,} rows, {step:,} apart"
    note += f", pooled over {plural(len(cutter.bounds) - 1, 'group')}" * bool(align)
    own = ", each with a graph of its own. Short windows support few edges, so values run low."
    note += own if callable(graph) else "."
    if left := longest - firsts[-1] - window:
        note += f" {plural(left, 'row')} at the end fill no window."
    windows = windows.assign(n=sizes).rename_axis("window")
    analyse = functools.partial(_result, cutter, firsts, graphs, order, callable(graph))
    whole = functools.partial(connected_information, series, graph, order=order)
    notes = note, *series.notes
    return Timeline(windows, terms, graphs, notes, analyse, None if callable(graph) else whole)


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


def _window_times(
    series: Distribution,
    firsts: np.ndarray,
    window: int,
    align: bool,
    width: float | None,
    start: float | None,
) -> pd.DataFrame:
    own_width, starts = series.clock or Clock(1, np.zeros(1))
    lengths = np.bincount([0] if series.groups is None else series.groups)
    ends = np.array([firsts, firsts + window - 1])
    width = own_width if width is None else width
    if len(starts) > 1 and not align and (np.diff(starts) > (lengths[:-1] - 0.5) * width).all():
        epochs = np.searchsorted(np.cumsum(lengths), ends, side="right")  # they follow one another
        ends = ends - (np.cumsum(lengths) - lengths)[epochs]
        origin = starts[epochs] + (0 if start is None else start - starts[0])
    else:
        origin = start if start is not None else 0 if np.ptp(starts) else starts[0]
    begins, lasts = origin + width * ends
    stops = lasts + width
    return pd.DataFrame({"start": begins, "stop": stops, "time": (begins + stops) / 2})


def _result(
    cutter: _Cutter, firsts: range, graphs: list[Any], order: Any, is_searched: bool, window: int
) -> ConnectedInformation:
    part = cutter.cut(firsts[window])
    _, family = prepare(part, graphs[window], order)
    if is_searched and not family.is_learned:
        family.learned = {}
    return connected_information(part, family, method="exact")


def _analyse(
    cutter: _Cutter, firsts: range, graph: Any, order: Order | None, n_jobs: int | None
) -> list[tuple[Any, ...]]:
    """Each window's sample size, terms and graph. On a fixed graph, many are solved as one."""
    if callable(graph):
        shared = cutter, graph, order
        return spread(_relearned, shared, firsts, n_jobs=n_jobs, description="Windows")
    source, family = prepare(cutter.series, graph, order)
    plan = make_plan(family, source.sizes, "exact")
    entries = cutter.window * len(cutter.bounds) * (len(source.variables) // 8 + 1)
    tasks = np.split(np.array(firsts), np.cumsum(batch_sizes(len(firsts), [plan], entries))[:-1])
    batches = spread(_fixed, (cutter, plan), tasks, n_jobs=n_jobs, description="Windows")
    return [(n, terms, graph) for batch in batches for n, terms in batch]


def _fixed(shared: tuple[_Cutter, Plan], firsts: np.ndarray) -> list[tuple[int | None, Terms]]:
    cutter, plan = shared
    parts = [cutter.cut(first) for first in firsts.tolist()]
    return list(zip([part.n for part in parts], _terms(plan, parts), strict=True))


def _relearned(shared: tuple[_Cutter, Search, Order | None], first: int) -> tuple[Any, ...]:
    cutter, search, order = shared
    part = cutter.cut(first)
    graph = run_search(search, part)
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
