"""The names and values on a picture of a graph."""

from collections import Counter
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from .diagram import MOST_NAMED, Scaled
from .geometry import Points, hull
from .lettering import paragraph
from .placing import Placer
from .sketch import Sketch, overlay, rounded, shapes
from .style import GREY, INDUCED, INK, SLATE
from .subject import Part


def annotate(graph: Scaled) -> tuple[Sketch, Sketch]:
    """Leader lines, and all the type."""
    diagram, style = graph.diagram, graph.style
    colours = {vertex: "white" if vertex in graph.focus else GREY for vertex in graph.everyone}
    colours |= dict.fromkeys(diagram.hidden, SLATE)
    labels = []
    if graph.names_inside:
        labels = [graph.name(v, colours[v]).at(*graph.points[v]) for v in sorted(colours)]
    named = graph.outside and not graph.names_inside and len(graph.points) <= MOST_NAMED
    if not (named or diagram.notes):
        return Sketch(), overlay(labels)
    placer, waiting = Placer(graph), []
    for part in sorted(diagram.notes, key=len):
        if part in diagram.separators and graph.spacing < 4.8 * style.size:
            continue  # in a tight drawing they would crowd out the atoms' values
        placed = None if diagram.strokes else _note_inside(graph, part, placer)
        labels.append(placed or Sketch())
        waiting += [] if placed else [part]
    degrees = Counter(vertex for pair in diagram.edges for vertex in pair)
    # Hubs have the least room, so they choose first.
    for vertex in sorted(graph.everyone, key=lambda v: -degrees[v]) if named else ():
        colour = INK if vertex in graph.focus else GREY
        size = style.size if len(graph.points) <= 12 else style.small
        name = paragraph(diagram.names[vertex], style, 10 * size, colour, size=size)
        clearance = (graph.pad if graph.outlines else graph.radius) + 0.12 * style.size
        labels.append(placer.beside(name, graph.points[[vertex]], clearance))
    labels += [placer.beside(diagram.notes[part], _anchors(graph, part)) for part in waiting]
    return shapes("leader", placer.leaders, stroke=INK, weight=0.45 * style.line), overlay(labels)


def _on_edges(graph: Scaled, part: Part) -> Points:
    """Points on a part's edges, the most central first, and off separators if possible."""
    pairs = graph.own_edges(part) or [part[:2]]
    pairs = [pair for pair in pairs if pair not in graph.diagram.separators] or pairs
    routes = [graph.routes.get(pair, graph.points[list(pair)]) for pair in pairs[:20]]
    shares = np.array([0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74])
    spots = [[np.interp(shares, np.linspace(0, 1, len(x)), x) for x in route.T] for route in routes]
    return np.transpose(spots, (2, 0, 1)).reshape(-1, 2)


def _anchors(graph: Scaled, part: Part) -> Points:
    """A few points on this part's edges, as far as can be from vertices and other regions."""
    spots = _on_edges(graph, part)
    if part in graph.diagram.induced:  # on an edge, a triple's θ would read as that pair's
        spots += 0.5 * (graph.points[list(part)].mean(axis=0) - spots)
    clearance = KDTree(graph.points).query(spots)[0].clip(max=graph.radius + graph.style.size)
    for other, (path, _) in graph.outlines.items():
        if other != part:
            clearance[path.contains_points(spots)] /= 10
    order = np.argsort(-clearance.round(6), kind="stable")
    return spots[
        order[clearance[order] >= 0.6 * clearance.max()][: 2 if graph.diagram.strokes else 12]
    ]


def _note_inside(graph: Scaled, part: Part, placer: Placer) -> Sketch | None:
    """A note on its edge, or in the open part of its region that no other region shares."""
    note = graph.diagram.notes[part]
    if len(part) == 2 or not graph.outlines.get(part, (None, True))[1]:
        spots = _on_edges(graph, part)
        return _plated(graph, part, placer.inside(note, spots, np.zeros(len(spots)), clear=False))
    corners = hull(graph.points[list(part)])
    middle = corners.mean(axis=0)
    targets = np.vstack([corners, (corners + np.roll(corners, 1, axis=0)) / 2])[:48]
    spots = (middle + np.linspace(0, 0.7, 11)[:, None, None] * (targets - middle)).reshape(-1, 2)
    costs = np.hypot(*(spots - middle).T)
    for other, (path, _) in graph.outlines.items():
        if other != part and part in graph.outlines:
            for corner in product((-note.width, 0, note.width), (-note.height, note.height)):
                costs[path.contains_points(spots + 0.4 * np.array(corner))] = np.inf
    clear = placer.inside(note, spots, costs, clear=True)
    if clear or np.ptp(corners, axis=0).min() < 2.2 * note.width:
        return clear
    return _plated(graph, part, placer.inside(note, spots, costs, clear=False))


def _plated(graph: Scaled, part: Part, note: Sketch | None) -> Sketch | None:
    """A note that lies on lines, on a white ground ringed in its part's colour."""
    if note is None:
        return None
    diagram, style = graph.diagram, graph.style
    colour = diagram.regions.get(part, INK if part in diagram.separators else INDUCED)
    box = np.add(note.box, [-0.2 * style.size, 0, 0.2 * style.size, 0])
    ground = rounded(box, 0.03 * style.size, 0.3 * style.size)
    return shapes("plate", [ground], fill="white", stroke=colour, weight=0.6 * style.line) + note
