"""Arranging lettered panels on a figure that is just tall enough for them."""

from collections.abc import Callable, Sequence
from string import ascii_lowercase
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .panels import record_of
from .styles import POINTS_PER_MM, Style, choose_style, new_figure, style_ticks

_NARROWEST = 45  # in sizes of type: on a narrower figure, panels are stacked


class Row(NamedTuple):
    """Panels side by side on a figure.

    Attributes
    ----------
    panels : sequence of callables
        Each draws a panel, given `ax=` and the keywords of `Options`.
    height : float
        The row's greatest height, over the figure's width.
    widths : sequence of float, optional
        The panels' relative widths. By default they are equal.

    Examples
    --------
    >>> Row([print, print], 0.4, widths=[2, 1]).height
    0.4
    """

    panels: Sequence[Callable[..., Any]]
    height: float
    widths: Sequence[float] | None = None


def compose(
    rows: Sequence[Row],
    *,
    style: Style | str | None = None,
    letters: bool | str = True,
    **options: Any,
) -> Figure:
    """Draw rows of panels on a figure that is just tall enough for them.

    On a figure as narrow as a journal's column, the panels of a row are stacked.

    Parameters
    ----------
    rows : sequence of Row
        The rows, from the top.
    style, letters, **options
        As for `figure`. A space among the `letters` leaves a panel without one.

    Returns
    -------
    Figure
        Its axes are the panels, in order.

    Examples
    --------
    >>> from functools import partial
    >>> import graphinfo as gi
    >>> panels = [partial(draw, [(1, 2), (2, 3)]) for draw in (gi.plot.graph, gi.plot.tree)]
    >>> len(compose([Row(panels, 0.4)]).axes)
    2
    """
    import matplotlib.pyplot as plt

    if not (rows and all(isinstance(row, Row) and row.panels for row in rows)):
        raise TypeError("Pass a list of gi.plot.Row, each with at least one panel.")
    style = choose_style(style)
    if letters is True:
        letters = ascii_lowercase if sum(len(row.panels) for row in rows) > 1 else ""
    if style.width * POINTS_PER_MM < _NARROWEST * style.size:
        rows = [Row([one], min(row.height * 2, 1.1)) for row in rows for one in row.panels]
    heights = np.array([row.height * style.width for row in rows])
    heights *= min(style.height / heights.sum(), 1)
    draws = [draw for row in rows for draw in row.panels]
    figure = new_figure(style, heights.sum())
    try:
        with mpl.rc_context(style.rc):
            grid, axes = figure.add_gridspec(len(rows), height_ratios=heights), []
            for place, row in enumerate(rows):
                cells = grid[place].subgridspec(1, len(row.panels), width_ratios=row.widths)
                # A grid of its own keeps a chart's labels from narrowing the panels beside it.
                axes.append([figure.add_subplot(cell.subgridspec(1, 1)[0]) for cell in cells])
            for place, (draw, ax) in enumerate(zip(draws, figure.axes, strict=True)):
                style_ticks(ax, style)
                own: dict[str, Any] = {"letter": (letters or "")[place : place + 1].strip()}
                if isinstance(options.get("caption"), str) and place < len(draws) - 1:
                    own["caption"] = False  # the user's words go once, at the end
                draw(ax=ax, **options | own)
    except Exception:
        plt.close(figure)
        raise
    figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
    heights -= [min(map(_spare_height, row)) / POINTS_PER_MM for row in axes]
    grid.set_height_ratios(heights)
    figure.set_figheight(heights.sum() / 25.4)
    return figure


def _spare_height(ax: Axes) -> float:
    """Return how many points taller some axes are than their panel needs."""
    height = ax.get_position(original=True).height * ax.figure.bbox.height * 72 / ax.figure.dpi
    return max(height - record_of(ax).height, 0)
