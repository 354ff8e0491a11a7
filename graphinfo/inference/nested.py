"""Two nested models of one data set, and their likelihood-ratio statistic on any replicates."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data import NATS_PER_BIT, Distribution, Scope
from ..information.bias import signed_marginals
from ..information.design import Design
from ..information.planning import Budget, Plan, make_plan
from ..information.solving import Solution, solve
from ..information.source import Source, as_source
from ..structure import as_family
from .resampling import check_exact, seconds_a_replicate

_FEWEST_EXPECTED = 5
_MOST_DRIFT = 0.08  # of the mean of G² from that of χ², in standard deviations


@dataclass(frozen=True, eq=False)
class Nested:
    """A null model, `small`, within `large`: marginals by position in the data's variables."""

    data: Distribution
    design: Design
    small: Sequence[Scope]
    large: Sequence[Scope]
    budget: Budget | None

    @cached_property
    def plans(self) -> list[Plan]:
        singles = [(position,) for position in range(len(self.data.sizes))]
        families = (as_family([*singles, *scopes]) for scopes in (self.small, self.large))
        plans = [make_plan(f, self.data.sizes.tolist(), budget=self.budget) for f in families]
        for plan in plans:
            check_exact(plan, "A test")
        return plans

    @cached_property
    def added(self) -> list[Scope]:
        """The marginals that only the larger model matches."""
        null = self.plans[0].decomposition.family
        return [scope for scope in self.large if not null.is_saturated(scope)]

    @cached_property
    def null_fit(self) -> Solution:
        return self.fit_null(self.data)

    def fit_null(self, data: Distribution) -> Solution:
        """The null model of these data, with its variables named by position."""
        names = tuple(range(len(data.sizes)))
        states: dict = dict(enumerate(map(data.states.__getitem__, data.variables)))
        return solve(
            self.plans[0], as_source(replace(data, variables=names, states=states)), n_jobs=1
        )

    @cached_property
    def gain(self) -> float:
        """The bits that the larger model adds."""
        large = solve(self.plans[1], as_source(self.data), n_jobs=1)
        return max(float(large.total[0] - self.null_fit.total[0]), 0.0)

    @property
    def statistic(self) -> float:
        """G², the fall in deviance."""
        return 2 * self.data.store.total * NATS_PER_BIT * self.gain

    def statistics(self, replicates: Source) -> np.ndarray:
        """G² for each replicate, at the size of the source's data."""
        assert isinstance(replicates.data, Distribution)
        small, large = (solve(plan, replicates, n_jobs=1).total for plan in self.plans)
        return 2 * replicates.data.store.total * NATS_PER_BIT * (large - small)

    @property
    def cells(self) -> int:
        """Of the joint table."""
        return math.prod(self.data.sizes.tolist())

    @cached_property
    def seconds(self) -> float:
        """Roughly what fitting one replicate takes."""
        return sum(map(seconds_a_replicate, self.plans))

    @cached_property
    def parameters(self) -> list[int]:
        """Of the null model and of the larger one."""
        sizes = [int(seen.sum()) for seen in self._seen]
        return [count_parameters(plan, sizes) for plan in self.plans]

    @property
    def df(self) -> int:
        return self.parameters[1] - self.parameters[0]

    def is_ample(self, effect: float) -> bool:
        """Whether G² follows χ², if `effect` rows count as one.

        The added marginals' cells must be full, and the mean of G² must not have drifted: by
        1/(6λ) for a cell that expects λ, and by the null's parameters for each informative sample.
        """
        n, drift = self.data.store.total / effect, 0.0
        for scope in self.added:
            if math.prod(int(self._seen[v].sum()) for v in scope) * _FEWEST_EXPECTED > n:
                return False
            table = self.null_fit.model.marginal(list(scope)).to_table()
            expected = n * table[np.ix_(*(self._seen[v] for v in scope))]
            if expected.min() < _FEWEST_EXPECTED:
                return False
            drift += float((1 / (6 * expected)).sum())
        drift += self.df * self._crowding() / n
        return drift <= _MOST_DRIFT * math.sqrt(2 * self.df)

    @cached_property
    def _seen(self) -> list[np.ndarray]:
        return states_seen(self.data)

    def _crowding(self) -> float:
        """The most parameters that a tested variable has, over its chance of surprising us."""
        tested = {v for scope in self.added for v in scope if self._seen[v].sum() > 1}
        parameters, surprise = dict.fromkeys(tested, 0), dict.fromkeys(tested, 1.0)
        for scope in self.small:
            if len(scope) > 1 and not tested.isdisjoint(scope):
                shape = self.data.sizes[list(scope)]
                table = self.data.probabilities(np.array([scope])).reshape(shape)
                for axis, variable in enumerate(scope):
                    if variable in tested:
                        parameters[variable] += table.size // shape[axis] - 1
                        surprise[variable] = min(surprise[variable], 1 - table.max(axis=axis).sum())
        return max((parameters[v] / max(2 * surprise[v], 1e-15) for v in tested), default=0.0)


def states_seen(data: Distribution) -> list[np.ndarray]:
    """For each variable, which of its states occur."""
    return [data.probabilities(np.array([[place]]))[0] > 0 for place in range(len(data.sizes))]


def count_parameters(plan: Plan, sizes: Sequence[int]) -> int:
    """The model's free parameters for these alphabets: its atoms', less its separators'."""
    signs = Counter({scope: -times for scope, times in plan.links.items()})
    for route, _, scopes in plan.batches:
        for part, sign in signed_marginals(route.marginals).items():
            for scope in scopes[:, list(part)].tolist():
                signs[tuple(scope)] += sign
    return sum(sign * (math.prod(sizes[v] for v in scope) - 1) for scope, sign in signs.items())
