"""Charts on ordinary axes: the spectrum, model checks, and two conditions compared."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from .._utils.errors import check_choice, check_integer
from .._utils.text import braces, plural
from ..inference import Difference, ModelCheck
from .lettering import decimals_for, number
from .rendering import room
from .style import (
    GREY,
    INK,
    PALETTE,
    POINTS_PER_MM,
    Style,
    chart_axes,
    legend,
    resolve,
    shade,
    subplots,
)

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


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
    table = frame.reindex(columns=["value", "chance", "corrected", "low", "high"]).astype(float)
    orders, values, known = table.index.to_numpy(), table["value"], table.notna()
    fill, line = to_rgba(PALETTE[0], 0.4), look.line
    ax.bar(orders, values.fillna(0), 0.68, fc=fill, ec=PALETTE[0], lw=0.7 * line, label="observed")
    if known["chance"].any():
        ends = (orders - 0.42, orders + 0.42)
        ax.hlines(table["chance"], *ends, colors=INK, lw=line, ls=(0, (2, 1.4)), label="by chance")
    if known["low"].any():
        ax.vlines(orders, table["low"], table["high"], colors=INK, lw=1.2 * line)
    if known["corrected"].any():
        label = "corrected" if known["corrected"].all() else "corrected, if data allow"
        (dots,) = ax.plot(orders, table["corrected"], "o", color=INK, label=label)
        dots.set(markersize=0.42 * look.size, markeredgewidth=0, clip_on=False)
    lowest, highest = table.min().min(), max(table.max().max(), 1e-6)
    ax.set_xticks(orders[:: 1 + len(orders) // 16])
    ax.set_xlim(orders[0] - 0.7, orders[-1] + 0.7)
    ax.set_ylim(lowest - 0.04 * highest if lowest < -1e-3 * highest else 0, 1.1 * highest)
    ax.axhline(0, color=GREY, linewidth=0.5 * line, zorder=0)
    ax.set_xlabel("Order", **look.text())
    ax.set_ylabel("Connected information (bits)", **look.text())
    decimals = decimals_for(values, most=min(decimals_for([values.max() / 100]), 5))
    has_room = room(ax, look)[0] / (len(orders) + 0.4) > 0.6 * (decimals + 2) * look.small
    has_key = known.drop(columns="value").any(axis=None)
    text = look.text(small=True)
    text.update(color=shade(PALETTE[0], 0.2), va="bottom")
    for order, value in values.items() if has_room else ():
        # Among other marks a number would read as theirs, so the values then head the columns.
        y, scale = (1.02, "axes fraction") if has_key else (value + 0.02 * highest, "data")
        label, place = number(value, decimals), (order, np.nan_to_num(y))
        ax.annotate(label, place, xycoords=("data", scale), ha="center", **text)
    if has_room and has_key:
        ax.text(0, 1.02, "observed", transform=ax.transAxes, ha="right", **text)
    if has_key:
        box = {"loc": "lower center", "bbox_to_anchor": (0.5, 1.02), "columnspacing": 1}
        legend(ax, look, **box, ncols=3, borderaxespad=1.3 * has_room)
    return ax


def checks(check: ModelCheck, *, style: Style | str = "page") -> Figure:
    """A figure of `activity`, and of the `moments` of such pairs and triplets as were not fitted.

    Examples
    --------
    >>> import graphinfo as gi
    >>> len(checks(gi.check_model(gi.datasets.autoworkers(), rng=0)).axes)
    2
    """
    _check_type(check, ModelCheck, "gi.check_model")
    sizes = [size for size, sets in ((2, check.pairs), (3, check.triplets)) if len(sets)]
    look, count = resolve(style), 1 + len(sizes)
    if look.width * POINTS_PER_MM > 14 * look.size * count:
        shape, height = (1, count), look.width / max(count + 0.2, 2.4)
    else:
        shape, height = (count, 1), min(0.6 * look.width * count, look.height)
    figure, grid = subplots(*shape, style=look, height=height, squeeze=False)
    axes = grid.ravel()
    activity(check, ax=axes[0])
    for ax, size in zip(axes[1:], sizes, strict=True):
        moments(check, size, ax=ax)
    for ax, letter in zip(axes, "abc" if sizes else "", strict=False):
        ax.set_title(letter, loc="left", **look.text() | {"fontsize": look.letter}, weight="bold")
    return figure


def activity(
    check: ModelCheck, *, ax: Axes | None = None, style: Style | str | None = None
) -> Axes:
    """How many variables are active at once: the data ± a standard error, and the models."""
    _check_type(check, ModelCheck, "gi.check_model")
    ax, look = chart_axes(ax, style)
    last = int(np.flatnonzero(check.activity["data"])[-1])
    frame = check.activity[: last + 2 + last // 10]
    shown = frame.where(frame > 0)
    ax.plot(shown["independent"], "--", color=GREY, lw=look.line, label="independent")
    ax.plot(shown["model"], color=PALETTE[0], lw=1.5 * look.line, label="model")
    ax.errorbar(
        frame.index,
        shown["data"],
        shown["error"].fillna(0),
        fmt="o",
        color=INK,
        markersize=(0.4 if last < 30 else 0.22) * look.size,
        elinewidth=0.7 * look.line,
        label="data",
    )
    floor = min(shown["data"].min() / 3, shown["data"].max() / 30)
    ax.set_yscale("log")
    ax.set_ylim(floor, 2 * shown[["data", "model", "independent"]].max().max())
    ax.yaxis.set_major_locator(LogLocator(numticks=7))
    ax.yaxis.set_major_formatter(_power_of_ten)
    ax.yaxis.set_minor_formatter(NullFormatter())
    ax.tick_params(which="minor", left=False)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.set_xlabel("Number active", **look.text())
    ax.set_ylabel("Probability", **look.text())
    legend(ax, look)
    return ax


def moments(
    check: ModelCheck, size: int = 3, *, ax: Axes | None = None, style: Style | str | None = None
) -> Axes:
    """The central moments of unfitted pairs (`size=2`) or triplets: the model against the data."""
    _check_type(check, ModelCheck, "gi.check_model")
    check_choice("size", size, (2, 3))
    sets, noun = (check.pairs, "pair") if size == 2 else (check.triplets, "triplet")
    if not len(sets):
        raise ValueError(f"No {noun} was left unfitted, so there is none to check.")
    ax, look = chart_axes(ax, style)
    is_crowded = len(sets) > 200
    ax.axline((0, 0), slope=1, color=GREY, lw=0.7 * look.line, zorder=1)
    area, alpha = ((0.25 * look.size) ** 2, 0.4) if is_crowded else ((0.45 * look.size) ** 2, 0.85)
    ax.scatter(sets["data"], sets["model"], area, color=PALETTE[0], alpha=alpha, linewidths=0)
    values = sets[["data", "model"]].to_numpy()
    low, high = min(values.min(), 0), max(values.max(), 0)
    margin = 0.06 * (high - low) or 0.01
    ax.set(xlim=(low - margin, high + margin), ylim=(low - margin, high + margin))
    ax.locator_params(nbins=3)
    name = "Covariance" if size == 2 else "Third moment"
    ax.set_xlabel(f"{name}, data", **look.text())
    ax.set_ylabel(f"{name}, model", **look.text())
    ax.set_title(f"Unfitted {noun}s", **look.text())
    return ax


def differences(
    difference: Difference,
    *,
    most: int = 12,
    ax: Axes | None = None,
    style: Style | str | None = None,
) -> Axes:
    """One condition less the other, with intervals: the total and the `most` changed atoms.

    The title states the total, which is left off the axis where it would dwarf the atoms.
    """
    _check_type(difference, Difference, "gi.compare_conditions")
    ax, look = chart_axes(ax, style)
    frame = difference.to_frame()
    changed = frame["estimate"][1:].abs().sort_values(ascending=False, kind="stable")
    shown = atoms = frame.loc[changed.index[: check_integer("most", most, 0)]]
    whole, own = (np.ptp(np.nan_to_num([0, *f["low"], *f["high"]])) for f in (frame[:1], atoms))
    if whole <= 3 * own or not own:
        shown = frame.loc[[0, *atoms.index]]
    places = np.arange(len(shown))
    colours = [PALETTE[0] if row else INK for row in shown.index]
    ax.axvline(0, color=GREY, lw=0.7 * look.line)
    ax.hlines(places, shown["low"], shown["high"], colours, linewidth=look.line)
    ax.scatter(shown["estimate"], places, (0.4 * look.size) ** 2, colours, linewidths=0, zorder=3)
    labels = [braces(names, 5) if row else "Total" for row, names in shown["variables"].items()]
    ax.set_yticks(places, labels, **look.text(small=True))
    total = frame.loc[:0, ["estimate", "low", "high"]].to_numpy()[0]
    title = "Total: {} [{}, {}]".format(*(number(x, decimals_for([whole / 10])) for x in total))
    if len(atoms) < len(changed):
        title += f"\nThe {len(atoms)} most changed of {plural(len(changed), 'atom')}"
    ax.set_title(title, **look.text())
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.locator_params(axis="x", nbins=5)
    level = f"{100 * difference.first.confidence:g}% intervals"
    level += ",\nnot valid: learned graph" * difference.first.result.learned
    ax.set_xlabel(f"Second less first (bits, {level})", **look.text())
    return ax


def _power_of_ten(value: float, _: float) -> str:
    exponent = round(np.log10(value))
    return f"{value:g}" if exponent > -3 else "10" + str(exponent).translate(_SUPERSCRIPTS)


def _check_type(given: object, expected: type, maker: str) -> None:
    if not isinstance(given, expected):
        raise TypeError(f"This chart draws the result of {maker}, not a {type(given).__name__}.")
