"""Small graphs on the vertices 0..k−1. The same few recur in a search, so all is cached."""

import functools
import itertools
import math
from typing import NamedTuple

import networkx as nx

from ..data import Scope
from ..structure import AtomTree, Family, as_family, split
from .problem import Edge

_remembered = functools.lru_cache(maxsize=1 << 15)


class Motif(NamedTuple):
    """A graph, with its edges sorted, at an order."""

    size: int
    edges: tuple[Edge, ...]
    order: int

    def toggled(self, *edges: Edge) -> "Motif":
        """With each of these edges removed if present, and added if absent."""
        return Motif(self.size, tuple(sorted(set(self.edges) ^ set(edges))), self.order)

    def within(self, vertices: Scope) -> "Motif":
        place = {vertex: number for number, vertex in enumerate(vertices)}
        edges = [(place[a], place[b]) for a, b in self.edges if a in place and b in place]
        return Motif(len(vertices), tuple(edges), self.order)


def family_of(motif: Motif) -> Family:
    graph = nx.empty_graph(motif.size)
    graph.add_edges_from(motif.edges)
    return as_family(graph, motif.order)


@_remembered
def atoms_of(motif: Motif) -> AtomTree:
    return split(family_of(motif))


@_remembered
def largest_atom(motif: Motif) -> int:
    return max(map(len, atoms_of(motif).atoms))


@_remembered
def marginals_of(motif: Motif) -> tuple[Scope, ...]:
    return tuple(family_of(motif).marginals(range(motif.size)))


@_remembered
def cliques_of(motif: Motif) -> frozenset[Scope]:
    """The sets of two or more vertices that have an interaction."""
    return frozenset(
        subset
        for marginal in marginals_of(motif)
        for size in range(2, len(marginal) + 1)
        for subset in itertools.combinations(marginal, size)
    )


@_remembered
def parameters(motif: Motif, freedoms: tuple[int, ...]) -> int:
    """The number of interaction parameters, given each vertex's number of states less one."""
    return sum(math.prod([freedoms[vertex] for vertex in clique]) for clique in cliques_of(motif))


@_remembered
def difference(before: Motif, after: Motif) -> tuple[tuple[int, Scope, Motif], ...]:
    """I(after) − I(before), as multiples of the information of atoms and separators."""
    times: dict[tuple[Scope, Motif], int] = {}
    for sign, motif in ((-1, before), (1, after)):
        tree = atoms_of(motif)
        for factor, parts in ((sign, tree.atoms), (-sign, tree.separators)):
            for part in parts:
                if len(part) > 1:
                    key = part, motif.within(part)
                    times[key] = times.get(key, 0) + factor
    return tuple((factor, *key) for key, factor in times.items() if factor)


@_remembered
def exchanges(motif: Motif, new: Edge, cap: float) -> tuple[Edge, ...]:
    """The edges whose removal would make room for `new`."""
    return tuple(old for old in motif.edges if largest_atom(motif.toggled(new, old)) <= cap)
