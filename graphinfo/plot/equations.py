"""The paper's graph equations: each term drawn small, in its place in the whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._utils.text import braces, plural
from ..information.cuts import MeasuredCut
from ..structure import Cut, Obstruction, describe_order
from .diagram import MOST_NAMED, Diagram, typical_length
from .drawing import draw
from .geometry import Points
from .lettering import decimals_for, number, paragraph, visible_number, word
from .maps import hues, is_crowded, key, plain, tinted
from .sketch import Sketch, Word, column, overlay
from .style import INDUCED, INK, PALETTE, SLATE, Style, shade
from .subject import WHOLE, Part, Subject, read

MOST_TERMS = 9
_MOST_TO_A_ROW = 7
_MOST_LINES = 6  # of names beneath a term: past that, its place in the whole says it better


@dataclass(frozen=True)
class Term:
    """A sign, a picture (or words that stand for many pictures) and what is written beneath."""

    sign: str
    picture: Diagram | Sketch | str
    value: str = ""
    colour: str = INK
    detail: str = ""
    heading: Sketch | None = None  # by default the variables, if the picture cannot name them


def part_of(whole: Diagram, part: Part, colour: str | None) -> Diagram:
    """One part in a ghost of the whole: tinted, or without a colour marked as a separator."""
    regions = {part: colour} if colour else {}
    return replace(whole, focus=part, regions=regions, separators=[] if colour else [part])


def atom_terms(subject: Subject, points: Points, most: int) -> list[Term]:
    """whole = atoms − separators. Past `most` terms, the smallest are folded into the last."""
    whole = plain(subject, points) if is_crowded(subject) else tinted(subject, points)
    factors = dict.fromkeys((atom for atom in subject.atoms if len(atom) > 1), 1)
    factors |= {part: -times for part, times in subject.links.items() if len(part) > 1}
    by_size = sorted(factors, key=subject.importance, reverse=True)
    kept = set(by_size if len(by_size) <= most else by_size[: most - 1])

    def term(sign: str, picture: Diagram, part: Part, times: int = 1, colour: str = INK) -> Term:
        if not subject.bits:
            return Term(sign, picture)
        value = f"{times:,} × " * (times > 1) + subject.value(part)
        return Term(sign, picture, value, colour, subject.detail(part))

    terms = [term("", whole, WHOLE)]
    for part, factor in factors.items():
        if part in kept and factor > 0:
            colour = hues(subject).get(part, SLATE)
            terms.append(term("+", part_of(whole, part, colour), part, colour=shade(colour)))
        elif part in kept:
            times = f" {-factor:,}" if factor < -1 and not subject.bits else ""
            terms.append(term("−" + times, part_of(whole, part, None), part, -factor))
    if len(kept) < len(factors):
        terms.append(_folded(subject, {p: f for p, f in factors.items() if p not in kept}))
    if len(terms) == 1:
        terms.append(Term("", "0"))
    terms[1] = replace(terms[1], sign="=")
    return terms


def _folded(subject: Subject, factors: dict[Part, int]) -> Term:
    atoms = sum(factor > 0 for factor in factors.values())
    links = -sum(factor for factor in factors.values() if factor < 0)
    words = [plural(atoms, "more atom")] * bool(atoms) + [plural(links, "separator")] * bool(links)
    value = ""
    if subject.bits:
        net = sum(factor * subject.bits[part] for part, factor in factors.items())
        value = "" if np.isnan(net) else number(net if atoms else -net, subject.decimals)
    text = ", less ".join(words) if atoms else plural(links, "more separator")
    return Term("+" if atoms else "−", text, value)


def cut_terms(cut: Cut, points: Points, most: int) -> list[Term]:
    """whole = sides − cut, with ≠ where the cut is obstructed."""
    if cut.verdict == "no separator":
        raise ValueError(f"There is no equation to draw. {cut}")
    whole = plain(read(cut), points)
    pieces = [tuple(sorted([*side, *cut.positions])) for side in cut.side_positions]
    scope = cut.atom_positions if isinstance(cut, Obstruction) else None
    bits = [cut.result.value, *cut.pieces, cut.shared] if isinstance(cut, MeasuredCut) else []
    decimals = cut_decimals(cut)
    values = [number(value, decimals) for value in bits] or [""] * (len(pieces) + 2)
    shown = len(pieces) if len(pieces) < max(most, 3) else max(most - 2, 1)
    relation = "=" if cut.valid else "≠"
    terms = [Term("", replace(whole, focus=scope, separators=[cut.positions]), values[0])]
    for place, piece in enumerate(pieces[:shown]):
        colour = PALETTE[place % len(PALETTE)]
        picture = part_of(whole, piece, colour)
        terms.append(Term("+" if place else relation, picture, values[place + 1], shade(colour)))
    if shown < len(pieces):
        rest = number(sum(bits[shown + 1 : -1]), decimals) if bits else ""
        terms.append(Term("+", plural(len(pieces) - shown, "more side"), rest))
    if len(cut.positions) > 1:
        times = len(pieces) - 1
        sign = f"− {times:,}" if times > 1 and not bits else "−"
        value = f"{times:,} × " * (times > 1) + values[-1] if bits else ""
        terms.append(Term(sign, part_of(whole, cut.positions, None), value))
    return terms


def cut_decimals(cut: Cut) -> int:
    """Enough to show the gap as the difference of the printed terms, where six will do it."""
    return decimals_for([cut.result.value, cut.gap]) if isinstance(cut, MeasuredCut) else 0


def gap_line(gap: float, decimals: int, style: Style) -> Sketch:
    text = f"gap, left less right: {visible_number(gap, decimals)} bits"
    return word(text, style, shade(INDUCED, 0.2), bold=True)


def identity(
    subject: Subject | Cut,
    points: Points,
    style: Style,
    width: float,
    height: float,
    most: int = MOST_TERMS,
    remarks: bool = True,
) -> Sketch:
    """The equation of a decomposition or a cut, above what its numbers mean.

    Type keeps its size: to fit, the pictures are made smaller, and then more terms are folded.
    """
    heading = footer = Sketch()
    order = describe_order(subject.family.order)
    if isinstance(subject, Subject):
        terms_for = partial(atom_terms, subject, points)
        said = [f"Connected information {order}{', in bits' * bool(subject.bits)}."]
        footer = key([], [*said, *subject.remarks] * remarks, style, width)
    else:
        terms_for = partial(cut_terms, subject, points)
        verdict = "valid" if subject.valid else "obstructed"
        heading = paragraph(f"{order.capitalize()}, the cut is {verdict}", style, width)
        if isinstance(subject, MeasuredCut):
            unit = key([], ["Connected information in bits."], style, width)
            footer = unit if subject.valid else gap_line(subject.gap, cut_decimals(subject), style)
    for terms, tallest in _ever_smaller(terms_for, most):
        body = equation(terms, style, width, tallest=tallest)
        sketch = column([heading, body, footer], 0.8 * style.size)
        if sketch.height <= height:
            break
    return sketch


def _ever_smaller(
    terms_for: Callable[[int], list[Term]], most: int
) -> Iterator[tuple[list[Term], float]]:
    """Terms, and the height of their pictures in type sizes."""
    yield (terms := terms_for(most)), 16
    yield terms, 8
    while (most := min(most, len(terms) - 1)) > 3:
        most = most * 2 // 3 + 1
        yield (terms := terms_for(most)), 8
    yield terms, 4


def equation(
    terms: Sequence[Term], style: Style, width: float, edge: float = 4.6, tallest: float = 16
) -> Sketch:
    """Terms in as few rows as keep each legible. Later rows hang beneath the first's "=".

    `edge` and `tallest` limit the pictures, in type sizes.
    """
    size, gap = style.size, 0.75 * style.size
    signs = [
        word(term.sign, style, shade(INDUCED, 0.2) if term.sign == "≠" else INK, size=1.45 * size)
        for term in terms
    ]
    between = max(sign.width for sign in signs) + 2 * gap
    first = next(term.picture for term in terms if isinstance(term.picture, Diagram))
    # A picture needs about one type size for each step across it, unless it has so many that only
    # the place of each term can be seen.
    steps = np.ptp(first.points[:, 0]) / typical_length(first)
    least = min(max(1.5 * float(steps) + 1, 6) * size, width)
    if len(first.points) > MOST_NAMED:
        least = min(least, 13 * size)
    least *= min(tallest / 10, 1)
    most = int(np.clip((width + between) // (least + between), 1, _MOST_TO_A_ROW))
    rows = -(-(len(terms) - 1) // max(most - 1, 1))
    across = min(most, 1 - (-(len(terms) - 1) // rows))
    cell = (width + between) / across - between if across > 1 else width - between
    pictures = [_picture(term, style, cell, min(cell, tallest * size), edge) for term in terms]
    floor = min(picture.box[1] for picture in pictures) - 0.55 * size
    blocks = [
        picture + _caption(term, picture, style, cell).at(0, floor, up=1)
        for term, picture in zip(terms, pictures, strict=True)
    ]
    widest = max(block.width for block in blocks)
    pitch = max(widest, min(cell, widest + 3.2 * size)) + between
    cells = [
        block + sign.at(-pitch / 2, 0) if sign.marks else block
        for sign, block in zip(signs, blocks, strict=True)
    ]
    return _wrap(cells, across, pitch, 1.1 * size)


def _wrap(cells: list[Sketch], across: int, pitch: float, gap: float) -> Sketch:
    hang = int(across > 2)  # narrower than this, no column is spared beneath the whole
    rest = range(across, len(cells), across - hang)
    lines = [cells[:across]] + [[Sketch()] * hang + cells[i : i + across - hang] for i in rest]
    placed, top = [], 0.0
    for line in lines:
        joined = overlay(cell.moved(place * pitch, 0) for place, cell in enumerate(line))
        placed.append(joined.moved(0, top - joined.box[3]))
        top -= joined.height + gap
    return overlay(placed)


def _picture(term: Term, style: Style, cell: float, height: float, edge: float) -> Sketch:
    """Centred on the middle of the vertices, so that all terms line up whatever is tinted."""
    if isinstance(term.picture, Sketch):
        return term.picture.at(0, 0)
    if isinstance(term.picture, str):
        return paragraph(term.picture, style, min(cell, 10 * style.size)).at(0, 0)
    sketch = draw(term.picture, style, cell, height, edge=edge, outside=False)
    assert sketch.frame is not None
    points = term.picture.points * sketch.frame[0]
    return sketch.moved(*-(points.min(axis=0) + points.max(axis=0)) / 2)


def _caption(term: Term, picture: Sketch, style: Style, cell: float) -> Sketch:
    size, lines = style.size, [word(term.value, style, term.colour, bold=True)]
    lines.append(paragraph(term.detail, style, cell, SLATE, size=style.small))
    if term.heading:
        return column([term.heading, *lines], 0.15 * size)
    named = any(isinstance(mark, Word) for mark in picture.marks)
    if isinstance(term.picture, Diagram) and not named:
        names, part = term.picture.names, term.picture.focus
        text = "whole graph" if part is None else braces((names[v] for v in part), 6)
        members = paragraph(text, style, cell, SLATE, size=style.small)
        lines += [members] * (len(members.marks) <= _MOST_LINES)
    return column(lines, 0.1 * size)
