"""`learn_graph`: from data alone to the graph that explains most."""

import math
import numbers
from collections.abc import Hashable, Iterable
from typing import Any

import networkx as nx

from .._utils.errors import TooLargeError, check_choice, check_integer, check_known
from .._utils.progress import progress
from .._utils.text import braces, plural
from ..data import Distribution, count_pairs
from ..information.model import Model
from ..information.source import as_source
from ..structure import Order, collector_paused, decompose, describe_order, variable_set
from .cap import detour, is_capped
from .evidence import evidence_for
from .forest import best_forest
from .moves import Moves, ordered
from .problem import Edge, Problem
from .scoring import Scorer
from .search import Search
from .synergy import completions, set_sizes

Edges = Iterable[Iterable[Hashable]]

_MOST_MODEL_BITS = 20


def learn_graph(
    data: Any,
    *,
    max_atom_size: int | None = 6,
    order: Order = 2,
    alpha: float = 0.05,
    serial: bool = True,
    require: Edges = (),
    forbid: Edges = (),
    rng: Any = None,
) -> nx.Graph:
    """The graph that explains most, with no atom above a cap and no edge that the data lack.

    The search starts from the optimal forest, then adds, removes and exchanges edges, scoring each
    move exactly on the atoms that it touches. Past size 2 it is a local search, and no proof of
    optimality. It costs N² operations a row and N² memory for N binary variables (25,000 at most),
    then a few milliseconds a variable.

    Information measured on the rows that chose the graph is too high: see `assess_learning`.

    Parameters
    ----------
    data : Distribution, DataFrame, array or sparse matrix of samples × variables, or a small Model
    max_atom_size : int or None
        2 gives the optimal forest, 3 glued triangles, more allows squares and larger atoms. None
        allows any atom that can be solved exactly in about two seconds, and can be slow. Under a
        cap, large alphabets can likewise make an atom too costly, which counts as past the cap.
    order : int or "all"
        The largest interaction. Above 2, cliques are glued along faces.
    alpha : float
        The chance of any edge among independent variables, allowing for the number of candidates.
        1 keeps every edge that adds information. The cap or a hidden unit can still induce an edge.
    serial : bool
        Whether `alpha` allows, approximately, for dependence between rows. False counts each row as
        a sample: in a series, `alpha` is then a dial to set by held-out information, and no bound.
    require, forbid : pairs of variables, or an nx.Graph
    rng : seed or numpy Generator
        The search draws no random numbers, so every seed gives the same graph.

    Returns
    -------
    nx.Graph
        With every variable as a node. `G.graph["order"]` is the order, which every analysis then
        uses. `G.graph["learned"]` holds the settings, the sample size "n", and "capped": whether
        the data support a change that the cap ruled out.

    Examples
    --------
    >>> import graphinfo as gi
    >>> G = learn_graph(gi.datasets.autoworkers())
    >>> G.has_edge("mental", "phys"), G.degree["family"], G.graph["learned"]["capped"]
    (True, 0, False)
    """
    cap = math.inf if max_atom_size is None else check_integer("max_atom_size", max_atom_size, 2)
    if isinstance(alpha, bool) or not (isinstance(alpha, numbers.Real) and 0 < alpha <= 1):
        raise ValueError(f"alpha must be above 0 and at most 1, not {alpha!r}.")
    check_choice("serial", serial, (True, False))
    if not (isinstance(order, str) and order == "all"):
        order = check_integer("order", order, 2)
    data = _as_distribution(data)
    names, count = data.variables, len(data.variables)
    required, forbidden = _edges(require, "require", names), _edges(forbid, "forbid", names)
    _check_rules(required, forbidden, names, cap, order)

    top = max(int(min(count if order == "all" else order, cap)), 2)
    n_tests = sum(math.comb(count, size) for size in (2, *set_sizes(count, top)))
    pairs = count_pairs(data.store.rows)
    evidence = evidence_for(data, pairs, float(alpha), n_tests, serial)
    rules = _partners(required, count), _partners(forbidden, count)
    edges, capped = _search(Problem(data, pairs, evidence, top, *rules), required, cap)

    learned = {
        "max_atom_size": None if max_atom_size is None else int(max_atom_size),
        "alpha": float(alpha),
        "serial": bool(serial),
        "capped": capped,
        "n": data.n,
        "required": len(required),
        "forbidden": len(forbidden),
    }
    graph = nx.Graph(order=order, learned=learned)
    graph.add_nodes_from(names)
    graph.add_edges_from((names[one], names[other]) for one, other in edges)
    return graph


def describe_learning(graph: nx.Graph) -> str:
    """How a graph was learned, in a sentence or two."""
    learned = graph.graph["learned"]
    cap = learned["max_atom_size"]
    said = (
        f"Learned {plural(graph.number_of_edges(), 'edge')} among {plural(len(graph), 'variable')} "
        f"{describe_order(graph.graph['order'])}, with max_atom_size={cap} and "
        f"alpha={learned['alpha']:g}."
    )
    limit = "The cost of solving" if cap is None else "The cap"
    return (
        said
        + f" {limit} stopped the search short of changes that the data support." * learned["capped"]
    )


def _as_distribution(data: Any) -> Distribution:
    """Any `data` on one common set of rows. A model becomes its joint table."""
    data = as_source(data).data
    if not isinstance(data, Model):
        return data
    if sum(map(math.log2, data.plan.sizes)) > _MOST_MODEL_BITS:
        raise TooLargeError(
            f"Learning from a model is limited to 2^{_MOST_MODEL_BITS} joint states. "
            "Learn from its samples: model.sample(n)."
        )
    return data.marginal(list(data.variables))


@collector_paused
def _search(problem: Problem, required: list[Edge], cap: float) -> tuple[list[Edge], bool]:
    moves = Moves(problem, {*best_forest(problem), *required}, cap, Scorer(problem, cap))
    if cap > 2:
        with progress("Learning the graph") as bar:
            search = Search(moves, bar)
            search.run()
            for size in set_sizes(len(problem.pairs), problem.order):
                if search.climb(completions(moves, size), with_exchanges=False):
                    search.prune()
            moves = detour(moves, bar)
    return moves.graph.edges(), is_capped(moves)


def _edges(given: Edges, keyword: str, names: tuple[Hashable, ...]) -> list[Edge]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"{keyword} must list pairs of variables, such as [('a', 'b')].")
    position, edges = {name: place for place, name in enumerate(names)}, set()
    for pair in given.edges if isinstance(given, nx.Graph) else given:
        ends = variable_set(pair, f"Each edge in {keyword}=")
        if len(ends) != 2:
            raise ValueError(f"Each edge in {keyword}= must have two variables, unlike {ends!r}.")
        check_known(ends, position, "the data")
        edges.add(ordered(position[ends[0]], position[ends[1]]))
    return sorted(edges)


def _check_rules(
    required: list[Edge],
    forbidden: list[Edge],
    names: tuple[Hashable, ...],
    cap: float,
    order: Order,
) -> None:
    for edge in sorted(set(required) & set(forbidden)):
        raise ValueError(f"{braces(names[end] for end in edge)} is both required and forbidden.")
    graph = nx.Graph((names[one], names[other]) for one, other in required)
    for atom in decompose(graph, order=order).atoms if required else ():
        if len(atom) > cap:
            raise ValueError(
                f"The required edges make the atom {braces(v for v in names if v in atom)}, of "
                f"{len(atom):,} variables. Raise max_atom_size={cap}, or require fewer."
            )


def _partners(edges: list[Edge], count: int) -> list[set[int]]:
    partners: list[set[int]] = [set() for _ in range(count)]
    for one, other in edges:
        partners[one].add(other)
        partners[other].add(one)
    return partners
