"""Where a graph's vertices go."""

import math
import numbers
from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from .._utils.errors import check_known
from ..structure import Family, decompose
from .geometry import Points, directions
from .stress import place
from .subject import edges_of, read

Positions = Mapping[Hashable, Any]


def layout(subject: Any) -> dict[Hashable, tuple[float, float]]:
    """Positions for the vertices of a graph or result, to pass as `pos`: the same on every run.

    Cycles come out as regular polygons, and atoms overlap only if no drawing was found in which
    they do not. Edges are about one unit long. A component of N ≤ 300 vertices takes O(N³) time,
    about a second at most, and a larger one O(N + edges).

    Examples
    --------
    >>> import networkx as nx
    >>> pos = layout(nx.cycle_graph("abcd"))
    >>> pos["a"], pos["c"]
    ((0.0, 1.0), (1.0, 0.0))
    """
    family = read(subject).family
    points = _arrange(family).round(9) + 0.0
    return {name: (x, y) for name, (x, y) in zip(family.variables, points.tolist(), strict=True)}


def points_of(family: Family, pos: Positions | None) -> Points:
    """The user's `pos`, or else our layout, as one row a variable."""
    if pos is None:
        return _arrange(family)
    if isinstance(pos, pd.DataFrame):
        pos = by_name(pos)
    elif isinstance(pos, np.ndarray):
        pos = dict(enumerate(np.atleast_1d(pos)))
    if not isinstance(pos, Mapping):
        raise TypeError(f"pos must map each variable to (x, y), not be a {type(pos).__name__}.")
    check_known(family.variables, pos, "pos")
    points = np.array([_point(name, pos[name]) for name in family.variables], dtype=float)
    if len(points) > 1 and not 1e-100 < (span := np.ptp(points, axis=0).max()) < 1e100:
        raise ValueError(f"The positions span {span:g}, which cannot be drawn. Check x and y.")
    return points


def by_name(table: pd.DataFrame) -> dict[Hashable, Any]:
    """The rows of a table of name, x and y. With two columns, the names are its index."""
    if table.shape[1] == 3:
        table = table.set_axis(pd.Index(table.iloc[:, 0])).iloc[:, 1:]
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()].tolist()[0]
        raise ValueError(f"{twice!r} has two positions. Keep one.")
    return dict(zip(table.index.tolist(), table.to_numpy().tolist(), strict=True))


def _point(name: Hashable, place: Any) -> list[float]:
    pair = list(place) if np.iterable(place) else []
    if len(pair) != 2 or not all(isinstance(x, numbers.Real) and math.isfinite(x) for x in pair):
        raise ValueError(f"The position of {name!r} must be two finite numbers, not {place!r}.")
    return pair


def _arrange(family: Family) -> Points:
    whole = nx.empty_graph(len(family.variables))
    whole.add_edges_from(edges_of(family))
    components = sorted(map(sorted, nx.connected_components(whole)), key=len, reverse=True)
    drawings = []
    for vertices in components:
        local = {vertex: number for number, vertex in enumerate(vertices)}
        graph = nx.empty_graph(len(vertices))
        graph.add_edges_from((local[one], local[other]) for one, other in whole.edges(vertices))
        drawings.append(_draw(graph))
    points = np.empty((len(whole), 2))
    for vertices, drawing in zip(components, _pack(drawings), strict=True):
        points[vertices] = drawing
    return points - points.min(axis=0)


def _draw(graph: nx.Graph) -> Points:
    if len(graph) <= 2:
        return np.array([[0.0, 0.0], [1.0, 0.0]])[: len(graph)]
    tree = decompose(graph).atom_tree
    points = place(graph, [*map(list, tree.atoms)], [*map(list, tree.separators)])
    main = max(map(set, tree.atoms), key=len)
    edges = sorted(graph.edges, key=lambda edge: not main.issuperset(edge))[:400]
    weights = [3.0 if main.issuperset(edge) else 1.0 for edge in edges]
    return _straighten(points, np.array(edges), weights)


def _straighten(points: Points, edges: np.ndarray, weights: list[float]) -> Points:
    """Turn a drawing to lie wide, with many edges level or upright and vertex 0 top left."""
    points = points - points.mean(axis=0)
    steps = np.subtract(*points[edges.T])
    slopes = np.arctan2(steps[:, 1], steps[:, 0])
    axis = np.linalg.eigh(points.T @ points)[1][:, 1]
    angles = np.concatenate([slopes, slopes + np.pi / 2, [np.arctan2(axis[1], axis[0])]])
    squareness = np.exp(40 * (np.cos(4 * (slopes - angles[:, None])) - 1)) @ weights / sum(weights)
    heights = np.ptp(points @ directions(angles + np.pi / 2).T, axis=0)
    size = np.hypot(*np.ptp(points, axis=0))
    angle = angles[np.argmax(np.round(squareness - 2 * heights / size, 6))]
    points = points @ directions(np.array([angle, angle + np.pi / 2])).T
    earliness = 0.3 ** np.minimum(np.arange(len(points)), 50)
    flips = np.where(earliness @ points * [-1, 1] < 0, -1, 1)
    # A shape with a pointed end stands on its flat one, as a triangle or a house does.
    lean = points[:, 1].max() + points[:, 1].min()
    if abs(lean) > 0.05:
        flips[1] = np.sign(lean)
    return points * flips


def _pack(drawings: list[Points]) -> list[Points]:
    """Components on centred shelves, with those of like height together."""
    gap = 1.0 if len(drawings) <= 30 else 0.6
    sizes = np.array([np.ptp(drawing, axis=0) for drawing in drawings]) + gap
    width = max(sizes[:, 0].max(), 1.2 * np.sqrt(sizes.prod(axis=1).sum()) + 1)
    shelves: list[list[int]] = []
    used = np.inf
    for number in np.argsort(-sizes[:, 1].round(3), kind="stable"):
        wide, tall = sizes[number]
        if used + wide > width + 1e-9 or tall < 0.4 * sizes[shelves[-1][0], 1]:
            shelves.append([])
            used = 0.0
        shelves[-1].append(number)
        used += wide
    packed, top = list(drawings), 0.0
    for shelf in shelves:
        x, height = -sizes[shelf, 0].sum() / 2, sizes[shelf[0], 1]
        for number in shelf:
            corner = (x, top - (height + sizes[number, 1]) / 2)
            packed[number] = drawings[number] - drawings[number].min(axis=0) + corner
            x += sizes[number, 0]
        top -= height
    return packed
