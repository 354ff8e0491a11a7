"""The connected information of sets of variables, each solved when it is first needed."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from .._utils.errors import TooLargeError
from ..data import Distribution
from ..information.analysis import connected_information, plan
from ..information.model import Model
from ..information.planning import Budget
from ..information.result import ConnectedInformation
from ..structure import Family, as_family

Group = frozenset[Hashable]

_QUICK_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Accounts:
    """The data and the graph that modules were found in, and the fits made so far."""

    data: Distribution | Model
    family: Family
    weights: np.ndarray
    given: Hashable | None
    seed: int
    fits: dict[Group, ConnectedInformation] = field(default_factory=dict)

    @cached_property
    def solvable(self) -> Family:
        """The graph, or its strongest spanning tree if no route can solve the whole."""
        try:
            plan(self.data, self.family)
        except TooLargeError:
            names = self.family.variables
            ends = minimum_spanning_tree(-self.weights).nonzero()
            tree = nx.empty_graph(names)
            tree.add_edges_from(zip(*map(self.family.labels, ends), strict=True))
            tree.graph["learned"] = {}
            return as_family(tree, None)
        return self.family

    def information(self, group: Group) -> ConnectedInformation:
        """Return the analysis of the subgraph on these variables."""
        if group not in self.fits:
            options = {} if self.given is None else {"given": self.given}
            subgraph = self._subgraph(group)
            self.fits[group] = connected_information(self.data, subgraph, rng=self.seed, **options)
        return self.fits[group]

    def bits(self, group: Group) -> float:
        """Return the connected information of the subgraph on these variables."""
        return self.information(group).value if len(group) > 1 else 0.0

    def quick_bits(self, groups: Iterable[Group]) -> dict[Group, float]:
        """Return the bits of the smallest groups, as many as solve exactly in about a second."""
        found, seconds = {}, 0.0
        repeats = 1 if self.given is None else len(self.data.states[self.given])
        for group in sorted(groups, key=len):
            if len(group) > 1:
                subgraph, budget = self._subgraph(group), Budget(_QUICK_SECONDS)
                try:
                    planned = plan(self.data, subgraph, method="exact", budget=budget)
                except TooLargeError:
                    break
                seconds += repeats * planned.seconds
                if seconds > _QUICK_SECONDS:
                    break
            found[group] = self.bits(group)
        return found

    def _subgraph(self, group: Group) -> Family:
        return self.solvable.restrict(self.solvable.positions(group))
