"""The one routine that draws a graph. Each panel says what to show in a `Diagram`."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_rgb, to_rgba, to_rgba_array
from matplotlib.path import Path
from matplotlib.transforms import Bbox
from matplotlib.typing import ColorType
from scipy.spatial import KDTree

from ..data import split_lag
from .geometry import (
    Points,
    edge_routes,
    hull,
    outline,
    padded_hull,
    periodic_shifts,
    point_along,
    spacing,
)
from .panels import Panel
from .styles import PALETTE, VERMILION
from .subject import Part

MOST_NAMED = 48  # vertices: past this, only the leading ones are named beside them
MOST_DASHED = 5  # vertices of an induced set: the pairs of more would be a tangle
_MOST_NAMED_INSIDE = 200
DASHES = (0, (2.2, 1.6))


class Stroke(NamedTuple):
    """How an edge is drawn, and the label of the collection that it is in."""

    colour: ColorType
    width: float
    dashes: Any = "solid"
    label: str = "edges"


@dataclass(frozen=True)
class Diagram:
    """What to draw, by the positions of vertices.

    Attributes
    ----------
    regions : the colour of each atom or module.
    focus : the vertices that are drawn in full. The others are faint. None means all.
    hidden, induced : the vertices that are summed out, and the sets that this joins.
    interactions : the matched sets of three or more, each with a strength from −1 to 1.
    weights : each edge's strength from −1 to 1, which sets its width and sign.
    sizes : each vertex's size from 0 to 1, which sets its area.
    unit : the `spacing`, for diagrams that must have vertices of one size.
    """

    variables: Sequence[Hashable]
    points: Points
    edges: Sequence[Part]
    regions: Mapping[Part, ColorType] = field(default_factory=dict)
    separators: Sequence[Part] = ()
    focus: Part | None = None
    hidden: Part = ()
    induced: Sequence[Part] = ()
    interactions: Mapping[Part, float] = field(default_factory=dict)
    weights: Mapping[Part, float] | None = None
    sizes: Points | None = None
    unit: float | None = None
    has_all_edges: bool = True

    def placed(self, centre: Any, scale: float) -> "Diagram":
        """Return the diagram enlarged by `scale`, with its middle at `centre`."""
        middle = (self.points.min(axis=0) + self.points.max(axis=0)) / 2
        return replace(
            self, points=(self.points - middle) * scale + centre, unit=self.spacing * scale
        )

    @cached_property
    def dashed(self) -> list[Part]:
        """The induced edges that are drawn one by one."""
        small = (part for part in self.induced if len(part) <= MOST_DASHED)
        pairs = {pair for part in small for pair in combinations(part, 2)}
        return sorted(pairs.difference(self.edges))

    @cached_property
    def is_large(self) -> bool:
        """Whether there are too many vertices to name them all."""
        return len(self.points) > MOST_NAMED

    @property
    def is_tinted(self) -> bool:
        """Whether regions are tinted. Many that overlap in a large graph colour only edges."""
        overlap = sum(map(len, self.regions)) - len(set().union(*self.regions))
        return not (self.is_large and overlap and len(self.regions) > len(PALETTE))

    @cached_property
    def isolated(self) -> np.ndarray:
        """Whether each vertex is set aside, as those with no edge are in a large graph."""
        is_alone = np.full(len(self.points), self.is_large and bool(self.edges))
        is_alone[np.array(self.edges, dtype=int).ravel()] = False
        return is_alone

    @cached_property
    def spacing(self) -> float:
        """The usual distance between neighbouring vertices."""
        return self.unit or spacing(self.points[~self.isolated])

    @cached_property
    def shifts(self) -> dict[Part, Points]:
        """The edges that wrap round a periodic lattice, as `periodic_shifts` gives them."""
        shifts = periodic_shifts(self.points, self.edges)
        return {self.edges[row]: shifts[row] for row in np.flatnonzero(shifts.any(axis=1)).tolist()}

    @property
    def span(self) -> Points:
        """The width and height, with the stubs of edges that wrap round."""
        return np.ptp(self.points, axis=0) + (self.spacing if self.shifts else 0)

    @cached_property
    def arrows(self) -> dict[Part, int]:
        """The edges between different times, each with the end (0 or 1) that is later."""
        lags = [split_lag(name)[1] for name in self.variables]
        pairs = self.edges if any(lags) else ()
        return {(a, b): int(lags[b] < lags[a]) for a, b in pairs if lags[a] != lags[b]}


class Drawing:
    """A diagram at a scale, in points per unit of data.

    All geometry here is in points. Artists are given data coordinates, and a label that starts
    with an underscore, by which users and the TikZ writer find them.
    """

    def __init__(self, panel: Panel, diagram: Diagram, scale: float) -> None:
        self.panel, self.diagram, self.scale = panel, diagram, scale
        self.points, self.spacing = diagram.points * scale, diagram.spacing * scale
        self.focus = set(range(len(self.points)) if diagram.focus is None else diagram.focus)
        self.radius, self.name_size = self._vertex_size()
        self.pad = self.radius + np.clip(0.055 * self.spacing, 0.2 * panel.size, 0.55 * panel.size)
        self.line = panel.line * np.clip(self.spacing / (3 * panel.size), 0.4, 1)

    def _vertex_size(self) -> tuple[float, float | None]:
        """Return the radius of a vertex, and the size of its name if that fits inside."""
        panel, diagram = self.panel, self.diagram
        may_fit = len(self.points) <= _MOST_NAMED_INSIDE and diagram.sizes is None
        if may_fit and panel.options.labels is not False:
            joined = self.points[~diagram.isolated]
            closest = KDTree(joined).query(joined, k=2)[0][:, 1].min()
            names = list(map(panel.name, diagram.variables))
            widest = max(panel.measure(name)[0] for name in names)
            has_math = all("$" in name for name in names)  # which looks smaller than text
            sizes = [1.4, 1, 5 / 6] if panel.options.math and has_math else [1, 5 / 6]
            for size in np.multiply(sizes, panel.small):
                radius = max(0.72, widest / panel.small / 2 + 0.2) * size
                if (
                    radius <= 1.2 * size
                    and 2.2 * radius <= closest
                    and 2.9 * radius <= self.spacing
                ):
                    return radius, size
        largest = 0.55 if diagram.weights and diagram.sizes is None else 0.38  # to cap wide edges
        return float(np.clip(0.15 * self.spacing, 0.1 * panel.size, largest * panel.size)), None

    @cached_property
    def radii(self) -> Points:
        """Each vertex's radius."""
        radii = np.full(len(self.points), self.radius)
        if self.diagram.sizes is not None:
            radii = self.radius_for(self.diagram.sizes)
        return np.where(self.diagram.isolated, min(self.radius, 0.15 * self.panel.size), radii)

    def radius_for(self, sizes: Points) -> Points:
        """Return the radii of vertices whose sizes run from 0 to 1."""
        return self.radius * np.maximum(2.4 * np.sqrt(np.maximum(sizes, 0)), 0.4)

    @cached_property
    def routes(self) -> dict[Part, Points]:
        """Each edge as a polyline. One that wraps round is a stub from its first end."""
        diagram = self.diagram
        pairs = [pair for pair in (*diagram.edges, *diagram.dashed) if pair not in diagram.shifts]
        routes = dict(zip(pairs, edge_routes(self.points, pairs, self.radius), strict=True))
        for pair, shift in diagram.shifts.items():
            start, end = self.points[list(pair)]
            routes[pair] = np.array([start, (start + end + shift * self.scale) / 2])
        return routes

    def own_edges(self, part: Part) -> list[Part]:
        """Return the edges that are drawn among some vertices."""
        if len(part) ** 2 < len(self.routes):
            return [pair for pair in combinations(part, 2) if pair in self.routes]
        return list(filter(set(part).issuperset, self.routes))

    def outline(self, part: Part, *, convex_only: bool = False) -> list[Points]:
        """Return the loops round some vertices: none, if they must be convex and cannot be."""
        routes = [line for pair in self.own_edges(part) for line in self.lines(pair)]
        others = np.delete(self.points, part, axis=0)
        pad = self.pad + self.radii[list(part)].max() - self.radius
        arguments = (self.points[list(part)], routes, others, pad, self.radius)
        if not convex_only:
            return outline(*arguments)
        convex = padded_hull(*arguments)
        return [] if convex is None else [convex]

    @cached_property
    def outlines(self) -> dict[Part, list[Points]]:
        """The loops of each region, largest first. In a large graph, bands would be a tangle."""
        parts = sorted(self.diagram.regions, key=len, reverse=True)
        if not self.diagram.is_large:
            return {part: self.outline(part) for part in parts}
        is_tinted = self.diagram.is_tinted
        return {part: self.outline(part, convex_only=True) if is_tinted else [] for part in parts}

    @cached_property
    def extent(self) -> Bbox:
        """The box that holds the vertices, edges and regions."""
        reach = (self.radii + self.pad - self.radius)[:, None]
        bent = [route for pair, route in self.routes.items() if len(route) > 2]
        stubs = [np.vstack(self.lines(pair)) for pair in self.diagram.shifts]
        loops = [loop for loops in self.outlines.values() for loop in loops]
        everything = np.vstack([self.points - reach, self.points + reach, *bent, *stubs, *loops])
        return Bbox([everything.min(axis=0), everything.max(axis=0)])

    def draw(self) -> None:
        """Add the regions, edges and vertices to the axes, with any names that fit inside."""
        self._draw_regions()
        self._draw_interactions()
        self._draw_edges()
        self._draw_vertices()

    def _add(self, collection: Any, label: str, zorder: float) -> None:
        collection.set(label=f"_{label}", zorder=zorder, clip_on=False, in_layout=False)
        self.panel.ax.add_collection(collection, autolim=False)

    def _shade(
        self, label: str, shapes: Sequence[list[Points]], colours: Sequence[ColorType], alpha: Any
    ) -> None:
        """Draw translucent shapes, and their outlines apart so that no fill can hide one."""
        if not shapes:
            return
        paths = [
            Path.make_compound_path(
                *(Path(np.vstack([loop, loop[:1]]) / self.scale, closed=True) for loop in loops)
            )
            for loops in shapes
        ]
        fills = list(map(to_rgba, colours, np.broadcast_to(alpha, len(colours)).tolist()))
        self._add(PathCollection(paths, facecolors=fills, linewidths=0), label, 1)
        borders = PathCollection(paths, facecolors="none", edgecolors=colours, joinstyle="round")
        borders.set_linewidth(0.65 * self.line)
        self._add(borders, f"{label} outlines", 1.5)

    def _draw_regions(self) -> None:
        drawn = {part: loops for part, loops in self.outlines.items() if loops}
        self._shade("regions", [*drawn.values()], [self.diagram.regions[p] for p in drawn], 0.2)

    def _draw_interactions(self) -> None:
        """Shade sets of three or more. Matched ones are shrunk, so that each can be told apart."""
        matched = {p: s for p, s in self.diagram.interactions.items() if self.focus.issuperset(p)}
        colours = [self.panel.pale(0.6) if s >= 0 else VERMILION for s in matched.values()]
        alphas = 0.05 + 0.35 * np.abs([*matched.values()])
        self._shade("interactions", [self._span(part, 0.62) for part in matched], colours, alphas)
        induced = [self._span(part, 1) for part in self.diagram.induced if len(part) > 2]
        self._shade("induced sets", induced, [VERMILION] * len(induced), 0.3)

    def _span(self, part: Part, shrink: float) -> list[Points]:
        """Return the polygon of some vertices, or an outline if that would mislead or be thin."""
        corners = hull(self.points[list(part)])
        x, y = corners.T
        area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
        is_plump = area > 0.3 * self.pad * np.ptp(corners, axis=0).max()
        others = np.delete(self.points, part, axis=0)
        if is_plump and (shrink < 1 or not Path(corners).contains_points(others).any()):
            return [corners + (1 - shrink) * (corners.mean(axis=0) - corners)]
        return self.outline(part)

    @cached_property
    def _dominant_colours(self) -> dict[Part, ColorType]:
        """In a large graph, an edge or vertex has the colour of the largest region that has it."""
        colours: dict[Part, ColorType] = {}
        for part in reversed(self.outlines) if self.diagram.is_large else ():
            members = [*self.own_edges(part), *((vertex,) for vertex in part)]
            colours |= dict.fromkeys(members, self.diagram.regions[part])
        return colours

    @cached_property
    def _widest(self) -> float:
        """The width of the strongest edge, which is less where many are strong."""
        ink = sum(map(abs, (self.diagram.weights or {}).values()))
        crowding = np.clip((ink / 4) ** 0.35, 1, 4)
        return np.clip(0.15 * self.spacing, 0.4 * self.panel.size, self.panel.size) / crowding

    def stroke(self, weight: float, colour: ColorType | None = None) -> Stroke:
        """Return the stroke of an edge whose weight runs from −1 to 1."""
        grey = self.panel.pale(0.55 if self.diagram.is_large else 0.72)
        plain = grey if self.diagram.regions else PALETTE[0]
        colour = VERMILION if weight < 0 else colour or plain
        width = max(abs(weight) * self._widest, 0.35 * self.panel.line)
        faded = self.panel.pale(min((0.3 if weight >= 0 else 0.55) + 2 * abs(weight), 1), colour)
        dashes = (0, (2 + 2 / width, 0.4 + 1 / width)) if weight < 0 else "solid"
        return Stroke(faded, width, dashes)

    @cached_property
    def strokes(self) -> dict[Part, Stroke]:
        """Each edge's stroke, the thinnest first."""
        diagram, panel, line = self.diagram, self.panel, self.line
        heavy = {pair for part in diagram.separators for pair in self.own_edges(part)}
        hidden, grey = set(diagram.hidden), panel.pale(0.7)
        # A dense graph's edges are thinned and faded, so that they do not merge.
        length = sum(math.dist(route[0], route[-1]) for route in self.routes.values())
        thinning = np.clip(0.12 * max(self.extent.size) ** 2 / (length * line + 1), 0.2, 1)
        strokes = dict.fromkeys(
            diagram.dashed, Stroke(VERMILION, 1.8 * line, DASHES, "induced edges")
        )
        for pair in diagram.edges:
            colour = self._dominant_colours.get(pair)
            if not self.focus.issuperset(pair):
                strokes[pair] = Stroke(panel.pale(0.16), line, label="faint edges")
            elif diagram.weights is not None:
                strokes[pair] = self.stroke(diagram.weights[pair], colour)
            elif pair in heavy and not diagram.is_large:
                strokes[pair] = Stroke(panel.ink, 2.7 * line, label="separator edges")
            elif hidden.isdisjoint(pair):
                faded = panel.pale(0.3 + 0.7 * thinning, colour or grey)
                strokes[pair] = Stroke(faded, 1.1 * line * thinning)
            else:
                strokes[pair] = Stroke(panel.pale(0.42), 0.8 * line)
        return dict(sorted(strokes.items(), key=lambda item: item[1].width))

    def lines(self, pair: Part) -> list[Points]:
        """Return an edge's line, or both stubs of one that wraps round."""
        route = self.routes[pair]
        if pair not in self.diagram.shifts:
            return [route]
        return [route, self.points[pair[1]] - (route - route[0])]

    def _draw_edges(self) -> None:
        layers = {"faint edges": 0.5, "edges": 2, "separator edges": 2.1, "induced edges": 2.2}
        for label, zorder in layers.items():
            rows = [
                (line / self.scale, *stroke)
                for pair, stroke in self.strokes.items()
                if stroke.label == label
                for line in self.lines(pair)
            ]
            if rows:
                lines, colours, widths, dashes, _ = map(list, zip(*rows, strict=True))
                styles = "solid" if set(dashes) == {"solid"} else dashes  # one style is far quicker
                edges = LineCollection(lines, colors=colours, linewidths=widths, linestyles=styles)
                self._add(edges, label, zorder)
        if arrows := self.diagram.arrows:
            heads = [self._arrowhead(pair, end) / self.scale for pair, end in arrows.items()]
            colours = [self.strokes[pair].colour for pair in arrows]
            self._add(PolyCollection(heads, facecolors=colours, linewidths=0), "arrowheads", 2.5)

    def _arrowhead(self, pair: Part, end: int) -> Points:
        """Return a triangle on an edge, two thirds of the way to its later end."""
        route = self.routes[pair] if end else self.routes[pair][::-1]
        middle = point_along(route, 0.68)
        step = point_along(route, 0.7) - middle
        along = step / max(np.hypot(*step), 1e-9) * (3 * self.line + 1.7 * self.strokes[pair].width)
        across = 0.6 * along[::-1] * [1, -1]
        return middle + np.array([along, across - along / 2, -across - along / 2])

    def _vertex_colour(self, vertex: int, is_ringed: bool) -> ColorType:
        panel, given = self.panel, self.panel.options.vertex_colours
        if vertex not in self.focus:
            return panel.pale(0.16)
        if vertex in self.diagram.hidden:
            return panel.ground
        if isinstance(given, Mapping):
            given = given.get(self.diagram.variables[vertex])
        if given is not None:
            return given
        if is_ringed or self.diagram.isolated[vertex]:
            return panel.pale(0.9 if is_ringed else 0.3)
        return self._dominant_colours.get((vertex,)) or panel.pale(0.7)

    def _draw_vertices(self) -> None:
        panel, diagram, line = self.panel, self.diagram, self.line
        ringed = {vertex for part in diagram.separators for vertex in part}
        ringed -= set(diagram.hidden)
        fills = [
            self._vertex_colour(vertex, vertex in ringed) for vertex in range(len(self.points))
        ]
        borders = [panel.pale(0.7) if v in diagram.hidden else fill for v, fill in enumerate(fills)]

        def scatter(label: str, points: Points, radii: Points, **paint: Any) -> None:
            # Given one size, a vector file holds one circle, and not one for each vertex.
            areas = (2 * (radii if np.ptp(radii) else radii[0])) ** 2
            x, y = points.T / self.scale
            dots = panel.ax.scatter(x, y, areas, marker="o", zorder=3, **paint)
            dots.set(label=f"_{label}", clip_on=False, in_layout=False)

        if rows := sorted(ringed):
            points, radii = self.points[rows], self.radii[rows] + 1.3 * line
            gaps = [panel.ground] * len(rows)  # with one colour, Agg would snap rings off centre
            scatter("rings", points, radii, color=gaps, edgecolors=panel.ink, lw=0.7 * line)
        radii = np.maximum(self.radii - line / 2, 0.3)
        scatter("vertices", self.points, radii, c=to_rgba_array(fills), edgecolors=borders, lw=line)
        if self.name_size is None:
            return
        # Digits and capitals look centred when their baseline is this far down.
        baselines = (self.points - [0, 0.35 * min(self.name_size, panel.small)]) / self.scale
        for vertex in np.flatnonzero(~diagram.isolated).tolist():
            is_dark = np.dot(to_rgb(fills[vertex]), [0.3, 0.59, 0.11]) < 0.55
            colour = ("white" if is_dark else "black") if vertex in self.focus else panel.pale(0.5)
            name = panel.text(baselines[vertex], panel.name(diagram.variables[vertex]), zorder=4)
            name.set(color=colour, fontsize=self.name_size, va="baseline", label="_name")
