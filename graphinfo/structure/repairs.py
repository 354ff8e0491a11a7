"""The edges, or the order, that would make an atom split."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import networkx as nx
import pandas as pd

from .._utils.report import Report, Reported
from .._utils.text import braces, listing, plural
from .atoms import split
from .cuts import Cut, judge_cut
from .decomposition import Decomposition, decompose
from .family import Family, GraphLike, Order, as_family
from .marginalisation import count_unjoined, order_for
from .obstructions import atom_obstructions

OBSTRUCTIONS_TRIED = 30


@dataclass(frozen=True, repr=False, eq=False)
class Repair(Reported):
    """A larger model, in which an obstructed `cut` is valid.

    Attributes
    ----------
    edges : list of pairs
        The edges to add.
    order : int, "all" or None
        The order needed, which may be the old one. It applies to the whole graph.
    graph : nx.Graph or list of marginals
        The repaired model, of the kind given. A graph records its order, and new edges have
        `added=True`. A list gains the induced interactions as marginals.
    before, after : Decomposition
    """

    cut: Cut

    @property
    def edges(self) -> list[tuple[Hashable, ...]]:
        return self.cut.missing_edges

    @property
    def order(self) -> Order | None:
        return order_for(self.cut.family, self.cut.induced_positions)

    @cached_property
    def graph(self) -> nx.Graph | list[tuple[Hashable, ...]]:
        family = self.cut.family
        if self.order is None:
            matched = family.marginals(range(len(family.variables)))
            return [family.labels(part) for part in (*matched, *self.cut.induced_positions)]
        graph = family.graph()
        graph.add_edges_from(self.edges, added=True)
        graph.graph["order"] = self.order
        return graph

    @cached_property
    def before(self) -> Decomposition:
        return decompose(self.cut.family)

    @cached_property
    def after(self) -> Decomposition:
        return decompose(self.graph)

    def to_frame(self) -> pd.DataFrame:
        """The model before and after: its order, its number of atoms and the largest's size."""
        rows = [
            (model.order, len(model.atoms), max(map(len, model.atoms)))
            for model in (self.before, self.after)
        ]
        return pd.DataFrame(rows, ["before", "after"], ["order", "atoms", "largest_atom"])

    def _report(self) -> Report:
        family, steps = self.cut.family, []
        if self.order is None:
            marginals = (braces(family.labels(part)) for part in self.cut.induced_positions)
            steps.append(f"also match {listing(marginals)}")
        elif self.edges:
            edges = listing(f"{one}–{other}" for one, other in self.edges)
            steps.append(f"add the edge{'s' * (len(self.edges) > 1)} {edges}")
        if self.order != family.order:
            steps.append(f"raise the order from {family.order} to {self.order}")
        before, after = (
            f"{plural(len(model.atoms), 'atom')} of up to {max(map(len, model.atoms)):,} variables"
            for model in (self.before, self.after)
        )
        return Report(
            f"To split at {braces(family.labels(self.cut.positions))}, {' and '.join(steps)}.",
            notes=[f"Before: {before}. After: {after}."],
        )


def plan_repair(
    graph: GraphLike, separator: Iterable[Hashable] | None = None, *, order: Order | None = None
) -> Repair:
    """`graphinfo.repair` with no data."""
    family = as_family(graph, order)
    if separator is None:
        return Repair(_cheapest_obstruction(family))
    cut = judge_cut(family, separator)
    if cut.verdict != "obstructed":
        raise ValueError(f"Only an obstructed cut can be repaired. {cut}")
    return Repair(cut)


def _cheapest_obstruction(family: Family) -> Cut:
    """In the largest atom that has any: the lowest order, the fewest edges, the evenest sides."""
    open_atoms = [atom for atom in split(family).atoms if not family.is_complete(atom)]
    if not open_atoms:
        raise ValueError("Every atom is complete, so no added edge or higher order can split one.")
    found = islice(atom_obstructions(family, max(open_atoms, key=len)), OBSTRUCTIONS_TRIED)
    free = family.order if isinstance(family.order, int) else len(family.variables)
    return min(
        found,
        key=lambda cut: (
            max(len(cut.positions), free),
            count_unjoined(family, cut.positions),
            max(map(len, cut.side_positions)),
        ),
    )
