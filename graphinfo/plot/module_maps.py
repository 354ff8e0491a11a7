"""The map of modules."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._utils.text import plural
from ..modularity import Modules
from .drawing import Diagram
from .geometry import Points, directions
from .keys import show
from .labels import Note
from .layouts import Positions, checked_points
from .panels import Panel, check_result, open_panel
from .styles import PALETTE, Style
from .subject import Strengths

_MOST_ON_A_RING = 10  # variables of a module: more fill a disc
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class ModuleMarks:
    """Each module's members in order, its number and its colour, the same in every panel."""

    def __init__(self, panel: Panel, found: Modules) -> None:
        groups = [module for module in found.modules if len(module) > 1]
        self.members = {group: [name for name in found.order if name in group] for group in groups}
        self.alone = [name for module in found.modules if len(module) == 1 for name in module]
        named = list(enumerate(groups if found.is_modular else []))
        self.letters = {group: f"M{place + 1}" for place, group in named}
        self.colours: dict[frozenset[Hashable], Any] = {
            group: PALETTE[place % len(PALETTE)] for place, group in named
        }
        chosen = {frozenset(names): colour for names, colour in panel.options.colours.items()}
        self.colours |= {group: chosen[group] for group in groups if group in chosen}


def modules(
    found: Modules,
    *,
    ax: Axes | None = None,
    pos: Positions | None = None,
    style: Style | str | None = None,
    scale_bar: bool | str | None = None,
    **options: Any,
) -> Axes:
    """Draw a map of modules, with the strongest ties within and between them.

    Parameters
    ----------
    found : Modules
        What `gi.modules` returns.
    ax : Axes, optional
        By default, those of a new figure.
    pos : mapping from variables to (x, y), optional
        As for `graph`. By default each module is a cluster.
    style : {"column", "page", "large", "slide"} or Style, optional
        As for `graph`.
    scale_bar : bool or str, optional
        As for `graph`.
    **options
        See `Options`.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> import graphinfo as gi
    >>> ax = modules(gi.modules(gi.datasets.autoworkers(), rng=0))
    >>> "smoke" in [text.get_text() for text in ax.texts]
    True
    """
    check_result(found, Modules, "gi.modules")
    names, weights = tuple(found.order), found.weights.to_numpy()
    place = {name: position for position, name in enumerate(names)}
    # Three ties for each variable show the structure, where all pairs would hide it.
    rows, columns = np.nonzero(np.triu(weights > 0, 1))
    strongest = np.argsort(-weights[rows, columns], kind="stable")[: 3 * len(names)]
    ties = {(int(rows[i]), int(columns[i])): weights[rows[i], columns[i]] for i in strongest}
    with open_panel(ax, style, options, tallest=1.15) as panel:
        marks = ModuleMarks(panel, found)
        parts = {
            group: tuple(map(place.__getitem__, each)) for group, each in marks.members.items()
        }
        points = checked_points(names, pos) if pos is not None else None
        if points is None:
            points = _clusters([*map(len, parts.values())], len(marks.alone))
        regions = {parts[group]: colour for group, colour in marks.colours.items()}
        notes = {
            parts[group]: Note(letter, panel.legible(marks.colours[group]), bold=True)
            for group, letter in marks.letters.items()
        }
        caption = f"{plural(len(names), 'variable')}. {found.reason} Lines are the strongest ties."
        show(
            panel,
            Diagram(names, points, sorted(ties), regions),
            notes,
            caption,
            [] if found.is_modular else [found.reason],
            edges=Strengths(ties, "pair weight"),
            scale_bar=hasattr(pos, "columns") if scale_bar is None else scale_bar,
            terms={"atom": "module", "no edge": "no strong tie"},
        )
    return panel.ax


def _clusters(sizes: list[int], n_alone: int) -> Points:
    """Return the modules as clusters round a circle, and then the lone variables in rows below."""
    clusters = []
    for size in sizes:
        steps = np.arange(size)
        if size <= _MOST_ON_A_RING:
            ring = directions(np.pi / 2 - 2 * np.pi * steps / size)
            clusters.append(ring / (2 * np.sin(np.pi / size)))
        else:  # a sunflower's seeds are evenly spaced
            clusters.append(0.6 * np.sqrt(steps + 0.5)[:, None] * directions(_GOLDEN_ANGLE * steps))
    radii = np.array([np.hypot(*cluster.T).max() + 0.7 for cluster in clusters])
    if len(clusters) > 1:
        headings = directions(
            np.pi - 2 * np.pi * (radii.cumsum() - radii / 2 - radii[0] / 2) / radii.sum()
        )
        one, other = np.triu_indices(len(radii), 1)
        reach = np.max((radii[one] + radii[other]) / np.hypot(*(headings[one] - headings[other]).T))
        clusters = [c + reach * heading for c, heading in zip(clusters, headings, strict=True)]
    points = np.vstack(clusters) if clusters else np.zeros((1, 2))
    across = max(int(np.ptp(points[:, 0])) + 1, math.isqrt(2 * n_alone))
    rows, columns = np.divmod(np.arange(n_alone), across)
    middle = (points[:, 0].min() + points[:, 0].max() - min(across, n_alone) + 1) / 2
    return np.vstack(
        [*clusters, np.column_stack([middle + columns, points[:, 1].min() - 1.5 - rows])]
    )
