"""What the browser shows, as plain data. It draws this and works nothing out."""

from itertools import combinations, islice
from typing import Any

import numpy as np

from .._utils.text import braces, listing
from ..plot.cuts import sum_out
from ..plot.geometry import Points, outline
from ..plot.graphs import plain_diagram
from ..plot.subject import Part, Subject, edges_of
from ..structure import Obstructions

SIZE = np.array([560.0, 400.0])  # of the drawing, in pixels
RADIUS = 12.0
_MARGIN = np.array([64.0, 44.0])
_LONGEST_EDGE = 130.0
_MOST_OBSTRUCTIONS = 4
_GREY = "#8b929c"


def to_screen(points: Points, *, unit_edges: bool) -> Points:
    """Positions fitted to the drawing, whose y runs downwards."""
    scale = np.min((SIZE - 2 * _MARGIN) / np.maximum(np.ptp(points, axis=0), 1e-300))
    scale = min(scale, _LONGEST_EDGE) if unit_edges else scale
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return SIZE / 2 + (points - middle) * [scale, -scale]


def _regions(subject: Subject, points: Points) -> list[dict[str, str]]:
    return [
        {
            "path": _outline(subject, atom, points, RADIUS + 6),
            "colour": subject.colours.get(atom, _GREY),
        }
        for atom in subject.atoms
        if len(atom) > 1
    ]


def _outline(subject: Subject, part: Part, points: Points, pad: float) -> str:
    neighbours = subject.family.neighbours
    pairs = [pair for pair in combinations(part, 2) if pair[1] in neighbours[pair[0]]]
    routes = [points[list(pair)] for pair in pairs or combinations(part, 2)]
    loops = outline(points[list(part)], routes, np.delete(points, part, axis=0), pad, RADIUS)
    return "".join("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in loop) + "Z" for loop in loops)


def _name(subject: Subject, part: Part, most: int = 6) -> str:
    return braces(subject.family.labels(part), most)


def drawing(subject: Subject, points: Points, hidden: Part) -> dict[str, Any]:
    """The picture's marks, by the positions of vertices."""
    diagram = plain_diagram(subject.family, points)
    diagram = sum_out(diagram, subject.family, hidden) if hidden else diagram
    induced, edges = diagram.induced, edges_of(subject.family)
    heavy = {pair for part in subject.links for pair in combinations(part, 2)}
    said = ""
    if hidden:
        effect = (
            listing((_name(subject, part) for part in induced), 5) if induced else "nothing new"
        )
        said = f"Summing out {_name(subject, hidden)} induces {effect}."
    return {
        "size": SIZE.tolist(),
        "radius": RADIUS,
        "names": [str(name) for name in subject.family.variables],
        "points": points.round(1).tolist(),
        "edges": [[*edge, edge in heavy] for edge in edges],
        "ringed": sorted({vertex for part in subject.links for vertex in part}),
        "hidden": list(hidden),
        "induced": sorted(diagram.dashed),
        "shaded": [
            _outline(subject, part, points, RADIUS + 2) for part in induced if len(part) > 2
        ],
        "regions": _regions(subject, points),
        "hiding": said,
    }


def findings(subject: Subject) -> dict[str, Any]:
    """The words beside the picture: the terms of the identity, and the first obstructions."""

    def term(kind: str, part: Part, factor: int) -> dict[str, Any]:
        return {
            "kind": kind,
            "name": _name(subject, part, 8) + f" × {-factor}" * (factor < -1),
            "colour": subject.colours.get(part, ""),
            "bits": subject.value(part, factor) if subject.bits else "",
        }

    terms = [term("atom", atom, 1) for atom in subject.atoms if len(atom) > 1]
    terms += [term("separator", part, -times) for part, times in subject.links.items()]
    found = list(islice(Obstructions(subject.decomposition), _MOST_OBSTRUCTIONS + 1))
    return {
        "summary": subject.summary(),
        "terms": terms,
        "obstructions": [
            {"text": str(cut), "cut": list(cut.positions)} for cut in found[:_MOST_OBSTRUCTIONS]
        ],
        "more": len(found) > _MOST_OBSTRUCTIONS,
    }
