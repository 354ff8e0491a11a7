"""The outline of an atom: it holds the atom's vertices and no others."""

from collections.abc import Sequence

import numpy as np
from contourpy import contour_generator
from matplotlib.path import Path

from .geometry import Points, directions, hull, hull_distances, segment_distances
from .sketch import polygon

_MOST_BANDED = 250  # edges: bands along more would merge, so only the vertices are tinted


def outline(
    members: Points, routes: Sequence[Points], strangers: Points, pad: float, radius: float
) -> tuple[Path, bool]:
    """A region `pad` beyond the members and their edges, and whether it is a solid hull.

    Where the hull would reach a stranger, drawn with this `radius`, the region is instead a band
    along the members' own edges, which bends round strangers.
    """
    corners = hull(np.vstack([members, *routes]))
    if not len(strangers) or hull_distances(strangers, corners).min() > pad + 1.1 * radius:
        return _padded(corners, pad), True
    banded = routes if len(routes) <= _MOST_BANDED else []
    return _band(members, banded, strangers, pad, radius), False


def _padded(corners: Points, pad: float) -> Path:
    """A convex polygon grown by `pad`: an arc at each corner, between its sides' normals."""
    sides = np.roll(corners, -1, axis=0) - corners
    normals = np.arctan2(-sides[:, 0], sides[:, 1])
    turns = (normals - np.roll(normals, 1)) % (2 * np.pi) if len(corners) > 1 else [2 * np.pi]
    arcs = [
        corner + pad * directions(np.linspace(normal - turn, normal, 2 + int(turn * 6)))
        for corner, normal, turn in zip(corners, normals, turns, strict=True)
    ]
    return polygon(np.vstack(arcs))


def _band(
    members: Points, routes: Sequence[Points], strangers: Points, pad: float, radius: float
) -> Path:
    """The zero contour of the signed distance to the members and their edges, less strangers."""
    everything = np.vstack([members, *routes])
    low, high = everything.min(axis=0) - 2 * pad, everything.max(axis=0) + 2 * pad
    strangers = strangers[((low - 2 * pad < strangers) & (strangers < high + 2 * pad)).all(axis=1)]
    step = max(pad / 7, float((high - low).max()) / 500)
    xs, ys = (np.arange(start, stop + step, step) for start, stop in zip(low, high, strict=True))
    grid = np.stack(np.meshgrid(xs, ys), axis=-1)

    def distances(lines: Sequence[Points]) -> Points:
        """To the nearest line, worked out only close to each."""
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
    # A stranger keeps a clear ring, but never one that takes in a member beside it.
    to_strangers = distances(dots(strangers))
    field = np.maximum(field, np.minimum(1.35 * radius, to_members) - to_strangers)
    loops = contour_generator(xs, ys, field, line_type="Separate").lines(0.0)
    return Path.make_compound_path(*(polygon(np.asarray(loop)[:-1]) for loop in loops))
