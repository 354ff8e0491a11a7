"""Small graphs on the vertices 0..k−1. The same few recur in a search, so all is cached."""

import functools
import itertools
import math
from typing import NamedTuple

import networkx as nx

from ...data.tables import Scope
from ...structure.atoms import AtomTree, split
from ...structure.family import Family, as_family
from .problem import Edge

_remembered = functools.lru_cache(maxsize=1 << 15)


class Shape(NamedTuple):
    """A graph, with its edges sorted, at an order."""

    size: int
    edges: tuple[Edge, ...]
    order: int

    def toggled(self, *edges: Edge) -> "Shape":
        """With each of these edges removed if present, and added if absent."""
        return Shape(self.size, tuple(sorted(set(self.edges) ^ set(edges))), self.order)

    def within(self, vertices: Scope) -> "Shape":
        place = {vertex: number for number, vertex in enumerate(vertices)}
        edges = [(place[a], place[b]) for a, b in self.edges if a in place and b in place]
        return Shape(len(vertices), tuple(edges), self.order)


def family_of(shape: Shape) -> Family:
    graph = nx.empty_graph(shape.size)
    graph.add_edges_from(shape.edges)
    return as_family(graph, shape.order)


@_remembered
def atoms_of(shape: Shape) -> AtomTree:
    return split(family_of(shape))


@_remembered
def largest_atom(shape: Shape) -> int:
    return max(map(len, atoms_of(shape).atoms))


@_remembered
def marginals_of(shape: Shape) -> tuple[Scope, ...]:
    return tuple(family_of(shape).marginals(range(shape.size)))


@_remembered
def cliques_of(shape: Shape) -> frozenset[Scope]:
    """The sets of two or more vertices that have an interaction."""
    return frozenset(
        subset
        for marginal in marginals_of(shape)
        for size in range(2, len(marginal) + 1)
        for subset in itertools.combinations(marginal, size)
    )


@_remembered
def parameters(shape: Shape, freedoms: tuple[int, ...]) -> int:
    """The number of interaction parameters, given each vertex's number of states less one."""
    return sum(math.prod([freedoms[vertex] for vertex in clique]) for clique in cliques_of(shape))


@_remembered
def difference(before: Shape, after: Shape) -> tuple[tuple[int, Scope, Shape], ...]:
    """I(after) − I(before), as multiples of the information of atoms and separators."""
    times: dict[tuple[Scope, Shape], int] = {}
    for sign, shape in ((-1, before), (1, after)):
        tree = atoms_of(shape)
        for factor, parts in ((sign, tree.atoms), (-sign, tree.separators)):
            for part in parts:
                if len(part) > 1:
                    key = part, shape.within(part)
                    times[key] = times.get(key, 0) + factor
    return tuple((factor, *key) for key, factor in times.items() if factor)


@_remembered
def exchanges(shape: Shape, new: Edge, cap: float) -> tuple[Edge, ...]:
    """The edges whose removal would make room for `new`."""
    return tuple(old for old in shape.edges if largest_atom(shape.toggled(new, old)) <= cap)
