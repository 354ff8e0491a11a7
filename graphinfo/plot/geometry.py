"""Plane geometry on arrays of points and segments."""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]


def segment_distances(points: Points, starts: Points, ends: Points) -> Points:
    """The distance from each point (rows) to each segment (columns)."""
    along_x, along_y = (ends - starts).T
    x, y = points[:, :1] - starts[:, 0], points[:, 1:] - starts[:, 1]
    share = np.clip((x * along_x + y * along_y) / (along_x**2 + along_y**2 + 1e-300), 0, 1)
    return np.hypot(x - share * along_x, y - share * along_y)


def point_distances(points: Points) -> Points:
    """The distance between every two points, for each set in a stack of them."""
    x, y = points[..., 0], points[..., 1]
    return np.sqrt((x[..., None] - x[..., None, :]) ** 2 + (y[..., None] - y[..., None, :]) ** 2)


def hull(points: Points) -> Points:
    """The corners of the convex hull, anticlockwise. Collinear points give their two ends."""
    ordered = np.unique(points, axis=0).tolist()
    corners: list[list[float]] = []
    for sweep in (ordered, ordered[::-1]):
        chain: list[list[float]] = []
        for x, y in sweep:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append([x, y])
        corners += chain[:-1]
    return np.array(corners or ordered)


def hull_distances(points: Points, corners: Points) -> Points:
    """The distance from each point to a hull, and zero inside it."""
    following = np.roll(corners, -1, axis=0)
    distances = segment_distances(points, corners, following).min(axis=1)
    if len(corners) < 3:
        return distances
    along, offsets = following - corners, points[:, None] - corners
    inside = (along[:, 0] * offsets[..., 1] >= along[:, 1] * offsets[..., 0]).all(axis=1)
    return np.where(inside, 0.0, distances)


def crossings(starts: Points, ends: Points) -> int:
    """How many pairs of segments cross, away from their ends."""
    along = ends - starts

    def side(points: Points) -> Points:
        offsets = points[None] - starts[:, None]
        return along[:, None, 0] * offsets[..., 1] - along[:, None, 1] * offsets[..., 0]

    straddles = side(starts) * side(ends) < -1e-9
    return int((straddles & straddles.T).sum()) // 2


def directions(angles: Points) -> Points:
    """Unit vectors."""
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)
