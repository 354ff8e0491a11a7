"""The calls that take data and a graph: `plan`, `maxent` and `connected_information`."""

from typing import Any

from ..structure import GraphLike, Order
from .model import Model
from .planning import Budget, Plan, make_plan
from .result import ConnectedInformation
from .solving import solve
from .source import prepare


def connected_information(
    data: Any,
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    method: str = "auto",
    pseudocount: float = 0.0,
    budget: Budget | None = None,
    device: str = "cpu",
    rng: Any = None,
    n_jobs: int | None = None,
) -> ConnectedInformation:
    """I(G) = Σ H(xᵢ) − H(MED) in bits, in total and atom by atom.

    The MED is the distribution of greatest entropy that has the data's marginals on the graph's
    cliques of at most `order` vertices. Each atom is solved alone, to 1e-9 bits, at a cost that is
    exponential in its size or, if that is less, its treewidth; `gi.plan` shows it beforehand.

    Parameters
    ----------
    data : Distribution, Model, DataFrame, or array or sparse matrix of samples × variables
    graph : nx.Graph or list of variable sets, optional
        Its nodes are the variables analysed. By default the complete graph on all of them.
    order : int or "all", optional
        By default `graph.graph["order"]`, or else 2. A list takes none.
    method : "auto", "exact" or "sampling"
        "auto" is exact within the budget and estimates a pairwise atom past it by sampling, with
        an error; "exact" refuses such an atom; "sampling" estimates every unsaturated atom.
    pseudocount : float
        Imaginary samples, this many in all, spread evenly over the joint cells. They keep θ finite.
    budget : gi.Budget, optional
        The time and memory that one exact atom may take: by default two minutes and 4 GB.
    device : "cpu" or "cuda"
        Where dense atoms are solved. "cuda" needs CuPy, and raises if it finds no GPU.
    rng : seed or numpy Generator, for sampling.
    n_jobs : int, optional
        Workers for large atoms and chains, as in joblib. The result does not depend on it.

    Examples
    --------
    >>> import graphinfo as gi, networkx as nx
    >>> square = nx.cycle_graph(["smoke", "mental", "phys", "systol"])
    >>> round(gi.connected_information(gi.datasets.autoworkers(), square).value, 6)
    0.276969
    """
    source, family = prepare(data, graph, order, pseudocount)
    planned = make_plan(family, source.sizes, method, device, budget)
    return ConnectedInformation(solve(planned, source, rng, n_jobs))


def maxent(
    data: Any,
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    method: str = "auto",
    pseudocount: float = 0.0,
    budget: Budget | None = None,
    device: str = "cpu",
    rng: Any = None,
    n_jobs: int | None = None,
) -> Model:
    """The maximum-entropy distribution (eq. 13). Arguments are as for `connected_information`.

    Examples
    --------
    >>> import graphinfo as gi
    >>> model = gi.maxent(gi.datasets.autoworkers(), [("mental", "phys")])
    >>> round(model.theta["mental", "phys"], 3)
    -2.799
    """
    source, family = prepare(data, graph, order, pseudocount)
    return solve(make_plan(family, source.sizes, method, device, budget), source, rng, n_jobs).model


def plan(
    data: Any,
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    method: str = "auto",
    budget: Budget | None = None,
    device: str = "cpu",
) -> Plan:
    """Each atom's route, memory and rough time, with nothing counted or fitted.

    Arguments are as for `connected_information`, and what that would refuse is refused here too.

    Examples
    --------
    >>> import graphinfo as gi
    >>> gi.plan(gi.datasets.autoworkers()).to_frame()["route"].tolist()
    ['full table']
    """
    source, family = prepare(data, graph, order)
    return make_plan(family, source.sizes, method, device, budget)
