"""The names and values on a picture of a graph."""

import numpy as np

from .diagram import MOST_BENT, MOST_NAMED, Scaled
from .geometry import Points, hull
from .lettering import paragraph
from .placing import Placer, plate
from .sketch import Sketch, overlay, polygon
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
    lines = list(graph.routes.values())[: 10 * MOST_BENT]
    placer = Placer(style, graph.points, graph.radius + graph.line, lines, graph.space)
    regions = [path for path, _ in graph.outlines.values()]
    regions += [polygon(hull(graph.points[list(part)])) for part in diagram.induced]
    waiting = []
    for part in sorted(diagram.notes, key=len):
        if part in diagram.separators and graph.spacing < 4.8 * style.size:
            continue  # in a tight drawing they would crowd out the atoms' values
        placed = None if diagram.strokes else _note_inside(graph, part, placer)
        labels.append(placed or Sketch())
        waiting += [] if placed else [part]
    for vertex in range(len(graph.points) if named else 0):
        colour = INK if vertex in graph.focus else GREY
        size = style.size if len(graph.points) <= 12 else style.small
        name = paragraph(diagram.names[vertex], style, 10 * size, colour, size=size)
        clearance = (graph.pad if graph.outlines else graph.radius) + 0.12 * style.size
        labels.append(placer.beside(name, graph.points[vertex], clearance, regions))
    for part in waiting:
        anchor = _middle(graph, part)
        labels.append(placer.beside(diagram.notes[part], anchor, 0.2 * style.size, regions, True))
    return placer.leader_lines(), overlay(labels)


def _middle(graph: Scaled, part: Part) -> Points:
    """A point that plainly belongs to this part, near its most open side."""
    pairs = graph.own_edges(part)
    corners = hull(graph.points[list(part)].round(3))
    if not pairs or (len(corners) > 2 and graph.outlines.get(part, (None, True))[1]):
        sides = (corners + np.roll(corners, 1, axis=0)) / 2
        others = np.delete(graph.points, part, axis=0)
        openness = np.linalg.norm(sides[:, None] - others, axis=2).min(axis=1, initial=1e9)
        return 0.35 * corners.mean(axis=0) + 0.65 * sides[np.argmax(openness.round(6))]
    own = next((pair for pair in pairs if pair not in graph.diagram.separators), pairs[0])
    return _along(graph.routes[own], np.array([0.5]))[0]


def _note_inside(graph: Scaled, part: Part, placer: Placer) -> Sketch | None:
    """A note on its edge, or in the open part of its region that no other region shares."""
    note = graph.diagram.notes[part]
    if len(part) == 2 or not graph.outlines.get(part, (None, True))[1]:
        own = graph.own_edges(part)
        own = [pair for pair in own if pair not in graph.diagram.separators] or own
        shares = np.array([0.5, 0.42, 0.58, 0.34, 0.66])
        spots = np.vstack([_along(graph.routes[pair], shares) for pair in own[:20]])
        costs = np.tile(np.abs(shares - 0.5), len(own[:20]))
        return _plated(graph, part, placer.inside(note, spots, costs, clear=False))
    corners = hull(graph.points[list(part)])
    middle = corners.mean(axis=0)
    targets = np.vstack([corners, (corners + np.roll(corners, 1, axis=0)) / 2])[:48]
    spots = (middle + np.linspace(0, 0.7, 11)[:, None, None] * (targets - middle)).reshape(-1, 2)
    costs = np.hypot(*(spots - middle).T)
    for other, (path, _) in graph.outlines.items():
        if other != part and part in graph.outlines:
            for side in (-0.3, 0, 0.3):
                shared = path.contains_points(spots + np.array([side * note.width, 0]))
                costs[shared] += 3 * note.width if side else np.inf
    clear = placer.inside(note, spots, costs, clear=True)
    if clear or np.ptp(corners, axis=0).min() < 2.2 * note.width:
        return clear
    return _plated(graph, part, placer.inside(note, spots, costs, clear=False))


def _plated(graph: Scaled, part: Part, note: Sketch | None) -> Sketch | None:
    induced = INDUCED if part in graph.diagram.induced or part in graph.diagram.dashed else INK
    return note and plate(note, graph.style, graph.diagram.regions.get(part, induced)) + note


def _along(route: Points, shares: Points) -> Points:
    steps = np.linspace(0, 1, len(route))
    return np.column_stack([np.interp(shares, steps, coordinate) for coordinate in route.T])
