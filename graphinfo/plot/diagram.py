"""What a picture of a graph is to show, and its geometry once it has a scale."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from matplotlib.path import Path
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from .geometry import Points, segment_distances
from .lettering import word
from .regions import outline
from .sketch import Sketch, Word
from .style import INK, Style
from .subject import Part

MOST_NAMED = 48  # vertices, when their names have to stand beside them
MOST_BENT = 250  # edges: past this, none is checked for running through a vertex
MOST_DASHED = 5  # vertices of an induced set: the pairs of more would be a tangle


@dataclass(frozen=True)
class Diagram:
    """What to draw, by the positions of vertices.

    Vertices outside `focus` are ghosts. `notes` label regions, separators and induced sets.
    `lettering` sets a vertex's name by other means than its text. `strokes` give edges a layer,
    a weight and a colour.
    """

    names: Sequence[Hashable]
    points: Points
    edges: Sequence[Part]
    regions: Mapping[Part, str] = field(default_factory=dict)
    separators: Sequence[Part] = ()
    focus: Part | None = None
    hidden: Part = ()
    induced: Sequence[Part] = ()
    listed: Sequence[Part] = ()  # the sets of three or more in a list of marginals
    dotted: Sequence[Part] = ()
    notes: Mapping[Part, Sketch] = field(default_factory=dict)
    lettering: Mapping[int, Sketch] = field(default_factory=dict)
    strokes: Mapping[Part, tuple[int, float, str]] = field(default_factory=dict)

    @cached_property
    def dashed(self) -> list[Part]:
        """The induced edges that are drawn one by one."""
        small = (part for part in self.induced if len(part) <= MOST_DASHED)
        pairs = {pair for part in small for pair in combinations(part, 2)}
        return sorted(pairs.difference(self.edges))


def typical_length(diagram: Diagram) -> float:
    """The usual distance from a vertex to the nearest one that is somewhere else."""
    distinct = np.unique(diagram.points, axis=0)
    if len(distinct) < 2:
        return 1.0
    return float(np.median(KDTree(distinct).query(distinct, k=2)[0][:, 1]))


class Scaled:
    """A diagram at one scale: the size of its vertices, and the course of its edges and regions."""

    def __init__(
        self, diagram: Diagram, style: Style, scale: float, space: Points, outside: bool
    ) -> None:
        self.diagram, self.style, self.scale, self.outside = diagram, style, scale, outside
        self.points, self.space = diagram.points * scale, space
        self.everyone = set(range(len(self.points)))
        self.focus = self.everyone if diagram.focus is None else set(diagram.focus)
        self.spacing = spacing = typical_length(diagram) * scale
        self.radius, self.names_inside = self._vertex_size(spacing)
        self.pad = self.radius + min(max(0.055 * spacing, 0.2 * style.size), 0.55 * style.size)
        self.line = style.line * min(1.0, max(0.3, spacing / (3 * style.size)))
        self.routes = self._routes([*diagram.edges, *diagram.dashed, *diagram.dotted])
        self.outlines = {part: self.outline(part) for part in diagram.regions}

    def _vertex_size(self, spacing: float) -> tuple[float, bool]:
        """The radius of a vertex, and whether its name goes inside."""
        size = self.style.size
        if len(self.points) <= 200:
            widest = max(self.name(vertex, INK).width for vertex in self.everyone)
            radius = max(0.68 * size, widest / 2 + (0.38 if self.diagram.lettering else 0.2) * size)
            closest = KDTree(self.points).query(self.points, k=2)[0][:, 1].min()
            if radius <= 1.05 * size and 2.5 * radius <= closest and 3.3 * radius <= spacing:
                return radius, True
        return min(0.36 * size, max(0.17 * spacing, 0.085 * size)), False

    def name(self, vertex: int, colour: str) -> Sketch:
        if vertex in self.diagram.lettering:
            marks = self.diagram.lettering[vertex].marks
            return Sketch(tuple(replace(m, colour=colour) for m in marks if isinstance(m, Word)))
        return word(self.diagram.names[vertex], self.style, colour, size=self.style.small)

    def _routes(self, pairs: list[Part]) -> dict[Part, Points]:
        """Each edge as a polyline. One that would run through a third vertex bends round it."""
        ends = self.points[np.array(pairs, dtype=int).reshape(-1, 2)]
        routes = dict(zip(pairs, ends, strict=True))
        if not 0 < len(pairs) <= MOST_BENT or len(self.points) > MOST_BENT:
            return routes
        apart = segment_distances(self.points, ends[:, 0], ends[:, 1])
        for side in (0, 1):  # a vertex on an edge's end is not in its way
            apart[cdist(self.points, ends[:, side]) < self.radius] = np.inf
        for number in np.flatnonzero(apart.min(axis=0) < 1.15 * self.radius):
            routes[pairs[number]] = self._bend(ends[number], self.points[apart[:, number] < np.inf])
        return routes

    def _bend(self, ends: Points, others: Points) -> Points:
        start, end = ends
        along = np.linspace(0, 1, 25)[:, None]
        normal = (end - start)[::-1] * [1, -1] / np.hypot(*(end - start))
        bulges = np.outer([1.0, 1.7, 2.4, 3.2, 4.2], [1, -1]).ravel() * self.radius
        arcs = start + along * (end - start + 4 * (1 - along) * bulges[:, None, None] * normal)
        room = [segment_distances(others, arc[:-1], arc[1:]).min() for arc in arcs]
        return arcs[np.argmax(np.minimum(room, 2.0 * self.radius))]

    def own_edges(self, part: Part) -> list[Part]:
        if len(part) ** 2 < len(self.routes):
            return [pair for pair in combinations(part, 2) if pair in self.routes]
        members = set(part)
        return [pair for pair in self.routes if members.issuperset(pair)]

    def outline(self, part: Part) -> tuple[Path, bool]:
        routes = [self.routes[pair] for pair in self.own_edges(part)]
        strangers = np.delete(self.points, part, axis=0)
        return outline(self.points[list(part)], routes, strangers, self.pad, self.radius)
