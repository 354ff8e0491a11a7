"""Plane geometry for drawing graphs: the routes of edges, and the outlines of atoms.

These are plain functions of coordinates, with no artists, so the figures and the notebook editor
share them. Lengths are in the units of the points.
"""

from collections.abc import Sequence

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import ConvexHull, KDTree, QhullError

Points = NDArray[np.float64]

MOST_BENT = 400  # edges: past this, none is checked for running through a vertex


def directions(angles: Points) -> Points:
    """Return the unit vectors at these angles."""
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def point_distances(points: Points) -> Points:
    """Return the distance between every two points, for each set in a stack of them."""
    x, y = points[..., 0], points[..., 1]
    return np.sqrt((x[..., None] - x[..., None, :]) ** 2 + (y[..., None] - y[..., None, :]) ** 2)


def segment_offsets(points: Points, starts: Points, ends: Points) -> tuple[Points, Points]:
    """Return the vector to each point (rows) from each segment (columns), and where it starts.

    The start is a fraction of the way along the segment. Leading axes are stacks of drawings.
    """
    along = (ends - starts)[..., None, :, :]
    offsets = points[..., None, :] - starts[..., None, :, :]
    dot = offsets[..., 0] * along[..., 0] + offsets[..., 1] * along[..., 1]
    fractions = np.clip(dot / (along[..., 0] ** 2 + along[..., 1] ** 2 + 1e-300), 0, 1)
    return offsets - fractions[..., None] * along, fractions


def segment_distances(points: Points, starts: Points, ends: Points) -> Points:
    """Return the distance from each point (rows) to each segment (columns)."""
    offsets, _ = segment_offsets(points, starts, ends)
    return np.hypot(offsets[..., 0], offsets[..., 1])


def spacing(points: Points) -> float:
    """Return the usual distance from a point to the nearest one that is somewhere else."""
    distinct = np.unique(points, axis=0)
    if len(distinct) < 2:
        return 1.0
    return float(np.median(KDTree(distinct).query(distinct, k=2)[0][:, 1]))


def crossings(starts: Points, ends: Points) -> int:
    """Return how many pairs of segments cross, away from their ends."""
    along = ends - starts

    def side(points: Points) -> Points:
        offsets = points[None] - starts[:, None]
        return along[:, None, 0] * offsets[..., 1] - along[:, None, 1] * offsets[..., 0]

    straddles = side(starts) * side(ends) < -1e-9
    return int((straddles & straddles.T).sum()) // 2


def hull(points: Points) -> Points:
    """Return the corners of the convex hull, anticlockwise. Collinear points give their ends."""
    if len(points) > 2:
        try:
            return points[ConvexHull(points).vertices]
        except QhullError:
            pass
    along = points[:, np.ptp(points, axis=0).argmax()]
    return points[list(dict.fromkeys([along.argmin(), along.argmax()]))]


def hull_distances(points: Points, corners: Points) -> Points:
    """Return the distance from each point to a hull, and zero inside it."""
    following = np.roll(corners, -1, axis=0)
    distances = segment_distances(points, corners, following).min(axis=1)
    if len(corners) < 3:
        return distances
    along, offsets = following - corners, points[:, None] - corners
    inside = (along[:, 0] * offsets[..., 1] >= along[:, 1] * offsets[..., 0]).all(axis=1)
    return np.where(inside, 0.0, distances)


def edge_routes(points: Points, edges: ArrayLike, radius: float) -> list[Points]:
    """Return each edge as a polyline. One that would run through a third vertex bends round it.

    `edges` are pairs of rows of `points`, and vertices are discs of this `radius`. A straight edge
    is its two ends, and a bent one is points along a parabola, whose middle one is the apex.
    """
    ends = points[np.asarray(edges, dtype=int).reshape(-1, 2)]
    routes = list(ends)
    if not 0 < len(ends) <= MOST_BENT or len(points) > MOST_BENT:
        return routes
    apart = segment_distances(points, ends[:, 0], ends[:, 1])
    at_an_end = (np.linalg.norm(points[:, None, None] - ends, axis=-1) < radius).any(axis=-1)
    apart[at_an_end] = np.inf
    for number in np.flatnonzero(apart.min(axis=0) < 1.15 * radius):
        routes[number] = _bend(ends[number], points[~at_an_end[:, number]], radius)
    return routes


def _bend(ends: Points, others: Points, radius: float) -> Points:
    """Return the flattest of several arcs that keeps clear of `others`, or else the clearest."""
    start, end = ends
    length = np.hypot(*(end - start))
    normal = (end - start)[::-1] * [1, -1] / length
    # A longer edge bulges more, so that arcs over one row of vertices do not coincide.
    bulges = np.outer([0.6, 1.3, 2, 2.8, 3.8], [1, -1]).ravel() * (radius + 0.03 * length)
    along = np.linspace(0, 1, 25)[:, None]
    arcs = start + along * (end - start + 4 * (1 - along) * bulges[:, None, None] * normal)
    room = segment_distances(others, arcs[:, :-1], arcs[:, 1:]).min(axis=(1, 2))
    return arcs[np.argmax(np.minimum(room, 1.9 * radius))]


def point_along(route: Points, fraction: float) -> Points:
    """Return the point that lies a fraction of the way along a route."""
    steps = np.linspace(0, 1, len(route))
    return np.array([np.interp(fraction, steps, axis) for axis in route.T])


def periodic_shifts(points: Points, edges: ArrayLike) -> Points:
    """Return, for each edge of a periodic lattice, the move that brings its ends together.

    Adding it to an edge's second end gives that end's image beside the first. All are zero unless
    the points fill a plane, and wrapping round its borders leaves edges of about one length in at
    most four directions.
    """
    pairs = np.asarray(edges, dtype=int).reshape(-1, 2)
    steps = points[pairs[:, 1]] - points[pairs[:, 0]]
    if not 9 <= len(points) <= len(pairs):
        return np.zeros_like(steps)
    spans, typical = np.ptp(points, axis=0), np.median(np.hypot(*steps.T))
    if spans.min() <= 1.4 * typical:  # two rows, as in a ladder, cannot wrap round
        return np.zeros_like(steps)
    periods = spans + np.diff(np.sort(points, axis=0), axis=0).max(axis=0)
    shifts = -np.round(steps / periods) * periods
    x, y = (steps + shifts).T
    lengths, slopes = np.hypot(x, y), np.round(np.degrees(np.arctan2(y, x)) / 15) % 12
    is_lattice = lengths.max() < 1.5 * lengths.min() and len(np.unique(slopes)) <= 4
    return shifts if is_lattice and shifts.any(axis=1).mean() < 0.5 else np.zeros_like(steps)


def outline(
    members: Points, routes: Sequence[Points], others: Points, pad: float, radius: float
) -> list[Points]:
    """Return the closed loops round a region that holds `members` and none of the `others`.

    The region is `padded_hull` where there is one. Otherwise it is a band along `routes`, the
    members' own edges, and its inner loops are holes.
    """
    convex = padded_hull(members, routes, others, pad, radius)
    return _band(members, routes, others, pad, radius) if convex is None else [convex]


def padded_hull(
    members: Points, routes: Sequence[Points], others: Points, pad: float, radius: float
) -> Points | None:
    """Return the hull of the members and their routes, grown by `pad`.

    It is None if it would touch one of the `others`, which are discs of this `radius`.
    """
    corners = hull(np.vstack([members, *routes]))
    if len(others) and hull_distances(others, corners).min() <= pad + radius:
        return None
    sides = np.roll(corners, -1, axis=0) - corners
    normals = np.arctan2(-sides[:, 0], sides[:, 1])
    turns = (normals - np.roll(normals, 1)) % (2 * np.pi) if len(corners) > 1 else [2 * np.pi]
    return np.vstack(
        [
            corner + pad * directions(np.linspace(normal - turn, normal, 2 + int(turn * 5)))
            for corner, normal, turn in zip(corners, normals, turns, strict=True)
        ]
    )


def _band(
    members: Points, routes: Sequence[Points], others: Points, pad: float, radius: float
) -> list[Points]:
    """Return the zero contour of the signed distance to members and routes, minus the others."""
    everything = np.vstack([members, *routes])
    low, high = everything.min(axis=0) - 2 * pad, everything.max(axis=0) + 2 * pad
    others = others[((low - 2 * pad < others) & (others < high + 2 * pad)).all(axis=1)]
    step = max(pad / 6, float((high - low).max()) / 500)
    xs, ys = (np.arange(start, stop + step, step) for start, stop in zip(low, high, strict=True))
    grid = np.stack(np.meshgrid(xs, ys), axis=-1)

    def distances(lines: Sequence[Points]) -> Points:
        """Return the distance to the nearest line, worked out only close to each."""
        field = np.full(grid.shape[:2], 4.0 * pad)
        for line in lines:
            first = np.maximum((line.min(axis=0) - 2 * pad - low) / step, 0).astype(int)
            last = np.maximum((line.max(axis=0) + 2 * pad - low) / step + 1, 0).astype(int)
            window = np.s_[first[1] : last[1], first[0] : last[0]]
            near = segment_distances(grid[window].reshape(-1, 2), line[:-1], line[1:]).min(axis=1)
            field[window] = np.minimum(field[window], near.reshape(field[window].shape))
        return field

    def dots(points: Points) -> list[Points]:
        return [np.array([point, point]) for point in points]

    to_members = distances(dots(members))
    field = np.minimum(to_members - pad, distances(routes) - 0.5 * pad)
    # Another vertex keeps a clear ring, but never one that takes in a member beside it.
    field = np.maximum(field, np.minimum(1.35 * radius, to_members) - distances(dots(others)))
    loops = contour_generator(xs, ys, field, line_type="Separate").lines(0.0)
    return [np.asarray(loop)[:-1] for loop in loops]
