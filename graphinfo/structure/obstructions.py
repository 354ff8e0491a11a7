"""`obstructions`: what stops each atom from splitting further."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import pandas as pd

from .._utils.errors import check_integer
from .._utils.report import Report, Reported
from .._utils.text import braces, listing, plural
from .cliques import subgraph
from .cuts import Cut
from .decomposition import Decomposition, decompose, describe_order
from .family import Family, GraphLike, Order
from .separators import minimal_separators
from .traversal import components

MOST_SHOWN = 8


@dataclass(frozen=True, repr=False, eq=False)
class Obstruction(Cut):
    """A minimal separator of `atom` that lies inside no matched marginal.

    It is a `Cut` whose `sides` are the pieces that it leaves of the atom.
    """

    atom_positions: tuple[int, ...]

    @property
    def atom(self) -> frozenset[Hashable]:
        return frozenset(self.family.labels(self.atom_positions))

    def _report(self) -> Report:
        atom, cut = self._name(self.atom_positions), self._name(self.positions)
        return Report(f"In the atom {atom}, the cut {cut} {self._obstacle()}.")


def atom_obstructions(family: Family, atom: tuple[int, ...]) -> Iterator[Obstruction]:
    """One atom's obstructions, lazily, small ones first."""
    if family.is_complete(atom):
        return
    local = subgraph(family.neighbours, atom)
    for separator in minimal_separators(local):
        pieces = components(local, set(range(len(atom))).difference(separator))
        sides = [[atom[vertex] for vertex in sorted(piece)] for piece in pieces]
        cut = tuple(atom[vertex] for vertex in separator)
        yield Obstruction(family, "obstructed", cut, sides, [cut], (), atom)


class Obstructions(Reported, Iterator[Obstruction]):
    """An iterator over a graph's obstructions. Printing it shows the first few and uses none up.

    Attributes
    ----------
    complete_atoms : list of frozenset
        The atoms that have no obstruction, because nothing separates a complete graph (§3.3).
    decomposition : Decomposition
    """

    def __init__(self, decomposition: Decomposition) -> None:
        self.decomposition = decomposition
        self._family = decomposition.family
        self._remaining = self._from_the_start()

    def __next__(self) -> Obstruction:
        return next(self._remaining)

    @property
    def complete_atoms(self) -> list[frozenset[Hashable]]:
        return [frozenset(atom) for atom in self._complete]

    def to_frame(self, most: int = 1000) -> pd.DataFrame:
        """One row for each obstruction. If there are over `most`, that is an error."""
        found = list(islice(self._from_the_start(), check_integer("most", most, 1) + 1))
        if len(found) > most:
            raise ValueError(
                f"There are over {most:,} obstructions, and may be exponentially many. "
                "Raise most=, or take the first few with itertools.islice."
            )
        columns = ["atom", "separator", "sides", "missing_edges"]
        name = self._family.labels
        rows = [
            (
                name(o.atom_positions),
                name(o.positions),
                [*map(name, o.side_positions)],
                o.missing_edges,
            )
            for o in found
        ]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def _complete(self) -> list[tuple[Hashable, ...]]:
        atoms = self.decomposition.atom_tree.atoms
        return [self._family.labels(atom) for atom in atoms if self._family.is_complete(atom)]

    def _from_the_start(self) -> Iterator[Obstruction]:
        # Large atoms come last, since their obstructions may never run out.
        for atom in sorted(self.decomposition.atom_tree.atoms, key=len):
            yield from atom_obstructions(self._family, atom)

    def _report(self) -> Report:
        first = list(islice(self._from_the_start(), MOST_SHOWN + 1))
        lines = [str(obstruction) for obstruction in first[:MOST_SHOWN]]
        count = plural(len(first), "obstruction")
        if len(first) > MOST_SHOWN:
            count = f"over {MOST_SHOWN} obstructions"
            lines.append("… iterate for the rest.")
        if self._complete:
            lines.append(
                "Complete, so with no cut to obstruct (§3.3): "
                f"{listing(map(braces, self._complete), MOST_SHOWN)}."
            )
        atoms = plural(len(self.decomposition.atom_tree.atoms), "atom")
        return Report(f"{atoms} {describe_order(self._family.order)}, with {count}", notes=lines)


def obstructions(graph: GraphLike, *, order: Order | None = None) -> Obstructions:
    """Lazily, every minimal separator of every atom, with the interaction that it induces (§3.5).

    Atoms come smallest first, and within each the small separators come first: in exact order for
    a small atom, and roughly for a large one. There can be exponentially many, so take what you
    need with `itertools.islice`. Each costs a few searches of its atom on average. To study one
    atom, pass `graph.subgraph(atom)`.

    Examples
    --------
    >>> import networkx as nx
    >>> first = next(obstructions(nx.Graph([(1, 2), (1, 3), (2, 4), (3, 4)])))
    >>> first.separator, first.sides, first.missing_edges
    (frozenset({1, 4}), [frozenset({2}), frozenset({3})], [(1, 4)])
    """
    return Obstructions(decompose(graph, order=order))
