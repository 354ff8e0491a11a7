"""The leading atoms as bars, with their intervals."""

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from ..base.text import listing
from .lettering import ZERO, number, paragraph, word
from .maps import badge, hues, is_crowded
from .sketch import Sketch, overlay, polygon, shapes
from .style import GREY, INK, SLATE, Style
from .subject import Part, Subject


def atom_bars(subject: Subject, style: Style, width: float, height: float, most: int) -> Sketch:
    """One row an atom, for as many as fit."""
    if not subject.bits:
        raise ValueError("Ranking atoms takes their values: pass a result, not a bare graph.")
    size, atoms = style.size, (subject.ranked or subject.atoms)[:most]
    names = _names(subject, atoms, style, 0.48 * width)
    steps = np.cumsum([max(name.height + 0.4 * size, 1.7 * size) for name in names])
    atoms = atoms[: max(int(np.searchsorted(steps, height - 4 * size)), 1)]
    steps = steps[: len(atoms)]
    middles = -(steps + np.concatenate([[0], steps[:-1]])) / 2
    values = [word(subject.value(atom), style, size=style.small) for atom in atoms]
    ends = np.array([_extent(subject, atom) for atom in atoms])
    low, high = min(np.nanmin(ends), 0), max(np.nanmax(ends), 1e4 * ZERO)
    text = max(name.width for name in names) + max(value.width for value in values)
    scale = max(width - text - 1.5 * size, 4 * size) / (high - low)
    layers = []
    for atom, name, value, (left, right), y in zip(
        atoms, names, values, ends, middles, strict=False
    ):
        colour, x, half = hues(subject).get(atom, GREY), subject.bits[atom] * scale, 0.48 * size
        bar = polygon([(0, y - half), (x, y - half), (x, y + half), (0, y + half)])
        paint = {"fill": to_rgba(colour, 0.45), "stroke": colour, "weight": 0.6 * style.line}
        layers += [shapes("bar", [bar] * bool(np.isfinite(x)), **paint)]
        if left < right:
            whisker = Path([(left * scale, y), (right * scale, y)])
            layers.append(shapes("interval", [whisker], stroke=INK, weight=1.2 * style.line))
        layers.append(name.at(low * scale - 0.5 * size, y, across=1))
        layers.append(value.at(np.fmax(np.fmax(right * scale, x), 0) + 0.4 * size, y, across=0))
    title = "Connected information (bits)"
    if len(atoms) < len(subject.ranked):
        title = f"Bits in the leading {len(atoms)} of {len(subject.atoms):,} atoms"
    return overlay(layers) + _axis(low, high, scale, -steps[-1] - 0.2 * size, title, style)


def _names(subject: Subject, atoms: list[Part], style: Style, width: float) -> list[Sketch]:
    """Each atom's variables, after the letter that a summary map gives it."""
    texts = (listing(subject.family.labels(atom), 5) for atom in atoms)
    names = [
        paragraph(text, style, width, size=style.small, across=1).at(0, 0, 1) for text in texts
    ]
    if is_crowded(subject) and len(subject.ranked) > 1:
        left = min(name.box[0] for name in names) - style.size
        for place, atom in enumerate(atoms[: len(hues(subject))]):
            names[place] += badge(subject, atom, style).at(left, 0)
    return names


def _extent(subject: Subject, atom: Part) -> tuple[float, float]:
    value, error = subject.bits[atom], subject.errors.get(atom, 0.0)
    return subject.intervals.get(atom, (value - error, value + error))


def _axis(low: float, high: float, scale: float, y: float, title: str, style: Style) -> Sketch:
    size, length = style.size, (high - low) * scale
    ticks = MaxNLocator(
        max(min(int(length / (5 * size)), 5), 1), steps=[1, 2, 5, 10], min_n_ticks=1
    )
    every = np.asarray(ticks.tick_values(low, high))
    decimals = max(0, -int(np.floor(np.log10(every[1] - every[0]) + 1e-9)))
    shown = every[(low <= every) & (every <= high)]
    lines = [Path([(low * scale, y), (high * scale, y)]), Path([(0, y), (0, 0)])]
    lines += [Path([(tick * scale, y), (tick * scale, y - 0.35 * size)]) for tick in shown]
    numbers = overlay(
        word(number(tick, decimals), style, size=style.small).at(
            tick * scale, y - 0.45 * size, up=1
        )
        for tick in shown
    )
    label = paragraph(title, style, length + 4 * size)
    label = label.at((low + high) / 2 * scale, y - 1.7 * size, up=1)
    return shapes("axis", lines, stroke=SLATE, weight=0.7 * style.line) + numbers + label
