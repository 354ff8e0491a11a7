"""Information over time."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._utils.errors import check_integer
from .._utils.text import braces
from ..inference import Timeline
from ..structure import as_family
from .maps import LETTERS, hues, is_crowded
from .style import GHOST, INK, PALETTE, Style, chart_axes, legend
from .subject import read

_DASHES = ("-", (0, (4, 1.2)), (0, (1, 1)))
_MOST_FAINT = 200
_MOST_CHANCE_WINDOWS = 25

Atom = frozenset[Hashable]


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
    a relearned graph lacks the atom. On a graph that was not learned, "chance" is the most that
    chance alone gives any named atom. `total=True` adds I(G), which is not the sum of the lines.

    Examples
    --------
    >>> import graphinfo as gi
    >>> samples = gi.examples.gate("and").to_frame().sample(400, replace=True, random_state=0)
    >>> len(timeline(gi.timeline(samples, [(1, 3), (2, 3)], window=100)).lines)
    3
    """
    if not isinstance(result, Timeline):
        raise TypeError(f"Pass what gi.timeline returns, not a {type(result).__name__}.")
    named = check_integer("max_atoms", max_atoms, 0)
    ax, look = chart_axes(ax, style)
    times = result.windows["time"].to_numpy()
    if total:
        ax.plot(times, result.total, color=INK, linewidth=1.2 * look.line, label="whole graph")
    (colours, letters), used = _identities(result), Counter[str]()
    atoms = list(dict.fromkeys([*letters, *result.atoms]))[: named + _MOST_FAINT]
    series = dict(result.atoms.items())
    for rank, atom in enumerate(atoms):
        bits = series[atom].to_numpy()
        line: dict[str, Any] = {"color": GHOST, "linewidth": 0.8 * look.line, "zorder": 1}
        line["label"] = "other atoms" if rank == named else None
        if rank < named:
            hue = colours.get(atom, PALETTE[rank % len(PALETTE)])
            label = f"{letters.get(atom, '')} {braces(result.names[atom], 5)}".strip()
            line = {"color": hue, "linestyle": _DASHES[used[hue] % len(_DASHES)]}
            line |= {"linewidth": 1.2 * look.line, "label": label}
            used[hue] += 1
        absent = np.isnan(np.pad(bits, 1, constant_values=np.nan))
        if (lone := absent[:-2] & ~absent[1:-1] & absent[2:]).any():  # these make no line
            line |= {"marker": "o", "markersize": 2.5 * look.line, "markevery": lone}
        ax.plot(times, bits, **line)
    if chance := _chance(result, atoms[:named]):
        levels = times[list(chance)], list(chance.values())
        ax.plot(*levels, color=INK, linestyle=_DASHES[2], linewidth=look.line, label="chance")
    ax.set_xlim(result.windows["start"].min(), result.windows["stop"].max())
    ax.set_ylim(bottom=0)
    ax.set_xlabel("Time", **look.text())
    ax.set_ylabel("Connected information (bits)", **look.text())
    if ax.lines:
        longest = max(len(str(line.get_label())) for line in ax.lines)
        letters_wide = 2 * 72 * ax.bbox.width / ax.figure.dpi / look.size
        columns = int(np.clip(letters_wide / (longest + 6), 1, 4))
        legend(ax, look, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2)
    return ax


def _identities(result: Timeline) -> tuple[dict[Atom, str], dict[Atom, str]]:
    """A fixed graph's atoms keep the colours, and any letters, that its map gives them."""
    if result.whole is None:
        return {}, {}
    drawn = read(result.whole())
    colours = {frozenset(drawn.family.labels(atom)): hue for atom, hue in hues(drawn).items()}
    return colours, dict(zip(colours, LETTERS * is_crowded(drawn), strict=False))


def _chance(result: Timeline, atoms: list[Atom]) -> dict[int, float]:
    """For some of the windows, the most that chance alone gives any of these atoms."""
    if not atoms or result.whole is None or as_family(result.graphs[0]).is_learned:
        return {}
    windows = np.unique(np.linspace(0, len(result.terms) - 1, _MOST_CHANCE_WINDOWS).astype(int))
    levels = {window: result.result(window).chance_atoms for window in windows.tolist()}
    return {window: max(map(each.__getitem__, atoms)) for window, each in levels.items() if each}
