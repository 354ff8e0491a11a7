"""The calls that take data and a graph: `connected_information`, `maxent` and `plan`."""

from .._utils.types import Seed
from ..structure import GraphLike, Order
from .conditioning import Covariate, prepare_given
from .models.model import Model
from .planning import Budget, Plan, for_model, make_plan
from .result import ConnectedInformation
from .solving import solve
from .source import DataLike


def connected_information(
    data: DataLike,
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    given: Covariate = None,
    couplings: str = "shared",
    method: str = "auto",
    pseudocount: float = 0.0,
    budget: Budget | None = None,
    device: str = "cpu",
    rng: Seed = None,
    n_jobs: int | None = None,
) -> ConnectedInformation:
    """Return the bits of dependence that a graph explains, in total and atom by atom.

    That is I(G) = Σ H(xᵢ) − H(MED), where the maximum-entropy distribution (MED) has the data's
    marginals on the graph's cliques of at most `order` vertices. Each atom is solved alone, to
    1e-9 bits, at a cost that is exponential in its size or, if that is less, its treewidth.
    `gi.plan` shows the cost beforehand.

    Parameters
    ----------
    data : Distribution, Model, DataFrame, array or sparse matrix
        Samples × variables, or their distribution.
    graph : nx.Graph or list of variable sets, optional
        Its nodes are the variables analysed. By default the complete graph on all of them.
    order : int or "all", optional
        The largest cliques to match. By default `graph.graph["order"]`, or else 2. A list of
        variable sets takes no order.
    given : name or array, optional
        A discrete covariate Z, such as a stimulus: a variable's name, one label for each row, or
        "time" for the position within a trial. The result is then Σ H(xᵢ | Z) − H(MED | Z).
    couplings : {"shared", "separate"}
        Whether only the fields depend on Z, or each of its levels has a model of its own.
    method : {"auto", "exact", "expansion", "sampling"}
        "auto" is exact within the budget. Past it, an atom is estimated by its expansion in motifs
        if that settles, and otherwise by sampling. An estimate carries its error.
    pseudocount : float
        Imaginary samples, this many in all, spread evenly over the joint cells. They keep θ finite.
    budget : Budget, optional
        The time and memory that one exact atom may take: by default two minutes and 4 GB.
    device : {"cpu", "cuda"}
        Where dense atoms are solved. "cuda" needs CuPy, and raises if it finds no GPU.
    rng : seed or Generator, optional
        For sampling.
    n_jobs : int, optional
        Workers for large atoms and chains, as in joblib. The result does not depend on it.

    Returns
    -------
    ConnectedInformation
        With `value`, `atoms`, `separators` and the bias-corrected `corrected`.

    Raises
    ------
    TooLargeError
        If `method` has no route for some atom within the budget.
    ConvergenceError
        If a fit does not reach its accuracy.

    References
    ----------
    Schneidman, Still, Berry and Bialek, Network information and connected correlations, Physical
    Review Letters 91, 238701, 2003.

    Miyagawa, Teramoto, Li and Komatsuzaki, Decomposability of multivariate interactions, Complex
    Systems 20(2), 2011.

    Examples
    --------
    >>> import graphinfo as gi, networkx as nx
    >>> square = nx.cycle_graph(["smoke", "mental", "phys", "systol"])
    >>> round(gi.connected_information(gi.datasets.autoworkers(), square).value, 6)
    0.276969
    """
    source, family = prepare_given(data, graph, order, pseudocount, given, couplings)
    planned = make_plan(family, source.sizes, method, device, budget)
    return ConnectedInformation(solve(planned, source, rng, n_jobs))


def maxent(
    data: DataLike,
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    given: Covariate = None,
    couplings: str = "shared",
    method: str = "auto",
    pseudocount: float = 0.0,
    budget: Budget | None = None,
    device: str = "cpu",
    rng: Seed = None,
    n_jobs: int | None = None,
) -> Model:
    """Return the maximum-entropy distribution that has the data's marginals on a graph.

    Parameters
    ----------
    data : Distribution, Model, DataFrame, array or sparse matrix
        Samples × variables, or their distribution.
    graph, order, given, couplings, method, pseudocount, budget, device, rng, n_jobs
        As for `connected_information`. The expansion gives no model, so it is not used.

    Returns
    -------
    Model
        With `given`, the covariate is its last variable, and the couplings of the others with it
        are their fields at each level.

    Examples
    --------
    >>> import graphinfo as gi
    >>> model = gi.maxent(gi.datasets.autoworkers(), [("mental", "phys")])
    >>> round(model.theta["mental", "phys"], 3)
    -2.799
    """
    source, family = prepare_given(data, graph, order, pseudocount, given, couplings)
    planned = for_model(make_plan(family, source.sizes, method, device, budget))
    return solve(planned, source, rng, n_jobs).model


def plan(
    data: DataLike,
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    given: Covariate = None,
    couplings: str = "shared",
    method: str = "auto",
    budget: Budget | None = None,
    device: str = "cpu",
) -> Plan:
    """Return each atom's route, memory and rough time, with nothing counted or fitted.

    What `connected_information` would refuse is refused here too.

    Parameters
    ----------
    data : Distribution, Model, DataFrame, array or sparse matrix
        Samples × variables, or their distribution.
    graph, order, given, couplings, method, budget, device
        As for `connected_information`.

    Returns
    -------
    Plan
        With `seconds`, `memory` and a row for each atom.

    Examples
    --------
    >>> import graphinfo as gi
    >>> gi.plan(gi.datasets.autoworkers()).to_frame()["route"].tolist()
    ['full table']
    """
    source, family = prepare_given(data, graph, order, 0.0, given, couplings)
    return make_plan(family, source.sizes, method, device, budget)
