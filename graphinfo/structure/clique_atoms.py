"""Atoms at unbounded order, found one at a time by growing chordless paths.

A clique cannot cut a chordless cycle, or a chordless path between two vertices of one atom. So an
atom can be grown from part of a chordless cycle, by adding such paths until every piece left over
is attached to a clique. The searches are local, where a minimal triangulation would cross the
whole graph for each vertex. The pieces left over are then split in the same way.
"""

from collections.abc import Iterable, Iterator, Sequence

from .chordal import chordality
from .cliques import Adjacency, subgraph
from .traversal import breadth_first, way_back


def clique_atoms(neighbours: Adjacency, vertices: Sequence[int]) -> Iterator[list[int]]:
    """The maximal pieces of a connected subgraph that no clique separates, in no special order."""
    pieces = [vertices]
    while pieces:
        piece = pieces.pop()
        local = neighbours if piece == range(len(neighbours)) else subgraph(neighbours, piece)
        # Pieces are listed outwards from where they were cut, so starting midway halves a chain.
        atoms, bend = chordality(local, start=len(piece) // 2)
        if bend is not None:
            growth = _Growth(local, bend)
            pieces += ([piece[vertex] for vertex in rest] for rest in growth.complete())
            atoms = [list(growth.atom)]
        for atom in atoms:
            yield [piece[vertex] for vertex in atom]


class _Growth:
    """Part of an atom, and for each vertex next to it the clique to which that vertex is joined."""

    def __init__(self, neighbours: Adjacency, seed: Iterable[int]) -> None:
        self.neighbours = neighbours
        self.atom: set[int] = set()
        self.contacts: dict[int, list[int]] = {}
        self.frontier: list[int] = []
        self._absorb(seed)

    def complete(self) -> Iterator[list[int]]:
        """Grow the whole atom, yielding each piece left over with the clique that it hangs from."""
        left_over: set[int] = set()
        for vertex in self.frontier:
            while vertex not in self.atom and vertex not in left_over:
                if piece := self._explore(vertex):
                    left_over.update(piece)
                    yield piece

    def _absorb(self, vertices: Iterable[int]) -> None:
        """Add vertices, and then any other that is joined to two non-adjacent ones."""
        atom, contacts = self.atom, self.contacts
        queue = list(vertices)
        atom.update(queue)
        for vertex in queue:
            around = self.neighbours[vertex]
            for other in around - atom:
                if other not in contacts:
                    contacts[other] = [vertex]
                    self.frontier.append(other)
                elif around.issuperset(contacts[other]):
                    contacts[other].append(vertex)
                else:
                    atom.add(other)
                    queue.append(other)

    def _explore(self, start: int) -> list[int] | None:
        """Search outside the atom: absorb the first chordless path, or return the whole piece."""
        trail: dict[int, int] = {}
        touched: dict[int, int] = {}  # a clique in the atom, and where the search met each member
        for vertex in breadth_first(self.neighbours, start, self.atom, trail):
            for contact in self.contacts.get(vertex, ()):
                if contact in touched:
                    continue
                around = self.neighbours[contact]
                if not around.issuperset(touched):
                    far = next(other for other in touched if other not in around)
                    there, back = way_back(trail, vertex), way_back(trail, touched[far])
                    self._absorb(self._straighten([contact, *there, *reversed(back), far]))
                    return None
                touched[contact] = vertex
        return [*touched, *trail]

    def _straighten(self, walk: list[int]) -> list[int]:
        """The inner vertices of a chordless path along `walk`, by taking every short cut."""
        place = {vertex: step for step, vertex in enumerate(walk)}
        on_walk, path = set(walk), walk[:1]
        while path[-1] != walk[-1]:
            path.append(max(self.neighbours[path[-1]] & on_walk, key=place.__getitem__))
        return path[1:-1]
