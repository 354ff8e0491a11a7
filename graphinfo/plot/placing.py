"""Find each label a place near its subject where it covers no other label and no vertex."""

from collections.abc import Sequence

import numpy as np
from matplotlib.path import Path

from .geometry import Points, directions
from .sketch import Box, Sketch, rounded, shapes
from .style import INK, Style

_AROUND = directions(np.pi / 2 + np.linspace(0, 2 * np.pi, 24, endpoint=False))


class Placer:
    """Places labels one at a time, each at the cheapest of its free candidate spots."""

    def __init__(
        self, style: Style, vertices: Points, radius: float, lines: Sequence[Points], space: Points
    ) -> None:
        self.style = style
        self.vertices = vertices
        self.taken = np.hstack([vertices - 0.92 * radius, vertices + 0.92 * radius])
        self.ink = np.vstack([np.empty((0, 2)), *(_dotted(line, style.size / 3) for line in lines)])
        self.leaders: list[Path] = []
        middle = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        self.low, self.high = middle - space / 2, middle + space / 2

    def inside(self, label: Sketch, spots: Points, costs: Points, clear: bool) -> Sketch | None:
        """The label on one of `spots`, or None if none is free (and, if `clear`, off all lines)."""
        boxes = _boxes(label, spots)
        costs = costs + self._crowding(
            boxes + (not clear) * np.array([-1, 0, 1, 0]), np.inf if clear else 0.0
        )
        if not np.isfinite(costs).any():
            return None
        grown = 0 if clear else 0.3 * self.style.size * np.array([-1, -0.5, 1, 0.5])  # its plate
        return self._take(label, boxes[np.argmin(costs)] + grown)

    def beside(
        self,
        label: Sketch,
        anchor: Points,
        clearance: float,
        avoid: Sequence[Path],
        lead: bool = False,
    ) -> Sketch:
        """The label round `anchor`, on a leader line if it has to stand off or is told to."""
        size = self.style.size
        half = _boxes(label, np.zeros((1, 2)))[0, 2:]
        # From the anchor to the centre of a box that just touches it, in each direction.
        reach = np.clip(1.6 * _AROUND, -1, 1) * (half + 0.92 * clearance)
        outward = anchor - self.vertices.mean(axis=0)
        facing = -0.3 * _AROUND @ outward / (np.hypot(*outward) + size)
        best, lowest, ring = np.empty(4), np.inf, int(lead)
        while lowest > 1.2 * ring + 2.7:
            spots = anchor + reach + _AROUND * ring * 1.1 * size
            boxes = _boxes(label, spots)
            costs = (
                self._crowding(boxes, 3.0 if lead else 1.0) + facing + 1.2 * ring + 3.0 * (ring > 0)
            )
            costs += _straddling(boxes, avoid, 6.0 if lead else 0.8)
            costs += self._ambiguity(boxes, anchor) if ring == 0 else self._obstacles(boxes, anchor)
            overhang = np.maximum(self.low - boxes[:, :2], boxes[:, 2:] - self.high).clip(0)
            costs += 2.5 * overhang.sum(axis=1) / size
            if costs.min() < lowest:
                best, lowest, led = boxes[np.argmin(costs)], costs.min(), ring > 0
            ring += 1
        covers_ink = _holding(best[None], self.ink).any()
        if led:
            self._lead(anchor, best, clearance)
        placed = self._take(label, best)
        return plate(placed, self.style) + placed if covers_ink else placed

    def leader_lines(self) -> Sketch:
        return shapes("leader", self.leaders, stroke=INK, weight=0.45 * self.style.line)

    def _crowding(self, boxes: Points, line_cost: float) -> Points:
        """Infinite on a label or vertex, and `line_cost` or more on a line."""
        apart = (boxes[:, None, :2] > self.taken[:, 2:]) | (boxes[:, None, 2:] < self.taken[:, :2])
        around = np.hstack([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
        covered = _holding(boxes, self.ink[_holding(around[None], self.ink)[0]]).sum(axis=1)
        costs = np.where(covered, line_cost * (2.5 + 0.25 * np.minimum(covered, 12)), 0.0)
        return np.where(np.all(apart.any(axis=2), axis=1), costs, np.inf)

    def _ambiguity(self, boxes: Points, anchor: Points) -> Points:
        """A label without a leader must lie nearer its own subject than any other vertex."""
        points = np.vstack([anchor, self.vertices])
        gaps = np.linalg.norm(
            points - np.clip(points, boxes[:, None, :2], boxes[:, None, 2:]), axis=2
        )
        others = (self.vertices != anchor).any(axis=1)
        return 4.0 * (gaps[:, 1:][:, others] < 1.4 * gaps[:, :1]).any(axis=1)

    def _obstacles(self, boxes: Points, anchor: Points) -> Points:
        """The cost of a leader that runs through labels or vertices, or at a slant."""
        ends = np.clip(anchor, boxes[:, :2], boxes[:, 2:])
        along = anchor + np.linspace(0.1, 0.95, 10)[:, None, None] * (ends - anchor)
        others = self.taken[~_holding(self.taken, anchor[None])[:, 0]]
        hits = _holding(others, along.reshape(-1, 2)).reshape(len(others), 10, len(boxes))
        slant = np.abs(boxes[:, :2] + boxes[:, 2:] - 2 * anchor).min(axis=1) / self.style.size
        return 3.0 * hits.any(axis=1).sum(axis=0) + 0.3 * slant

    def _lead(self, anchor: Points, box: Points, clearance: float) -> None:
        middle, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2 - (1, 0.5)
        end = middle + (anchor - middle) / np.max(np.abs(anchor - middle) / half)
        start = anchor + (end - anchor) * 0.5 * clearance / np.hypot(*(end - anchor))
        self.leaders.append(Path([start, end]))
        self.ink = np.vstack([self.ink, _dotted(np.array([start, end]), self.style.size / 3)])

    def _take(self, label: Sketch, box: Points) -> Sketch:
        self.taken = np.vstack([self.taken, box])
        return label.at(*box.reshape(2, 2).mean(axis=0))


def plate(label: Sketch, style: Style, stroke: str = "none") -> Sketch:
    """A white ground for a label that lies on lines."""
    left, bottom, right, top = label.box
    box: Box = (left - 0.2 * style.size, bottom, right + 0.2 * style.size, top)
    ground = rounded(box, 0.03 * style.size, 0.3 * style.size)
    fill = (1, 1, 1, 0.85 if stroke == "none" else 1)
    return shapes("plate", [ground], fill=fill, stroke=stroke, weight=0.6 * style.line)


def _boxes(label: Sketch, spots: Points) -> Points:
    half = np.array([label.width / 2 + 1.2, label.height / 2])
    return np.hstack([spots - half, spots + half])


def _straddling(boxes: Points, regions: Sequence[Path], inside: float) -> Points:
    """The cost of lying within a region, and the greater one of lying across its outline."""
    shares = np.array([(x, y) for x in (0, 0.25, 0.5, 0.75, 1) for y in (0.15, 0.85)])[:, None]
    probes = (boxes[:, :2] + shares * (boxes[:, 2:] - boxes[:, :2])).reshape(-1, 2)
    costs = np.zeros(len(boxes))
    for region in regions:
        held = region.contains_points(probes).reshape(len(shares), -1)
        costs = np.maximum(costs, held.any(axis=0) * (inside + 1.0 * ~held.all(axis=0)))
    return costs


def _holding(boxes: Points, points: Points) -> np.ndarray:
    """Whether each box (rows) holds each point (columns)."""
    (x, y), (left, bottom, right, top) = points.T, boxes.T[:, :, None]
    return (left < x) & (x < right) & (bottom < y) & (y < top)


def _dotted(line: Points, step: float) -> Points:
    """Points along a polyline, at most `step` apart."""
    run = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(line, axis=0).T))])
    stops = np.linspace(0, run[-1], 2 + int(run[-1] / step))
    return np.column_stack([np.interp(stops, run, coordinate) for coordinate in line.T])
