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
    segment_offsets,
)

MOST_STRESSED = 300  # vertices: beyond this, only methods that take linear time
MOST_COMPARED = 400  # edges: counting crossings is quadratic in them
MOST_UNTANGLED = 12  # vertices: a larger planar graph is too cramped without its crossings


def place(
    graph: nx.Graph, atoms: list[list[int]], separators: list[list[int]], untangle: bool
) -> Points:
    """Return positions with edges about one unit long, and no needless crossing if `untangle`."""
    size, n_edges = len(graph), graph.number_of_edges()
    hub = max(graph, key=graph.degree)
    if n_edges == size - 1 and graph.degree(hub) == 2:  # a path
        steps = nx.single_source_shortest_path_length(graph, min(graph, key=graph.degree))
        return np.array([(steps[vertex], 0.0) for vertex in range(size)])
    if graph.degree(hub) == n_edges:  # a star
        shape = polygon([vertex for vertex in range(size) if vertex != hub])
        return np.array([shape.get(vertex, np.zeros(2)) for vertex in range(size)])
    shared = nx.Graph([pair for pair in separators if len(pair) == 2])
    if len(atoms) == 1 and (shape := _natural_shape(graph, atoms[0], shared)):
        points = np.array([shape[vertex] for vertex in range(size)])
    elif size > MOST_STRESSED:
        return _large(graph)
    else:
        points = _least_faulty(graph, atoms, _wished_lengths(graph, atoms, shared))
    if untangle and size <= MOST_UNTANGLED and crossings(*points[np.transpose(graph.edges)]):
        is_planar, embedding = nx.check_planarity(graph)
        if is_planar:
            return _untangled(graph, embedding, atoms)
    return points


def _least_faulty(graph: nx.Graph, atoms: list[list[int]], wishes: Points) -> Points:
    """Return the best of the drawings that stress majorisation gives from several starts."""
    targets = csgraph.shortest_path(csr_array(wishes), directed=False)
    targets = np.where(wishes > 0, wishes, targets)
    weights = 1 / (targets + np.eye(len(graph))) ** 2
    if graph.number_of_edges() > MOST_COMPARED:
        return _majorise(_starts(targets, 1), targets, weights)[0]
    starts = _starts(targets, 1 + min(len(graph) - 2, 10, 300 // len(graph)))
    loose = _majorise(np.array([*starts, _radial(graph)]), targets, weights)
    firm = _majorise(loose, targets, np.where(wishes > 0, 60, 1) * weights)
    edges = np.array(graph.edges)
    return min([*firm, *loose], key=lambda points: _faults(points, edges, atoms, wishes))


def _untangled(graph: nx.Graph, embedding: nx.PlanarEmbedding, atoms: list[list[int]]) -> Points:
    """Return a planar graph's best drawing without crossings, over choices of its outer face."""
    seen: set[tuple[int, int]] = set()
    faces = [embedding.traverse_face(*edge, seen) for edge in embedding.edges if edge not in seen]
    faces.sort(key=len, reverse=True)
    edges, adjacent = np.array(graph.edges), _adjacency(graph)
    starts = [_barycentric(adjacent, faces, outer) for outer in faces[:6]]
    on_grid = nx.combinatorial_embedding_to_pos(embedding)  # ugly, but never fails to be planar
    starts.append(np.array([on_grid[vertex] for vertex in range(len(graph))]) / len(graph) * 2)
    drawings = _spread(np.array(starts), edges)
    planar = [points for points in drawings if not crossings(*points[edges.T])]
    return min(planar, key=lambda points: _faults(points, edges, atoms, adjacent))


def _barycentric(adjacent: Points, faces: list[list[int]], outer: list[int]) -> Points:
    """Return Tutte's drawing: the outer face is a polygon, and all else lies amid its neighbours.

    An extra vertex in each inner face keeps vertices of low degree from falling on one line.
    """
    size, inner = len(adjacent), [face for face in faces if face is not outer]
    joined = np.pad(adjacent, (0, len(inner)))
    for extra, face in enumerate(inner, size):
        joined[extra, face] = joined[face, extra] = 1
    laplacian, corners = csgraph.laplacian(joined), polygon(list(dict.fromkeys(outer)))
    laplacian[list(corners)] = np.eye(len(joined))[list(corners)]
    fixed = np.array([corners.get(vertex, np.zeros(2)) for vertex in range(len(joined))])
    noise = 1e-3 * np.random.default_rng(0).normal(size=(size, 2))  # parts vertices that coincide
    return np.linalg.solve(laplacian, fixed)[:size] + noise


def _spread(points: Points, edges: np.ndarray) -> Points:
    """Return a stack of drawings with their vertices spread out, and no crossing added.

    Edges are springs, and repel vertices. No step is long enough to carry a vertex over an edge
    (Bertault, "A force-directed algorithm that preserves edge-crossing properties", 2000).
    """
    at_start, at_end = np.eye(points.shape[1])[edges.T].swapaxes(1, 2)  # vertices × edges
    for _ in range(100):
        starts, ends = points[:, edges[:, 0]], points[:, edges[:, 1]]
        offsets, fractions = segment_offsets(points, starts, ends)
        gaps = np.where(at_start + at_end, np.inf, np.linalg.norm(offsets, axis=-1) + 1e-9)
        pushes = offsets * (np.maximum(0.75 - gaps, 0) / gaps)[..., None]
        lengths = np.linalg.norm(ends - starts, axis=-1, keepdims=True)
        pulls = 0.15 * (ends - starts) * (1 - 1 / lengths)
        on_ends = (pushes * fractions[..., None]).sum(axis=1)
        forces = pushes.sum(axis=2) - at_end @ (on_ends + pulls)
        forces -= at_start @ (pushes.sum(axis=1) - on_ends - pulls)
        strongest = np.linalg.norm(forces, axis=-1).max(axis=1) + 1e-12
        steps = np.minimum(0.25, 0.45 * gaps.min(axis=(1, 2)) / strongest)
        points = points + steps[:, None, None] * forces
    return points


def _adjacency(graph: nx.Graph) -> Points:
    return nx.to_numpy_array(graph, nodelist=range(len(graph)), weight=None)


def polygon(order: list[int]) -> dict[int, Points]:
    """Return a regular polygon with unit sides, whose first side is on top."""
    step = 2 * np.pi / len(order)
    corners = directions(np.pi / 2 + step / 2 - step * np.arange(len(order)))
    return dict(zip(order, corners / (2 * np.sin(step / 2)), strict=True))


def _natural_shape(graph: nx.Graph, atom: list[int], shared: nx.Graph) -> dict[int, Points]:
    """Return a polygon for a cycle, a wheel or a dense atom, and nothing for any other."""
    size = len(atom)
    if size < 3:
        return {}
    piece = _within(graph, atom)
    if piece.number_of_edges() == size:
        return polygon(list(nx.dfs_preorder_nodes(piece)))
    hub = max(atom, key=piece.degree)
    rim = _within(piece, [vertex for vertex in atom if vertex != hub])
    is_wheel = piece.degree(hub) == size - 1 > 3 and all(count == 2 for _, count in rim.degree)
    if is_wheel and nx.is_connected(rim):
        return polygon(list(nx.dfs_preorder_nodes(rim))) | {hub: np.zeros(2)}
    if nx.density(piece) >= 0.6 and size > 3 and (size > 6 or nx.density(piece) > 0.7):
        # Shared edges become sides, so that neighbouring atoms can lie outside.
        sides = _within(shared, atom)
        runs = [list(nx.dfs_preorder_nodes(sides, end)) for end in sorted(atom, key=sides.degree)]
        return polygon(list(dict.fromkeys(vertex for run in runs for vertex in run)))
    return {}


def _within(graph: nx.Graph, vertices: list[int]) -> nx.Graph:
    piece = nx.empty_graph(vertices)
    piece.add_edges_from(edge for edge in graph.edges(vertices) if edge[1] in piece)
    return piece


def _wished_lengths(graph: nx.Graph, atoms: list[list[int]], shared: nx.Graph) -> Points:
    """Return the distance wanted between nearby vertices, and zero where there is no wish."""
    adjacent = _adjacency(graph)
    # An edge is longer where its ends have many neighbours that they do not share, as at a hub.
    degrees = adjacent.sum(axis=0)
    lengths = np.sqrt(np.maximum((degrees + degrees[:, None] - 2 * adjacent @ adjacent) / 8, 1))
    wishes = adjacent * lengths
    for one, other in np.argwhere(np.triu(adjacent @ adjacent == 2, 1) & (adjacent == 0)):
        between = np.flatnonzero(adjacent[one] * adjacent[other])
        if not adjacent[between[0], between[1]]:  # the diagonal of a square
            wishes[one, other] = wishes[other, one] = np.sqrt(2) * lengths[one, between[0]]
    for atom in atoms:
        shape = _natural_shape(graph, atom, shared)
        # A large clique with unit sides would dwarf the rest of the graph.
        is_dense = bool(shape) and adjacent[np.ix_(atom, atom)].mean() > 0.6
        scale = min(np.sqrt(6 / len(atom)), 1) if is_dense else 1
        for (one, here), (other, there) in combinations(shape.items(), 2):
            if not (adjacent[one, other] and lengths[one, other] > 1):
                wishes[one, other] = wishes[other, one] = scale * np.hypot(*(here - there))
    return wishes


def _starts(targets: Points, count: int) -> Points:
    """Return classical scaling, then views of its first four axes from other angles."""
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
    """Return a stack of drawings, each improved by stress majorisation (SMACOF)."""
    size = len(targets)
    solve = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / size)
    pulls = weights * targets
    last = points
    for step in range(min(150, 15000 // size)):
        ratios = pulls / np.maximum(point_distances(points), 1e-9)
        better = solve @ (ratios.sum(axis=2)[..., None] * points - ratios @ points)
        # Momentum straightens long chains, which plain steps do only slowly.
        momentum = 0.85 if step > 8 else 0
        points, last = better + momentum * (better - last), better
        if step > 8 and np.abs(points - last).max() < 1e-5:
            break
    return points


def _faults(points: Points, edges: np.ndarray, atoms: list[list[int]], wishes: Points) -> float:
    """Return a score of crossings, crowding, vertices in others' atoms, and misshapen atoms."""
    distances = point_distances(points)
    stretch = np.log(np.maximum(distances[wishes > 0], 1e-9) / wishes[wishes > 0])
    unit = np.exp(np.median(stretch))
    starts, ends = points[edges.T]
    to_edges = segment_distances(points, starts, ends) / unit
    to_edges[edges.T, np.arange(len(edges))] = np.inf
    crowding = np.clip(1 - to_edges / 0.3, 0, 1).sum()
    crowding += np.clip(1 - distances[np.triu_indices(len(points), 1)] / (0.55 * unit), 0, 1).sum()
    enclosed = sum(
        (hull_distances(points, hull(points[atom])) < 0.1 * unit).sum() - len(atom)
        for atom in atoms
        if len(atom) > 2
    )
    misshapen = np.abs(stretch - np.log(unit)).sum()
    # Rounding makes the choice among equally good drawings the same on every machine.
    return round(crossings(starts, ends) + 4 * crowding + 2 * enclosed + 0.15 * misshapen, 3)


def _radial(graph: nx.Graph) -> Points:
    """Return a breadth-first tree from the graph's middle, each branch in a wedge of its own."""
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
    """Return pivot scaling, or a radial drawing where that would heap up a tree's leaves."""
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
