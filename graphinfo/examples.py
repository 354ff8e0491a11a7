"""Graphs and distributions to experiment with."""

import math
import numbers
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import product
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from ._utils.errors import TooLargeError, check_choice, check_integer, check_known
from .data import Distribution, Joint
from .information.forward import model_from_theta
from .information.given_terms import key_names, read_terms
from .information.model import Model
from .information.planning import make_plan
from .information.table_terms import Alphabets, Names, subsets
from .structure import GraphLike, Order, as_family

__all__ = ["PAPER_FIGURES", "from_theta", "gate", "ising", "paper_graph", "random_model"]

_NUMBERED_EDGES = {
    "1a": "12",
    "1b": "12 23 13",
    "1c": "12 23",
    "2": "12 23",
    "3": "12 24 34 13 35 46 56",
    "4a": "12 13 24 34",
    "4b": "13 15 23 25 34 45",
    "4c": "12 13 14 15 23 24 25 35 45",
}
PAPER_FIGURES = ("1a", "1b", "1c", "1d", "2", "3", "4a", "4b", "4c")

_GATES = {
    "and": all,
    "or": any,
    "xor": lambda bits: sum(bits) % 2,
    "nand": lambda bits: not all(bits),
    "nor": lambda bits: not any(bits),
    "xnor": lambda bits: 1 - sum(bits) % 2,
}
_MOST_GATE_INPUTS = 20
_MOST_CELLS = 1 << 22


def paper_graph(figure: str | int) -> nx.Graph:
    """The graph in a figure of Miyagawa et al. (2011), by its name in `PAPER_FIGURES`.

    Vertices are the paper's numbers. Figure 1d has the names x, y, y_c, y_d, z_c and z_d, and only
    its solid edges: the dotted ones, which may or may not be there, are in `graph.graph["dotted"]`.

    Examples
    --------
    >>> list(paper_graph("4a").edges)
    [(1, 2), (1, 3), (2, 4), (3, 4)]
    """
    name = str(figure)
    check_choice("figure", name, PAPER_FIGURES)
    graph = nx.Graph(name=f"Figure {name}")
    if name == "1d":
        graph.add_edges_from([("x", "y"), ("x", "y_c"), ("x", "y_d"), ("y", "y_c"), ("y", "z_c")])
        graph.add_node("z_d")
        graph.graph["dotted"] = list(nx.complete_graph(["y_c", "y_d", "z_c", "z_d"]).edges)
        return graph
    edges = [(int(one), int(other)) for one, other in map(tuple, _NUMBERED_EDGES[name].split())]
    graph.add_nodes_from(range(1, max(3, *map(max, edges)) + 1))
    graph.add_edges_from(edges)
    return graph


def gate(name: str, inputs: int = 2) -> Distribution:
    """Fair, independent input bits 1..k, and as variable k + 1 their logic gate's output.

    `name` is "and", "or", "xor", "nand", "nor" or "xnor". The table has 2^(k+1) cells.

    Examples
    --------
    >>> gate("xor").multi_information()
    1.0
    """
    name = name.lower() if isinstance(name, str) else name
    check_choice("name", name, tuple(_GATES))
    if check_integer("inputs", inputs, 1) > _MOST_GATE_INPUTS:
        raise TooLargeError(f"A gate takes at most {_MOST_GATE_INPUTS} inputs, not {inputs:,}.")
    outputs = np.array([*map(_GATES[name], product((0, 1), repeat=inputs))], dtype=int)
    table = np.eye(2)[outputs].reshape([2] * (inputs + 1)) / len(outputs)
    states: Alphabets = dict.fromkeys(range(1, inputs + 2), (0, 1))
    return Distribution(tuple(states), states, Joint(table), "probabilities")


def from_theta(
    theta: Mapping[Any, Any],
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    states: Mapping[Hashable, Any] | None = None,
    coding: str | None = None,
) -> Model:
    """The exact model with log P = Σ θ·(the product of its variables) − ψ (eq. 14).

    No joint table is made, so the cost is that of the atoms, as `gi.plan` would give it.

    Parameters
    ----------
    theta, states, coding
        As for `gi.coordinates.from_theta`, but every θ must be finite.
    graph, order : optional
        The model's graph, whose cliques must hold every θ. By default it is that of the θ given.

    Examples
    --------
    >>> chain = from_theta({(i, i + 1): 1.0 for i in range(999)}, coding="±1")
    >>> round(chain.entropy, 3)
    527.538
    """
    family = None if graph is None else as_family(graph, order)
    terms = read_terms("θ", theta, states, coding, family.variables if family else ())
    arrays = terms.arrays()
    family = family or as_family([*((name,) for name in terms.states), *arrays], order)
    check_known(terms.states, family.index, "the graph")
    _check_cells(math.prod(len(terms.states[name]) for name in names) for names in arrays)
    binary = (0, 1) if terms.coding == "0/1" else (-1, 1)
    alphabets = {name: terms.states.get(name, binary) for name in family.variables}
    return model_from_theta(family, arrays if binary == (0, 1) else _zero_one(arrays), alphabets)


def _check_cells(cells: Iterable[int]) -> None:
    if sum(cells) > _MOST_CELLS:
        raise TooLargeError(
            f"This model's interactions are too large: their tables have over {_MOST_CELLS:,} "
            "cells. Lower the order, or use fewer of them."
        )


def _zero_one(spin_terms: Mapping[Names, np.ndarray]) -> dict[Names, float]:
    """The same log P in 0/1 coding, by putting 2x − 1 for each spin."""
    terms: defaultdict[Names, float] = defaultdict(float)
    for names, value in spin_terms.items():
        for part in subsets(names):
            terms[part] += value.item() * 2 ** len(part) * (-1) ** (len(names) - len(part))
    return terms


def ising(fields: Any, couplings: Any, *, coding: str = "±1") -> Model:
    """The exact model with log P = Σ hᵢ·sᵢ + Σ Jᵢⱼ·sᵢ·sⱼ − ψ, each pair counted once.

    Parameters
    ----------
    fields : mapping from variables to h, or a vector, or one number for all
    couplings : mapping from pairs to J, or a symmetric matrix with a zero diagonal
        In a matrix, the variables are 0..N−1 and a zero is no edge. A DataFrame names them.
    coding : "±1" or "0/1"
        The values that each s takes.

    Examples
    --------
    >>> ising(0, {("a", "b"): np.log(3) / 2}).marginal(["a", "b"]).to_table().round(3).tolist()
    [[0.375, 0.125], [0.125, 0.375]]
    """
    graph = _weighted_graph(couplings)
    if isinstance(fields, numbers.Real):
        fields = dict.fromkeys(graph, fields)
    elif not hasattr(fields, "items"):
        fields = dict(enumerate(fields))
        if not set(graph) <= set(fields):
            raise ValueError(
                f"A vector of fields is for the variables 0..{len(fields) - 1}, but the couplings "
                "name others. Give a field for each, or a mapping from variables to fields."
            )
    ordered = nx.empty_graph([name for name, _ in fields.items()])
    ordered.update(graph)
    # Refuses before any θ is read.
    make_plan(as_family(ordered), [2] * len(ordered), "exact", has_options=False)
    # Sets of one, so that the field of a variable named (0, 1) is not the coupling of 0 and 1.
    theta: dict[Any, Any] = {frozenset([name]): field for name, field in fields.items()}
    theta |= {frozenset(pair): weight for *pair, weight in graph.edges(data="weight")}
    return from_theta(theta, ordered, coding=coding)


def _weighted_graph(couplings: Any) -> nx.Graph:
    graph = nx.Graph()
    if isinstance(couplings, Mapping):
        for pair, weight in couplings.items():
            is_pair = isinstance(pair, tuple | frozenset) and len(pair) == len(set(pair)) == 2
            if not is_pair or graph.has_edge(*pair):
                raise ValueError(f"Each coupling needs its own pair of variables, unlike {pair!r}.")
            graph.add_edge(*key_names(pair, {}), weight=weight)
        return graph
    if isinstance(couplings, nx.Graph):
        raise TypeError('For a weighted graph, pass nx.get_edge_attributes(graph, "weight").')
    matrix = sparse.csr_array(couplings, dtype=float) if np.ndim(couplings) == 2 else None
    if matrix is None or not _is_symmetric(matrix) or matrix.diagonal().any():
        raise ValueError(
            "A matrix of couplings must be finite and symmetric, with a zero diagonal. "
            "If J holds each pair once, pass J + J.T."
        )
    upper = sparse.coo_array(sparse.triu(matrix))
    _check_cells([4 * upper.nnz])
    names = list(getattr(couplings, "columns", range(matrix.shape[0])))
    graph.add_nodes_from(names)
    entries = zip(upper.row, upper.col, upper.data, strict=True)
    graph.add_weighted_edges_from((names[i], names[j], value) for i, j, value in entries if value)
    return graph


def _is_symmetric(matrix: sparse.csr_array) -> bool:
    return matrix.shape[0] == matrix.shape[1] and np.allclose((matrix - matrix.T).data, 0)


def random_model(
    graph: GraphLike,
    *,
    order: Order | None = None,
    states: int = 2,
    scale: float = 1.0,
    rng: Any = None,
) -> Model:
    """An exact model on a graph, with every θ that it allows drawn from N(0, `scale`²).

    Each variable has `states` states, and θ is in 0/1 coding. The cost is that of the atoms.

    Examples
    --------
    >>> random_model(nx.ladder_graph(50), rng=0).sample(1000, rng=1).shape
    (1000, 100)
    """
    family, size = as_family(graph, order), check_integer("states", states, 2)
    if not (isinstance(scale, numbers.Real) and 0 <= scale < math.inf):
        raise ValueError(f"scale must be a number of at least 0, not {scale!r}.")
    # Refuses before any θ is drawn.
    make_plan(family, [size] * len(family.variables), "exact", has_options=False)
    marginals = list(family.marginals(range(len(family.variables))))
    _check_cells(size ** len(marginal) for marginal in marginals)
    generator = np.random.default_rng(rng)
    parts = dict.fromkeys(part for marginal in marginals for part in subsets(marginal))
    theta = {
        family.labels(part): generator.normal(0, scale, [size - 1] * len(part)) for part in parts
    }
    return model_from_theta(family, theta, dict.fromkeys(family.variables, tuple(range(size))))
