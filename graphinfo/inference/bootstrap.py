"""Bootstrap intervals for connected information, in total and term by term."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import TooLargeError, check_integer
from .._utils.files import FilePath
from .._utils.parallel import spread
from .._utils.report import MOST_ROWS, Report, Reported
from .._utils.text import braces, fixed
from ..data import NATS_PER_BIT
from ..information import export
from ..information.bias import (
    FEWEST_SAMPLES,
    LEARNED,
    TOO_SPARSE,
    estimate_bias,
)
from ..information.design import design_of
from ..information.planning import Budget, Plan, make_plan
from ..information.result import ConnectedInformation
from ..information.solving import solve
from ..information.source import prepare
from ..information.term_table import TermTable
from ..structure import GraphLike, Order
from .intervals import Interval, check_confidence, limits
from .resampling import Units, batch_sizes, check_exact, sample_of, seconds_a_replicate, units_of

_USUAL, _SECONDS_BY_DEFAULT, _MOST_MINUTES_UNASKED = (1000, 500, 200), 5.0, 15
_MOST, _MOST_VALUES = 1_000_000, 1 << 28  # resamples, and the numbers kept of them


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Reported):
    """Bias-corrected estimates and confidence intervals, in bits.

    Attributes
    ----------
    result : the analysis of the data as they are.
    assumption : what was taken as independent, in words.
    terms : the columns "value", "estimate", "low" and "high", for the total and every term.
    replicates : resamples × terms: the plug-in total, then each atom's, then each separator's.
        They are biased twice over, so their percentiles are not an interval.
    """

    result: ConnectedInformation
    confidence: float
    assumption: str
    replicates: np.ndarray
    terms: TermTable

    @property
    def value(self) -> float:
        """The plug-in value."""
        return self.result.value

    @property
    def estimate(self) -> float:
        """The bias-corrected value, no less than 0; NaN where the data are too sparse for one."""
        return self.terms.total("estimate")

    @property
    def low(self) -> float:
        return self.terms.total("low")

    @property
    def high(self) -> float:
        return self.terms.total("high")

    @property
    def n_resamples(self) -> int:
        return len(self.replicates)

    @cached_property
    def atoms(self) -> dict[frozenset[Hashable], Interval]:
        """Each atom's `estimate`, `low` and `high`."""
        return _intervals(self.terms.atoms)

    @cached_property
    def separators(self) -> dict[frozenset[Hashable], Interval]:
        """The same for each separator's term: its information, once for every link it is on."""
        return _intervals(self.terms.separators)

    def to_frame(self) -> pd.DataFrame:
        """One row for the total, each atom and each non-empty separator's term."""
        frame = self.terms.to_frame()
        links = frame.pop("factor").abs().clip(lower=1)
        return frame.assign(**{name: frame[name] * links for name in self.terms.columns})

    def save(self, path: FilePath, *, overwrite: bool = False) -> Path:
        """As `ConnectedInformation.save`, with the intervals."""
        return export.save(self._record(), path, overwrite=overwrite)

    def _record(self) -> export.Record:
        record = export.record(self.result)
        terms = [record, *record["atoms"], *record["separators"]]
        for term, row in zip(terms, self.terms.to_frame().itertuples(), strict=True):
            term |= {"low": row.low, "high": row.high}
        record["settings"] |= {"confidence": self.confidence, "resamples": self.n_resamples}
        record["notes"].append(self.assumption)
        return export.plain(record)

    def _report(self) -> Report:
        frame = self.to_frame()[1:]
        is_sparse = frame["estimate"].isna().any() or np.isnan(self.estimate)
        frame = frame[frame["variables"].map(len) > 1]
        if len(frame) > MOST_ROWS:
            frame = frame.sort_values(["kind", "value"], ascending=[True, False], kind="stable")
        rows = [
            (
                "less separator" if kind == "separator" else kind,
                braces(names, 8),
                *map(shown_bits, bits),
            )
            for kind, names, *bits in frame[:MOST_ROWS].itertuples(index=False)
        ]
        span = f"{100 * self.confidence:g}% interval {fixed(self.low)} to {fixed(self.high)}"
        centre = "no estimate" if np.isnan(self.estimate) else f"{fixed(self.estimate)} bits"
        headline = f"Connected information: {centre}, {span}"
        notes = [
            f"Estimates are corrected for bias; the plug-in total is {fixed(self.value)} bits.",
            f"{self.n_resamples:,} resamples. {self.assumption}",
            self.result.describe_data(),
        ]
        if is_sparse:
            notes.insert(1, f"Where {TOO_SPARSE}, only an upper limit is given.")
        if self.result.learned:
            headline += " (NOT VALID for the data that the graph was learned from)"
            notes.insert(0, f"These figures are too high, since {LEARNED}.")
        header = ("", "variables", "plug-in", *Interval._fields)
        return Report(headline, header, rows, notes, 2, len(frame) - len(rows))


def shown_bits(bits: float) -> str:
    """Return a corrected value as it is printed."""
    return "too sparse" if np.isnan(bits) else fixed(bits)


def bootstrap(
    data: Any,
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    confidence: float = 0.95,
    n_resamples: int | None = None,
    budget: Budget | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
) -> Bootstrap:
    """Confidence intervals for I(G) and for each atom, corrected for bias.

    Whole groups are resampled if the data have them, blocks of rows if they are or look like a
    series, and otherwise single rows. One plan serves every resample, and small atoms are solved
    for all resamples at once; a large atom costs one fit a resample.

    Parameters
    ----------
    data, graph, order, budget : as for `connected_information`. The data need a sample size.
    confidence : the share of such intervals that hold the true value.
    n_resamples : by default 1,000, or 500 or 200 where that would be slow.
    rng : seed or numpy Generator.
    n_jobs : workers, as in joblib. The result does not depend on it.

    Examples
    --------
    >>> import graphinfo as gi
    >>> found = bootstrap(gi.datasets.autoworkers(), [("mental", "phys")], rng=0)
    >>> round(found.low, 2), round(found.estimate, 2), round(found.high, 2)
    (0.23, 0.27, 0.31)
    """
    check_confidence(confidence)
    source, family = prepare(data, graph, order)
    sample, plan = sample_of(source), make_plan(family, source.sizes, budget=budget)
    check_exact(plan, "The bootstrap")
    if sample.store.total < FEWEST_SAMPLES:
        raise ValueError(
            f"An interval needs at least {FEWEST_SAMPLES} samples, not {sample.describe_sample()}."
        )
    if n_resamples is None:
        affordable = int(_SECONDS_BY_DEFAULT / seconds_a_replicate(plan))
        n_resamples = next((count for count in _USUAL if count <= affordable), _USUAL[-1])
        if (minutes := n_resamples * seconds_a_replicate(plan) / 60) > _MOST_MINUTES_UNASKED:
            raise TooLargeError(
                f"{n_resamples} resamples would take roughly {minutes:,.0f} minutes on two cores. "
                f"Give n_resamples={n_resamples}, or fewer, to go ahead; n_jobs= spreads the work."
            )
    terms = len(plan.terms)
    if check_integer("n_resamples", n_resamples, 10) > min(_MOST, _MOST_VALUES // terms):
        raise TooLargeError(
            f"n_resamples is limited to {min(_MOST, _MOST_VALUES // terms):,} for this graph. "
            "Resamples supply only a variance, so a few hundred are enough."
        )
    design, generator = design_of(sample, plan.pairs), np.random.default_rng(rng)
    solution, units = solve(plan, source, n_jobs=n_jobs), units_of(sample, design, generator)

    sizes = batch_sizes(n_resamples, [plan], len(units))
    tasks = list(zip(sizes, generator.spawn(len(sizes)), strict=True))
    parts = spread(_resample, (plan, units), tasks, n_jobs=n_jobs, description="Resampling")
    replicates, bias = np.concatenate(parts), estimate_bias(solution, design)
    allowance = (1 + 1 / units.freedom) * design.shortfall(bias.effect)
    intervals = limits(
        solution.values[0],
        bias.bias,
        replicates.var(axis=0, ddof=1) * allowance + bias.variance,
        bias.effect / (2 * sample.store.total * NATS_PER_BIT),
        confidence,
        1 / (1 / units.freedom + 1 / (n_resamples - 1)),
    )
    estimate, low, high = intervals.T
    table = plan.terms.with_columns(value=solution.values[0], estimate=estimate, low=low, high=high)
    result = ConnectedInformation(solution)
    return Bootstrap(result, float(confidence), design.assumption, replicates, table)


def _intervals(
    by_set: Callable[[str], dict[frozenset[Hashable], float]],
) -> dict[frozenset[Hashable], Interval]:
    estimates, lows, highs = map(by_set, Interval._fields)
    return {names: Interval(estimates[names], lows[names], highs[names]) for names in estimates}


def _resample(shared: tuple[Plan, Units], task: tuple[int, np.random.Generator]) -> np.ndarray:
    plan, units = shared
    return solve(plan, units.draw(*task), n_jobs=1).values
