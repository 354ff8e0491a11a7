"""What one search is asked, with variables as positions."""

from dataclasses import dataclass

from ..data import Distribution, Pairs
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
