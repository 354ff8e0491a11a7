"""How far the rows of a series are from independent."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..data import Distribution, dense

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
_LONGEST_SWING, _MOST_SWING_ROWS = 512, 1 << 15  # rows: the lags and the stretch looked at
_CHUNK = 1 << 19


class UnknownDependence(ValueError):
    """The data do not show how many independent samples they hold. The message says why."""


class Times(NamedTuple):
    """For each variable, in rows. Where there is no dependence they are 1, 0, 1 and 1."""

    own: np.ndarray  # 1 + 2·Σ autocorrelations: how many rows are worth one independent sample
    squares: np.ndarray  # a generous 2·Σ autocorrelations², which bounds a product's time
    memory: np.ndarray  # how far back the dependence reaches, however faint
    drift: np.ndarray  # the same among successive groups, in groups


def autocorrelation_times(data: Distribution, pairs: np.ndarray | None = None) -> Times:
    """Those of each variable, then those of the information in each of `pairs` (one a row).

    A coupling can come and go while every rate stays steady. Undeclared rows are measured as a
    series if something shows more dependence than chance gives among so many; if they look
    sorted, this raises `UnknownDependence`.

    Examples
    --------
    >>> held = np.random.default_rng(0).integers(2, size=(5000, 1)).repeat(10, axis=0)
    >>> round(autocorrelation_times(Distribution.from_samples(held)).own[0], -1)
    np.float64(10.0)
    """
    if data.n is None:
        raise ValueError(NO_SAMPLE_SIZE)
    pairs = np.zeros((0, 2), int) if pairs is None else pairs
    ones = np.ones(len(data.variables) + len(pairs))
    if data.rows == "independent" or not len(ones):
        return Times(ones, 0 * ones, ones, ones)
    lengths = np.bincount([0] if data.groups is None else data.groups)
    # What repeats from trial to trial is no chance swing.
    longest = _LONGEST_SWING if len(lengths) < 2 else min(lengths.max() // 2 + 1, _LONGEST_SWING)
    by_row, by_group = [], []
    for series in _series(data, pairs):
        by_row.append(_measure(series, longest))
        by_group.append(_measure(np.add.reduceat(series, np.cumsum(lengths) - lengths, axis=2)))
    own, squares, memory, evidence = np.concatenate(by_row, axis=1)
    *_, drift, evidence_of_drift = np.concatenate(by_group, axis=1)
    by_chance = math.sqrt(_SIGNIFICANT**2 + 2 * math.log(max(len(ones) / _FEW_VARIABLES, 1)))
    if data.rows is None and data.groups is None:
        for place in np.flatnonzero(own[: len(data.variables)] > max(data.n / 100, 1)):
            _check_not_sorted(dense(data.store.rows.codes[[place]])[0], data.variables[place])
        if evidence.max() <= by_chance:
            return Times(ones, 0 * ones, ones, ones)
    memory[evidence <= by_chance] = own[evidence <= by_chance]
    return Times(own, squares, memory, np.where(evidence_of_drift > by_chance, drift, 1))


def time_order(data: Distribution) -> np.ndarray | slice:
    """An index that puts each group's rows together, and otherwise keeps their order."""
    if data.groups is None or (np.diff(data.groups) >= 0).all():
        return slice(None)
    return np.argsort(data.groups, kind="stable")


def _series(data: Distribution, pairs: np.ndarray) -> Iterator[np.ndarray]:
    """In parts, each series × components × rows, less their means: indicators, then information."""
    rows, order = data.store.rows, time_order(data)
    step = _CHUNK // len(rows) + 1

    def codes_of(places: slice | np.ndarray) -> np.ndarray:
        codes = np.ascontiguousarray(dense(rows.codes[places])[:, order])
        return codes % _MOST_STATES if rows.sizes[places].max() > _MOST_STATES else codes

    for start in range(0, len(rows.sizes), step):
        codes = codes_of(part := slice(start, start + step))
        n_states = min(rows.sizes[part].max(), _MOST_STATES)
        states = np.arange(int(n_states == 2), n_states, dtype=codes.dtype)
        indicators = (codes[:, None] == states[:, None]).astype(np.float32)
        indicators -= indicators.mean(axis=2, keepdims=True)
        yield indicators
    for start in range(0, len(pairs), step):
        first, second = map(codes_of, pairs[start : start + step].T)
        yield np.array([*map(_pointwise_information, first * _MOST_STATES + second)])[:, None]


def _pointwise_information(cells: np.ndarray) -> np.ndarray:
    table = np.bincount(cells, minlength=_MOST_STATES**2).reshape(_MOST_STATES, -1) / len(cells)
    logs = np.log((table + 1e-30) / (np.outer(table.sum(axis=1), table.sum(axis=0)) + 1e-30))
    return (logs - np.vdot(table, logs)).astype(np.float32).take(cells)


def _measure(series: np.ndarray, longest: int = _LONGEST_SWING) -> np.ndarray:
    """The first three `Times` of each series, and its dependence as a normal deviate.

    Sums over 1, 2, 4, … rows give the time once only neighbouring sums correlate.
    """
    own, squares, moment, evidence = np.zeros((4, len(series)))
    was_significant, swings = np.zeros((2, len(series)), bool)
    own, sums, length, variance = own + 1, series, 1, None
    while (count := sums.shape[2]) >= _FEWEST_SUMS // 2:
        power = np.vecdot(sums, sums).sum(axis=1, dtype=float) / count + 1e-30
        products = np.vecdot(sums[..., 1:], sums[..., :-1]).sum(axis=1, dtype=float) / (count - 1)
        variance = power if variance is None else variance
        deviates = products / power * np.sqrt(count) * (count >= _FEWEST_SUMS)
        if (doubtful := (np.abs(deviates) > _SIGNIFICANT) & (evidence < _CERTAIN)).any():
            cautious = np.abs(_deviates(sums[doubtful], power[doubtful]))
            evidence[doubtful] = np.maximum(evidence[doubtful], cautious)
        is_significant, estimate = deviates > _SIGNIFICANT, (power + 2 * products) / variance
        gain = np.maximum(estimate / length - own, 0) * (is_significant | was_significant)
        own += gain
        # The gain is about 1.5·length times the autocorrelation on this time scale.
        squares += gain * np.minimum(gain / (1.5 * length * _FAINT), 1)
        moment += gain * length
        swings |= deviates < -_SIGNIFICANT
        was_significant, length = is_significant, 2 * length
        sums = sums[..., : count - 1 : 2] + sums[..., 1::2]
    memory = np.maximum(own, 2 * moment / own)
    for place in np.flatnonzero(swings):
        squares[place] = max(
            squares[place], 1.5 * _squared_autocorrelations(series[place], longest)
        )
        own[place] = max(own[place], 1 + squares[place])
    return np.array([own, squares, np.maximum(memory, own), evidence])


def _squared_autocorrelations(series: np.ndarray, longest: int) -> float:
    """Twice their sum. An oscillation cancels out of a mean, but not out of a product."""
    length = min(series.shape[1], _MOST_SWING_ROWS)
    spectrum = np.abs(np.fft.rfft(series[:, :length], 2 * length)) ** 2
    covariances = np.fft.irfft(spectrum.sum(axis=0))[: min(longest, length // 4)]
    correlations = covariances[1:] / (covariances[0] + 1e-30)
    return 2 * float(np.sum(correlations[np.abs(correlations) > 4 / math.sqrt(length)] ** 2))


def _deviates(sums: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Bernstein's deviate, which a few chance meetings of rare events cannot make large."""
    products = (sums[..., 1:] * sums[..., :-1]).sum(axis=1)
    variance = (2 * products.shape[1] * power**2 + np.vecdot(products, products)) / 3
    return products.sum(axis=1) / np.sqrt(variance)


def _check_not_sorted(codes: np.ndarray, name: object) -> None:
    counts = np.bincount(codes)
    runs = np.count_nonzero(codes[1:] != codes[:-1]) + 1
    if runs == np.count_nonzero(counts) and counts.max() <= 0.95 * len(codes):
        raise UnknownDependence(
            f"The rows look sorted by {name!r}, so their serial dependence cannot be measured. "
            + DECLARE
        )
