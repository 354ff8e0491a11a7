"""Lay out one connected graph on vertices 0..n−1, with n ≥ 3.

Each atom asks for its natural shape, stress majorisation reconciles those wishes from several
starts, and the drawing with the fewest faults wins.
"""

from itertools import combinations

import networkx as nx
import numpy as np
from scipy.sparse import csgraph, csr_array
from scipy.spatial import KDTree

from .geometry import (
    Points,
    crossings,
    directions,
    hull,
    hull_distances,
    point_distances,
    segment_distances,
)

MOST_STRESSED = 300  # vertices: beyond this, only methods that take linear time
MOST_COMPARED = 400  # edges: counting crossings is quadratic in them


def place(graph: nx.Graph, atoms: list[list[int]], separators: list[list[int]]) -> Points:
    """Positions with edges about one unit long."""
    size = len(graph)
    if len(atoms) == size - 1 and max(count for _, count in graph.degree) == 2:  # a path
        steps = nx.single_source_shortest_path_length(graph, min(graph, key=graph.degree))
        return np.array([(steps[vertex], 0.0) for vertex in range(size)])
    hub = max(graph, key=graph.degree)
    if graph.degree(hub) == graph.number_of_edges():  # a star
        shape = _polygon([vertex for vertex in range(size) if vertex != hub])
        return np.array([shape.get(vertex, np.zeros(2)) for vertex in range(size)])
    shared = nx.Graph([pair for pair in separators if len(pair) == 2])
    if len(atoms) == 1 and (shape := _natural_shape(graph, atoms[0], shared)):
        return np.array([shape[vertex] for vertex in range(size)])
    if size > MOST_STRESSED:
        return _large(graph)
    wishes = _wished_lengths(graph, atoms, shared)
    targets = csgraph.shortest_path(csr_array(wishes), directed=False)
    targets = np.where(wishes > 0, wishes, targets)
    weights = 1 / (targets + np.eye(size)) ** 2
    ring = _outerplanar_ring(graph)
    compared = graph.number_of_edges() <= MOST_COMPARED
    starts = _starts(targets, 1 + compared * min(10, 300 // size))
    loose = _majorise(np.array([*starts, *ring, _radial(graph)]), targets, weights)
    firm = _majorise(loose, targets, np.where(wishes > 0, 60, 1) * weights)
    if not compared:
        return loose[0]
    edges = np.array(graph.edges)
    drawings = [*firm, *loose, *ring]
    return min(drawings, key=lambda points: round(_faults(points, edges, atoms, wishes), 3))


def _polygon(order: list[int]) -> dict[int, Points]:
    """A regular polygon with unit sides, whose first side is on top."""
    step = 2 * np.pi / len(order)
    corners = directions(np.pi / 2 + step / 2 - step * np.arange(len(order)))
    return dict(zip(order, corners / (2 * np.sin(step / 2)), strict=True))


def _natural_shape(graph: nx.Graph, atom: list[int], shared: nx.Graph) -> dict[int, Points]:
    """A polygon for a cycle, a wheel or a dense atom; nothing for any other."""
    size = len(atom)
    if size < 3:
        return {}
    piece = _within(graph, atom)
    if piece.number_of_edges() == size:
        return _polygon(list(nx.dfs_preorder_nodes(piece)))
    hub = max(atom, key=piece.degree)
    rim = _within(piece, [vertex for vertex in atom if vertex != hub])
    is_wheel = piece.degree(hub) == size - 1 > 3 and all(count == 2 for _, count in rim.degree)
    if is_wheel and nx.is_connected(rim):
        return _polygon(list(nx.dfs_preorder_nodes(rim))) | {hub: np.zeros(2)}
    if nx.density(piece) >= 0.6 and size > 3 and (size > 6 or nx.density(piece) > 0.7):
        # Shared edges become sides, so that neighbouring atoms can lie outside.
        sides = _within(shared, atom)
        runs = [list(nx.dfs_preorder_nodes(sides, end)) for end in sorted(atom, key=sides.degree)]
        return _polygon(list(dict.fromkeys(vertex for run in runs for vertex in run)))
    return {}


def _within(graph: nx.Graph, vertices: list[int]) -> nx.Graph:
    piece = nx.empty_graph(vertices)
    piece.add_edges_from(edge for edge in graph.edges(vertices) if edge[1] in piece)
    return piece


def _wished_lengths(graph: nx.Graph, atoms: list[list[int]], shared: nx.Graph) -> Points:
    """The distance wanted between nearby vertices, and zero where there is no wish."""
    adjacent = nx.to_numpy_array(graph, nodelist=range(len(graph)), weight=None)
    wishes = adjacent.copy()
    for one, other in np.argwhere(np.triu(adjacent @ adjacent == 2, 1) & (adjacent == 0)):
        between = np.flatnonzero(adjacent[one] * adjacent[other])
        if not adjacent[between[0], between[1]]:  # the diagonal of a square
            wishes[one, other] = wishes[other, one] = np.sqrt(2)
    for atom in atoms:
        shape = _natural_shape(graph, atom, shared)
        for (one, here), (other, there) in combinations(shape.items(), 2):
            wishes[one, other] = wishes[other, one] = np.hypot(*(here - there))
    return wishes


def _starts(targets: Points, count: int) -> Points:
    """Classical scaling, then views of its first four axes from other angles."""
    squares = targets**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    axes = (vectors * np.sqrt(np.abs(values)))[:, ::-1][:, :4]
    rng = np.random.default_rng(0)
    views = rng.normal(size=(count, axes.shape[1], 2))
    views[0] = np.eye(axes.shape[1], 2)
    # The noise parts vertices that have the same neighbours.
    return axes @ views + 0.05 * rng.normal(size=(count, len(targets), 2))


def _majorise(points: Points, targets: Points, weights: Points) -> Points:
    """SMACOF on a stack of drawings at once."""
    size = len(targets)
    solve = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / size)
    pulls = weights * targets
    last = points
    for step in range(min(150, 15000 // size)):
        ratios = pulls / np.maximum(point_distances(points), 1e-9)
        better = solve @ (ratios.sum(axis=2)[..., None] * points - ratios @ points)
        # Momentum straightens long chains, which plain steps do only slowly.
        points, last = better + 0.85 * (step > 8) * (better - last), better
        if step > 8 and np.abs(points - last).max() < 1e-5:
            break
    return points


def _faults(points: Points, edges: np.ndarray, atoms: list[list[int]], wishes: Points) -> float:
    """Crossings, crowding, vertices in atoms that lack them, and misshapen atoms."""
    distances = point_distances(points)
    stretch = np.log(np.maximum(distances[wishes > 0], 1e-9) / wishes[wishes > 0])
    unit = np.exp(np.median(stretch))
    starts, ends = points[edges.T]
    to_edges = segment_distances(points, starts, ends) / unit
    to_edges[edges.T, np.arange(len(edges))] = np.inf
    crowding = np.clip(1 - to_edges / 0.3, 0, 1).sum()
    crowding += np.clip(1 - distances[np.triu_indices(len(points), 1)] / (0.55 * unit), 0, 1).sum()
    strangers = sum(
        (hull_distances(points, hull(points[atom])) < 0.1 * unit).sum() - len(atom)
        for atom in atoms
        if len(atom) > 2
    )
    misshapen = np.abs(stretch - np.log(unit)).sum()
    return float(crossings(starts, ends) + 4 * crowding + 2 * strangers + 0.15 * misshapen)


def _outerplanar_ring(graph: nx.Graph) -> list[Points]:
    """All vertices on a circle with no crossing, if the graph allows it."""
    if graph.number_of_edges() > 2 * len(graph) - 3:
        return []
    planar, embedding = nx.check_planarity(nx.Graph([*graph.edges, *((-1, v) for v in graph)]))
    if not planar:
        return []
    corners = _polygon(list(embedding.neighbors_cw_order(-1)))
    return [np.array([corners[vertex] for vertex in range(len(graph))])]


def _radial(graph: nx.Graph) -> Points:
    """A breadth-first tree from the graph's middle, each branch in a wedge of its own."""
    end = list(nx.single_source_shortest_path_length(graph, 0))[-1]
    far = list(nx.single_source_shortest_path_length(graph, end))[-1]
    spine = nx.shortest_path(graph, end, far)
    root = spine[len(spine) // 2]
    links = list(nx.bfs_edges(graph, root))
    weight, depth, start = np.ones(len(graph)), np.zeros(len(graph)), np.zeros(len(graph))
    for parent, child in reversed(links):
        weight[parent] += weight[child]
    used = np.full(len(graph), 0.5)
    for parent, child in links:
        depth[child], start[child] = depth[parent] + 1, start[parent] + used[parent]
        used[parent] += weight[child]
    return depth[:, None] * directions(2 * np.pi * (start + weight / 2) / weight[root])


def _large(graph: nx.Graph) -> Points:
    """Pivot scaling for meshes. It heaps up the leaves of a tree, which is drawn radially."""
    adjacent = nx.to_scipy_sparse_array(graph, nodelist=range(len(graph)), weight=None)
    rows: list[Points] = []
    nearest = np.full(len(graph), np.inf)
    for _ in range(40):
        rows.append(csgraph.dijkstra(adjacent, indices=int(nearest.argmax()), unweighted=True))
        nearest = np.minimum(nearest, rows[-1])
    squares = np.array(rows).T ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    vectors, values, _ = np.linalg.svd(centred, full_matrices=False)
    points = vectors[:, :2] * np.sqrt(values[:2])
    starts, ends = points[np.array(graph.edges).T]
    points /= np.hypot(*(starts - ends).T).mean()
    heaped = KDTree(points).query(points, k=2)[0][:, 1] < 0.1
    if heaped.mean() <= 0.1:
        return points
    points = _radial(graph)
    return points * np.sqrt(len(graph)) / np.hypot(*points.T).max()  # room in step with its size
