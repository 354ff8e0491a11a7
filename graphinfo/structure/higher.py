"""Atoms at unbounded order."""

from collections.abc import Sequence

from .cliques import Adjacency, is_clique


def clique_atoms(neighbours: Adjacency, first: Sequence[int]) -> list[list[int]]:
    """The atoms of a connected graph, starting from one that holds the clique `first`."""
    size = len(neighbours)
    earlier: list[list[int]] = [[] for _ in range(size)]
    left = set(range(size))
    atoms: list[list[int]] = [[]]
    home = [0] * size
    previous = -1
    for step in range(size):
        vertex = first[step] if step < len(first) else max(left, key=lambda v: len(earlier[v]))
        left.remove(vertex)
        before = earlier[vertex]
        if len(before) <= previous and is_clique(neighbours, before):
            home[vertex] = len(atoms)
            atoms.append(list(before))
        else:
            home[vertex] = max((home[v] for v in before), default=0)
        atoms[home[vertex]].append(vertex)
        previous = len(before)
        raised = list(left & neighbours[vertex])
        unseen = left.difference(raised)
        levels: list[list[int]] = [[] for _ in range(previous + 1)]
        for other in raised:
            levels[len(earlier[other])].append(other)
        for level, stack in enumerate(levels):
            while stack:
                for other in unseen & neighbours[stack.pop()]:
                    unseen.remove(other)
                    if len(earlier[other]) > level:
                        raised.append(other)
                    levels[max(level, len(earlier[other]))].append(other)
        for other in raised:
            earlier[other].append(vertex)
    return atoms
