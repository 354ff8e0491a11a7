"""The former form of `design_effect.pair_bound`, until the graph search has moved to it."""

from typing import Any, NamedTuple

from .design_effect import PairBound, pair_bound


class Inflation(NamedTuple):
    effects: Any
    strengths: Any
    weights: Any

    def of_pairs(self, one: Any, other: Any) -> Any:
        return PairBound(*self).of_pairs(one, other)


def inflation_of(data: Any, times: Any) -> Inflation:
    bound = pair_bound(data, serial=times is not None)
    return Inflation(bound.effects, bound.strengths, bound.weights)
