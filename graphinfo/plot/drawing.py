"""The one routine that draws a graph. Every panel says what to show, and this finds the room."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.path import Path

from .annotating import annotate
from .diagram import MOST_NAMED, Diagram, Scaled, typical_length
from .geometry import hull
from .sketch import Sketch, discs, overlay, polygon, polylines, shapes
from .style import GHOST, GREY, INDUCED, INK, SLATE, Style, tint
from .subject import Part

_LINES_TO_A_PATH = 1000  # Agg holds all the pixels of a path at once, and refuses too many
SHADES = {"listed set": tint(SLATE, 0.25), "induced set": tint(INDUCED, 0.33)}


def draw(
    diagram: Diagram,
    style: Style,
    width: float,
    height: float,
    *,
    edge: float = 9.0,
    outside: bool = True,
) -> Sketch:
    """The largest drawing that fits, up to a typical `edge` length in type sizes.

    Names that do not fit inside their vertices stand `outside` them, or else are left off.
    """
    span = np.maximum(np.ptp(diagram.points, axis=0), 1e-300)
    space = np.array([width, height])
    longest = max(len(str(name)) for name in diagram.names)
    beside = outside and longest > 3 and len(diagram.names) <= MOST_NAMED
    margins = style.size * np.array([2 + min(0.7 * longest, 9), 4.6] if beside else [2.9, 2.9])
    scale = float(np.min(np.maximum(space - margins, space / 2) / span))
    scale = min(scale, edge * style.size / typical_length(diagram))
    for _ in range(5):
        sketch = _paint(Scaled(diagram, style, scale, space, outside))
        excess = np.array([sketch.width, sketch.height]) - space
        if excess.max() <= 0:
            break
        scale *= np.clip(np.min(1 - (excess + 2) / (span * scale + 1)), 0.88, 0.97)
    return sketch


def _paint(graph: Scaled) -> Sketch:
    leaders, labels = annotate(graph)
    faint = [pair for pair in graph.diagram.edges if not graph.focus.issuperset(pair)]
    ghosts = _lines(graph, "ghost edge", faint, stroke=GHOST, weight=graph.line)
    marks = ghosts + _regions(graph) + _shading(graph) + _edges(graph) + leaders
    return replace(marks + _vertices(graph) + labels, frame=(graph.scale, 0.0, 0.0))


def _regions(graph: Scaled) -> Sketch:
    return overlay(
        shapes("region", [graph.outlines[part][0]], **tint(colour), weight=0.65 * graph.line)
        for part, colour in graph.diagram.regions.items()
    )


def _shading(graph: Scaled) -> Sketch:
    """Interactions of three or more variables: those in a list of marginals, and those induced."""
    diagram = graph.diagram
    listed = (part for part in diagram.listed if graph.focus.issuperset(part))
    kinds = [("listed set", part) for part in listed]
    kinds += [("induced set", part) for part in diagram.induced if len(part) > 2]
    return overlay(
        shapes(role, [_span(graph, part)], **SHADES[role], weight=0.6 * graph.line)
        for role, part in kinds
    )


def _span(graph: Scaled, part: Part) -> Path:
    path, solid = graph.outline(part)
    corners = hull(graph.points[list(part)])
    following = np.roll(corners, -1, axis=0)
    area = np.sum(corners[:, 0] * following[:, 1] - corners[:, 1] * following[:, 0]) / 2
    # Vertices nearly in line span a polygon too thin to see.
    plump = area > 0.5 * graph.pad * np.ptp(corners, axis=0).max()
    return polygon(corners) if solid and plump and len(corners) == len(part) else path


def _lines(graph: Scaled, role: str, pairs: Sequence[Part], **paint: object) -> Sketch:
    routes = [graph.routes[pair] for pair in pairs]
    return overlay(
        shapes(role, [polylines(routes[start : start + _LINES_TO_A_PATH])], **paint)
        for start in range(0, len(routes), _LINES_TO_A_PATH)
    )


def _edges(graph: Scaled) -> Sketch:
    diagram, line = graph.diagram, graph.line
    marked = {pair for part in diagram.separators for pair in graph.own_edges(part)}
    hidden = set(diagram.hidden)
    # A dense graph's edges are thinned, so that they do not merge.
    thinning = min(1.0, max(0.3, (3 * len(graph.points) / max(len(diagram.edges), 1)) ** 0.5))
    groups: dict[tuple[int, str, str, float], list[Part]] = defaultdict(list)
    for pair in filter(graph.focus.issuperset, diagram.edges):
        if pair in diagram.strokes:
            layer, weight, colour = diagram.strokes[pair]
            groups[layer, "edge", colour, weight * graph.style.line].append(pair)
        elif pair in marked:
            groups[3, "separator edge", INK, 2.8 * line].append(pair)
        elif hidden.isdisjoint(pair):
            groups[2, "edge", SLATE, 1.1 * line * thinning].append(pair)
        else:
            groups[1, "hidden edge", GREY, 0.8 * line].append(pair)
    drawn = _lines(
        graph, "dotted edge", diagram.dotted, stroke=SLATE, weight=1.2 * line, dashes=(0.01, 2.4)
    )
    for (_, role, colour, weight), pairs in sorted(groups.items()):
        drawn += _lines(graph, role, pairs, stroke=colour, weight=weight)
    return drawn + _lines(
        graph, "induced edge", diagram.dashed, stroke=INDUCED, weight=1.8 * line, dashes=(2, 2.1)
    )


def _vertices(graph: Scaled) -> Sketch:
    def dots(role: str, vertices: set[int], radius: float, **paint: object) -> Sketch:
        return shapes(role, discs(graph.points[sorted(vertices)], radius), **paint)

    hidden = set(graph.diagram.hidden)
    ringed = {vertex for part in graph.diagram.separators for vertex in part} - hidden
    radius, line = graph.radius, graph.line
    ring = radius + 0.6 * line
    hollow = max(radius, 0.36 * graph.style.size) if len(hidden) == 1 else radius
    return overlay(
        [
            dots("ghost", graph.everyone - graph.focus, radius, fill=GHOST),
            dots("vertex", graph.focus - hidden - ringed, radius, fill=SLATE),
            dots("hidden", hidden, hollow, fill="white", stroke=SLATE, weight=line),
            dots("ring", ringed, ring, fill="white", stroke=INK, weight=0.9 * line),
            dots("separator", ringed, ring - 1.4 * line, fill=INK),
        ]
    )
