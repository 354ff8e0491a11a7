"""Which sets of rows can be treated as independent of each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from .._utils.text import plural
from ..data import Distribution
from .autocorrelation import DECLARE, UnknownDependence, autocorrelation_times, time_order
from .inflation import Inflation, inflation_of, kish_factor

FEWEST_UNITS = 5
_MOST_BLOCKS, _ENOUGH_BLOCKS = 200, 20
_MOST_GROUPS = 1000  # more are pooled, which costs no accuracy that matters
_FEW_PAIRS = 64  # more are measured only up to the number of variables


@dataclass(frozen=True, eq=False)
class Design:
    """The independent units that the data are made of: single rows, blocks of a series, or groups.

    `labels` numbers each row's block or group from 0, and `weighting` is Kish's factor. `drift` is
    the number of rows over which groups resemble each other.
    """

    inflation: Inflation
    weighting: float
    unit: Literal["row", "block", "group"] = "row"
    labels: np.ndarray | None = None
    assumption: str = ""
    block_length: float = math.inf
    drift: float = 1.0
    df: float = math.inf  # of a variance that is estimated from the units

    @property
    def variance_factor(self) -> float:
        """The factor on a variance that was found by summing squares over the units."""
        return 1 + 1 / self.df

    @property
    def is_simple(self) -> bool:
        """Whether the data are a multinomial sample."""
        return self.labels is None and self.weighting == 1

    def on(self, positions: Sequence[int]) -> "Design":
        """The same units, for some of the variables."""
        return replace(self, inflation=self.inflation.on(list(positions)))

    def shortfall(self, effect: Any) -> Any:
        """The factor on a term's variance and bias for the covariance of neighbouring blocks.

        Taking blocks as independent misses that. It is worked out for an exponential decay.
        """
        time = np.clip(effect / self.weighting, self.drift, self.block_length)
        return 1 + (time - 1 / time) / (2 * self.block_length)


def design_of(data: Distribution, pairs: Sequence[tuple[int, ...]] = ()) -> Design:
    """Choose the units, from what `data` declares and otherwise from what its rows show.

    `pairs` are the positions of the variables that the model joins.
    """
    count = len(data.variables)
    measured = np.array(pairs[:: len(pairs) // max(count, _FEW_PAIRS) + 1], int).reshape(-1, 2)
    times = autocorrelation_times(data, measured)
    design = Design(inflation_of(data, times), kish_factor(data))
    n_groups = 0 if data.groups is None else int(data.groups.max()) + 1
    if data.groups is not None and n_groups >= FEWEST_UNITS:
        design = _by_group(design, data.groups, *_spans(times.drift, times.drift, count))
    elif n_groups > 1 and data.rows == "independent":
        raise UnknownDependence(
            f"{n_groups} groups are too few to show how groups vary: {FEWEST_UNITS} are needed. "
            "Leave groups= out to draw conclusions about these groups alone."
        )
    elif data.rows == "independent" or (data.rows is None and times.own.max(initial=1) == 1):
        why = "" if data.rows else ": they show no serial dependence"
        design = replace(design, assumption=f"Rows are taken as independent{why}.")
    else:
        design = _by_block(design, data, *_spans(times.own, times.memory, count))
    said = design.assumption
    if design.weighting > 1:
        said += f" Unequal weights multiply variances by about {design.weighting:.3g}."
    if 1 < n_groups < FEWEST_UNITS:
        said += f" Variation between the {n_groups} groups is not covered."
    df = data.store.total - 1
    if design.labels is not None:  # units of unequal size count as fewer
        sizes = np.bincount(design.labels, data.store.rows.mass).astype(float)
        df = float(sizes.sum() ** 2 / (sizes @ sizes)) - 1
    return replace(design, assumption=said, df=max(df, 1))


def _spans(times: np.ndarray, memories: np.ndarray, n_variables: int) -> tuple[float, float]:
    """The time of most variables, and the memory of the slowest interaction.

    An interaction is as slow as the quicker of its variables, unless it was measured to be slower.
    """
    usual = float(np.quantile(times[:n_variables], 0.9, method="lower"))
    return usual, float(memories[n_variables:].max(initial=np.sort(memories[:n_variables])[-2:][0]))


def _count_blocks(length: int, usual: float, slowest: float) -> int:
    count = max(length / (10 * slowest), min(length / (3 * usual), _ENOUGH_BLOCKS))
    return int(min(count, _MOST_BLOCKS))


def _by_group(design: Design, groups: np.ndarray, usual: float, slowest: float) -> Design:
    n_groups = len(np.bincount(groups))
    if slowest == 1:
        # Groups may be listed in a sorted order, so they are pooled in a fixed, scrambled one.
        labels = (np.random.default_rng(0).permutation(n_groups) % _MOST_GROUPS)[groups]
        said = f"The {n_groups:,} groups are taken as independent, and each is kept whole."
        return replace(design, unit="group", labels=labels, assumption=said)
    count = max(min(_count_blocks(n_groups, usual, slowest), n_groups // 2), FEWEST_UNITS)
    said = (
        f"The {n_groups:,} groups drift, so they are taken in {count} independent blocks of about "
        f"{round(n_groups / count):,} in a row."
    )
    design = replace(design, block_length=len(groups) / count, drift=usual * len(groups) / n_groups)
    return replace(design, unit="block", labels=groups * count // n_groups, assumption=said)


def _by_block(design: Design, data: Distribution, usual: float, slowest: float) -> Design:
    n_rows = len(data.store.rows)
    if (count := _count_blocks(n_rows, usual, slowest)) < FEWEST_UNITS:
        raise UnknownDependence(
            f"The {n_rows:,} rows have an autocorrelation time of {usual:,.0f}, so as a series "
            "they hold too few independent stretches to show how a result varies. "
            + ("A longer recording is needed." if data.rows else DECLARE)
        )
    labels = np.empty(n_rows, np.intp)
    labels[time_order(data)] = np.arange(n_rows) * count // n_rows
    said = (
        f"Rows are taken as a series with a memory of {plural(round(slowest), 'row')}, "
        f"in {count} independent blocks of about {plural(round(n_rows / count), 'row')}."
    )
    return replace(
        design, unit="block", labels=labels, assumption=said, block_length=n_rows / count
    )
