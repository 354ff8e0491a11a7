"""Markov chain Monte Carlo for pairwise models: fitting a large atom, and drawing rows.

Nothing here imports numba until it is called. The methods are described in docs/sampling.md.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..._utils.errors import Hint, TooLargeError
from ..._utils.threads import one_blas_thread

if TYPE_CHECKING:
    from .atom import SampledAtom

MOST_INDICATORS = 2_500  # states, not counting one for each variable
MOST_PARAMETERS = 125_250  # as many as 500 fully joined binary variables have


def _measure(sizes: Sequence[int], pairs: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """Return the number of parameters of single variables, and the number in all."""
    free = [int(size) - 1 for size in sizes]
    return sum(free), sum(free) + sum(free[i] * free[j] for i, j in pairs)


def check_size(sizes: Sequence[int], pairs: Sequence[tuple[int, int]]) -> None:
    """Refuse an atom that is too large even to sample."""
    indicators, parameters = _measure(sizes, pairs)
    if indicators > MOST_INDICATORS or parameters > MOST_PARAMETERS:
        raise TooLargeError(
            f"An atom of {len(sizes):,} variables has {parameters:,} parameters, {indicators:,} of "
            f"them for single variables; sampling stops at {MOST_PARAMETERS:,} and "
            f"{MOST_INDICATORS:,}. Use fewer variables or states.",
            Hint("find a graph with small atoms", call="gi.learn_graph"),
        )


def cost(sizes: Sequence[int], pairs: Sequence[tuple[int, int]]) -> tuple[float, int]:
    """Return rough seconds and bytes. Strong couplings can take several times longer."""
    indicators, parameters = _measure(sizes, pairs)
    return 0.5 + 0.03 * indicators + 0.001 * parameters, 300_000_000 + 5_000 * parameters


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

    # The vectors are short, and idle BLAS threads would take the cores from the chains.
    with one_blas_thread():
        return Fit(sizes, pairs, tables, rows, weights, rng, n_jobs).solve()


def load_atom(arrays: Mapping[str, ArrayLike]) -> "SampledAtom":
    """Return the fitted atom whose `to_arrays()` gave `arrays`."""
    from .atom import SampledAtom

    return SampledAtom.from_arrays(arrays)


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
    from .swendsen_wang import draw_rows

    return draw_rows(sizes, factors, n, rng, n_jobs)
