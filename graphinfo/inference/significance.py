"""The p-value of a nested comparison: by χ² where that holds, and otherwise from surrogates."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import networkx as nx
import numpy as np

from ..base.parallel import spread
from ..data.counting import Joint, Rows
from ..data.distribution import Distribution
from ..information.solving import Solution
from ..information.source import Source
from .nested import Nested
from .resampling import Units, batch_sizes, stacked, units_of
from .surrogates import SURROGATES, surrogate_maker

NULLS = ("auto", "chi2", "simulate", *SURROGATES)

_SURROGATES, _FIRST_ROUND, _ENOUGH_EXCEEDING = 999, 199, 40
_FLIPS, _FEWEST_FLIPS, _NUDGE = 200, 40, 0.2
_FEW_BLOCKS = 40
_MOST_TABLE_CELLS = 1 << 12
_REFITS, _EACH_REFIT = 40, 8
_SECONDS_A_VALUE = 3e-8  # to draw and count one variable in one row

Draw = Callable[[int, np.random.Generator], Source]


class Significance(NamedTuple):
    """`effect` is the design effect that G² was divided by."""

    p_value: float
    method: str
    effect: float = 1.0


@dataclass(frozen=True)
class Settings:
    """`seconds` is what one test may spend on replicates that nobody asked for by number."""

    null: str
    n_surrogates: int | None
    seconds: float
    n_jobs: int | None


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
    if settings.null in SURROGATES:
        draw, size = _shuffled(pair, settings.null), pair.data.store.total * len(pair.data.sizes)
        return Significance(_exceeding(pair, draw, size, 1.0, settings, rng), settings.null)
    df = _df(pair)
    effect, found = 1.0, None
    if not pair.design.is_simple:
        expected = [float(pair.design.inflation(np.array([scope]))[0]) for scope in pair.added]
        found = _measure_spread(pair, float(np.mean(expected)), settings.seconds, rng)
        effect = max(*expected, 1 if found is None else found.effect * df / found.shape)
    if settings.null == "chi2" or (settings.null == "auto" and pair.is_ample(effect)):
        if found is not None:
            tail = special.fdtrc(found.shape, found.freedom, pair.statistic / (found.effect * df))
            return Significance(float(tail), "scaled χ²", found.effect)
        method = "χ²" if pair.design.is_simple else "scaled χ²"
        return Significance(float(special.chdtrc(df, pair.statistic / effect)), method, effect)

    if pair.design.labels is not None:  # allow for the error in `effect`, as F does above
        effect *= float(special.stdtrit(pair.design.labels.max(), 0.975) / 1.96) ** 2
    # However sparse a table is, its G² has a lighter tail than χ² with twice the df.
    bound = Significance(float(special.chdtrc(2 * df, pair.statistic / effect)), "bound", effect)
    count, n = settings.n_surrogates or _SURROGATES, max(round(pair.data.store.total / effect), 2)
    size = _entries(pair, n)
    if settings.null == "auto":
        if bound.p_value < 1 / (count + 1):
            return bound
        cost = count * (pair.seconds + _SECONDS_A_VALUE * size)
        if settings.n_surrogates is None and cost > settings.seconds:
            return bound if df < n else Significance(math.nan, "too large to test")
    draw = _simulator(pair.null_fit, n)
    p_value = _exceeding(
        pair, draw, size, effect, settings, rng, functools.partial(_drift, pair, n)
    )
    return Significance(p_value, "simulate", effect)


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
    values = len(pair.data.store.rows) if _cells(pair) > 1 << 16 else 0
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
    mean = max(float(draws.mean()), df)
    shape = min(max(2 * mean**2 / max(float(draws.var(ddof=1)), 1e-300), 1), df)
    doubt = 1 if pair.design.labels is None else min(_FEW_BLOCKS / len(units), 1)
    effect = mean / df + doubt * max(least - mean / df, 0)
    return _Spread(effect, shape, shape / (1 / units.freedom + 1 / count))


def _exceeding(
    pair: Nested,
    draw: Draw,
    entries: float,
    effect: float,
    settings: Settings,
    rng: np.random.Generator,
    drift: Callable[[np.random.Generator], float] | None = None,
) -> float:
    """The share of replicates whose G² reaches the data's. By default it stops once many do."""
    total, observed = settings.n_surrogates or _SURROGATES, pair.statistic / effect
    found = np.zeros(0)

    def reaching(threshold: float) -> int:
        return int(np.count_nonzero(found >= threshold - 1e-6 * (1 + abs(threshold))))

    while len(found) < total and reaching(observed) < _ENOUGH_EXCEEDING:
        count = settings.n_surrogates or min(max(2 * len(found), _FIRST_ROUND), total - len(found))
        sizes = batch_sizes(count, pair.plans, int(entries))
        tasks = list(zip(sizes, rng.spawn(len(sizes)), strict=True))
        parts = spread(
            _replicate, (pair, draw), tasks, n_jobs=settings.n_jobs, description="Testing"
        )
        found = np.concatenate([found, *parts])
    if drift is not None and pair.df > 4 and reaching(observed) < 0.2 * len(found):
        observed -= max(drift(rng), 0)
    return (reaching(observed) + 1) / (len(found) + 1)


def _replicate(shared: tuple[Nested, Draw], task: tuple[int, np.random.Generator]) -> np.ndarray:
    pair, draw = shared
    return pair.statistics(draw(*task))


def _drift(pair: Nested, n: int, rng: np.random.Generator) -> float:
    """How much G² falls from data to simulations of their fitted null, seen one step further on.

    A fit to a sparse table is more peaked than the truth, so its simulations fit too well.
    """
    falls = []
    for _ in range(_REFITS):
        data = _simulated_rows(pair.null_fit, n, rng)
        again = pair.statistics(_simulator(pair.fit_null(data), n)(_EACH_REFIT, rng))
        falls.append(pair.statistics(stacked([data]))[0] - again.mean())
    return float(np.mean(falls))


def _df(pair: Nested) -> float:
    return float(min(pair.df, 10**100))


def _cells(pair: Nested) -> int:
    return math.prod(pair.data.sizes.tolist())


def _entries(pair: Nested, n: int) -> int:
    return _cells(pair) if _cells(pair) <= _MOST_TABLE_CELLS else n * len(pair.data.sizes)


def _simulator(fit: Solution, n: int) -> Draw:
    """Data sets of `n` independent rows from a fitted model."""
    data = fit.source.data
    assert isinstance(data, Distribution)
    if math.prod(fit.plan.sizes) > _MOST_TABLE_CELLS:
        return lambda count, rng: stacked([_simulated_rows(fit, n, rng) for _ in range(count)])
    store = Joint(n * fit.model.marginal(list(data.variables)).to_table()).rows
    return Units(replace(data, store=store, kind="counts", groups=None), None).draw


def _simulated_rows(fit: Solution, n: int, rng: np.random.Generator) -> Distribution:
    data = fit.source.data
    assert isinstance(data, Distribution)
    store = Rows(fit.model.joined.sample(n, rng), data.sizes)
    return replace(data, store=store, kind="samples", groups=None)


def _shuffled(pair: Nested, kind: str) -> Draw:
    graph = pair.plans[0].decomposition.family.graph()
    parts = [sorted(part) for part in nx.connected_components(graph)]
    part_of = {variable: number for number, part in enumerate(parts) for variable in part}
    null = pair.plans[0].decomposition.family
    for scope in pair.added:
        pieces = ([v for v in scope if part_of[v] == part] for part in {part_of[v] for v in scope})
        if not all(map(null.is_saturated, pieces)):
            raise ValueError(
                f"null={kind!r} makes parts of the data independent, so it tests only edges "
                "between parts that the smaller graph does not connect. Use null='auto'."
            )
    make = surrogate_maker(pair.data, kind, parts)
    return lambda count, rng: stacked([make(rng) for _ in range(count)])
