"""Charts of model checks, and of the difference between two conditions."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from ..base.errors import check_choice, check_integer
from ..base.text import braces
from ..inference.checks import ModelCheck
from ..inference.conditions import Difference
from .style import GREY, INK, PALETTE, Style, chart_axes, legend, resolve, subplots

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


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
    look = resolve(style)
    height = look.width / max(len(sizes) + 1.2, 2.4)
    figure, (axes,) = subplots(1, 1 + len(sizes), style=look, height=height, squeeze=False)
    activity(check, ax=axes[0])
    for ax, size in zip(axes[1:], sizes, strict=True):
        moments(check, size, ax=ax)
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
    ax.locator_params(nbins=4)
    name = "Covariance" if size == 2 else "Third moment"
    ax.set_xlabel(f"{name} in the data", **look.text())
    ax.set_ylabel(f"{name} in the model", **look.text())
    ax.set_title(f"Unfitted {noun}s", **look.text())
    return ax


def differences(
    difference: Difference,
    *,
    most: int = 12,
    ax: Axes | None = None,
    style: Style | str | None = None,
) -> Axes:
    """One condition less the other, with intervals: the total and the `most` changed atoms."""
    _check_type(difference, Difference, "gi.compare_conditions")
    ax, look = chart_axes(ax, style)
    frame = difference.to_frame()
    changed = frame["estimate"][1:].abs().sort_values(ascending=False, kind="stable")
    shown = frame.loc[[0, *changed.index[: check_integer("most", most, 0)]]]
    places, colours = np.arange(len(shown)), [INK] + [PALETTE[0]] * (len(shown) - 1)
    ax.axvline(0, color=GREY, lw=0.7 * look.line)
    ax.hlines(places, shown["low"], shown["high"], colours, linewidth=look.line)
    ax.scatter(shown["estimate"], places, (0.5 * look.size) ** 2, colours, linewidths=0, zorder=3)
    labels = ["Total", *(braces(names, 5) for names in shown["variables"][1:])]
    ax.set_yticks(places, labels, **look.text(small=True))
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
