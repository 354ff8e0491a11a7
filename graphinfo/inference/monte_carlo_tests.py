"""The p-value of G² by its rank among data sets in which the null holds: simulated, or shuffled."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np

from .._utils.parallel import spread
from ..data import Distribution, Joint, Rows
from ..information.solving import Solution
from ..information.source import Source
from .nested import Nested
from .resampling import Units, batch_sizes, stacked
from .surrogates import surrogate_maker

USUAL_COUNT = 999
_FIRST_ROUND, _ENOUGH_EXCEEDING = 199, 40
_MOST_TABLE_CELLS = 1 << 12
_REFITS, _EACH_REFIT = 40, 8
_MOST_FALL = 0.25  # of the simulations' mean G², past which the fit has collapsed on the rows

Draw = Callable[[int, np.random.Generator], Source]


@dataclass(frozen=True)
class Settings:
    """`seconds` is what one test may spend on replicates that nobody asked for by number."""

    null: str
    n_surrogates: int | None
    seconds: float
    n_jobs: int | None


def by_shuffling(
    pair: Nested, effect: float, settings: Settings, rng: np.random.Generator
) -> float:
    """The p-value among surrogates of the kind `settings.null`. `effect` is the design effect."""
    entries = pair.data.store.total * len(pair.data.sizes)
    found = _replicates(pair, _shuffler(pair, settings.null), entries, 1.0, settings, rng)
    p_value = _share_reaching(found, pair.statistic)
    if settings.n_surrogates is None and not _count_reaching(found, pair.statistic):
        # No rank is small enough to survive many tests. Cantelli's bound goes on from there.
        variance = max(float(found.var()), 2 * pair.df * effect**2)
        p_value = min(p_value, variance / (variance + (pair.statistic - found.mean()) ** 2))
    return p_value


def by_simulation(
    pair: Nested, effect: float, settings: Settings, rng: np.random.Generator
) -> float | None:
    """The p-value among draws from the fitted null; None if that fit is too close to the rows.

    A fit to a sparse table is more peaked than the truth, so its simulations fit too well. How far
    G² falls for that reason is seen one step further on, in simulations of the simulations' fits.
    The first step's fall is larger still, by as much as rows alone in a marginal's cell can bring.
    """
    n, observed = _effective_size(pair, effect), pair.statistic / effect
    if pair.parameters[0] >= n:
        return None
    draw = _simulator(pair.null_fit, n)
    found = _replicates(pair, draw, simulated_entries(pair, effect), effect, settings, rng)
    may_fall = pair.df > 4 or pair.parameters[0] > n / 8
    if may_fall and _share_reaching(found, observed) < 0.2:
        fall = max(_fall(pair, n, rng), 0)
        if fall >= _MOST_FALL * found.mean():
            return None
        observed -= fall + min(fall, _count_loners(pair, effect))
    return _share_reaching(found, observed)


def simulated_entries(pair: Nested, effect: float) -> int:
    """The numbers that one simulated data set holds."""
    is_table = pair.cells <= _MOST_TABLE_CELLS
    return pair.cells if is_table else _effective_size(pair, effect) * len(pair.data.sizes)


def _effective_size(pair: Nested, effect: float) -> int:
    return max(round(pair.data.store.total / effect), 2)


def _replicates(
    pair: Nested,
    draw: Draw,
    entries: float,
    effect: float,
    settings: Settings,
    rng: np.random.Generator,
) -> np.ndarray:
    """G² of each data set drawn. By default this stops once many have reached the data's."""
    total, observed = settings.n_surrogates or USUAL_COUNT, pair.statistic / effect
    found = np.zeros(0)
    while len(found) < total and _count_reaching(found, observed) < _ENOUGH_EXCEEDING:
        count = settings.n_surrogates or min(max(2 * len(found), _FIRST_ROUND), total - len(found))
        sizes = batch_sizes(count, pair.plans, int(entries))
        tasks = list(zip(sizes, rng.spawn(len(sizes)), strict=True))
        parts = spread(_batch, (pair, draw), tasks, n_jobs=settings.n_jobs, description="Testing")
        found = np.concatenate([found, *parts])
    return found


def _batch(shared: tuple[Nested, Draw], task: tuple[int, np.random.Generator]) -> np.ndarray:
    pair, draw = shared
    return pair.statistics(draw(*task))


def _count_reaching(found: np.ndarray, observed: float) -> int:
    return int(np.count_nonzero(found >= observed - 1e-6 * (1 + abs(observed))))


def _share_reaching(found: np.ndarray, observed: float) -> float:
    return (_count_reaching(found, observed) + 1) / (len(found) + 1)


def _fall(pair: Nested, n: int, rng: np.random.Generator) -> float:
    falls = []
    for _ in range(_REFITS):
        data = _simulated_rows(pair.null_fit, n, rng)
        again = pair.statistics(_simulator(pair.fit_null(data), n)(_EACH_REFIT, rng))
        falls.append(pair.statistics(stacked([data]))[0] - again.mean())
    return float(np.mean(falls))


def _count_loners(pair: Nested, effect: float) -> float:
    """The effective samples in the cells of the null's marginals that hold only about one."""
    masses = (pair.data.store.select(list(scope)).cell_masses() / effect for scope in pair.small)
    return sum(float(cells[cells < 1.5].sum()) for cells in masses)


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


def _shuffler(pair: Nested, kind: str) -> Draw:
    null = pair.plans[0].decomposition.family
    parts = [sorted(part) for part in nx.connected_components(null.graph())]
    part_of = {variable: number for number, part in enumerate(parts) for variable in part}
    for scope in pair.added:
        pieces = ([v for v in scope if part_of[v] == part] for part in {part_of[v] for v in scope})
        if not all(map(null.is_saturated, pieces)):
            raise ValueError(
                f"null={kind!r} makes parts of the data independent, so it tests only edges "
                "between parts that the smaller graph does not connect. Use null='auto'."
            )
    make = surrogate_maker(pair.data, kind, parts)
    return lambda count, rng: stacked([make(rng) for _ in range(count)])
