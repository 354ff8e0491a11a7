"""How much information an edge must add before it is taken to be more than chance."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data import Distribution, Pairs
from ..information.design_effect import PairBound, pair_bound

NEGLIGIBLE = 1e-10  # nats: the accuracy of the scores
_MOST_INFLATION = 1.3  # G² exceeds χ² most at one or two samples a cell, by about this


@dataclass(frozen=True, eq=False)
class Evidence:
    """A G² test at the level `level`, from facts about each variable.

    `freedoms` is the number of its states that occur, less one. `rarity` is the typical 1/p of
    its states, for each freedom. `unit` is 1/(2n), which `inflation` multiplies.
    """

    level: float
    freedoms: np.ndarray
    rarity: np.ndarray
    unit: float
    inflation: PairBound

    def noise(self, one: int, other: int) -> float:
        """Return `unit` times the pair's design effect."""
        return self.unit * self.inflation.of_pair(one, other)

    def price(self, variables: Sequence[int], df: int) -> float:
        """The nats that `df` new parameters must bring. The variables' slowest pair decides."""
        if self.level == 1 or df == 0:
            return NEGLIGIBLE
        noise = max(itertools.starmap(self.noise, itertools.combinations(variables, 2)))
        rarity = math.prod([self.rarity[variable] for variable in variables])
        return float(_price(_critical_value(self.level, df), df * rarity, noise))

    def pair_prices(self, variables: slice) -> np.ndarray | float:
        """`price` for these variables with every other, where no third variable is involved."""
        if self.level == 1:
            return NEGLIGIBLE
        critical, kinds = self._critical_values
        rarity = self.freedoms * self.rarity
        return _price(
            critical[kinds[variables]][:, kinds],
            np.outer(rarity[variables], rarity),
            self.unit * self.inflation.of_pairs((variables, None), slice(None)),
        )

    @functools.cached_property
    def _critical_values(self) -> tuple[np.ndarray, np.ndarray]:
        """For every two kinds of alphabet, and each variable's kind."""
        each, kinds = np.unique(self.freedoms, return_inverse=True)
        return np.array([[_critical_value(self.level, a * b) for b in each] for a in each]), kinds


def evidence_for(
    data: Distribution, pairs: Pairs, alpha: float, n_tests: int, serial: bool = True
) -> Evidence:
    """Bonferroni's bound over `n_tests`. Exact probabilities hold no chance to allow for."""
    shares, first = pairs.means[1:], pairs.reference_shares
    occurs, first_occurs = shares > 0, first > 1e-12
    states = pairs.by_variable(1 * occurs) + first_occurs
    logs = pairs.by_variable(np.log(np.where(occurs, shares, 1)))
    logs += np.log(np.where(first_occurs, first, 1))
    rarity = (1 + np.exp(-logs / states)) / np.maximum(states - 1, 1)
    if alpha == 1 or data.n is None:
        return Evidence(1, states - 1, rarity, 0.0, pair_bound(data, serial=False))
    inflation = pair_bound(data, serial=serial)
    return Evidence(alpha / max(n_tests, 1), states - 1, rarity, 0.5 / pairs.total, inflation)


def _price(critical: Any, rarity: Any, noise: Any) -> Any:
    """G² runs above χ² in thin tables. Williams's correction, doubled, holds down to them."""
    return NEGLIGIBLE + noise * critical * np.minimum(1 + rarity * noise / 1.5, _MOST_INFLATION)


@functools.lru_cache(maxsize=4096)
def _critical_value(level: float, df: int) -> float:
    from scipy.special import chdtri

    return float(chdtri(df, level)) if df else math.inf
