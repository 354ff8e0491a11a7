"""The share of the multi-information that a model explains."""

import math
from typing import NamedTuple

from ...data import NATS_PER_BIT
from ...structure import as_family
from ..planning import make_plan
from ..solving import Solution, solve
from .bias import MOST_CELLS, TOO_SPARSE, design_or_reason, estimate_bias

_STANDARD_ERRORS = 4  # by which the multi-information must exceed chance
_NEGLIGIBLE = 1e-9  # bits: the accuracy of a fit


class Explained(NamedTuple):
    """I(G) as a share of the multi-information, or None and the reason for withholding it."""

    share: float | None
    reason: str | None


def share_explained(solution: Solution) -> Explained:
    """Return I(G) over the multi-information, both corrected for bias if the data are a sample."""
    source, n = solution.source, solution.source.data.n
    if solution.plan.is_conditional:
        return Explained(None, "it is not defined given a covariate")
    if math.prod(source.sizes) > MOST_CELLS:
        return Explained(None, f"the joint table has more than {MOST_CELLS:,} cells")
    design = None if n is None else design_or_reason(solution)
    if isinstance(design, str):
        return Explained(None, design)
    saturated = as_family(None, "all", variables=source.variables)
    whole = solve(make_plan(saturated, source.sizes), source)
    part, total, least = float(solution.total[0]), float(whole.total[0]), _NEGLIGIBLE
    if design is not None and n is not None:
        of_whole = estimate_bias(whole, design)
        bias = float(of_whole.bias[0])
        if math.isnan(bias):
            return Explained(None, "the joint table is too sparse to estimate it")
        part, total = part - float(estimate_bias(solution, design).bias[0]), total - bias
        if math.isnan(part):
            return Explained(None, TOO_SPARSE)
        # Among independent variables, the value is a χ² whose mean is the bias.
        variance = abs(bias) * of_whole.effect[0] / (n * NATS_PER_BIT) + of_whole.variance[0]
        least += _STANDARD_ERRORS * math.sqrt(variance)
    if total <= least:
        return Explained(None, "the multi-information is too small to tell from chance")
    return Explained(min(max(part / total, 0.0), 1.0), None)
