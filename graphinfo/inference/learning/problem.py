"""What one search is asked, with variables as positions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.distribution import Distribution
from ...data.pairs import Pairs
from .evidence import Evidence

Edge = tuple[int, int]  # the lower position first


@dataclass(frozen=True, eq=False)
class Problem:
    """`required` and `forbidden` hold each variable's partners. `order` is a number here."""

    data: Distribution
    pairs: Pairs
    evidence: Evidence
    order: int
    required: list[set[int]]
    forbidden: list[set[int]]

    @cached_property
    def freedoms(self) -> np.ndarray:
        """For each variable, the number of states that occur, less one."""
        occurring = self.pairs.by_variable(1 * (self.pairs.means[1:] > 0))
        return occurring + (self.pairs.reference_shares > 1e-12) - 1
