"""The questions that `compare` asks of a graph, each as a pair of nested models."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..data.dependence import Design
from ..data.distribution import Distribution
from ..data.tables import Scope
from ..information.planning import Budget
from ..structure.atoms import split
from ..structure.family import Family
from .nested import Nested


@dataclass(frozen=True)
class Hypotheses:
    """Makes each test on only the atoms that it concerns, so that its cost is local."""

    data: Distribution
    design: Design
    budget: Budget | None

    def saturated(self, family: Family) -> Nested:
        """Whether the model fits the whole table."""
        every = range(len(family.variables))
        return self._pair(every, list(family.marginals(every)), [tuple(every)])

    def between(self, one: Family, other: Family) -> Nested | None:
        """The smaller model against the larger; None if neither holds the other."""
        every = range(len(one.variables))
        for small, large in ((one, other), (other, one)):
            if all(map(large.is_saturated, small.marginals(every))):
                changed = [
                    atom
                    for atom in split(large).atoms
                    if not all(map(small.is_saturated, _marginals(large, atom)))
                ]
                region = sorted(set().union(*changed)) or [0]
                return self._pair(region, *(list(f.marginals(region)) for f in (small, large)))
        return None

    def edges(self, family: Family) -> Iterator[tuple[Scope, Nested]]:
        """Each edge dropped, with every interaction that holds both its ends."""
        holding = defaultdict(list)
        for atom in split(family).atoms:
            members = set(atom)
            for one in atom:
                for other in sorted(members & family.neighbours[one]):
                    if one < other:
                        holding[one, other].append(atom)
        for edge in sorted(holding):
            region = sorted(set().union(*holding[edge]))
            large, ends = list(family.marginals(region)), set(map(region.index, edge))
            small = [scope for scope in large if not ends.issubset(scope)]
            for scope in filter(ends.issubset, large):
                small += [tuple(v for v in scope if v != end) for end in sorted(ends)]
            yield edge, self._pair(region, small, large)

    def next_order(self, family: Family) -> Iterator[tuple[Scope, Nested]]:
        """Each atom against itself with the cliques that are one vertex larger."""
        if not isinstance(family.order, int):
            raise ValueError(
                "by='atom' tests the next order, so it needs an nx.Graph and a whole-number order."
            )
        higher = family.with_order(family.order + 1)
        for atom in split(family).atoms:
            yield atom, self._pair(atom, list(family.marginals(atom)), list(higher.marginals(atom)))

    def _pair(self, region: Sequence[int], small: list[Scope], large: list[Scope]) -> Nested:
        data = self.data.select([self.data.variables[position] for position in region])
        return Nested(data, self.design.on(region), small, large, self.budget)


def _marginals(family: Family, atom: Scope) -> Iterator[Scope]:
    return (tuple(atom[place] for place in scope) for scope in family.marginals(atom))
