"""How much information an edge must add before it is taken to be more than chance."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data.dependence import autocorrelation_times
from ...data.distribution import Distribution

NEGLIGIBLE = 1e-10  # nats: the accuracy of the scores


@dataclass(frozen=True, eq=False)
class Evidence:
    """A G² test at the level `level`. `noise` is 1/(2n) for each variable's effective n."""

    level: float
    noise: np.ndarray

    def price(self, variables: Sequence[int], df: int) -> float:
        """The nats that `df` new parameters among these variables must bring.

        A product of two variables forgets its past as soon as the quicker of them does. In a larger
        set, the slowest pair decides.
        """
        if self.level == 1 or df == 0:
            return NEGLIGIBLE
        noise = sorted([self.noise[variable] for variable in variables])[-2]
        return NEGLIGIBLE + float(noise) * _critical_value(self.level, df)

    def pair_prices(self, variables: slice, freedoms: np.ndarray) -> np.ndarray | float:
        """`price` for these variables with every other, where no third variable is involved."""
        if self.level == 1:
            return NEGLIGIBLE
        kinds, which = np.unique(freedoms, return_inverse=True)
        critical = np.array([[_critical_value(self.level, a * b) for b in kinds] for a in kinds])
        noise = np.minimum.outer(self.noise[variables], self.noise)
        return NEGLIGIBLE + noise * critical[which[variables]][:, which]


def evidence_for(data: Distribution, alpha: float, n_tests: int) -> Evidence:
    """Bonferroni's bound over `n_tests`. Exact probabilities hold no chance to allow for."""
    if alpha == 1 or data.n is None:
        return Evidence(1, np.zeros(len(data.variables)))
    size, mass = float(data.n), data.store.rows.mass if data.kind == "weights" else None
    if mass is not None:
        size = float(mass.sum() ** 2 / (mass @ mass))  # Kish's effective sample size
    return Evidence(alpha / max(n_tests, 1), autocorrelation_times(data) / (2 * size))


@functools.lru_cache(maxsize=4096)
def _critical_value(level: float, df: int) -> float:
    from scipy.special import chdtri

    return float(chdtri(df, level)) if df else math.inf
