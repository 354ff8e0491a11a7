"""`decompose`, and the result that shows how a graph splits."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

import networkx as nx
import pandas as pd

from .._utils.report import MOST_ROWS, Report, Reported
from .._utils.text import braces, escape_latex, plural
from .atoms import AtomTree, split
from .collector import collector_paused
from .family import Family, GraphLike, Order, as_family

MOST_TERMS_SHOWN = 12


@dataclass(frozen=True, repr=False, eq=False)
class Decomposition(Reported):
    """How a graph splits: I(G) = Σ I(atom) − Σ I(separator), whatever the data.

    Attributes
    ----------
    atoms : list of frozenset
        The maximal pieces that have no separator.
    separators : list of frozenset
        One for each link of the tree, so a set can recur; empty between components.
        `separators[i]` joins `atoms[i + 1]` to an earlier atom.
    tree : nx.Graph
        The atoms as nodes, with a "separator" on each edge. Atoms and separators are unique,
        but other trees may join them equally well.
    graph : nx.Graph
        The variables, joined where they share a matched marginal.
    variables : tuple
    order : int, "all", or None for a list of marginals
    """

    family: Family
    atom_tree: AtomTree

    @property
    def variables(self) -> tuple[Hashable, ...]:
        return self.family.variables

    @property
    def order(self) -> Order | None:
        return self.family.order

    @cached_property
    def atoms(self) -> list[frozenset[Hashable]]:
        return self._named(self.atom_tree.atoms)

    @cached_property
    def separators(self) -> list[frozenset[Hashable]]:
        return self._named(self.atom_tree.separators[1:])

    @cached_property
    def graph(self) -> nx.Graph:
        return self.family.graph()

    @cached_property
    def tree(self) -> nx.Graph:
        tree = nx.Graph()
        tree.add_nodes_from(self.atoms)
        links = zip(self.atom_tree.parents[1:], self.atoms[1:], self.separators, strict=True)
        for parent, atom, separator in links:
            tree.add_edge(self.atoms[parent], atom, separator=separator)
        return tree

    def identity(self) -> str:
        """The identity as text. Separators of one variable or none hold nothing and are omitted."""

        def term(names: tuple[Hashable, ...]) -> str:
            return f"I({', '.join(map(str, names))})"

        return self._identity(term, " − ", "·")

    def latex(self) -> str:
        """The identity for LaTeX's mathematics mode, with amsmath."""

        def term(names: tuple[Hashable, ...]) -> str:
            return "I(" + ", ".join(rf"\text{{{escape_latex(name)}}}" for name in names) + ")"

        return self._identity(term, " - ", r"\,")

    def to_frame(self) -> pd.DataFrame:
        """One row for each atom and each distinct separator, with its factor in the identity."""
        rows = [
            (_kind(factor), self.family.labels(part), len(part), factor)
            for part, factor in self._terms()
        ]
        return pd.DataFrame(rows, columns=["kind", "variables", "size", "factor"])

    @collector_paused
    def _named(self, parts: list[tuple[int, ...]]) -> list[frozenset[Hashable]]:
        name = self.variables.__getitem__
        return [frozenset(map(name, part)) for part in parts]

    def _terms(self) -> list[tuple[tuple[int, ...], int]]:
        links = Counter(filter(None, self.atom_tree.separators))
        return [(atom, 1) for atom in self.atom_tree.atoms] + [(s, -n) for s, n in links.items()]

    def _identity(self, term: Callable[[tuple[Hashable, ...]], str], minus: str, times: str) -> str:
        text = "".join(
            (" + " if factor > 0 else minus)
            + (f"{-factor}{times}" if factor < -1 else "")
            + term(self.family.labels(part))
            for part, factor in self._terms()
            if factor > 0 or len(part) > 1
        )
        return f"I(G) = {text.removeprefix(' + ') or 0}"

    def _report(self) -> Report:
        terms = self._terms()
        shown = terms
        if len(terms) > MOST_ROWS:
            shown = nlargest(MOST_ROWS, terms, key=lambda term: len(term[0]))
        rows = [
            (_kind(factor), braces(self.family.labels(part)), f"{len(part):,}", f"{factor:+,}")
            for part, factor in shown
        ]
        short = sum(len(part) for part, _ in terms) <= 4 * MOST_TERMS_SHOWN
        return Report(
            f"{plural(len(self.variables), 'variable')} {describe_order(self.order)}: "
            f"{plural(len(self.atom_tree.atoms), 'atom')}",
            ("", "variables", "size", "factor"),
            rows,
            [self.identity() if short else "I(G) = Σ I(atom) − Σ I(separator): see .identity()."],
            labels=2,
            omitted=len(terms) - len(shown),
        )


def _kind(factor: int) -> str:
    return "atom" if factor > 0 else "separator"


def describe_order(order: Order | None) -> str:
    """A phrase for the model's order."""
    if order is None:
        return "under the listed marginals"
    return "at all orders" if order == "all" else f"at order {order}"


def decompose(graph: GraphLike, *, order: Order | None = None) -> Decomposition:
    """Split a graph into its atoms: the maximal pieces that no matched marginal disconnects.

    Parameters
    ----------
    graph : nx.Graph or list of variable sets
        A list names the marginals to match, and takes no `order`. Self-loops are ignored.
    order : int or "all", optional
        Match the graph's cliques of up to this many vertices. By default `graph.graph["order"]`,
        or else 2. "all" gives the full clique-separator decomposition.

    Notes
    -----
    The time is near-linear in the graph's size at order 2, and on chordal graphs at any order.
    Otherwise it is O(vertices × edges) at worst. Cliques are never enumerated.

    Examples
    --------
    >>> two_squares = nx.Graph([(1, 2), (2, 4), (3, 4), (1, 3), (3, 5), (4, 6), (5, 6)])
    >>> decompose(two_squares).identity()
    'I(G) = I(1, 2, 4, 3) + I(4, 3, 5, 6) − I(4, 3)'
    """
    family = as_family(graph, order)
    return Decomposition(family, split(family))
