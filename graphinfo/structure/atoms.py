"""Splitting a family of marginals into its tree of atoms."""

from collections.abc import Iterable
from typing import NamedTuple

from .cliques import subgraph
from .family import Family
from .higher import clique_atoms
from .pairwise import pairwise_atoms

# A triangle and a vertex on each side: no smaller order-2 atom splits at a higher order.
FEWEST_TO_SPLIT = 5


class AtomTree(NamedTuple):
    """Atoms as sorted positions, each after its parent, with the separator that it shares with it.

    Atom 0 is the root, with parent −1. Its separator is empty, as is one between components.
    """

    atoms: list[tuple[int, ...]]
    parents: list[int]
    separators: list[tuple[int, ...]]


def split(family: Family) -> AtomTree:
    """The maximal pieces that no matched marginal disconnects."""
    size = len(family.variables)
    if size and family.is_complete(range(size)):
        return AtomTree([tuple(range(size))], [-1], [()])
    tree = _link(pairwise_atoms(family.neighbours), size)
    if family.order in (1, 2):
        return tree
    pieces = [
        piece
        for atom, separator in zip(tree.atoms, tree.separators, strict=True)
        for piece in _split_at_cliques(family, atom, separator)
    ]
    if len(pieces) == len(tree.atoms):
        return tree
    return _merge_unmatched(family, _link(pieces, size))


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


def _split_at_cliques(
    family: Family, atom: tuple[int, ...], separator: tuple[int, ...]
) -> list[Iterable[int]]:
    """An order-2 atom split at all its cliques, starting from a piece that holds `separator`."""
    if len(atom) < FEWEST_TO_SPLIT or family.is_complete(atom):
        return [atom]
    whole = len(atom) == len(family.variables)
    neighbours = family.neighbours if whole else subgraph(family.neighbours, atom)
    pieces = clique_atoms(neighbours, [atom.index(vertex) for vertex in separator])
    return [map(atom.__getitem__, piece) for piece in pieces]


def _merge_unmatched(family: Family, tree: AtomTree) -> AtomTree:
    """Undo the splits at cliques that lie inside no matched marginal."""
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
