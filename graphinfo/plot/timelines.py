"""Information over time."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..base.errors import check_integer
from ..base.text import braces
from ..inference import Timeline
from .maps import is_crowded
from .style import GHOST, INK, PALETTE, Style, chart_axes, legend
from .subject import read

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
    hues, used = _hues(result), Counter[str]()
    for rank, (atom, column) in enumerate(result.atoms.iloc[:, : named + _MOST_FAINT].items()):
        bits = column.to_numpy()
        line: dict[str, Any] = {"color": GHOST, "linewidth": 0.8 * look.line, "zorder": 1}
        line["label"] = "other atoms" if rank == named else None
        if rank < named:
            hue = hues.get(atom, PALETTE[rank % len(PALETTE)])
            line = {"color": hue, "linestyle": _DASHES[used[hue] % len(_DASHES)]}
            line |= {"linewidth": 1.5 * look.line, "label": braces(result.names[atom], 5)}
            used[hue] += 1
        absent = np.isnan(np.pad(bits, 1, constant_values=np.nan))
        if (lone := absent[:-2] & ~absent[1:-1] & absent[2:]).any():  # these make no line
            line |= {"marker": "o", "markersize": 2.5 * look.line, "markevery": lone}
        ax.plot(times, bits, **line)
    ax.set_xlim(result.windows["start"].min(), result.windows["stop"].max())
    ax.set_ylim(bottom=0)
    ax.set_xlabel("Time", **look.text())
    ax.set_ylabel("Connected information (bits)", **look.text())
    if ax.lines:
        legend(ax, look, loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0.4)
    return ax


def _hues(result: Timeline) -> dict[frozenset[Hashable], str]:
    """A fixed graph's atoms keep the colours that `graph` gives them, unless it ranks them."""
    if result.decomposition is None or is_crowded(drawn := read(result.decomposition)):
        return {}
    return {frozenset(drawn.family.labels(atom)): hue for atom, hue in drawn.colours.items()}
