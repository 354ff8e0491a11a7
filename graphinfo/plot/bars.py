"""The leading atoms, or edges, as bars."""

from dataclasses import dataclass, field

import numpy as np
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from .._utils.text import listing
from ..inference import Comparison
from .lettering import ZERO, decimals_for, number, paragraph, word
from .maps import badge, hues, is_crowded
from .sketch import Sketch, overlay, polygon, shapes
from .style import GREY, INK, PALETTE, SLATE, Style, tint
from .subject import Subject

_LEVEL = 0.05  # of the adjusted p-values whose bars are coloured
_TESTED = {"edge": "Bits lost without the edge", "atom": "Bits that the next order adds"}


@dataclass(frozen=True)
class Bar:
    """`ends` are those of its interval, and equal if it has none. `shares` are its recurrence."""

    name: str
    value: float
    ends: tuple[float, float]
    text: str
    colour: str
    badge: Sketch = field(default_factory=Sketch)
    shares: tuple[float, ...] = ()


def atom_bars(subject: Subject, style: Style, width: float, height: float, most: int) -> Sketch:
    if not subject.bits:
        raise ValueError("Ranking atoms takes their values: pass a result, not a bare graph.")
    colours, is_lettered = hues(subject), is_crowded(subject) and len(subject.ranked) > 1
    bars = [
        Bar(
            listing(subject.family.labels(atom), 8),
            subject.bits[atom],
            subject.ends(atom),
            subject.value(atom),
            colours.get(atom, GREY),
            badge(subject, atom, style) if is_lettered and atom in colours else Sketch(),
            subject.recurrence.get(atom, ()),
        )
        for atom in (subject.ranked or subject.atoms)[:most]
    ]
    title = "Connected information (bits)"
    return _chart(bars, title, len(subject.atoms), "atoms", style, width, height)


def tested_bars(tests: Comparison, style: Style, width: float, height: float, most: int) -> Sketch:
    """Each edge's or atom's bits, with its adjusted p-value if it has one."""
    frame = tests.to_frame()
    if tests.by not in _TESTED or frame.empty:
        raise ValueError("There is nothing to rank: pass gi.compare(data, graph, by='edge').")
    frame = frame.reindex(columns=["variables", "gain", "adjusted"])
    shown = frame.sort_values("gain", ascending=False, kind="stable")[:most]
    decimals, bars = decimals_for(shown["gain"], 4), []
    for names, bits, p in shown.to_numpy():
        verdict = "" if np.isnan(p) else ", p < 0.001" if p < 0.001 else f", p = {p:#.2g}"
        name = " – ".join(map(str, names)) if tests.by == "edge" else listing(names, 8)
        colour = PALETTE[0] if p < _LEVEL else GREY
        bars.append(Bar(name, bits, (bits, bits), number(bits, decimals) + verdict, colour))
    title = _TESTED[tests.by] + " (adjusted p)" * bool(shown["adjusted"].notna().any())
    return _chart(bars, title, len(frame), f"{tests.by}s", style, width, height)


def _chart(
    bars: list[Bar], title: str, total: int, nouns: str, style: Style, width: float, height: float
) -> Sketch:
    """One row a bar, for as many as fit."""
    size, names = style.size, _names(bars, style, 0.48 * width)
    steps = np.cumsum([0] + [max(name.height + 0.4 * size, 1.7 * size) for name in names])
    height -= (8 if bars[0].shares else 5.5) * size
    bars = bars[: max(int(np.searchsorted(steps, height)) - 1, 1)]
    rows = -(steps[1:] + steps[:-1])[: len(bars)] / 2
    table = _recurrence(bars, rows, style)
    values = [word(bar.text, style, size=style.small) for bar in bars]
    ends = np.array([bar.ends for bar in bars])
    low, high = min(np.nanmin(ends), 0), max(np.nanmax(ends), 1e4 * ZERO)
    text = max(name.width for name in names) + max(value.width for value in values)
    text += table.width + size * bool(table.marks)
    scale = max(width - text - 1.5 * size, 4 * size) / (high - low)
    layers = []
    for bar, name, value, y in zip(bars, names, values, rows, strict=False):
        layers.append(_mark(bar, scale, style).moved(0, y))
        layers.append(name.at(low * scale - 0.5 * size, y, across=1))
        right = np.nanmax([bar.ends[1], bar.value, 0]) * scale
        layers.append(value.at(right + 0.4 * size, y, across=0))
    layers.append(table.moved(overlay(layers).box[2] + size - table.box[0], 0))
    if len(bars) < total:
        title += f", for the leading {len(bars)} of {total:,} {nouns}"
    return overlay(layers) + _axis(low, high, scale, -steps[len(bars)] - 0.2 * size, title, style)


def _recurrence(bars: list[Bar], rows: np.ndarray, style: Style) -> Sketch:
    """Columns of how often each atom, and its average edge, is learned again."""
    if not bars[0].shares:
        return Sketch()
    size, cells = style.size, [(["atom", "edges"], 0.4 * style.size)]
    cells += [([f"{x:.0%}" for x in bar.shares], y) for bar, y in zip(bars, rows, strict=True)]
    table = overlay(
        word(text, style, SLATE, size=style.small).at(2.9 * size * place, y, across=1)
        for texts, y in cells
        for place, text in enumerate(texts)
    )
    return table + word("Recurrence", style, size=style.small).at(0.45 * size, 1.5 * size)


def _mark(bar: Bar, scale: float, style: Style) -> Sketch:
    x, half, (left, right) = bar.value * scale, 0.48 * style.size, bar.ends
    box = [polygon([(0, -half), (x, -half), (x, half), (0, half)])] * bool(np.isfinite(x))
    whisker = [Path([(left * scale, 0), (right * scale, 0)])] * bool(left < right)
    interval = shapes("interval", whisker, stroke=INK, weight=1.2 * style.line)
    return shapes("bar", box, **tint(bar.colour, 0.45), weight=0.6 * style.line) + interval


def _names(bars: list[Bar], style: Style, width: float) -> list[Sketch]:
    """Each bar's name, after the letter that a summary map gives it."""
    width -= max(bar.badge.width for bar in bars)
    names = [
        paragraph(bar.name, style, width, size=style.small, across=1).at(0, 0, 1) for bar in bars
    ]
    left = min(name.box[0] for name in names) - style.size
    return [name + bar.badge.at(left, 0) for name, bar in zip(names, bars, strict=True)]


def _axis(low: float, high: float, scale: float, y: float, title: str, style: Style) -> Sketch:
    size, length = style.size, (high - low) * scale
    ticks = MaxNLocator(int(np.clip(length / (3.5 * size), 2, 5)), steps=[1, 2, 5, 10])
    every = np.asarray(ticks.tick_values(low, high))
    decimals = max(0, -int(np.floor(np.log10(every[1] - every[0]) + 1e-9)))
    shown = every[(low <= every) & (every <= high)]
    if (every[1] - every[0]) * scale < 0.6 * (decimals + 2) * size:  # no room for all their labels
        shown = shown[-1:]
    lines = [Path([(low * scale, y), (high * scale, y)]), Path([(0, y), (0, 0)])]
    lines += [Path([(tick * scale, y), (tick * scale, y - 0.35 * size)]) for tick in shown]
    words = {tick * scale: word(number(tick, decimals), style, size=style.small) for tick in shown}
    numbers = overlay(text.at(x, y - 0.45 * size, up=1) for x, text in words.items())
    label = paragraph(title, style, max(length + 6 * size, 15 * size))
    middle = min((low + high) / 2 * scale, high * scale + 3 * size - label.width / 2)
    label = label.at(middle, y - 1.7 * size, up=1)
    return shapes("axis", lines, stroke=SLATE, weight=0.7 * style.line) + numbers + label
