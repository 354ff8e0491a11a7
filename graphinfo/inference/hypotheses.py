"""The questions that `compare` asks. Each involves only the atoms that it concerns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..data import Scope
from ..structure import Family, split


class Hypothesis(NamedTuple):
    """Two nested models on the variables at `region`, as marginals that index into it."""

    region: Sequence[int]
    small: Sequence[Scope]
    large: Sequence[Scope]


def full_table(family: Family) -> Hypothesis:
    """Whether the model fits the whole table."""
    every = range(len(family.variables))
    return Hypothesis(every, list(family.marginals(every)), [tuple(every)])


def between(one: Family, other: Family) -> Hypothesis | None:
    """The smaller model against the larger; None if neither holds the other."""
    every = range(len(one.variables))
    for small, large in ((one, other), (other, one)):
        if all(map(large.is_saturated, small.marginals(every))):
            changed = [
                atom
                for atom in split(large).atoms
                if not all(map(small.is_saturated, _marginals(large, atom)))
            ]
            return _on(sorted(set().union(*changed)) or [0], small, large)
    return None


def dropped_edges(family: Family) -> Iterator[tuple[Scope, Hypothesis]]:
    """Each edge dropped, with every interaction that holds both its ends."""
    holding = defaultdict(list)
    for atom in split(family).atoms:
        members = set(atom)
        for one in atom:
            for other in members & family.neighbours[one]:
                if one < other:
                    holding[one, other].append(atom)
    for edge in sorted(holding):
        region = sorted(set().union(*holding[edge]))
        large, ends = list(family.marginals(region)), set(map(region.index, edge))
        small = [scope for scope in large if not ends.issubset(scope)]
        for scope in filter(ends.issubset, large):
            small += [tuple(v for v in scope if v != end) for end in sorted(ends)]
        yield edge, Hypothesis(region, small, large)


def next_order(family: Family) -> Iterator[tuple[Scope, Hypothesis]]:
    """Each atom against itself with the cliques that are one vertex larger."""
    if not isinstance(family.order, int):
        raise ValueError(
            "by='atom' tests the next order, so it needs an nx.Graph and a whole-number order."
        )
    higher = family.with_order(family.order + 1)
    for atom in split(family).atoms:
        yield atom, _on(atom, family, higher)


def _on(region: Sequence[int], small: Family, large: Family) -> Hypothesis:
    return Hypothesis(region, list(small.marginals(region)), list(large.marginals(region)))


def _marginals(family: Family, atom: Scope) -> Iterator[Scope]:
    return (tuple(atom[place] for place in scope) for scope in family.marginals(atom))
