"""Splitting a family of marginals into its tree of atoms.

At order 2 the atoms come from `pairwise_atoms`. At higher orders the graph is split at every clique
(Tarjan, "Decomposition by clique separators", Discrete Mathematics 55, 1985), and the splits at
cliques that the model does not match are then undone.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .adjacency import (
    Adjacency,
    breadth_first,
    collector_paused,
    maximum_cardinality,
    subgraph,
    way_back,
)
from .chordal import chordality
from .family import Family
from .pairwise_atoms import pairwise_atoms

# A triangle and a vertex on each side: no smaller order-2 atom splits at a higher order.
FEWEST_TO_SPLIT = 5


class AtomTree(NamedTuple):
    """Atoms as sorted positions, each after its parent, with the separator that it shares with it.

    Atom 0 is the root, with parent −1. Its separator is empty, as is one between components.
    """

    atoms: list[tuple[int, ...]]
    parents: list[int]
    separators: list[tuple[int, ...]]


@collector_paused
def split(family: Family) -> AtomTree:
    """Return the maximal pieces that no matched marginal disconnects."""
    size = len(family.variables)
    if size and family.is_complete(range(size)):
        return AtomTree([tuple(range(size))], [-1], [()])
    if family.order in (1, 2):
        return _link(pairwise_atoms(family.neighbours), size)
    return _merge_unmatched(family, _link(_split_at_cliques(family), size))


def _link(pieces: Iterable[Iterable[int]], size: int) -> AtomTree:
    """Return the tree of pieces that each meet all those before them within a single one."""
    atoms, parents, separators = [], [], []
    home = [-1] * size
    for number, piece in enumerate(pieces):
        atom = tuple(sorted(piece))
        shared, parent = [], 0 if number else -1
        for vertex in atom:
            if home[vertex] < 0:
                home[vertex] = number
            else:
                shared.append(vertex)
                if home[vertex] > parent:
                    parent = home[vertex]
        atoms.append(atom)
        parents.append(parent)
        separators.append(tuple(shared))
    return AtomTree(atoms, parents, separators)


def _split_at_cliques(family: Family) -> list[list[int]]:
    """Return the atoms at unbounded order, ready to link, after two linear-time shortcuts."""
    neighbours, size = family.neighbours, len(family.variables)
    cliques, bend = chordality(neighbours)
    if bend is None:
        return cliques
    coarse = pairwise_atoms(neighbours)
    atoms: list[list[int]] = []
    for piece in coarse:
        if len(piece) < FEWEST_TO_SPLIT:
            atoms.append(piece)
        else:
            atoms += _clique_atoms(neighbours, range(size) if len(piece) == size else piece)
    return coarse if len(atoms) == len(coarse) else _in_tree_order(atoms, size)


def _in_tree_order(atoms: list[list[int]], size: int) -> list[list[int]]:
    """Order atoms for linking: each time, the one that shares most with those before it."""
    holding: list[list[int]] = [[] for _ in range(size)]
    for number, atom in enumerate(atoms):
        for vertex in atom:
            holding[vertex].append(number)

    def sharing_a_new_vertex(number: int) -> list[int]:
        others = []
        for vertex in atoms[number]:
            others += holding[vertex]
            holding[vertex].clear()
        return others

    return [atoms[number] for number in maximum_cardinality(len(atoms), sharing_a_new_vertex)]


def _merge_unmatched(family: Family, tree: AtomTree) -> AtomTree:
    """Undo the splits at cliques that lie inside no matched marginal."""
    if family.order is not None:  # these are cliques, so only their size can be at fault
        widest = max(map(len, tree.separators), default=0)
        if family.order == "all" or widest <= family.order:
            return tree
    pieces: list[set[int]] = []
    piece_of: list[set[int]] = []
    for atom, parent, separator in zip(*tree, strict=True):
        if family.is_saturated(separator):
            pieces.append(set())
            piece_of.append(pieces[-1])
        else:
            piece_of.append(piece_of[parent])
        piece_of[-1].update(atom)
    return tree if len(pieces) == len(tree.atoms) else _link(pieces, len(family.variables))


def _clique_atoms(neighbours: Adjacency, vertices: Sequence[int]) -> Iterator[list[int]]:
    """Yield the maximal pieces of a connected subgraph that no clique separates, in any order.

    A clique cannot cut a chordless cycle, or a chordless path between two vertices of one atom. So
    an atom can be grown from part of a chordless cycle, by adding such paths until every piece left
    over is attached to a clique. Those pieces are then split in the same way. The searches are
    local, where a minimal triangulation would cross the whole graph for each vertex.
    """
    pieces = [vertices]
    while pieces:
        piece = pieces.pop()
        local = neighbours if piece == range(len(neighbours)) else subgraph(neighbours, piece)
        # Pieces are listed outwards from where they were cut, so starting midway halves a chain.
        atoms, bend = chordality(local, start=len(piece) // 2)
        if bend is not None:
            growth = _Growth(local, bend)
            pieces += ([piece[vertex] for vertex in rest] for rest in growth.complete())
            atoms = [list(growth.atom)]
        for atom in atoms:
            yield [piece[vertex] for vertex in atom]


class _Growth:
    """Part of an atom, and for each vertex next to it the clique to which that vertex is joined."""

    def __init__(self, neighbours: Adjacency, seed: Iterable[int]) -> None:
        self.neighbours = neighbours
        self.atom: set[int] = set()
        self.contacts: dict[int, list[int]] = {}
        self.frontier: list[int] = []
        self._absorb(seed)

    def complete(self) -> Iterator[list[int]]:
        """Grow the whole atom, yielding each piece left over with the clique that it hangs from."""
        left_over: set[int] = set()
        for vertex in self.frontier:
            while vertex not in self.atom and vertex not in left_over:
                if piece := self._explore(vertex):
                    left_over.update(piece)
                    yield piece

    def _absorb(self, vertices: Iterable[int]) -> None:
        """Add vertices, and then any other that is joined to two non-adjacent ones."""
        atom, contacts = self.atom, self.contacts
        queue = list(vertices)
        atom.update(queue)
        for vertex in queue:
            around = self.neighbours[vertex]
            for other in around - atom:
                if other not in contacts:
                    contacts[other] = [vertex]
                    self.frontier.append(other)
                elif around.issuperset(contacts[other]):
                    contacts[other].append(vertex)
                else:
                    atom.add(other)
                    queue.append(other)

    def _explore(self, start: int) -> list[int] | None:
        """Search outside the atom: absorb the first chordless path, or return the whole piece."""
        trail: dict[int, int] = {}
        touched: dict[int, int] = {}  # a clique in the atom, and where the search met each member
        for vertex in breadth_first(self.neighbours, start, self.atom, trail):
            for contact in self.contacts.get(vertex, ()):
                if contact in touched:
                    continue
                around = self.neighbours[contact]
                if not around.issuperset(touched):
                    far = next(other for other in touched if other not in around)
                    there, back = way_back(trail, vertex), way_back(trail, touched[far])
                    self._absorb(self._straighten([contact, *there, *reversed(back), far]))
                    return None
                touched[contact] = vertex
        return [*touched, *trail]

    def _straighten(self, walk: list[int]) -> list[int]:
        """Return the inner vertices of a chordless path along `walk`, by taking every short cut."""
        place = {vertex: step for step, vertex in enumerate(walk)}
        on_walk, path = set(walk), walk[:1]
        while path[-1] != walk[-1]:
            path.append(max(self.neighbours[path[-1]] & on_walk, key=place.__getitem__))
        return path[1:-1]
