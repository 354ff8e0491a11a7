"""Drawings measured in points, which can be arranged before anything is put on a figure.

Because a sketch knows the room that its type takes, panels are composed without overlaps and a
figure is given the height that it needs.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text

Box = tuple[float, float, float, float]  # left, bottom, right, top
ASCENT, DESCENT = 0.95, 0.25  # of a line of type, as fractions of its size


@dataclass(frozen=True)
class Shape:
    """A filled or stroked path. `role` becomes the artist's label, for users who restyle it."""

    role: str
    path: Path
    fill: Any = "none"
    stroke: Any = "none"
    weight: float = 0.0
    dashes: tuple[float, float] | None = None  # in multiples of the weight

    @property
    def box(self) -> Box:
        points = self.path.vertices
        low, high = np.min(points, axis=0), np.max(points, axis=0)
        return (*(low - self.weight / 2), *(high + self.weight / 2))

    def moved(self, x: float, y: float) -> "Shape":
        return replace(self, path=Path(np.add(self.path.vertices, (x, y)), self.path.codes))

    def artist(self, zoom: float) -> PathPatch:
        return PathPatch(
            self.path,
            label=f"_{self.role}",
            facecolor=self.fill,
            edgecolor=self.stroke,
            linewidth=self.weight * zoom,
            linestyle=(0, self.dashes) if self.dashes else "solid",
            capstyle="round",
            joinstyle="round",
            snap=False,
        )


@dataclass(frozen=True)
class Word:
    """One line of type, placed by the middle of its baseline."""

    text: str
    x: float
    y: float
    width: float
    size: float
    colour: str
    family: tuple[str, ...]
    bold: bool = False
    italic: bool = False

    @property
    def box(self) -> Box:
        x, y, half = self.x, self.y, self.width / 2
        return (x - half, y - DESCENT * self.size, x + half, y + ASCENT * self.size)

    def moved(self, x: float, y: float) -> "Word":
        return replace(self, x=self.x + x, y=self.y + y)

    def artist(self, zoom: float) -> Text:
        return Text(
            self.x,
            self.y,
            self.text,
            color=self.colour,
            fontsize=self.size * zoom,
            fontfamily=list(self.family),
            fontweight="bold" if self.bold else "normal",
            fontstyle="italic" if self.italic else "normal",
            horizontalalignment="center",
            verticalalignment="baseline",
            parse_math=False,
            usetex=False,
        )


@dataclass(frozen=True)
class Sketch:
    """Marks from back to front.

    `frame` is the (scale, x, y) that took a graph's positions to points. It is undone on the
    axes, so that their data coordinates are the user's `pos`.
    """

    marks: tuple[Shape | Word, ...] = ()
    frame: tuple[float, float, float] | None = None

    @cached_property
    def box(self) -> Box:
        if not self.marks:
            return (0.0, 0.0, 0.0, 0.0)
        left, bottom, right, top = zip(*(mark.box for mark in self.marks), strict=True)
        return (min(left), min(bottom), max(right), max(top))

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    def moved(self, x: float, y: float) -> "Sketch":
        frame = self.frame and (self.frame[0], self.frame[1] + x, self.frame[2] + y)
        return Sketch(tuple(mark.moved(x, y) for mark in self.marks), frame)

    def at(self, x: float, y: float, across: float = 0.5, up: float = 0.5) -> "Sketch":
        """Moved so that the point at those fractions of its width and height lies on (x, y)."""
        return self.moved(x - self.box[0] - across * self.width, y - self.box[1] - up * self.height)

    def __add__(self, other: "Sketch") -> "Sketch":
        return Sketch(self.marks + other.marks, self.frame or other.frame)


def overlay(sketches: Iterable[Sketch]) -> Sketch:
    """Sketches on top of one another, the first at the back."""
    return sum(sketches, Sketch())


def row(sketches: Iterable[Sketch], gap: float, up: float | None = 0.5) -> Sketch:
    """Side by side from x = 0, aligned at a fraction `up` of their heights, or left at theirs."""
    placed, x = [], 0.0
    for sketch in sketches:
        if sketch.marks:
            lift = 0.0 if up is None else -sketch.box[1] - up * sketch.height
            placed.append(sketch.moved(x - sketch.box[0], lift))
            x += sketch.width + gap
    return overlay(placed)


def column(sketches: Iterable[Sketch], gap: float, across: float = 0.5) -> Sketch:
    """One below another from y = 0, aligned at a fraction `across` of their widths."""
    placed, y = [], 0.0
    for sketch in sketches:
        if sketch.marks:
            placed.append(sketch.at(0, y, across, 1))
            y -= sketch.height + gap
    return overlay(placed)


def break_rows(sketches: Iterable[Sketch], gap: float, width: float) -> list[list[Sketch]]:
    """The sketches in order, as many to a row as fit."""
    rows: list[list[Sketch]] = []
    used = np.inf
    for sketch in sketches:
        used += gap + sketch.width
        if used > width:
            rows.append([])
            used = sketch.width
        rows[-1].append(sketch)
    return rows


def shapes(role: str, paths: Sequence[Path], **paint: Any) -> Sketch:
    """Paths painted alike, as one artist: thousands of them then cost little."""
    return Sketch((Shape(role, Path.make_compound_path(*paths), **paint),) if paths else ())


def discs(centres: Any, radius: float) -> list[Path]:
    """Circles as one path, or none."""
    unit, centres = Path.unit_circle(), np.reshape(centres, (-1, 1, 2))
    points = (np.multiply(unit.vertices, radius) + centres).reshape(-1, 2)
    return [Path(points, np.tile(np.asarray(unit.codes), len(centres)))] * bool(len(centres))


def polylines(lines: Sequence[np.ndarray]) -> Path:
    points = np.concatenate(lines)
    codes = np.full(len(points), Path.LINETO)
    codes[np.cumsum([0, *map(len, lines[:-1])])] = Path.MOVETO
    return Path(points, codes)


def polygon(points: Any) -> Path:
    return Path(np.vstack([points, points[0]]), closed=True)


def rounded(box: Box | np.ndarray, pad: float, radius: float) -> Path:
    """A box grown by `pad`, with round corners."""
    left, bottom, right, top = np.add(box, np.multiply([-1, -1, 1, 1], pad - radius))
    corners = np.repeat([(right, top), (left, top), (left, bottom), (right, bottom)], 9, axis=0)
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, 9)).ravel() * np.pi / 2
    return polygon(corners + radius * np.column_stack([np.cos(angles), np.sin(angles)]))
