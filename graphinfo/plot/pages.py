"""Whole figures: lettered panels, arranged to suit what there is to show."""

from typing import Any

from matplotlib.figure import Figure

from ..structure import Cut, Repair, judge_cut
from .bars import atom_bars
from .equations import MOST_TERMS, identity
from .geometry import Points
from .hiding import across_cut, obstruction_map
from .layouts import Positions, points_of
from .lettering import lettered
from .maps import atom_map, is_crowded, key, plain
from .rendering import render, room, whole_figure
from .sketch import Sketch, column, row
from .style import Style, resolve
from .subject import Subject, read


def figure(subject: Any, *, pos: Positions | None = None, style: Style | str = "page") -> Figure:
    """A whole figure. Arguments are as for `graph`.

    A result, a bootstrap or what `assess_learning` returns gives the graph with its atoms, then
    their values: as a graph equation of up to nine terms, or else as bars. An obstructed cut gives
    what summing out induces and the equation that fails, and a repair adds the one that holds.

    Examples
    --------
    >>> import graphinfo as gi
    >>> result = gi.connected_information(gi.examples.gate("and"), [(1, 3), (2, 3)])
    >>> round(figure(result, style="column").get_figwidth() * 25.4)
    89
    """
    look, cut = resolve(style), subject
    if isinstance(subject, Repair):  # across the whole graph, as the mended equation is
        cut = judge_cut(subject.cut.family, subject.cut.separator)
    drawn = read(cut)
    points = points_of(drawn.family, pos)
    if isinstance(cut, Cut) and not cut.valid:
        sketch = _obstructed(cut, subject, points, look)
    else:
        sketch = _atoms(drawn, points, look)
    return whole_figure(render(sketch, None, look))


def _atoms(drawn: Subject, points: Points, style: Style) -> Sketch:
    (width, height), size = room(None, style), style.size
    gap, indent = 2 * size, 1.6 * size
    inner = width - 2 * indent
    terms = len(drawn.ranked) + sum(len(part) > 1 for part in drawn.links)
    as_equation = terms <= MOST_TERMS and not is_crowded(drawn)
    longest = max(len(str(name)) for name in drawn.family.variables)
    tall = min(0.75 * width, 0.62 * height, max(2.6 * len(points), 32) * size)
    if len(drawn.ranked) <= 1 or not (as_equation or drawn.bits):
        return atom_map(drawn, points, style, width, tall)
    if as_equation or width < 40 * size or longest > 12:
        below = (
            identity(drawn, points, style, inner, 0.6 * height - gap, remarks=False)
            if as_equation
            else atom_bars(drawn, style, inner, height - tall - gap, 12)
        )
        left = max(min(tall, height - below.height - gap), 0.4 * height)
        return _stacked([atom_map(drawn, points, style, inner, left), below], style, width)
    first = (0.54 if drawn.recurrence else 0.62) * width
    second = width - first - gap
    beside = atom_map(drawn, points, style, first - indent, min(1.05 * first, height))
    bars = atom_bars(drawn, style, second - indent, max(beside.height, 26 * size), 25)
    return row([lettered("a", beside, style, first), lettered("b", bars, style, second)], gap, up=1)


def _obstructed(cut: Cut, subject: Cut | Repair, points: Points, style: Style) -> Sketch:
    (width, height), size = room(None, style), style.size
    inner, each = width - 3.2 * size, height / (2 + isinstance(subject, Repair)) - 2 * size
    diagram = across_cut(plain(read(cut), points), cut, None, style)
    tall = min(each, max(1.6 * len(points), 22) * size)
    panels = [obstruction_map(diagram, cut, style, inner, tall)]
    panels.append(identity(cut, points, style, inner, each))
    if isinstance(subject, Repair):
        after = judge_cut(subject.graph, cut.separator)
        remedy = key([], [str(subject)], style, inner)
        places = points_of(after.family, dict(zip(cut.family.variables, points, strict=True)))
        mended = identity(after, places, style, inner, each - remedy.height - size)
        panels.append(column([mended, remedy], size))
    return _stacked(panels, style, width)


def _stacked(panels: list[Sketch], style: Style, width: float) -> Sketch:
    marked = (lettered(*pair, style, width) for pair in zip("abc", panels, strict=False))
    return column(marked, 2 * style.size)
