"""Information over time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..base.errors import check_integer
from ..base.text import braces
from ..inference.learning import Timeline
from .style import GHOST, INK, PALETTE, Style, chart_axes, legend

_DASHES = ("-", (0, (4, 1.2)), (0, (1, 1)))
_MOST_FAINT = 200


def timeline(
    result: Timeline,
    *,
    ax: Axes | None = None,
    style: Style | str | None = None,
    max_atoms: int = 5,
    total: bool = False,
) -> Axes:
    """A line for each atom's information over time, from `gi.timeline`.

    The leading `max_atoms` are coloured and named, and the next 200 are faint. A line breaks where
    a relearned graph lacks the atom. `total=True` adds I(G), which is not the sum of the lines.

    Examples
    --------
    >>> import graphinfo as gi
    >>> samples = gi.examples.gate("and").to_frame().sample(400, replace=True, random_state=0)
    >>> len(timeline(gi.timeline(samples, [(1, 3), (2, 3)], window=100)).lines)
    2
    """
    if not isinstance(result, Timeline):
        raise TypeError(f"Pass what gi.timeline returns, not a {type(result).__name__}.")
    named = check_integer("max_atoms", max_atoms, 0)
    ax, look = chart_axes(ax, style)
    times = result.windows["time"].to_numpy()
    if total:
        ax.plot(times, result.total, color=INK, linewidth=1.2 * look.line, label="whole graph")
    for rank, (atom, column) in enumerate(result.atoms.iloc[:, : named + _MOST_FAINT].items()):
        bits = column.to_numpy()
        absent = np.isnan(np.pad(bits, 1, constant_values=np.nan))
        line: dict[str, Any] = {"marker": "o", "markersize": 2.5 * look.line, "markeredgewidth": 0}
        line["markevery"] = absent[:-2] & absent[2:]  # or a lone window would not show
        if rank < named:
            line["color"] = PALETTE[rank % len(PALETTE)]
            line["linestyle"] = _DASHES[rank // len(PALETTE) % len(_DASHES)]
            line |= {"linewidth": 1.5 * look.line, "label": braces(result.names[atom], 5)}
        else:
            line |= {"color": GHOST, "linewidth": 0.8 * look.line, "zorder": 1}
            line["label"] = "other atoms" if rank == named else None
        ax.plot(times, bits, **line)
    ax.set_xlim(result.windows["start"].min(), result.windows["stop"].max())
    ax.set_ylim(bottom=0)
    ax.set_xlabel("Time", **look.text())
    ax.set_ylabel("Connected information (bits)", **look.text())
    if ax.lines:
        legend(ax, look, loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0.4)
    return ax
