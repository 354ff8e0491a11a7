"""Connected information order by order."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from .lettering import decimals_for, number
from .rendering import room
from .style import GREY, INK, PALETTE, Style, chart_axes, legend


def spectrum(
    frame: pd.DataFrame, *, ax: Axes | None = None, style: Style | str | None = None
) -> Axes:
    """Bars of the connected information at each order, from `gi.spectrum`.

    The columns "chance" and "corrected", if present, show what sampling noise alone would give and
    what is left without it. Columns "low" and "high" give error bars.

    Examples
    --------
    >>> import graphinfo as gi
    >>> spectrum(gi.spectrum(gi.examples.gate("and"))).get_xlabel()
    'Order'
    """
    if not isinstance(frame, pd.DataFrame) or "value" not in frame or frame.index.dtype.kind != "i":
        raise TypeError('Pass the table from gi.spectrum(data): a column "value", by order.')
    if frame["value"].isna().all():
        raise ValueError("The spectrum has no values, so there is nothing to draw.")
    ax, look = chart_axes(ax, style)
    orders, values = frame.index.to_numpy(), frame["value"].to_numpy(float)
    edge: dict[str, Any] = {"edgecolor": PALETTE[0], "linewidth": 0.7 * look.line}
    ax.bar(orders, values, 0.68, color=to_rgba(PALETTE[0], 0.4), label="observed", **edge)
    tops = _extras(ax, frame, look)
    ax.set_xticks(orders[:: 1 + len(orders) // 16])
    ax.set_xlim(orders[0] - 0.7, orders[-1] + 0.7)
    lowest = np.nanmin(frame.reindex(columns=["value", "corrected", "low"]).to_numpy(float))
    highest = max(np.nanmax(tops), 1e-6)
    ax.set_ylim(lowest - 0.04 * highest if lowest < -1e-3 * highest else 0, 1.14 * highest)
    ax.axhline(0, color=GREY, linewidth=0.5 * look.line, zorder=0)
    ax.set_xlabel("Order", **look.text())
    ax.set_ylabel("Connected information (bits)", **look.text())
    decimals = decimals_for(values, most=min(decimals_for([values.max() / 100]), 5))
    slot = room(ax, look)[0] / (len(orders) + 0.4)
    if slot > 0.6 * (decimals + 2) * look.small:
        for order, value, top in zip(orders, values, tops, strict=True):
            place: dict[str, Any] = {
                "xytext": (0, 0.45 * look.size),
                "textcoords": "offset points",
                "ha": "center",
            }
            ax.annotate(number(value, decimals), (order, top), **place, **look.text(small=True))
    if len(ax.get_legend_handles_labels()[0]) > 1:
        legend(ax, look, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, borderaxespad=0)
    return ax


def _extras(ax: Axes, frame: pd.DataFrame, look: Style) -> np.ndarray:
    """Draw whichever optional columns there are, and return the top of each order's marks."""
    orders = frame.index.to_numpy()
    extra = frame.reindex(columns=["value", "chance", "corrected", "low", "high"]).astype(float)
    if extra["chance"].notna().any():
        dashed: dict[str, Any] = {
            "colors": INK,
            "linewidth": look.line,
            "linestyles": (0, (2, 1.4)),
        }
        ax.hlines(extra["chance"], orders - 0.42, orders + 0.42, label="by chance", **dashed)
    if extra["low"].notna().any():
        ax.vlines(orders, extra["low"], extra["high"], colors=INK, linewidth=1.2 * look.line)
    if extra["corrected"].notna().any():
        marker: dict[str, Any] = {
            "color": INK,
            "markersize": 0.42 * look.size,
            "markeredgewidth": 0,
        }
        ax.plot(orders, extra["corrected"], "o", label="corrected", clip_on=False, **marker)
    return extra.max(axis=1).to_numpy()
