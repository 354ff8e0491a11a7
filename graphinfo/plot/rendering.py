"""Putting a finished sketch on matplotlib axes."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Bbox

from .sketch import Sketch, Word
from .style import POINTS_PER_MM, Style, new_page

MARGIN = 3.0
SMALLEST_TYPE = 5.0  # points: the least that journals accept


def room(ax: Axes | None, style: Style) -> tuple[float, float]:
    """The width and height in points that a panel may take."""
    if ax is None:
        return style.width * POINTS_PER_MM - 2 * MARGIN, style.height * POINTS_PER_MM - 2 * MARGIN
    figure = ax.figure.figure
    engine = figure.get_layout_engine()
    if engine is not None:
        engine.execute(figure)
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return box.width * 72 / figure.dpi - 2 * MARGIN, box.height * 72 / figure.dpi - 2 * MARGIN


def render(sketch: Sketch, ax: Axes | None, style: Style) -> Axes:
    """Put a sketch in the middle of `ax`, or on a new figure just tall enough for it.

    A sketch that cannot fit is reduced as a whole, though a new figure first grows taller.
    """
    width, height = room(ax, style)
    sizes = [mark.size for mark in sketch.marks if isinstance(mark, Word)]
    least = min(SMALLEST_TYPE / min(sizes, default=style.size), 1)
    if ax is None:
        height = max(height, least * sketch.height)
    zoom = min(1.0, width / max(sketch.width, 1), height / max(sketch.height, 1))
    if ax is None:
        height = sketch.height * zoom
        ax = new_page(style, height + 2 * MARGIN).add_axes((0, 0, 1, 1))
    else:
        ax.set_axes_locator(partial(_keep_size, np.add([width, height], 2 * MARGIN) / 72))
    ax.set_axis_off()
    scale, x, y = sketch.frame or (1.0, 0.0, 0.0)
    to_data = Affine2D().translate(-x, -y).scale(1 / scale)
    middle = np.reshape(sketch.box, (2, 2)).mean(axis=0)
    half = (np.array([width, height]) / 2 + MARGIN) / zoom
    (left, bottom), (right, top) = to_data.transform([middle - half, middle + half])
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    transform = to_data + ax.transData
    for mark in sketch.marks:
        artist = mark.artist(zoom)
        artist.set(transform=transform, zorder=1, in_layout=False, clip_on=False)
        ax.add_artist(artist)
    return ax


def _keep_size(inches: np.ndarray, ax: Axes, _renderer: object) -> Bbox:
    """Later panels move the layout. Type would not follow a change of scale, so none is allowed."""
    middle = ax.get_position(original=True).get_points().mean(axis=0)
    half = inches * ax.figure.dpi / ax.figure.bbox.size / 2
    return Bbox([middle - half, middle + half])


def whole_figure(drawn: Figure | Axes) -> Figure:
    """The figure itself, even for axes that lie in a subfigure."""
    figure = drawn.figure.figure
    assert isinstance(figure, Figure)
    return figure
