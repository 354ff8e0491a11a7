"""Connected information order by order (eqs. 8 and 9)."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import TooLargeError, check_integer
from .._utils.progress import progress
from ..data import NATS_PER_BIT
from ..structure import Family, GraphLike
from .bias import TOO_SPARSE, NoCorrection, design_for, estimate_bias
from .planning import Budget, Plan, make_plan
from .solving import Solution, solve
from .source import prepare

_NOISE_TO_SPREAD, _NOISE_TO_VALUE = 0.6, 0.25  # the most, by either measure, for a corrected order


def spectrum(
    data: Any,
    graph: "GraphLike | None" = None,
    *,
    max_order: int | None = None,
    correct: bool = True,
    pseudocount: float = 0.0,
    budget: Budget | None = None,
    device: str = "cpu",
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """I⁽²⁾, I⁽³⁾, …: what each order adds to the connected information, in bits, solved exactly.

    The rows run to `max_order`, by default the size of the graph's largest clique. "value" is the
    increase and "cumulative" the total so far, which on the complete graph ends at the
    multi-information. Other arguments are as for `connected_information`.

    For samples and counts, unless `correct=False`, "chance" is the increase that independent
    variables would show and "corrected" the increase less its bias. Where they are NaN,
    `.attrs["correction_reason"]` says why.

    Examples
    --------
    >>> xor = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
    >>> spectrum(xor)["value"].round(9).to_dict()
    {2: 0.0, 3: 1.0}
    """
    if max_order is not None:
        check_integer("max_order", max_order, 2)
    source, family = prepare(data, graph, None, pseudocount)
    if family.order is None:
        raise ValueError(
            "A spectrum runs over the orders of a graph: pass an nx.Graph, not a list."
        )
    plans = _plans(family, source.sizes, max_order, device, budget)
    solutions = [solve(plan, source, n_jobs=n_jobs) for plan in progress("Orders", plans)]
    totals = [solution.total[0] for solution in solutions]
    cumulative = np.maximum.accumulate(totals)  # rounding must not make an increase negative
    frame = pd.DataFrame(
        {"value": np.diff(cumulative, prepend=0), "cumulative": cumulative},
        index=pd.RangeIndex(2, len(plans) + 2, name="order"),
    )
    if correct and source.data.n is not None:
        _add_corrections(frame, solutions)
    return frame


def _add_corrections(frame: pd.DataFrame, solutions: list[Solution]) -> None:
    frame["chance"] = frame["corrected"] = np.nan
    try:
        design = design_for(solutions[0])
    except NoCorrection as reason:
        frame.attrs["correction_reason"] = str(reason)
        return
    biases = [estimate_bias(solution, design) for solution in solutions]
    chance = np.maximum.accumulate([bias.chance[0] for bias in biases])
    added = np.diff([bias.bias[0] for bias in biases], prepend=0)
    # A difference between orders can be small beside what their sparse cells leave uncertain.
    noise = np.sqrt([0, *(bias.variance[0] for bias in biases[1:])])
    unit = np.array([bias.effect[0] for bias in biases]) / (solutions[0].source.data.n or 1)
    spread = np.sqrt(unit / NATS_PER_BIT * (np.abs(added) + 2 * frame["value"]))
    corrected = frame["value"] - added
    tolerated = np.maximum(_NOISE_TO_SPREAD * spread, _NOISE_TO_VALUE * corrected)
    is_clear = (noise == 0) | (noise <= tolerated)
    frame["chance"] = np.where(is_clear, np.diff(chance, prepend=0), np.nan)
    frame["corrected"] = np.where(is_clear, corrected, np.nan)
    frame.attrs["assumption"] = design.assumption
    if frame["corrected"].isna().any():
        frame.attrs["correction_reason"] = TOO_SPARSE


def _plans(
    family: Family,
    sizes: tuple[int, ...],
    max_order: int | None,
    device: str,
    budget: Budget | None,
) -> list[Plan]:
    """Every order is planned first, so that one which is out of reach is refused at once."""
    plans: list[Plan] = []
    for order in range(2, max(min(max_order or len(sizes), len(sizes)), 2) + 1):
        at_order = family.with_order(order)
        if plans and max_order is None and not _has_clique(at_order, plans[-1], order):
            break
        try:
            plans.append(make_plan(at_order, sizes, "exact", device, budget))
        except TooLargeError as error:
            shorter = f" Or stop sooner, with max_order={order - 1}." if plans else ""
            raise TooLargeError(f"At order {order}: {error}{shorter}") from None
    return plans


def _has_clique(family: Family, previous: Plan, size: int) -> bool:
    atoms = (atom for atom in previous.decomposition.atom_tree.atoms if len(atom) >= size)
    return any(len(scope) == size for atom in atoms for scope in family.marginals(atom))
