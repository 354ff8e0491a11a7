"""How far each variable's rows are from independent."""

import math
from typing import NamedTuple

import numpy as np

from .counting import Rows
from .distribution import Distribution
from .encoding import dense

NO_SAMPLE_SIZE = (
    "Probabilities have no sample size, so nothing can be said about chance. "
    "Pass samples or counts, or give n= to gi.Distribution.from_table."
)
DECLARE = (
    "Declare rows='independent' if their order means nothing, or rows='series' if they are in time "
    "order, in gi.Distribution.from_samples or gi.read."
)
_MOST_STATES = 8  # further ones are folded onto these to measure dependence
_FEWEST_SUMS = 16
_SIGNIFICANT = 3.3  # standard errors; every variable is looked at on ten or so time scales
_FEW_VARIABLES = 4  # of which chance takes one past that in about 2% of data sets
_CERTAIN = 8.0  # standard errors
_FAINT = 0.1  # autocorrelations below this count in a product in proportion to their size
_CHUNK = 1 << 19


class UnknownDependence(ValueError):
    """The data do not show how many independent samples they hold. The message says why."""


class Times(NamedTuple):
    """For each variable, how many rows are worth one independent sample: at least 1."""

    own: np.ndarray  # for its mean
    in_products: np.ndarray  # for its interactions, to which faint autocorrelations add little
    in_groups: np.ndarray  # how many successive groups are worth one, where its rate drifts


def autocorrelation_times(data: Distribution) -> Times:
    """In a series, 1 + 2·Σ autocorrelations, summed as far as they are significant.

    Among independent rows in groups it is the groups' design effect. Undeclared rows are measured
    as a series if some variable shows more dependence than chance gives among so many; if they
    look sorted, this raises `UnknownDependence`.

    Examples
    --------
    >>> held = np.random.default_rng(0).integers(2, size=(5000, 1)).repeat(10, axis=0)
    >>> round(autocorrelation_times(Distribution.from_samples(held)).own[0], -1)
    np.float64(10.0)
    """
    if data.n is None:
        raise ValueError(NO_SAMPLE_SIZE)
    rows, ones = data.store.rows, np.ones(len(data.variables))
    if data.rows == "independent":
        has_groups = data.groups is not None and data.groups.any()
        effects = _group_effects(rows, np.asarray(data.groups)) if has_groups else ones
        return Times(effects, effects, ones)
    by_row, by_group = np.ones((2, 3, len(ones)))
    order, step = time_order(data), _CHUNK // len(rows) + 1
    lengths = np.bincount([0] if data.groups is None else data.groups)
    for start in range(0, len(ones), step):
        part = slice(start, start + step)
        codes = np.ascontiguousarray(dense(rows.codes[part])[:, order])
        deviations = _deviations(codes, int(rows.sizes[part].max()))
        by_row[:, part] = _series_times(deviations)
        if len(lengths) >= _FEWEST_SUMS:
            starts = np.cumsum(lengths) - lengths
            by_group[:, part] = _series_times(np.add.reduceat(deviations, starts, axis=2))
        if data.rows is None and data.groups is None:
            for place in np.flatnonzero(by_row[0, part] > max(len(rows) / 100, 1)):
                _check_not_sorted(codes[place], data.variables[start + place])
    by_chance = math.sqrt(_SIGNIFICANT**2 + 2 * math.log(max(len(ones) / _FEW_VARIABLES, 1)))
    if data.rows is None and data.groups is None and by_row[2].max(initial=0) <= by_chance:
        return Times(ones, ones, ones)
    drifts = by_group[2].max(initial=0) > by_chance
    return Times(by_row[0], by_row[1], by_group[0] if drifts else ones)


def time_order(data: Distribution) -> np.ndarray | slice:
    """An index that puts each group's rows together, and otherwise keeps their order."""
    if data.groups is None or (np.diff(data.groups) >= 0).all():
        return slice(None)
    return np.argsort(data.groups, kind="stable")


def _deviations(codes: np.ndarray, n_states: int) -> np.ndarray:
    """Variables × states × rows: each state's indicator, less its mean."""
    if n_states > _MOST_STATES:
        codes, n_states = codes % _MOST_STATES, _MOST_STATES
    states = np.arange(int(n_states == 2), n_states, dtype=codes.dtype)
    indicators = (codes[:, None] == states[:, None]).astype(np.float32)
    indicators -= indicators.mean(axis=2, keepdims=True)
    return indicators


def _series_times(sums: np.ndarray) -> np.ndarray:
    """Each variable's own time, its time in products, and its dependence as a normal deviate.

    Sums over 1, 2, 4, … rows give the time once only neighbouring sums correlate.
    """
    own, in_products, evidence = found = np.ones((3, len(sums)))
    was_significant, length, variance = np.zeros(len(sums), bool), 1, None
    while (count := sums.shape[2]) >= _FEWEST_SUMS // 2:
        squares = np.vecdot(sums, sums).sum(axis=1, dtype=float) / count + 1e-30
        products = np.vecdot(sums[..., 1:], sums[..., :-1]).sum(axis=1, dtype=float) / (count - 1)
        variance = squares if variance is None else variance
        estimate = (squares + 2 * products) / (variance * length)
        is_significant = products / squares * np.sqrt(count) > _SIGNIFICANT
        is_significant &= count >= _FEWEST_SUMS
        if (doubtful := is_significant & (evidence < _CERTAIN)).any():
            deviates = _deviates(sums[doubtful], squares[doubtful])
            evidence[doubtful] = np.maximum(evidence[doubtful], deviates)
        gain = np.maximum(estimate - own, 0) * (is_significant | was_significant)
        own += gain
        # The gain is about 1.5·length times the autocorrelation on this time scale.
        in_products += gain * np.minimum(gain / (1.5 * length * _FAINT), 1)
        was_significant, length = is_significant, 2 * length
        sums = sums[..., : count - 1 : 2] + sums[..., 1::2]
    return found


def _deviates(sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Bernstein's deviate, which a few chance meetings of rare events cannot make large."""
    products = (sums[..., 1:] * sums[..., :-1]).sum(axis=1)
    variance = (2 * products.shape[1] * squares**2 + np.vecdot(products, products)) / 3
    return products.sum(axis=1) / np.sqrt(variance)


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
            + DECLARE
        )
