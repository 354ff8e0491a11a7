"""TikZ source for a figure of graphs, equations or trees, written from its artists.

Each vertex is a named coordinate, which its edges and its name refer to. So whatever the user
restyled in matplotlib is kept, and a vertex can be moved by editing one line.
"""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cbook import is_math_text
from matplotlib.collections import Collection
from matplotlib.colors import to_hex, to_rgba
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Affine2D, Transform

from .._utils.errors import InputError
from .._utils.latex import escape_latex
from .geometry import Points
from .styles import POINTS_PER_MM


def tikz_source(figure: Figure) -> str:
    """Return a tikzpicture of the figure, in mm. It needs no package but TikZ."""
    axes = figure.findobj(Axes)
    if any(ax.axison for ax in axes):
        raise InputError(
            "TikZ source is written for graphs, equations and trees, and this figure has a chart. "
            "Save it as .pgf, or draw the graph on a figure of its own."
        )
    figure.draw_without_rendering()
    writer = _Writer(figure)
    for ax in axes:
        titles = [text for text in ax.get_children() if isinstance(text, Text)]
        artists = [*ax.collections, *ax.patches, *ax.lines, *titles, *filter(None, [ax.legend_])]
        for artist in sorted(artists, key=Artist.get_zorder):
            writer.add(artist)
    for artist in [*figure.texts, *figure.legends]:
        writer.add(artist)
    return writer.source()


def as_latex(text: Text, line_break: str) -> str:
    """Return what makes TeX print a text as matplotlib does."""
    words = text.get_text()
    has_math = text.get_parse_math() and is_math_text(words)
    lines = []
    for line in words.split("\n"):
        pieces = re.split(r"(\$[^$]*\$)", line) if has_math else [line]
        pieces[::2] = map(escape_latex, pieces[::2])
        lines.append("".join(pieces).replace(r"\mathregular", ""))
    return line_break.join(lines)


class _Writer:
    """The lines of a tikzpicture, with its colours and its vertices."""

    def __init__(self, figure: Figure) -> None:
        self.to_mm = Affine2D().scale(25.4 / figure.dpi)
        self.colours: dict[str, str] = {}
        self.lines: list[str] = []
        dots = figure.findobj(lambda artist: artist.get_label() == "_vertices")
        self.vertices = np.vstack([np.empty((0, 2)), *map(self._centres, dots)])
        self.names = {_pair(point): f"(v{row})" for row, point in enumerate(self.vertices, 1)}

    def source(self) -> str:
        """Return the whole picture."""
        body = [rf"\definecolor{{{name}}}{{HTML}}{{{code}}}" for code, name in self.colours.items()]
        body += ["% vertices: move one here, and its edges and its name follow"]
        body += [rf"\coordinate {name} at {pair};" for pair, name in self.names.items()]
        options = "x=1mm, y=1mm, line join=round, inner sep=1.2pt, align=center"
        text = textwrap.indent("\n".join([*body, *self.lines]), "  ")
        return f"\\begin{{tikzpicture}}[{options}]\n{text}\n\\end{{tikzpicture}}\n"

    def add(self, artist: Any) -> None:
        """Write the commands for one artist."""
        if not artist.get_visible():
            return
        if isinstance(artist, Legend):
            self.lines.append("% legend")
            for part in [artist.get_title(), *artist.legend_handles, *artist.get_texts()]:
                self.add(part)
        elif isinstance(artist, Collection):
            self.lines += [f"% {str(artist.get_label()).lstrip('_')}", *self._collection(artist)]
        elif isinstance(artist, Patch):
            paint = self._paint(
                artist.get_facecolor(), artist.get_edgecolor(), artist.get_linewidth()
            )
            self.lines.append(self._path(paint, artist.get_path(), artist.get_transform()))
        elif isinstance(artist, Line2D):
            self.lines += self._line(artist)
        elif isinstance(artist, Text) and artist.get_text():
            self._text(artist)

    def _centres(self, dots: Any) -> Points:
        return (dots.get_offset_transform() + self.to_mm).transform(dots.get_offsets())

    def _point(self, point: Points) -> str:
        return self.names.get(_pair(point), _pair(point))

    def _colour(self, colour: Any) -> str:
        return self.colours.setdefault(to_hex(colour)[1:].upper(), f"colour{len(self.colours) + 1}")

    def _paint(self, fill: Any, border: Any, width: float, is_dashed: bool = False) -> str:
        options = []
        if alpha := to_rgba(fill)[3]:
            options.append(f"fill={self._colour(fill)}")
            options += [f"fill opacity={alpha:.2f}"] if alpha < 1 else []
        if width and to_rgba(border)[3]:
            options += [f"draw={self._colour(border)}", f"line width={width:.2f}pt"]
            options += ["densely dashed"] if is_dashed else []
        return ", ".join(options)

    def _collection(self, artist: Any) -> Iterator[str]:
        def nth(values: Any, place: int) -> Any:
            return values[place % len(values)] if len(values) else "none"

        is_dots = len(getattr(artist, "get_sizes", list)()) > 0
        for place, item in enumerate(self._centres(artist) if is_dots else artist.get_paths()):
            fill, border = nth(artist.get_facecolor(), place), nth(artist.get_edgecolor(), place)
            is_dashed = nth(artist.get_linestyle(), place)[1] is not None
            paint = self._paint(fill, border, nth(artist.get_linewidth(), place), is_dashed)
            if is_dots:
                radius = np.sqrt(nth(artist.get_sizes(), place)) / 2 / POINTS_PER_MM
                yield rf"\path[{paint}] {self._point(item)} circle ({radius:.2f});"
            elif artist.get_label().endswith("edges") and len(item) > 2:
                yield self._arc(
                    paint, (artist.get_transform() + self.to_mm).transform(item.vertices)
                )
            else:
                yield self._path(paint, item, artist.get_transform())

    def _arc(self, paint: str, route: Points) -> str:
        """Return a bent edge, which is a parabola, as one Bézier curve."""
        start, end = route[0], route[-1]
        bulge = 4 / 3 * (route[len(route) // 2] - (start + end) / 2)
        first, second = (_pair(start + f * (end - start) + bulge) for f in (1 / 3, 2 / 3))
        curve = f"{self._point(start)} .. controls {first} and {second} .. {self._point(end)}"
        return rf"\path[{paint}] {curve};"

    def _path(self, paint: str, path: Path, transform: Transform) -> str:
        steps = []
        # Simplifying drops the points that lie within a ninth of a pixel of a straight line.
        for numbers, code in path.iter_segments(transform, simplify=path.should_simplify):
            points = [self._point(point) for point in self.to_mm.transform(numbers.reshape(-1, 2))]
            if code in (Path.CURVE3, Path.CURVE4):
                steps.append(f".. controls {' and '.join(points[:-1])} .. {points[-1]}")
            elif code == Path.CLOSEPOLY:
                steps.append("-- cycle")
            else:
                steps.append(points[0] if code == Path.MOVETO else f"-- {points[0]}")
        command = rf"\path[{paint}] {' '.join(steps)};"
        return textwrap.fill(command, 110, subsequent_indent="  ", break_on_hyphens=False)

    def _line(self, line: Line2D) -> Iterator[str]:
        if line.get_linestyle() != "None":
            paint = self._paint("none", line.get_color(), line.get_linewidth(), line.is_dashed())
            yield self._path(paint, line.get_path(), line.get_transform())
        marker = MarkerStyle(line.get_marker())
        paint = self._paint(line.get_mfc(), line.get_mec(), line.get_mew())  # type: ignore[attr-defined]
        size = line.get_markersize() / POINTS_PER_MM / self.to_mm.get_matrix()[0, 0]
        points = line.get_transform().transform(line.get_xydata())
        for point in points[line.get_markevery() or slice(None)] if marker else ():  # type: ignore[index]
            placed = marker.get_transform() + Affine2D().scale(size).translate(*point)
            yield self._path(paint, marker.get_path(), placed)

    def _text(self, text: Text) -> None:
        if isinstance(text, Annotation) and text.arrow_patch:
            self.add(text.arrow_patch)
        box = Text.get_window_extent(text).transformed(self.to_mm)
        place = _pair(centre := box.get_points().mean(axis=0))
        if text.get_label() == "_name":
            anchor: Any = text.xy if isinstance(text, Annotation) else text.get_position()
            anchor = (text.axes.transData + self.to_mm).transform(anchor)  # type: ignore[union-attr]
            vertex = self.vertices[np.hypot(*(self.vertices - anchor).T).argmin()]
            place = self._point(vertex)
            if isinstance(text, Annotation):
                place = f"([shift={{{_pair(centre - vertex)}}}]{place[1:]}"
        size = float(text.get_fontsize())
        font = rf"\fontsize{{{size:.1f}}}{{{1.2 * size:.1f}}}\sffamily"
        font += r"\bfseries" if text.get_fontweight() == "bold" else ""
        options = [f"text={self._colour(text.get_color())}", f"font={font}"]
        if veil := text.get_bbox_patch():
            paint = self._paint(veil.get_facecolor(), veil.get_edgecolor(), veil.get_linewidth())
            options += [paint, "text opacity=1", "rounded corners=1pt"] if paint else []
        # A brace after a line break keeps TeX from reading a "[" or "*" as its option.
        words = as_latex(text, r"\\{}")
        self.lines.append(rf"\node[{', '.join(options)}] at {place} {{{words}}};")


def _pair(point: Points) -> str:
    return f"({point[0]:z.2f},{point[1]:z.2f})"
