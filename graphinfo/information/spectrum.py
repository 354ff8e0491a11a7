"""Connected information order by order (eqs. 8 and 9)."""

import numpy as np
import pandas as pd

from .._utils.errors import Hint, InputError, TooLargeError, check_integer
from .._utils.progress import progress
from ..structure import Family, GraphLike
from .corrections.bias import TOO_SPARSE, design_or_reason, estimate_bias, most_possible
from .planning import Budget, Plan, make_plan
from .solving import Solution, solve
from .source import DataLike, prepare


def spectrum(
    data: DataLike,
    graph: "GraphLike | None" = None,
    *,
    max_order: int | None = None,
    correct: bool = True,
    pseudocount: float = 0.0,
    budget: Budget | None = None,
    device: str = "cpu",
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Return I⁽²⁾, I⁽³⁾, …: what each order adds to the connected information, solved exactly.

    Parameters
    ----------
    data : Distribution, Model, DataFrame, array or sparse matrix
        Samples, counts or probabilities.
    graph : nx.Graph, optional
        By default the complete graph on all the variables.
    max_order : int, optional
        The last order. By default the size of the graph's largest clique.
    correct : bool
        Whether to add the columns "chance" and "corrected", for samples and counts.
    pseudocount, budget, device, n_jobs
        As for `connected_information`.

    Returns
    -------
    DataFrame
        In bits, by order. "value" is the increase and "cumulative" the total so far, which on the
        complete graph ends at the multi-information. "chance" is the increase that independent
        variables would show, and "corrected" the increase minus its bias. Where that is NaN,
        `.attrs["correction_reason"]` says why.

    Raises
    ------
    TooLargeError
        If an order cannot be solved exactly within the budget.

    References
    ----------
    .. [1] E. Schneidman, S. Still, M. J. Berry and W. Bialek (2003), "Network information and
       connected correlations", Physical Review Letters 91, 238701.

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
        raise InputError("A spectrum runs over the orders of a graph, and a list has no order.")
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
    design = design_or_reason(solutions[0])
    if isinstance(design, str):
        frame.attrs["correction_reason"] = design
        return
    biases = [estimate_bias(solution, design) for solution in solutions]
    chance = np.maximum.accumulate([bias.chance[0] for bias in biases])
    corrected = frame["cumulative"] - [bias.bias[0] for bias in biases]
    frame["chance"] = np.diff(chance, prepend=0)
    frame["corrected"] = np.diff(
        corrected.clip(upper=most_possible(solutions[0].plan)[0]), prepend=0
    )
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
    """Return every order's plan, so that one which is out of reach is refused before any fit."""
    plans: list[Plan] = []
    for order in range(2, max(min(max_order or len(sizes), len(sizes)), 2) + 1):
        at_order = family.with_order(order)
        if plans and max_order is None and not _has_clique(at_order, plans[-1], order):
            break
        try:
            plans.append(make_plan(at_order, sizes, "exact", device, budget))
        except TooLargeError as error:
            hints = [Hint("stop sooner", max_order=order - 1)] if plans else []
            raise TooLargeError(f"At order {order}: {error.cause}", *hints, *error.hints) from None
    return plans


def _has_clique(family: Family, previous: Plan, size: int) -> bool:
    atoms = (atom for atom in previous.decomposition.atom_tree.atoms if len(atom) >= size)
    return any(len(scope) == size for atom in atoms for scope in family.marginals(atom))
