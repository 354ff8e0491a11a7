"""The share of the multi-information that a model explains."""

import math
from typing import NamedTuple

from ..structure import as_family
from .bias import correct
from .planning import make_plan
from .solving import Solution, solve


class Explained(NamedTuple):
    """I(G) as a share of the multi-information, or None and the reason for withholding it."""

    share: float | None
    reason: str | None


def share_explained(solution: Solution) -> Explained:
    """Return I(G) over the multi-information, both corrected for bias if the data are a sample."""
    source = solution.source
    part = correct(solution)
    if source.data.n is not None and part.reason is not None:
        return Explained(None, part.reason)
    saturated = as_family(None, "all", variables=source.variables)
    whole = solve(make_plan(saturated, source.sizes), source)
    numerator, total, noise = float(solution.total[0]), float(whole.total[0]), 1e-9
    if source.data.n is not None:
        terms, reason, _ = correct(whole)
        if reason is not None:
            return Explained(None, "the joint table is too sparse to estimate it")
        chance, bias = terms.total("chance"), total - terms.total("corrected")
        df = min(math.prod(source.sizes), 2 * math.log(2) * source.data.n * chance + 1)
        numerator, total = part.terms.total("corrected"), terms.total("corrected")
        noise = max(4 * chance * math.sqrt(2 / df), bias / 2, noise)
    if total <= noise:
        return Explained(None, "it is too small to tell from chance")
    return Explained(min(max(numerator / total, 0.0), 1.0), None)
