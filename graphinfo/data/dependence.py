"""How far rows are from independent, and which sets of rows can be treated as if they were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..base.text import plural
from .counting import Rows, number_patterns
from .distribution import Distribution
from .encoding import dense

NO_SAMPLE_SIZE = (
    "Probabilities have no sample size, so nothing can be said about chance. "
    "Pass samples or counts, or give n= to gi.Distribution.from_table."
)
FEWEST_UNITS = 5
_MOST_BLOCKS, _ENOUGH_BLOCKS = 200, 20
_MOST_GROUPS = 1000  # more are pooled, which costs no accuracy that matters
_MOST_STATES = 8  # further ones are folded onto these to measure dependence
_FEWEST_SUMS = 16
_SIGNIFICANT = 3.3  # standard errors; every variable is looked at on ten or so time scales
_CHUNK = 1 << 19
_DECLARE = (
    "Declare rows='independent' if their order means nothing, or rows='series' if they are in time "
    "order, in gi.Distribution.from_samples or gi.read."
)


class UnknownDependence(ValueError):
    """The data do not show how many independent samples they hold. The message says why."""


@dataclass(frozen=True, eq=False)
class Design:
    """The independent units that the data are made of: single rows, blocks of a series, or groups.

    `labels` numbers each row's block or group from 0. `times` are `autocorrelation_times`, and
    `weighting` is Kish's factor, by which unequal weights multiply a variance. `shortfall` makes
    up for the covariance between neighbouring blocks, which treating them as independent misses.
    """

    unit: Literal["row", "block", "group"]
    labels: np.ndarray | None
    times: np.ndarray
    weighting: float
    assumption: str
    shortfall: float = 1.0

    @property
    def is_simple(self) -> bool:
        """Whether the data are a multinomial sample."""
        return self.labels is None and self.weighting == 1

    def on(self, positions: Sequence[int]) -> "Design":
        """The same units, for some of the variables."""
        return replace(self, times=self.times[list(positions)])

    def inflation(self, scopes: np.ndarray) -> np.ndarray:
        """Roughly how many rows count as one, for the interactions within each scope (one a row).

        A product of two variables forgets its past as soon as the quicker of them does.
        """
        times = np.sort(self.times[scopes], axis=1)
        if times.shape[1] < 2:
            return np.full(len(scopes), self.weighting)
        # Each time counts for the pairs in which it is the shorter.
        return self.weighting * np.average(times, axis=1, weights=np.arange(times.shape[1])[::-1])


def design_of(data: Distribution) -> Design:
    """Choose the units, from what `data` declares and otherwise from what its rows show."""
    times, rows = autocorrelation_times(data), data.store.rows
    weighting = 1.0
    if data.kind == "weights" and rows.mass is not None:
        weighting = round(float(rows.mass @ rows.mass) / rows.total, 12)  # their mean is 1
    weighted = f" Unequal weights multiply variances by about {weighting:.3g}." * (weighting > 1)
    n_groups = 0 if data.groups is None else int(data.groups.max()) + 1
    if data.groups is not None and n_groups >= FEWEST_UNITS:
        # Groups may be listed in a sorted order, so they are pooled in a fixed, scrambled one.
        labels = (np.random.default_rng(0).permutation(n_groups) % _MOST_GROUPS)[data.groups]
        said = f"The {n_groups:,} groups are taken as independent, and each is kept whole."
        return Design("group", labels, times, weighting, said + weighted)
    if n_groups > 1 and data.rows == "independent":
        raise UnknownDependence(
            f"{n_groups} groups are too few to show how groups vary: {FEWEST_UNITS} are needed. "
            "Leave groups= out to draw conclusions about these groups alone."
        )
    few = f" Variation between the {n_groups} groups is not covered." * (n_groups > 1)
    if data.rows == "independent" or (data.rows is None and times.max(initial=1) == 1):
        why = "" if data.rows else ": they show no serial dependence"
        said = f"Rows are taken as independent{why}."
        return Design("row", None, times, weighting, said + weighted + few)
    time = float(np.quantile(times, 0.9, method="lower"))
    count = _count_blocks(len(rows), time, data.rows)
    labels = np.empty(len(rows), np.intp)
    labels[time_order(data)] = np.arange(len(rows)) * count // len(rows)
    said = (
        f"Rows are taken as a series with an autocorrelation time of {time:,.1f} rows, in "
        f"{count} independent blocks of about {plural(round(len(rows) / count), 'row')}."
    )
    shortfall = 1 + (time - 1 / time) / (2 * len(rows) / count)  # for an exponential decay
    return Design("block", labels, times, weighting, said + weighted + few, shortfall)


def autocorrelation_times(data: Distribution, *, faint: float = 0.0) -> np.ndarray:
    """For each variable, how many rows are worth one independent sample: at least 1.

    In a series this is 1 + 2·Σ autocorrelations, summed as far as they are significant. Among
    independent rows in groups it is the groups' design effect. Undeclared rows are measured as a
    series, unless they look sorted, which raises `UnknownDependence`. Autocorrelations below
    `faint` count only in proportion to their size, as they do for a product of two variables.

    Examples
    --------
    >>> held = np.random.default_rng(0).integers(2, size=(5000, 1)).repeat(10, axis=0)
    >>> round(autocorrelation_times(Distribution.from_samples(held))[0], -1)
    np.float64(10.0)
    """
    if data.n is None:
        raise ValueError(NO_SAMPLE_SIZE)
    if data.rows == "independent":
        if data.groups is None or not data.groups.any():
            return np.ones(len(data.variables))
        return _group_effects(data.store.rows, data.groups)
    rows, times = data.store.rows, np.ones(len(data.variables))
    order, step = time_order(data), _CHUNK // len(rows) + 1
    for start in range(0, len(times), step):
        part = slice(start, start + step)
        codes = np.ascontiguousarray(dense(rows.codes[part])[:, order])
        times[part] = _series_times(codes, int(rows.sizes[part].max()), faint)
        if data.rows is None and data.groups is None:
            for place in np.flatnonzero(times[part] > max(len(rows) / 100, 1)):
                _check_not_sorted(codes[place], data.variables[start + place])
    return times


def time_order(data: Distribution) -> np.ndarray | slice:
    """An index that puts each group's rows together, and otherwise keeps their order."""
    if data.groups is None or (np.diff(data.groups) >= 0).all():
        return slice(None)
    return np.argsort(data.groups, kind="stable")


def tally(rows: Rows, labels: np.ndarray | None = None) -> tuple[Rows, np.ndarray]:
    """The distinct rows of each unit, with their summed mass, and where each one came from."""
    patterns = rows.patterns()
    if labels is not None:
        patterns = number_patterns(
            [patterns, labels], [len(rows), int(labels.max()) + 1], len(rows)
        )
    mass = np.bincount(patterns, rows.mass).astype(float)
    examples = np.empty(len(mass), np.intp)
    examples[patterns] = np.arange(len(rows))
    return replace(rows.take(examples[mass > 0]), mass=mass[mass > 0]), examples[mass > 0]


def _count_blocks(n_rows: int, time: float, declared: str | None) -> int:
    """Blocks are ten times as long as the dependence, unless that leaves very few."""
    count = int(
        min(max(n_rows / (10 * time), min(n_rows / (3 * time), _ENOUGH_BLOCKS)), _MOST_BLOCKS)
    )
    if count < FEWEST_UNITS:
        raise UnknownDependence(
            f"The {n_rows:,} rows have an autocorrelation time of {time:,.0f}, so as a series they "
            "hold too few independent stretches to show how a result varies. "
            + ("A longer recording is needed." if declared else _DECLARE)
        )
    return count


def _series_times(codes: np.ndarray, n_states: int, faint: float) -> np.ndarray:
    """From sums over 1, 2, 4, … rows: once only neighbouring sums correlate, they give the time."""
    if n_states > _MOST_STATES:
        codes, n_states = codes % _MOST_STATES, _MOST_STATES
    states = np.arange(int(n_states == 2), n_states, dtype=codes.dtype)
    sums = (codes[:, None] == states[:, None]).astype(np.float32)
    sums -= sums.mean(axis=2, keepdims=True)
    times, was_significant = np.ones(len(codes)), np.zeros(len(codes), bool)
    kept, length, variance = times.copy(), 1, None
    while (count := sums.shape[2]) >= _FEWEST_SUMS // 2:
        squares = np.vecdot(sums, sums).sum(axis=1, dtype=float) / count + 1e-30
        products = np.vecdot(sums[..., 1:], sums[..., :-1]).sum(axis=1, dtype=float) / (count - 1)
        variance = squares if variance is None else variance
        estimate = (squares + 2 * products) / (variance * length)
        is_significant = products / squares * np.sqrt(count) > _SIGNIFICANT
        is_significant &= count >= _FEWEST_SUMS
        gain = np.maximum(estimate - times, 0) * (is_significant | was_significant)
        times += gain
        # The gain is about 1.5·length times the autocorrelation on this time scale.
        kept += gain * np.minimum(gain / (1.5 * length * faint), 1) if faint else gain
        was_significant, length = is_significant, 2 * length
        sums = sums[..., : count - 1 : 2] + sums[..., 1::2]
    return kept


def _group_effects(rows: Rows, groups: np.ndarray) -> np.ndarray:
    """The variance of the groups' counts, over what independent rows would give."""
    effects = np.ones(len(rows.sizes))
    for place in range(len(effects)):
        counts = rows.count_by_block(np.array([[place]]), groups)[:, 0]
        counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
        if min(counts.shape) > 1:
            expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / rows.total)
            squares = ((counts - expected) ** 2).sum(axis=0) / expected.sum(axis=0)
            effects[place] = squares.sum() / (counts.shape[1] - 1) / (1 - 1 / len(counts))
    return np.maximum(effects, 1)


def _check_not_sorted(codes: np.ndarray, name: object) -> None:
    counts = np.bincount(codes)
    runs = np.count_nonzero(codes[1:] != codes[:-1]) + 1
    if runs == np.count_nonzero(counts) and counts.max() <= 0.95 * len(codes):
        raise UnknownDependence(
            f"The rows look sorted by {name!r}, so their serial dependence cannot be measured. "
            + _DECLARE
        )
