"""Whether a run of the chains supports an estimate, and with what error."""

from typing import NamedTuple

import numpy as np

from ..._utils.errors import ConvergenceError
from .normaliser import Estimate

LEAST_TRIPS = 8  # round trips by the median chain; every chain must make a quarter as many
LOOSEST = 5  # a fit that runs out of work may keep a gap of this many goals

_ADVICE = (
    "This happens when couplings are very strong, or rows are few for the number of variables. "
    "Use fewer variables, or let gi.learn_graph find a graph with small atoms."
)


class Verdict(NamedTuple):
    """The entropy is about `dual - gap`. Everything is in nats."""

    dual: float
    gap: float  # noise inflates it and damping shrinks it, so all of it counts as error
    doubt: float  # the least gap that the step before makes likely
    partition: Estimate
    goal: float  # the standard error aimed at
    trips: np.ndarray  # by each chain

    def __str__(self) -> str:
        return (
            f"dual {self.dual:.5f} ± {self.partition.error:.5f}, gap {self.gap:.5f}, "
            f"{self.trips.min()} to {self.trips.max()} round trips"
        )

    @property
    def error(self) -> float:
        return float(np.hypot(self.partition.error, max(self.gap, self.doubt)))

    @property
    def is_mixed(self) -> bool:
        return bool(np.median(self.trips) >= LEAST_TRIPS and self.trips.min() >= LEAST_TRIPS / 4)

    @property
    def is_precise(self) -> bool:
        return self.is_mixed and self.error <= self.goal

    def check(self) -> None:
        """Raise unless the error can be trusted, even if it is above the goal."""
        if not self.is_mixed:
            raise ConvergenceError(
                f"The chains did not mix: the slowest made {self.trips.min()} round trips between "
                f"modes and the median {np.median(self.trips):.0f}, where {LEAST_TRIPS // 4} and "
                f"{LEAST_TRIPS} are needed. {_ADVICE}"
            )
        if not self.gap <= LOOSEST * self.goal:
            raise ConvergenceError(
                "Sampling did not match the marginals: the entropy could still fall by about "
                f"{self.gap / np.log(2):.2g} bits, where {LOOSEST * self.goal / np.log(2):.2g} is "
                f"allowed. {_ADVICE}"
            )
