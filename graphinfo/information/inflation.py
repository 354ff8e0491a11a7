"""How many rows count as one for an interaction, judged from each of its variables alone."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..data import Distribution, Rows
from .autocorrelation import Times

_FEW_ROWS = 2


class Inflation(NamedTuple):
    """A product of two variables forgets its past as soon as the quicker of them does, and sooner
    if both autocorrelations are faint. Unequal weights bring one factor for each variable.
    """

    times: np.ndarray
    roots: np.ndarray  # of `Times.squares`
    weights: np.ndarray

    def of_pairs(self, one: Any, other: Any) -> Any:
        """For positions that broadcast against each other."""
        times = np.minimum(self.times[one], self.times[other])
        times = np.minimum(times, 1 + self.roots[one] * self.roots[other])
        return times * self.weights[one] * self.weights[other]

    def within(self, scopes: np.ndarray) -> np.ndarray:
        """Roughly the mean over the pairs in each scope (one a row)."""
        if (size := scopes.shape[1]) < 3:
            return self.of_pairs(scopes[:, 0], scopes[:, -1])
        roots, weights = (
            (factors.sum(axis=1) ** 2 - np.vecdot(factors, factors)) / (size * (size - 1))
            for factors in (self.roots[scopes], self.weights[scopes])
        )
        # Each time counts for the pairs in which it is the shorter.
        times = np.average(np.sort(self.times[scopes]), axis=1, weights=np.arange(size)[::-1])
        return np.minimum(times, 1 + roots) * weights

    def on(self, positions: list[int]) -> "Inflation":
        return Inflation(*(array[positions] for array in self))


def inflation_of(data: Distribution, times: Times | None) -> Inflation:
    """From the weights, and unless `times` is None from dependence in time or within groups."""
    count, rows = len(data.variables), data.store.rows
    kish = kish_factor(data)
    own, squares, factors = np.ones(count), np.zeros(count), np.ones(count)
    if data.kind == "weights":
        factors = np.array([_weight_factor(rows.select([place]), kish) for place in range(count)])
    if times is not None and data.rows != "independent":
        own, squares = times.own[:count], times.squares[:count]
    elif times is not None and data.groups is not None and data.groups.any():
        own = np.maximum(_group_effects(rows, data.groups) / factors, 1)
        sizes = np.bincount(data.groups, rows.mass)
        correlations = (own - 1) / max(sizes @ sizes / sizes.sum() - 1, 1)
        squares = (own - 1) * np.minimum(2 * correlations, 1)
    return Inflation(own, np.sqrt(squares), factors / np.sqrt(kish))


def kish_factor(data: Distribution) -> float:
    """That by which weights multiply a variance, if they have nothing to do with the variables."""
    mass = data.store.rows.mass if data.kind == "weights" else None
    return 1.0 if mass is None else round(float(mass @ mass / mass.sum()), 12)  # their mean is 1


def _weight_factor(rows: Rows, overall: float) -> float:
    """Kish's factor for one variable: that of each state, the rarer counting the more."""
    only = np.zeros((1, 1), int)
    masses, squares = (
        rows.count(only)[0],
        replace(rows, mass=np.asarray(rows.mass) ** 2).count(only)[0],
    )
    masses, squares = masses[masses > 0], squares[masses > 0]
    # A state of few rows may lack the heavy ones by chance, so it moves towards the overall factor.
    factors, doubt = squares / masses, _FEW_ROWS / (_FEW_ROWS + masses**2 / squares)
    factors *= np.maximum(overall / factors, 1) ** doubt
    return float(np.average(factors, weights=1 - masses / rows.total + 1e-12))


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
    return effects
