"""Splitting a family of marginals into its tree of atoms."""

from collections.abc import Iterable
from typing import NamedTuple

from .chordal import chordality
from .clique_atoms import clique_atoms
from .collector import collector_paused
from .family import Family
from .pairwise_atoms import pairwise_atoms
from .traversal import maximum_cardinality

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
    """The maximal pieces that no matched marginal disconnects."""
    size = len(family.variables)
    if size and family.is_complete(range(size)):
        return AtomTree([tuple(range(size))], [-1], [()])
    if family.order in (1, 2):
        return _link(pairwise_atoms(family.neighbours), size)
    return _merge_unmatched(family, _link(_split_at_cliques(family), size))


def _link(pieces: Iterable[Iterable[int]], size: int) -> AtomTree:
    """The tree of pieces that each meet all those before them within a single one."""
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
    """The atoms at unbounded order, ready to link. Two linear passes do what they can first."""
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
            atoms += clique_atoms(neighbours, range(size) if len(piece) == size else piece)
    return coarse if len(atoms) == len(coarse) else _in_tree_order(atoms, size)


def _in_tree_order(atoms: list[list[int]], size: int) -> list[list[int]]:
    """Atoms ready to link: each time, the one that shares most with those before it."""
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
