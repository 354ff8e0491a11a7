"""A page of small graphs at one scale."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from .._utils.errors import InputError, TooLargeError
from .._utils.text import plural
from ..inference.sweep_result import Sweep
from ..structure import Order, decompose
from .drawing import Diagram, Drawing
from .geometry import Points
from .graphs import plain_diagram, with_atoms
from .keys import symbols, thinned
from .layouts import points_of
from .panels import Panel, decimals_showing, open_panel
from .styles import Style, whole_figure
from .subject import WHOLE, Subject, read

MOST_IN_GALLERY = 400


def gallery(
    graphs: Iterable[Any] | Mapping[Any, Any] | Sweep,
    *,
    ax: Axes | None = None,
    style: Style | str | None = None,
    order: Order | None = None,
    atoms: bool = True,
    **options: Any,
) -> Figure:
    """Draw a page of graphs at one scale, with one legend.

    Parameters
    ----------
    graphs : iterable, mapping or Sweep
        Up to 400 graphs or results. Under each is its key or its number from 0, and any bits.
    style : {"column", "page", "large", "slide"} or Style, optional
        As for `graph`, but a new figure is by default "page".
    atoms : bool
        False draws vertices and edges alone.
    **options
        See `Options`. Vertices are unnamed unless `labels` is given.
    ax, order
        As for `graph`.

    Returns
    -------
    Figure
        All the graphs are on one axes.

    Raises
    ------
    TooLargeError
        If there are over 400 graphs.

    Examples
    --------
    >>> import networkx as nx
    >>> figure = gallery({f"{n} vertices": nx.wheel_graph(n) for n in (4, 5, 6)})
    >>> figure.axes[0].texts[0].get_text()
    '4 vertices'
    """
    if isinstance(graphs, Sweep):
        cases = zip(graphs.labels, graphs.families, graphs.terms, strict=True)
        graphs = {label: Subject(decompose(family), terms) for label, family, terms in cases}
    if isinstance(graphs, nx.Graph) or not isinstance(graphs, Iterable):
        raise TypeError("Pass a list of graphs, or a mapping from titles to graphs.")
    items = graphs.items() if isinstance(graphs, Mapping) else enumerate(graphs)
    titled = list(islice(items, MOST_IN_GALLERY + 1))
    if not titled:
        raise InputError("There are no graphs, so there is nothing to draw.")
    if len(titled) > MOST_IN_GALLERY:
        raise TooLargeError(f"A gallery holds up to {MOST_IN_GALLERY} graphs. Make several pages.")
    subjects = [read(graph, order) for _, graph in titled]
    with open_panel(ax, style, {"labels": False} | options, default="page") as panel:
        diagrams, titles = [], []
        decimals = panel.digits(decimals_showing(drawn.bits.get(WHOLE, 0) for drawn in subjects))
        for (title, _), drawn in zip(titled, subjects, strict=True):
            diagram = plain_diagram(drawn.family, points_of(drawn.family, None))
            diagram = thinned(replace(diagram, points=diagram.points / diagram.spacing, unit=1))
            diagrams.append(with_atoms(diagram, drawn, panel) if atoms else diagram)
            total = drawn.total(decimals) if drawn.bits else ""
            titles.append("\n".join(filter(None, [panel.wrap(str(title), 14 * panel.size), total])))
        room = panel.room()
        caption = f"{plural(len(diagrams), 'graph')} at one scale."
        caption += " Colours mark atoms, and ringed vertices lie in separators." if atoms else ""
        caveats = dict.fromkeys(caveat for drawn in subjects for caveat in drawn.caveats)
        words = panel.describe(caption, [*caveats])
        footer = panel.footer(symbols(panel, diagrams, {}), words, room)
        _draw_in_rows(panel, diagrams, titles, room - [0, footer], footer)
    return whole_figure(panel.ax)


def _draw_in_rows(
    panel: Panel, diagrams: list[Diagram], titles: list[str], room: Points, footer: float
) -> None:
    """Draw diagrams in reading order, at the largest scale at which their rows fit."""
    spans = np.array([diagram.span for diagram in diagrams])
    words = np.array([panel.measure(title) for title in titles])
    for scale in 4.5 * panel.size * 0.95 ** np.arange(120):
        cells = spans * scale + min(1.1 * scale, 3 * panel.size)
        widths = np.maximum(cells[:, 0], words[:, 0] + panel.size)
        rows: list[list[int]] = [[]]
        for number, width in enumerate(widths):
            if rows[-1] and widths[rows[-1]].sum() + width > room[0] - 2:
                rows.append([])
            rows[-1].append(number)
        heights = [cells[row, 1].max() + words[row, 1].max() for row in rows]
        if sum(heights) <= room[1] - 2 and widths.max() <= room[0]:
            break
    top = 0.0
    for row, height in zip(rows, heights, strict=True):
        gap = min((room[0] - 2 - widths[row].sum()) / len(row), 2 * scale)
        edges = np.cumsum([0, *(widths[row] + gap)])
        tall = cells[row, 1].max()
        for number, x in zip(row, (edges[:-1] + edges[1:] - edges[-1]) / 2, strict=True):
            Drawing(panel, diagrams[number].placed((x, top - tall / 2), scale), 1).draw()
            if titles[number]:
                panel.text((x, top - tall + 2), titles[number], va="top")
        top -= height
    panel.frame(Bbox.from_extents(1 - room[0] / 2, top, room[0] / 2 - 1, 0), 1, footer)
