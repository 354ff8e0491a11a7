"""Which sets of rows can be treated as independent of each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..base.text import plural
from .autocorrelation import DECLARE, Times, UnknownDependence, autocorrelation_times, time_order
from .distribution import Distribution

FEWEST_UNITS = 5
_MOST_BLOCKS, _ENOUGH_BLOCKS = 200, 20
_MOST_GROUPS = 1000  # more are pooled, which costs no accuracy that matters


@dataclass(frozen=True, eq=False)
class Design:
    """The independent units that the data are made of: single rows, blocks of a series, or groups.

    `labels` numbers each row's block or group from 0. `times` are `Times.in_products`, and
    `weighting` is Kish's factor, by which unequal weights multiply a variance.
    """

    unit: Literal["row", "block", "group"]
    labels: np.ndarray | None
    times: np.ndarray
    assumption: str
    block_length: float = math.inf
    weighting: float = 1.0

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

    def shortfall(self, inflation: Any) -> Any:
        """The factor on a term's variance and bias for the covariance of neighbouring blocks.

        Taking blocks as independent misses that. It is worked out for an exponential decay.
        """
        time = np.clip(inflation / self.weighting, 1, self.block_length)
        return 1 + (time - 1 / time) / (2 * self.block_length)


def design_of(data: Distribution) -> Design:
    """Choose the units, from what `data` declares and otherwise from what its rows show."""
    times, rows = autocorrelation_times(data), data.store.rows
    n_groups = 0 if data.groups is None else int(data.groups.max()) + 1
    if data.groups is not None and n_groups >= FEWEST_UNITS:
        design = _by_group(data.groups, times)
    elif n_groups > 1 and data.rows == "independent":
        raise UnknownDependence(
            f"{n_groups} groups are too few to show how groups vary: {FEWEST_UNITS} are needed. "
            "Leave groups= out to draw conclusions about these groups alone."
        )
    elif data.rows == "independent" or (data.rows is None and times.own.max(initial=1) == 1):
        why = "" if data.rows else ": they show no serial dependence"
        design = Design("row", None, times.in_products, f"Rows are taken as independent{why}.")
    else:
        design = _by_block(data, times)
    said, weighting = design.assumption, 1.0
    if data.kind == "weights" and rows.mass is not None:
        weighting = round(float(rows.mass @ rows.mass) / rows.total, 12)  # their mean is 1
    said += f" Unequal weights multiply variances by about {weighting:.3g}." * (weighting > 1)
    if 1 < n_groups < FEWEST_UNITS:
        said += f" Variation between the {n_groups} groups is not covered."
    return replace(design, assumption=said, weighting=weighting)


def _by_group(groups: np.ndarray, times: Times) -> Design:
    n_groups = len(np.bincount(groups))
    if _slowest_pair(times.in_groups) == 1:
        # Groups may be listed in a sorted order, so they are pooled in a fixed, scrambled one.
        labels = (np.random.default_rng(0).permutation(n_groups) % _MOST_GROUPS)[groups]
        said = f"The {n_groups:,} groups are taken as independent, and each is kept whole."
        return Design("group", labels, times.in_products, said)
    count = max(_count_blocks(n_groups, times.in_groups), FEWEST_UNITS)
    said = (
        f"The {n_groups:,} groups drift, so they are taken in {count} independent blocks of about "
        f"{round(n_groups / count):,} in a row."
    )
    return Design("block", groups * count // n_groups, times.in_products, said, len(groups) / count)


def _by_block(data: Distribution, times: Times) -> Design:
    n_rows = len(data.store.rows)
    if (count := _count_blocks(n_rows, times.own)) < FEWEST_UNITS:
        raise UnknownDependence(
            f"The {n_rows:,} rows have an autocorrelation time of {times.own.max():,.0f}, so as a "
            "series they hold too few independent stretches to show how a result varies. "
            + ("A longer recording is needed." if data.rows else DECLARE)
        )
    labels = np.empty(n_rows, np.intp)
    labels[time_order(data)] = np.arange(n_rows) * count // n_rows
    said = (
        f"Rows are taken as a series, in {count} independent blocks of about "
        f"{plural(round(n_rows / count), 'row')}. The longest autocorrelation time is "
        f"{times.own.max():,.1f} rows."
    )
    return Design("block", labels, times.in_products, said, n_rows / count)


def _count_blocks(length: int, times: np.ndarray) -> int:
    """Blocks are ten times as long as the slowest pair's dependence, unless that leaves very few.

    Then they are three times as long as that of most variables.
    """
    usual = float(np.quantile(times, 0.9, method="lower"))
    count = max(length / (10 * _slowest_pair(times)), min(length / (3 * usual), _ENOUGH_BLOCKS))
    return int(min(count, _MOST_BLOCKS))


def _slowest_pair(times: np.ndarray) -> float:
    """An interaction is as slow as the quicker of its variables."""
    return float(np.sort(times)[-2:][0])
