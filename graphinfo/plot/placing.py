"""Find each label a place near its subject where it covers no other label and no vertex."""

from collections.abc import Sequence

import numpy as np
from matplotlib.path import Path

from .diagram import MOST_BENT, Scaled
from .geometry import Points, directions, hull
from .sketch import Sketch, polygon, rounded, shapes

_AROUND = directions(np.pi / 2 + np.linspace(0, 2 * np.pi, 24, endpoint=False))
_MOST_RINGS = 14  # of spots round an anchor, unless none of them is free
_WIDER = np.array([-1, 0, 1, 0])


class Placer:
    """Places labels one at a time, each at the cheapest of its free candidate spots."""

    def __init__(self, graph: Scaled) -> None:
        self.size, self.vertices = graph.style.size, graph.points
        reach = 0.92 * (graph.radius + graph.line)
        self.taken = np.hstack([graph.points - reach, graph.points + reach])
        lines = list(graph.routes.values())[: 10 * MOST_BENT]
        self.ink = np.vstack([np.empty((0, 2)), *(_dotted(line, self.size / 3) for line in lines)])
        # A summary's lines are faint, and its vertices too many for a leader to steer round.
        self.line_cost, self.passable = (
            (0.5, len(self.taken)) if graph.diagram.strokes else (2.0, 0)
        )
        self.regions = [path for path, _ in graph.outlines.values()]
        self.regions += [polygon(hull(graph.points[list(part)])) for part in graph.diagram.induced]
        self.leaders: list[Path] = []
        middle = (graph.points.min(axis=0) + graph.points.max(axis=0)) / 2
        self.low, self.high = middle - graph.space / 2, middle + graph.space / 2

    def inside(self, label: Sketch, spots: Points, costs: Points, clear: bool) -> Sketch | None:
        """The label on one of `spots`, or None if none is free (and, if `clear`, off all lines)."""
        boxes = _boxes(label, spots)
        costs = costs + self._crowding(boxes + (not clear) * _WIDER, np.inf if clear else 0)
        if not np.isfinite(costs).any():
            return None
        grown = 0 if clear else 0.3 * self.size * np.array([-1, -0.5, 1, 0.5])  # its plate
        return self._take(label, boxes[np.argmin(costs)] + grown)

    def beside(self, label: Sketch, anchors: Points, clearance: float = 0) -> Sketch:
        """The label round the best of `anchors`, on a leader line if it has to stand off.

        With no `clearance` the anchors are bare points, so it always does.
        """
        half, lowest = _boxes(label, np.zeros((1, 2)))[0, 2:], np.inf
        # From an anchor to the centre of a box that just touches it, in each direction.
        reach = np.clip(1.6 * _AROUND, -1, 1) * (half + 0.92 * clearance)
        for anchor in anchors:
            outward = anchor - self.vertices.mean(axis=0)
            facing = -0.3 * _AROUND @ outward / (np.hypot(*outward) + self.size)
            ring = int(not clearance)
            while lowest > 1.2 * ring + 2.7 and (ring <= _MOST_RINGS or np.isinf(lowest)):
                offsets = reach + _AROUND * ring * 1.1 * self.size
                boxes = _boxes(label, anchor + offsets)
                legs = offsets * (1 - 1 / np.max(np.abs(offsets) / (half - (1, 0.5)), 1))[:, None]
                costs = self._crowding(boxes, self.line_cost) + facing
                costs += _straddling(boxes, self.regions, 0.8 if clearance else 6.0)
                overhang = np.maximum(self.low - boxes[:, :2], boxes[:, 2:] - self.high).clip(0)
                costs += (overhang.sum(axis=1) / self.size) ** 2  # a little can be made up
                if ring:
                    slant = np.abs(offsets).min(axis=1) / self.size
                    costs += 3.0 + 1.2 * ring + 0.6 * slant
                    if (hopeful := costs < lowest).any():
                        costs[hopeful] += self._obstacles(anchor, legs[hopeful])
                else:
                    costs, legs = costs + self._ambiguity(boxes, anchor), 0 * legs
                if costs[best := np.argmin(costs)] < lowest:
                    lowest, box, start, leg = costs[best], boxes[best], anchor, legs[best]
                ring += 1
        placed = self._take(label, box)
        # Lines are only dimmed, and only beneath type that they would cross.
        crossed = [m.box for m in placed.marks if _holding(np.array([m.box]), self.ink).any()]
        if leg.any():
            leader = start + np.outer([0.5 * clearance / np.hypot(*leg), 1], leg)
            self.leaders.append(Path(leader))
            self.ink = np.vstack([self.ink, _dotted(leader, self.size / 3)])
        veils = [rounded(line, 0, 0.3 * self.size) for line in crossed]
        return shapes("veil", veils, fill=(1, 1, 1, 0.6)) + placed

    def _crowding(self, boxes: Points, line_cost: float) -> Points:
        """Infinite on a label or vertex, and `line_cost` or more on a line."""
        apart = (boxes[:, None, :2] > self.taken[:, 2:]) | (boxes[:, None, 2:] < self.taken[:, :2])
        around = np.hstack([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
        covered = _holding(boxes, self.ink[_holding(around[None], self.ink)[0]]).sum(axis=1)
        costs = np.where(covered, line_cost * (2.5 + 0.25 * np.minimum(covered, 12)), 0.0)
        return np.where(np.all(apart.any(axis=2), axis=1), costs, np.inf)

    def _ambiguity(self, boxes: Points, anchor: Points) -> Points:
        """A label without a leader must lie nearer its own subject than any other vertex."""
        points = np.vstack([anchor, self.vertices[(self.vertices != anchor).any(axis=1)]])
        nearest = np.clip(points, boxes[:, None, :2], boxes[:, None, 2:])
        gaps = np.linalg.norm(points - nearest, axis=2)
        return 4.0 * (gaps[:, 1:] < 1.4 * gaps[:, :1]).any(axis=1)

    def _obstacles(self, anchor: Points, legs: Points) -> Points:
        """The cost of each leader for the labels, vertices and regions that it runs through."""
        steps = 2 + int(np.abs(legs).max() / 1.5)
        along = (anchor + np.linspace(0, 1, steps)[:, None, None] * legs).reshape(-1, 2)
        others = self.taken[self.passable :]
        others = others[~_holding(others, anchor[None])[:, 0]] + (-1, -1, 1, 1)
        near = (others[:, :2] < along.max(axis=0)) & (others[:, 2:] > along.min(axis=0))
        hits = _holding(others[near.all(axis=1)], along).reshape(-1, steps, len(legs))
        within = sum((path.contains_points(along) for path in self.regions), np.zeros(len(along)))
        lengths = within.reshape(steps, -1).mean(axis=0) * np.hypot(*legs.T)
        return 15.0 * hits.any(axis=1).sum(axis=0) + 2.0 * lengths / self.size

    def _take(self, label: Sketch, box: Points) -> Sketch:
        self.taken = np.vstack([self.taken, box])
        return label.at(*box.reshape(2, 2).mean(axis=0))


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
