"""The route for atoms too large to solve exactly: Monte Carlo moment matching, at order 2.

Only `fit` imports numba. The method is described in docs/sampling.md.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..._utils.errors import TooLargeError

if TYPE_CHECKING:
    from .atom import SampledAtom

MOST_UNITS = 2_500  # states, less one for each variable
MOST_PARAMETERS = 50_000


def _measure(sizes: Sequence[int], pairs: Sequence[tuple[int, int]]) -> tuple[int, int]:
    free = [int(size) - 1 for size in sizes]
    return sum(free), sum(free) + sum(free[i] * free[j] for i, j in pairs)


def check_size(sizes: Sequence[int], pairs: Sequence[tuple[int, int]]) -> None:
    """Refuse an atom that is too large even to sample."""
    units, parameters = _measure(sizes, pairs)
    if units > MOST_UNITS or parameters > MOST_PARAMETERS:
        raise TooLargeError(
            f"An atom of {len(sizes):,} variables has {parameters:,} parameters, {units:,} of them "
            f"for single variables; sampling stops at {MOST_PARAMETERS:,} and {MOST_UNITS:,}. "
            "Use fewer variables or states, or let gi.learn_graph find a graph with small atoms."
        )


def cost(sizes: Sequence[int], pairs: Sequence[tuple[int, int]]) -> tuple[float, int]:
    """Rough seconds on one core, and bytes. Strong couplings can take several times longer."""
    units, parameters = _measure(sizes, pairs)
    return 2 + 0.05 * units + 0.008 * parameters, 200_000_000 + 12_000 * parameters


def fit(
    sizes: Sequence[int],
    pairs: Sequence[tuple[int, int]],
    tables: Sequence[np.ndarray],
    rows: np.ndarray,
    weights: np.ndarray | None,
    *,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> "SampledAtom":
    """Estimate the distribution of greatest entropy that has `tables` as its marginals on `pairs`.

    The pairs (i < j) must connect all the variables, as an atom's do. `rows` (variables × n) and
    their `weights` are the data, which serve only to start and guide the chains.
    """
    check_size(sizes, pairs)
    from .fitting import Fit

    return Fit(sizes, pairs, tables, rows, weights, rng, n_jobs).solve()


def draw(
    sizes: Sequence[int],
    factors: Sequence[tuple[tuple[int, ...], np.ndarray]],
    n: int,
    *,
    rng: np.random.Generator,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Return `n` nearly independent draws (variables × n) from a given pairwise model.

    Each factor is a scope of one or two variables and a table of log weights, in which −∞ forbids
    a cell. The graph may have any size and need not be connected. Raises `ConvergenceError` if the
    chains do not mix.
    """
    from .clusters import draw_rows

    return draw_rows(sizes, factors, n, rng, n_jobs)
