"""Confidence limits for an information, from its plug-in value, bias and bootstrap variance."""

import numbers
from typing import NamedTuple

import numpy as np

_NEARLY_NORMAL = 1e4  # a χ² past this
_NEAR_CHANCE = 4.0  # in units of the χ² scale


class Interval(NamedTuple):
    """A bias-corrected estimate in bits, NaN if the data are too sparse for one, and its limits."""

    estimate: float
    low: float
    high: float


def check_confidence(confidence: object) -> None:
    if not (isinstance(confidence, numbers.Real) and 0.5 <= float(confidence) < 1):
        raise ValueError(
            f"confidence must be at least 0.5 and below 1, such as 0.95, not {confidence!r}."
        )


def limits(
    values: np.ndarray,
    bias: np.ndarray,
    variance: np.ndarray,
    null_scale: np.ndarray,
    confidence: float,
    freedom: float,
) -> np.ndarray:
    """Terms × (estimate, low, high), by inverting a scaled noncentral χ².

    If value ~ s·χ²(df, truth/s), then its bias is s·df and the variance of its resamples is
    s·(2·bias + 4·value), which fixes s and df. That holds at a true value of 0, where percentiles
    of the resamples fail. `null_scale` is the s of theory near 0: resamples cannot fill an empty
    cell, so they may understate it. `freedom` is that of the variance.
    """
    from scipy import special

    is_known = np.isfinite(bias)
    values = values - np.fmin(bias, 0)  # single variables' own bias can outweigh the rest
    excess = np.maximum(np.nan_to_num(bias), 0)
    least = null_scale * (2 * excess + 4 * np.minimum(values, _NEAR_CHANCE * null_scale))
    spread = 2 * excess + 4 * values
    scale = np.maximum(np.maximum(variance, least) / (spread + 1e-300), 1e-30)
    deviate = special.stdtrit(freedom, (1 + confidence) / 2)
    df = np.maximum(excess / scale, 1e-3)
    low = scale * _noncentrality(values / scale, df, deviate)
    # A value far below chance would rule out every truth, so it counts as only somewhat below.
    high = scale * _noncentrality(
        np.maximum(values / scale, special.chdtri(df, 0.85)), df, -deviate
    )
    estimate = np.maximum(values - np.maximum(bias, 0), 0)
    return np.column_stack([estimate, np.fmin(low * is_known, estimate), np.fmax(high, estimate)])


def _noncentrality(statistic: np.ndarray, df: np.ndarray, deviate: float) -> np.ndarray:
    """The noncentrality at which `statistic` is as extreme as a standard normal `deviate`."""
    from scipy import special

    root = np.sqrt(np.maximum(4 * statistic - 2 * df + 4 * deviate**2, 0))
    found = np.maximum(statistic - df + 2 * deviate**2 - deviate * root, 0)
    exact = statistic < _NEARLY_NORMAL
    found[exact] = 0
    level = np.clip(special.ndtr(deviate), 1e-12, 1 - 1e-12)
    exact[exact] = special.chdtr(df[exact], statistic[exact]) > level
    found[exact] = special.chndtrinc(statistic[exact], df[exact], level)
    return found
