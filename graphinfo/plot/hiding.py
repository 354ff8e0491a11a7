"""What summing out vertices leaves behind: the picture of an obstruction."""

import numbers
from dataclasses import replace

from ..information.cuts import MeasuredCut
from ..structure import Cut, Family, Obstruction, components, describe_order, induced_by
from .diagram import MOST_DASHED, Diagram
from .equations import cut_decimals
from .lettering import decimals_for, number, phrase, symbol, visible_number
from .maps import entries, key, keyed
from .sketch import Sketch
from .style import INDUCED, Style, shade
from .subject import Part, Subject

_MOST_NOTED = 6


def hide(whole: Diagram, family: Family, hidden: Part, scope: Part | None = None) -> Diagram:
    """The graph, or the part of it in `scope`, with `hidden` summed out."""
    inside = scope or tuple(range(len(family.variables)))
    kept = set(inside).difference(hidden)
    induced = induced_by(family, components(family.neighbours, set(inside) - kept), kept)
    return replace(whole, focus=scope, hidden=hidden, induced=induced)


def across_cut(whole: Diagram, cut: Cut, hidden: Part | None, style: Style) -> Diagram:
    """A cut with one side summed out, by default its smallest that induces something."""
    if cut.verdict == "no separator":
        raise ValueError(f"There is no obstruction to draw. {cut}")
    scope = cut.atom_positions if isinstance(cut, Obstruction) else None
    sides = [tuple(sorted(side)) for side in cut.side_positions]
    smallest_first = sorted(sides, key=lambda side: (len(side), -side[0]))
    for choice in smallest_first if hidden is None else [hidden]:
        diagram = hide(whole, cut.family, choice, scope)
        if diagram.induced:
            break
    notes = {}
    if isinstance(cut, MeasuredCut) and diagram.hidden in sides and diagram.induced:
        theta = cut.theta_by_side[sides.index(diagram.hidden)]
        for part in list(dict.fromkeys([*diagram.induced, *diagram.dashed]))[:_MOST_NOTED]:
            names = cut.family.labels(part)
            value = theta.get(frozenset(names))
            if isinstance(value, numbers.Real):  # with more than two states, θ is a table
                notes[part] = _theta_note([*map(str, names)], float(value), style)
    # Rings alone: a heavy edge would say that the cut is a separator.
    return replace(diagram, separators=[(vertex,) for vertex in cut.positions], notes=notes)


def _theta_note(names: list[str], value: float, style: Style) -> Sketch:
    # Names run together as in θ₁₂₅, unless that would be ambiguous.
    colour, below = shade(INDUCED, 0.3), (", " * any(len(name) > 1 for name in names)).join(names)
    letter = symbol("θ", style, colour, below=below if len(below) <= 7 else "")
    return phrase(style, letter, f"= {number(value, decimals_for([value]))}", colour=colour)


def obstruction_map(
    diagram: Diagram, model: Cut | Subject, style: Style, width: float, height: float
) -> Sketch:
    """The picture above its key, with the gap if it was measured."""
    lack = "lacks what is induced" if diagram.induced else "has all that is induced"
    remarks = [f"The model {describe_order(model.family.order)} {lack}."]
    if large := [len(part) for part in diagram.induced if len(part) > MOST_DASHED]:
        terms = "One term joins" if len(large) == 1 else f"{len(large):,} terms each join up to"
        remarks.append(
            f"{terms} {max(large):,} shaded vertices, all those next to a connected group that is "
            "summed out. The edges induced among so many are not drawn."
        )
    if isinstance(model, MeasuredCut):
        remarks.append(f"The cut's gap is {visible_number(model.gap, cut_decimals(model))} bits.")
    return keyed(diagram, key(entries(diagram, "cut"), remarks, style, width), style, width, height)
