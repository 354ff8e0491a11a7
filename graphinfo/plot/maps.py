"""A graph with its atoms, in full while there is room and as a summary when there is not."""

from collections import Counter
from dataclasses import replace

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.path import Path

from .diagram import Diagram
from .drawing import SHADES, draw
from .geometry import Points
from .lettering import ZERO, paragraph, word
from .sketch import Sketch, break_rows, column, discs, rounded, row, shapes
from .style import INDUCED, INK, PALETTE, SLATE, Style, shade, tint
from .subject import Part, Subject, edges_of

LETTERS = "ABCDE"
MOST_TINTED = 60  # atoms
MOST_DETAILED = 150  # vertices
MOST_ANNOTATED = 16  # atoms
MOST_WITH_SEPARATORS = 8  # atoms: past this, separators' values would only be clutter


def plain(subject: Subject, points: Points) -> Diagram:
    family, listed = subject.family, []
    if family.order is None and not is_crowded(subject):
        listed = [part for part in family.marginals(range(len(points))) if len(part) > 2]
    shaded = listed if len(listed) <= MOST_TINTED else []
    return Diagram(family.variables, points, edges_of(family), listed=shaded)


def tinted(subject: Subject, points: Points) -> Diagram:
    """The graph with its atoms and separators, and no numbers."""
    regions = {atom: subject.colours[atom] for atom in subject.atoms if len(atom) > 1}
    return replace(plain(subject, points), regions=regions, separators=list(subject.links))


def is_crowded(subject: Subject) -> bool:
    return len(subject.ranked) > MOST_TINTED or len(subject.family.variables) > MOST_DETAILED


def hues(subject: Subject) -> dict[Part, str]:
    """The colour of each atom that the map tints."""
    if is_crowded(subject):
        return dict(zip(subject.ranked, PALETTE, strict=False))
    return subject.colours


def atom_map(subject: Subject, points: Points, style: Style, width: float, height: float) -> Sketch:
    """The annotated graph above its key."""
    diagram, remarks = (_summary if is_crowded(subject) else _detail)(subject, points, style)
    footer = key(entries(diagram), [subject.summary(), *remarks, *subject.remarks], style, width)
    return keyed(diagram, footer, style, width, height)


def keyed(diagram: Diagram, footer: Sketch, style: Style, width: float, height: float) -> Sketch:
    gap = 0.9 * style.size
    left = max(height - footer.height - gap, height / 2)
    edge = max(11, width / 5.5 / style.size)
    return column([draw(diagram, style, width, left, edge=edge), footer], gap)


def _detail(subject: Subject, points: Points, style: Style) -> tuple[Diagram, list[str]]:
    notes, remarks = {}, []
    if subject.bits and len(subject.atoms) > 1:
        shown = subject.ranked[:MOST_ANNOTATED]
        size = style.size if len(shown) <= 4 else style.small
        for atom in shown:
            colour = shade(subject.colours[atom])
            notes[atom] = word(subject.value(atom), style, colour, size=size, bold=True)
        for part, times in subject.links.items():
            if len(part) > 1 and len(shown) <= MOST_WITH_SEPARATORS:
                notes[part] = word(subject.value(part, -times), style, size=style.small)
        if len(shown) < len(subject.ranked):
            remarks.append(f"Values are shown for the {len(shown)} atoms that hold most.")
    return replace(tinted(subject, points), notes=notes), remarks


def _summary(subject: Subject, points: Points, style: Style) -> tuple[Diagram, list[str]]:
    """Edges as heavy as their best atom, and the leading atoms coloured and lettered."""
    regions = hues(subject)
    diagram = replace(plain(subject, points), regions=regions)
    if len(subject.ranked) <= 1:
        return diagram, []
    if not subject.bits:
        return diagram, [f"The {len(regions)} largest atoms are tinted."]
    best = max(subject.importance(subject.ranked[0]), ZERO)
    strokes: dict[Part, tuple[int, float, str]] = {}
    edges = {atom: edges_of(subject.family, atom) for atom in subject.ranked}
    # Eleven weights, so that thousands of edges make only a few artists.
    greys = [to_hex(np.array([0.72, 0.74, 0.77]) - 0.05 * step) for step in range(11)]
    for atom in reversed(subject.ranked):
        step = round(10 * max(subject.importance(atom), 0) / best)
        strokes |= dict.fromkeys(edges[atom], (step, 0.35 + 0.15 * step, greys[step]))
    # A lettered atom with few edges of its own is the soonest lost, so it lies on top.
    coloured = [atom for atom in regions if len(atom) <= 8]
    uses = Counter(pair for atom in coloured for pair in edges[atom])
    coloured.sort(key=lambda atom: -sum(uses[pair] == 1 for pair in edges[atom]))
    for layer, atom in enumerate(coloured, len(greys)):
        strokes |= dict.fromkeys(edges[atom], (layer, 2.2, regions[atom]))
    notes = {atom: badge(subject, atom, style) for atom in regions}
    remark = "Heavier edges lie in atoms that hold more, and the leading atoms are lettered."
    return replace(diagram, notes=notes, strokes=strokes), [remark]


def badge(subject: Subject, atom: Part, style: Style) -> Sketch:
    """A leading atom's letter, on a disc of its colour."""
    rank = subject.ranked.index(atom)
    paint = {"fill": "white", "stroke": PALETTE[rank], "weight": 1.2 * style.line}
    letter = word(LETTERS[rank], style, shade(PALETTE[rank]), size=style.small, bold=True)
    return shapes("badge", discs((0, 0), 0.62 * style.size), **paint) + letter.at(0, 0)


def entries(diagram: Diagram, ringed: str = "separator") -> list[str]:
    """The symbols in a picture."""
    present = {
        "atom": bool(diagram.regions) and not diagram.strokes,
        ringed: bool(diagram.separators),
        "summed out": bool(diagram.hidden),
        "higher-order marginal": bool(diagram.listed),
        "induced edge": bool(diagram.dashed),
        "induced higher-order term": any(len(part) > 2 for part in diagram.induced),
    }
    return [entry for entry, shown in present.items() if shown]


def key(symbols: list[str], remarks: list[str], style: Style, width: float) -> Sketch:
    """Symbols with their meanings, and sentences beneath."""
    size = style.size
    items = [
        row([_symbol(entry, style), word(entry, style, SLATE, size=style.small)], 0.45 * size)
        for entry in symbols
    ]
    rows = [row(line, 1.4 * size) for line in break_rows(items, 1.4 * size, width)]
    text = paragraph(" ".join(remarks), style, width, SLATE, size=style.small)
    return column([*rows, text], 0.3 * size)


def _symbol(entry: str, style: Style) -> Sketch:
    size, line, thin = style.size, style.line, 0.6 * style.line
    stroke = [Path([(-0.9 * size, 0), (0.9 * size, 0)])]
    swatch = [rounded((-0.7 * size, -0.36 * size, 0.7 * size, 0.36 * size), 0, 0.3 * size)]
    dot = discs((0, 0), 0.38 * size)
    ring = shapes("key", dot, fill="white", stroke=INK, weight=0.8 * line)
    marked = ring + shapes("key", discs((0, 0), 0.23 * size), fill=INK)
    return {
        "atom": shapes("key", swatch, **tint(PALETTE[0]), weight=thin),
        "separator": marked,
        "cut": marked,
        "summed out": shapes("key", dot, fill="white", stroke=SLATE, weight=line),
        "induced edge": shapes("key", stroke, stroke=INDUCED, weight=1.8 * line, dashes=(2, 2.1)),
        "higher-order marginal": shapes("key", swatch, **SHADES["listed set"], weight=thin),
        "induced higher-order term": shapes("key", swatch, **SHADES["induced set"], weight=thin),
    }[entry]
