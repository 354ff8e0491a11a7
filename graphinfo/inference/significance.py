"""The p-value of a nested comparison: by χ² where that holds, and otherwise by rank or a bound."""

import math
from typing import NamedTuple

import numpy as np

from .monte_carlo_tests import USUAL_COUNT, Settings, by_shuffling, by_simulation, simulated_entries
from .nested import Nested
from .resampling import Units, batch_sizes, units_of
from .surrogates import SURROGATES

NULLS = ("auto", "chi2", "simulate", *SURROGATES)

_FLIPS, _FEWEST_FLIPS, _NUDGE = 200, 40, 0.2
_FEW_BLOCKS = 40
_SECONDS_A_VALUE = 3e-8  # to draw and count one variable in one row


class Significance(NamedTuple):
    """`effect` is the design effect that G² was divided by."""

    p_value: float
    method: str
    effect: float = 1.0


class _Spread(NamedTuple):
    """Under dependence G² is near `effect`·χ²(df) in mean, and F(`shape`, `freedom`) in form."""

    effect: float
    shape: float
    freedom: float


def significance(pair: Nested, settings: Settings, rng: np.random.Generator) -> Significance:
    """Test the null model of `pair` against its larger one."""
    from scipy import special

    if not pair.df:
        return Significance(math.nan, "nothing to test")
    expected = [float(pair.design.inflation.within(np.array([scope]))[0]) for scope in pair.added]
    df, effect, found = _df(pair), max(expected), None
    if settings.null in SURROGATES:
        return Significance(by_shuffling(pair, effect, settings, rng), settings.null)
    if not pair.design.is_simple:
        found = _measure_spread(pair, float(np.mean(expected)), settings.seconds, rng)
        effect = max(effect, 0 if found is None else found.effect * df / found.shape)
    if settings.null == "simulate" or (settings.null == "auto" and not pair.is_ample(effect)):
        return _test_sparse(pair, effect, settings, rng)
    if found is not None:
        tail = special.fdtrc(found.shape, found.freedom, pair.statistic / (found.effect * df))
        return Significance(float(tail), "scaled χ²", found.effect)
    method = "χ²" if pair.design.is_simple else "scaled χ²"
    return Significance(float(special.chdtrc(df, pair.statistic / effect)), method, effect)


def _test_sparse(
    pair: Nested, effect: float, settings: Settings, rng: np.random.Generator
) -> Significance:
    from scipy import special

    if pair.design.labels is not None:  # allow for the error in `effect`, as F does for scaled χ²
        effect *= (
            float(special.stdtrit(Units(pair.data, pair.design.labels).freedom, 0.975) / 1.96) ** 2
        )
    # However sparse a table is, its G² has a lighter tail than χ² with twice the df.
    tail = float(special.chdtrc(2 * _df(pair), pair.statistic / effect))
    bound, count = Significance(tail, "bound", effect), settings.n_surrogates or USUAL_COUNT
    is_powerless = pair.df >= pair.data.store.total / effect and tail > 0.5
    if settings.null == "auto":
        if tail < 1 / (count + 1):
            return bound
        cost = count * (pair.seconds + _SECONDS_A_VALUE * simulated_entries(pair, effect))
        if settings.n_surrogates is None and cost > settings.seconds:
            return Significance(math.nan, "too large to test") if is_powerless else bound
    if (p_value := by_simulation(pair, effect, settings, rng)) is not None:
        return Significance(p_value, "simulate", effect)
    return Significance(math.nan, "too sparse to test") if is_powerless else bound


def _measure_spread(
    pair: Nested, least: float, seconds: float, rng: np.random.Generator
) -> _Spread | None:
    """The null distribution of G² under the design, or None if that would take too long.

    Nudging each unit's weight up or down at random moves the data as sampling would. The curvature
    of G² along such a move is a draw from its null distribution, whether or not the null is true.
    Data that happen to lack a long run in a rare cell both inflate G² and hide its spread, so with
    few blocks the effect is raised towards `least`, which the variables' own dependence suggests.
    """
    units = units_of(pair.data, pair.design, rng)
    values = len(pair.data.store.rows) if pair.cells > 1 << 16 else 0
    count = min(int(seconds / (2 * pair.seconds + _SECONDS_A_VALUE * values)), _FLIPS)
    if count < _FEWEST_FLIPS:
        return None
    curvatures = []
    for size in batch_sizes(count, pair.plans, 2 * len(units)):
        nudges = _NUDGE * rng.choice([-1, 1], (size, len(units)))
        moved = pair.statistics(units.weighted(np.concatenate([1 + nudges, 1 - nudges])))
        curvatures.append((moved.reshape(2, -1).mean(axis=0) - pair.statistic) / _NUDGE**2)
    draws = np.concatenate(curvatures) * (1 + 1 / units.freedom) * pair.design.shortfall(least)
    df = _df(pair)
    mean = max(float(draws.mean()), df * min(least, 1))  # weights can favour a rare state
    # Few units would make even a χ² look as if it had few degrees of freedom.
    unevenness = float(draws.var(ddof=1)) / (2 * mean**2) - 1 / (len(units) - 1)
    shape = max(1 / max(unevenness, 1 / df), 1)
    doubt = 1 if pair.design.labels is None else min(_FEW_BLOCKS / len(units), 1)
    effect = mean / df + doubt * max(least - mean / df, 0)
    return _Spread(effect, shape, shape / (1 / units.freedom + 1 / count))


def _df(pair: Nested) -> float:
    return float(min(pair.df, 10**100))
