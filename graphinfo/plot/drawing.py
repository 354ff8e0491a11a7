"""The one routine that draws a graph. Every panel says what to show, and this finds the room."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.path import Path

from .annotating import annotate
from .diagram import MOST_NAMED, Diagram, Scaled, typical_length
from .geometry import hull
from .sketch import Sketch, discs, overlay, polygon, polylines, shapes
from .style import GHOST, GREY, INDUCED, INK, SLATE, Style
from .subject import Part

SHADES = {
    "listed set": {"fill": to_rgba(SLATE, 0.25), "stroke": SLATE},
    "induced set": {"fill": to_rgba(INDUCED, 0.33), "stroke": INDUCED},
}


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
    layers = [_ghost_edges, _regions, _shading, _edges]
    marks = overlay([*(layer(graph) for layer in layers), leaders, _vertices(graph), labels])
    return replace(marks, frame=(graph.scale, 0.0, 0.0))


def _regions(graph: Scaled) -> Sketch:
    return overlay(
        shapes(
            "region",
            [graph.outlines[part][0]],
            fill=to_rgba(colour, 0.2),
            stroke=to_rgba(colour, 0.9),
            weight=0.65 * graph.line,
        )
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


def _ghost_edges(graph: Scaled) -> Sketch:
    pairs = (pair for pair in graph.diagram.edges if not graph.focus.issuperset(pair))
    paths = polylines([graph.routes[pair] for pair in pairs])
    return shapes("ghost edge", paths, stroke=GHOST, weight=graph.line)


def _edges(graph: Scaled) -> Sketch:
    diagram, line = graph.diagram, graph.line
    marked = {pair for part in diagram.separators for pair in graph.own_edges(part)}
    hidden = set(diagram.hidden)
    # A dense graph's edges are thinned, so that they do not merge.
    thinning = min(1.0, max(0.3, (3 * len(graph.points) / max(len(diagram.edges), 1)) ** 0.5))
    groups: dict[tuple[float, str, str, float], list[Part]] = {}
    for pair in diagram.edges:
        if not graph.focus.issuperset(pair):
            continue
        if pair in diagram.strokes:
            weight, colour = diagram.strokes[pair]
            kind = (weight, "edge", colour, weight * graph.style.line)
        elif pair in marked:
            kind = (3, "separator edge", INK, 2.8 * line)
        elif hidden.isdisjoint(pair):
            kind = (2, "edge", SLATE, 1.1 * line * thinning)
        else:
            kind = (1, "hidden edge", GREY, 0.8 * line)
        groups.setdefault(kind, []).append(pair)

    def lines(role: str, pairs: Sequence[Part], **paint: object) -> Sketch:
        return shapes(role, polylines([graph.routes[pair] for pair in pairs]), **paint)

    return overlay(
        [
            lines(
                "dotted edge",
                diagram.dotted,
                stroke=SLATE,
                weight=1.2 * line,
                dashes=(0.01, 2.4),
            ),
            *(
                lines(role, pairs, stroke=colour, weight=weight)
                for (_, role, colour, weight), pairs in sorted(groups.items())
            ),
            lines(
                "induced edge", diagram.dashed, stroke=INDUCED, weight=1.8 * line, dashes=(2, 2.1)
            ),
        ]
    )


def _vertices(graph: Scaled) -> Sketch:
    def dots(role: str, vertices: set[int], radius: float, **paint: object) -> Sketch:
        return shapes(role, discs(graph.points[sorted(vertices)], radius), **paint)

    hidden = set(graph.diagram.hidden)
    ringed = {vertex for part in graph.diagram.separators for vertex in part} - hidden
    radius, line = graph.radius, graph.line
    ring = radius + 0.6 * line
    return overlay(
        [
            dots("ghost", graph.everyone - graph.focus, radius, fill=GHOST),
            dots("vertex", graph.focus - hidden - ringed, radius, fill=SLATE),
            dots("hidden", hidden, radius, fill="white", stroke=SLATE, weight=line),
            dots("ring", ringed, ring, fill="white", stroke=INK, weight=0.9 * line),
            dots("separator", ringed, ring - 1.4 * line, fill=INK),
        ]
    )
