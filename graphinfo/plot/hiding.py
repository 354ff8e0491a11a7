"""What summing out vertices leaves behind: the picture of an obstruction."""

import numbers
from collections.abc import Hashable, Iterable
from dataclasses import replace

from ..information.cuts import MeasuredCut
from ..structure.cuts import Cut
from ..structure.family import Family
from ..structure.hidden import induced_interactions
from ..structure.obstacles import Obstruction
from .diagram import MOST_DASHED, Diagram
from .equations import cut_decimals
from .lettering import decimals_for, number, phrase, subscript, symbol, visible_number
from .maps import key, keyed
from .sketch import Sketch
from .style import INDUCED, Style, shade
from .subject import Part

_MOST_NOTED = 6


def hide(whole: Diagram, family: Family, hidden: Part, scope: Part | None = None) -> Diagram:
    """The graph, or the part of it in `scope`, with `hidden` summed out."""
    inside = scope or tuple(range(len(family.variables)))
    keep = family.labels(vertex for vertex in inside if vertex not in set(hidden))
    found = induced_interactions(family.restrict(inside), keep) if keep else set()
    induced = sorted(family.positions(names) for names in found)
    return replace(whole, focus=scope, hidden=hidden, induced=induced)


def across_cut(whole: Diagram, cut: Cut, hidden: Part | None, style: Style) -> Diagram:
    """A cut with one side summed out, by default its smallest that induces something."""
    if cut.verdict == "no separator":
        raise ValueError(f"There is no obstruction to draw. {cut}")
    scope = cut.atom_positions if isinstance(cut, Obstruction) else None
    sides = [tuple(sorted(side)) for side in cut.side_positions]
    for choice in (
        [hidden] if hidden is not None else sorted(sides, key=lambda side: (len(side), -side[0]))
    ):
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
                notes[part] = theta_note(names, float(value), style)
    # Rings alone: a heavy edge would say that the cut is a separator.
    return replace(diagram, separators=[(vertex,) for vertex in cut.positions], notes=notes)


def theta_note(names: Iterable[Hashable], value: float, style: Style) -> Sketch:
    colour, below = shade(INDUCED, 0.3), subscript(list(names))
    letter = symbol("θ", style, colour, below=below if len(below) <= 7 else "")
    return phrase(style, letter, f"= {number(value, decimals_for([value]))}", colour=colour)


def entries(diagram: Diagram) -> list[str]:
    """The symbols in an obstruction's picture."""
    present = {
        "cut": bool(diagram.separators),
        "summed out": bool(diagram.hidden),
        "higher-order marginal": bool(diagram.listed),
        "induced edge": bool(diagram.dashed),
        "induced higher-order term": any(len(part) > 2 for part in diagram.induced),
    }
    return [entry for entry, shown in present.items() if shown]


def obstruction_map(
    diagram: Diagram, cut: Cut | None, style: Style, width: float, height: float
) -> Sketch:
    """The picture above its key, with the gap if it was measured."""
    remarks = [] if diagram.induced else ["Nothing is induced that the model lacks."]
    if large := [len(part) for part in diagram.induced if len(part) > MOST_DASHED]:
        terms = "One term joins" if len(large) == 1 else f"{len(large):,} terms each join up to"
        remarks.append(
            f"{terms} {max(large):,} shaded vertices, all those next to a connected group that is "
            "summed out. The edges induced among so many are not drawn."
        )
    if isinstance(cut, MeasuredCut):
        remarks.append(f"The cut's gap is {visible_number(cut.gap, cut_decimals(cut))} bits.")
    return keyed(diagram, key(entries(diagram), remarks, style, width), style, width, height)
