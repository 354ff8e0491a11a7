"""What summing out variables does to a graph: induced interactions and the Markov rules."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import networkx as nx
import pandas as pd

from .._utils.report import Report, Reported
from .._utils.text import listing
from .cliques import maximal_sets
from .family import Family, GraphLike, Order, as_family
from .traversal import border, breadth_first, components, way_back


def induced_by(family: Family, pieces: list[list[int]], kept: set[int]) -> list[tuple[int, ...]]:
    """The maximal unmatched interactions on `kept` that summing out connected `pieces` leaves."""
    borders = maximal_sets(border(family.neighbours, piece, kept) for piece in pieces)
    return sorted(tuple(sorted(part)) for part in borders if not family.is_saturated(part))


def unjoined_pairs(family: Family, parts: Iterable[tuple[int, ...]]) -> list[tuple[Hashable, ...]]:
    """The edges that it would take to make each of `parts` a clique."""
    pairs = {
        (one, other)
        for part in parts
        for one, other in combinations(part, 2)
        if other not in family.neighbours[one]
    }
    return [family.labels(pair) for pair in sorted(pairs)]


def count_unjoined(family: Family, part: tuple[int, ...]) -> int:
    """How many edges it would take to make `part` a clique, without listing them."""
    members = set(part)
    return math.comb(len(part), 2) - sum(len(family.neighbours[v] & members) for v in part) // 2


def _induced_on(family: Family, kept: tuple[int, ...]) -> list[tuple[int, ...]]:
    hidden = set(range(len(family.variables))).difference(kept)
    return induced_by(family, components(family.neighbours, hidden), set(kept))


def induced_interactions(
    graph: GraphLike, keep: Iterable[Hashable], *, order: Order | None = None
) -> set[frozenset[Hashable]]:
    """The maximal interactions that the model lacks and its marginal on `keep` has (§3.5).

    Summing out a connected set of hidden variables couples all its kept neighbours, in one
    interaction together with every subset of it. The time is linear in the graph's size.

    Examples
    --------
    >>> square = nx.Graph([(1, 2), (1, 3), (2, 4), (3, 4)])
    >>> induced_interactions(square, keep=[1, 2, 3])
    {frozenset({2, 3})}
    """
    family = as_family(graph, order)
    induced = _induced_on(family, family.positions(keep, "keep"))
    return {frozenset(family.labels(part)) for part in induced}


def marginal_graph(
    graph: GraphLike, keep: Iterable[Hashable], *, order: Order | None = None
) -> nx.Graph:
    """The graph of the model's marginal on `keep`. New edges have `induced=True`.

    Its recorded order is high enough for the induced interactions, so the marginal is a model on
    it. The time is linear in the sizes of the two graphs.

    Examples
    --------
    >>> list(marginal_graph(nx.path_graph(4), keep=[0, 1, 3]).edges(data=True))
    [(0, 1, {}), (1, 3, {'induced': True})]
    """
    family = as_family(graph, order)
    kept = family.positions(keep, "keep")
    induced = _induced_on(family, kept)
    result = family.restrict(kept).graph()
    result.add_edges_from(unjoined_pairs(family, induced), induced=True)
    result.graph["order"] = order_for(family, induced) or "all"
    return result


def order_for(family: Family, parts: Iterable[tuple[int, ...]]) -> Order | None:
    """The family's order, raised if need be to take in interactions on `parts`."""
    if isinstance(family.order, int):
        return max([family.order, *map(len, parts)])
    return family.order


@dataclass(frozen=True, repr=False)
class MarkovRule(Reported):
    """P(target | given) = P(target | kept), in every distribution on the graph.

    `paths` holds, for each kept variable, a path to it from the target through no other given
    variable: an edge under rule 1 of §3.2, and a detour through hidden variables under rule 2.
    """

    target: tuple[Hashable, ...]
    given: tuple[Hashable, ...]
    paths: dict[Hashable, tuple[Hashable, ...]]

    @property
    def kept(self) -> frozenset[Hashable]:
        return frozenset(self.paths)

    @property
    def dropped(self) -> frozenset[Hashable]:
        return frozenset(self.given) - self.kept

    def to_frame(self) -> pd.DataFrame:
        """One row for each given variable."""
        rows = [(name, name in self.paths, self.paths.get(name, ())) for name in self.given]
        return pd.DataFrame(rows, columns=["variable", "kept", "path"])

    def _report(self) -> Report:
        def conditional(given: Iterable[Hashable]) -> str:
            return f"P({' | '.join(filter(None, [listing(self.target), listing(given)]))})"

        def reason(name: Hashable) -> str:
            if name not in self.paths:
                return "dropped: every path to it is blocked"
            hidden = self.paths[name][1:-1]
            return f"kept: reached through hidden {listing(hidden)}" if hidden else "kept: adjacent"

        return Report(
            f"{conditional(self.given)} = {conditional(self.paths)}",
            ("given", ""),
            [(str(name), reason(name)) for name in self.given],
            labels=2,
        )


def markov_rule(
    graph: GraphLike, target: Any, given: Iterable[Hashable] | None = None
) -> MarkovRule:
    """Which conditioning variables can be dropped from P(target | given) (§3.2).

    `target` is a variable or a list of them, and `given` defaults to all the others. A given
    variable stays if a path reaches it from the target through hidden variables alone, hidden
    being those in neither. The time is linear in the graph's size and the paths' lengths.

    Examples
    --------
    >>> markov_rule(nx.path_graph("abcd"), "a", given=["c", "d"])
    P(a | c, d) = P(a | c)
    <BLANKLINE>
    given
    c      kept: reached through hidden b
    d      dropped: every path to it is blocked
    """
    family = as_family(graph)
    single = isinstance(target, str) or not isinstance(target, Iterable)
    if single or (isinstance(target, Hashable) and target in family.index):
        target = [target]
    targets = family.positions(target, "target")
    others = set(range(len(family.variables))).difference(targets)
    known = others if given is None else set(family.positions(given, "given"))
    if both := known - others:
        raise ValueError(f"Both a target and given: {listing(family.labels(sorted(both)))}.")
    trail = {start: start for start in targets}
    last_step: dict[int, int] = {}
    searches = (breadth_first(family.neighbours, start, known, trail) for start in targets)
    for search in (targets, *searches):
        for vertex in search:
            for reached in family.neighbours[vertex] & known:
                last_step.setdefault(reached, vertex)
    paths = {
        family.variables[end]: family.labels([*reversed(way_back(trail, last_step[end])), end])
        for end in sorted(last_step)
    }
    return MarkovRule(family.labels(targets), family.labels(sorted(known)), paths)
