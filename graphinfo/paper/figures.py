"""The four figures. Each computes its values, records them and draws them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import networkx as nx
import numpy as np

from ..data import Distribution
from ..examples import paper_graph
from ..information.analysis import connected_information, maxent
from ..information.cuts import MeasuredCut, cut
from ..plot.diagram import Diagram
from ..plot.drawing import draw
from ..plot.equations import Term, atom_terms, cut_decimals, cut_terms, equation, gap_line, part_of
from ..plot.hiding import across_cut
from ..plot.lettering import decimals_for, lettered, number, paragraph, phrase, symbol, word
from ..plot.maps import entries, key, plain
from ..plot.sketch import Sketch, break_rows, column, row
from ..plot.style import INK, PALETTE, SLATE, Style, shade
from ..plot.subject import WHOLE, read

_TRIANGLE = np.array([(0, 0), (0.5, 0.866), (1, 0)])
_PLACES = {
    "3": [(0, 1), (0, 0), (1, 1), (1, 0), (2, 1), (2, 0)],
    "4a": [(-1, 0), (0, 1), (0, -1), (1, 0)],
    "4b": [(-1.62, 0), (1.28, 0), (0, 1), (-0.82, 0), (0, -1)],
    "4c": [(0, 1.1), (-0.8, -0.9), (-1.45, 0.3), (1.45, 0.3), (0.8, -0.9)],
}
_CUTS = {"a": ([2, 3], 4), "b": ([3, 4, 5], 2), "c": ([1, 2, 5], 4)}  # and the vertex summed out
_MARKOV = {
    "x": (0, 1),
    "y": (0, 0),
    "y_c": (0.8, 0.5),
    "y_d": (1.5, 1.12),
    "z_c": (1.5, -0.12),
    "z_d": (2.2, 0.5),
}
_RULES = [  # the two sides of a conditional mutual information, and what is given
    ("Rule 1", ["x"], ["z_c", "z_d"], ["y", "y_c", "y_d"]),
    ("Rule 2", ["y"], ["z_d"], ["y_c", "y_d", "z_c"]),
    ("Yet", ["y"], ["y_d"], ["y_c", "z_c", "z_d"]),
]


@dataclass
class Sheet:
    """A figure in the making: its data, its room, and every number put on it so far."""

    data: Distribution
    style: Style
    width: float
    numbers: list[tuple[str, str, float, str]] = field(default_factory=list)

    def note(self, panel: str, quantity: str, value: float, unit: str = "bits") -> float:
        self.numbers.append((panel, quantity, value, unit))
        return value

    def bits(self, panel: str, edges: Sequence[tuple[int, int]]) -> float:
        value = connected_information(self.data, nx.Graph(edges)).value
        return self.note(panel, f"I({_digits(edges)})", value)

    def information(self, edges: str, colour: str = INK) -> Sketch:
        return symbol("I", self.style, colour, below="C", above=edges)

    def grid(self, panels: list[Sketch]) -> Sketch:
        size = self.style.size
        rows = break_rows(panels, 0, self.width + 1)
        return column([row(line, 0, up=1) for line in rows], 2 * size, across=0)


def _digits(edges: Sequence[tuple[int, int]]) -> str:
    return ",".join(f"{one}{other}" for one, other in edges)


def _three(edges: Sequence[tuple[int, int]]) -> Diagram:
    return Diagram((1, 2, 3), _TRIANGLE, [(one - 1, other - 1) for one, other in edges])


def figure1(sheet: Sheet) -> Sketch:
    style, width = sheet.style, sheet.width
    half = width / 2 if width > 60 * style.size else width
    three = sheet.data.select([1, 2, 3])
    bare = sheet.note("a", "minus H(1,2,3 independent)", -maxent(three, order=1).entropy)
    graphs = {"a": [(1, 2)], "b": [(1, 2), (2, 3), (1, 3)], "c": [(1, 2), (2, 3)]}
    values = {letter: sheet.bits(letter, edges) for letter, edges in graphs.items()}
    decimals, panels = decimals_for(values.values()), []
    for letter, edges in graphs.items():
        fitted = sheet.note(letter, f"minus H({_digits(edges)})", bare + values[letter])
        name = sheet.information("(2)" if letter == "b" else _digits(edges))
        terms = [
            Term("", name, number(values[letter], decimals)),
            Term("=", _three(edges), f"({number(fitted, decimals)})"),
            Term("−", _three([]), f"({number(bare, decimals)})"),
        ]
        sketch = equation(terms, style, half - 4 * style.size, edge=5.4)
        panels.append(lettered(letter, sketch, style, half))
    panels.append(lettered("d", _markov(sheet, half - 2 * style.size), style, half))
    failing = _edge_by_edge(sheet, "e", graphs["b"], "≠", width - 4 * style.size)
    return sheet.grid([*panels, lettered("e", failing, style, width)])


def _markov(sheet: Sheet, width: float) -> Sketch:
    """Figure 1d, and its rules as conditional mutual informations in the graph's MED."""
    style, names = sheet.style, list(_MARKOV)
    graph = paper_graph("1d")

    def pairs(edges: Sequence[tuple[str, str]]) -> list[tuple[int, ...]]:
        return [tuple(sorted(map(names.index, edge))) for edge in edges]

    def set_in_type(name: str, size: float) -> Sketch:
        return symbol(name[0], replace(style, size=size), below=name[2:])

    diagram = Diagram(
        names,
        np.array(list(_MARKOV.values())),
        pairs(graph.edges),
        dotted=pairs(graph.graph["dotted"]),
        lettering={place: set_in_type(name, style.size) for place, name in enumerate(names)},
    )
    if len(sheet.data.variables) < len(names):
        return draw(diagram, style, width, width, edge=4.6)
    numbered = nx.Graph((one + 1, other + 1) for one, other in [*diagram.edges, *diagram.dotted])
    model = maxent(sheet.data, numbered)

    def entropy(*sets: list[str]) -> float:
        return model.marginal([names.index(name) + 1 for part in sets for name in part]).entropy()

    def listed(part: list[str], end: str) -> list[Sketch]:
        marks = [","] * (len(part) - 1) + [end]
        return [
            row([set_in_type(name, style.size), word(mark, style)], gap * style.size, up=None)
            for name, mark in zip(part, marks, strict=True)
            for gap in [0.3 if mark == "|" else 0.08]
        ]

    lines = []
    for title, one, other, given in _RULES:
        bits = entropy(one, given) + entropy(other, given) - entropy(one, other, given)
        bits -= entropy(given)
        sheet.note("d", f"I({','.join(one)}; {','.join(other)} | {','.join(given)})", bits)
        first, *rest = [*listed(one, ";"), *listed(other, "|"), *listed(given, ")")]
        start = row(
            [word("I", style, italic=True), word("(", style), first], 0.1 * style.size, None
        )
        value = word(number(bits, decimals_for([bits])), style, bold=True)
        formula = phrase(style, start, *rest, "=", value)
        lines.append(column([word(title, style, SLATE, size=style.small), formula], 0, across=0))
    rules = column(lines, 0.55 * style.size, across=0)
    picture = draw(diagram, style, width - rules.width - 1.5 * style.size, width, edge=4.6)
    return row([picture, rules], 1.5 * style.size)


def _edge_by_edge(
    sheet: Sheet, panel: str, edges: list[tuple[int, int]], relation: str, width: float
) -> Sketch:
    """A graph on three vertices against the sum of its edges (eqs. 22 and 23)."""
    style, whole = sheet.style, _three(edges)
    total, parts = sheet.bits(panel, edges), [sheet.bits(panel, [edge]) for edge in edges]
    gap = sheet.note(panel, "gap", total - sum(parts)) if relation == "≠" else 0.0
    decimals = decimals_for([total, gap, *parts])
    colours = dict(zip(whole.edges, PALETTE, strict=False))
    if relation == "=":
        whole = replace(whole, regions=colours, separators=[(1,)])
    name = sheet.information("(2)" if len(edges) == 3 else _digits(edges))
    terms = [Term("", whole, number(total, decimals), heading=name)]
    for edge, (part, colour), bits in zip(edges, colours.items(), parts, strict=True):
        sign, name = "+" if len(terms) > 1 else relation, sheet.information(_digits([edge]))
        picture = part_of(whole, part, colour)
        terms.append(Term(sign, picture, number(bits, decimals), shade(colour), heading=name))
    footer = gap_line(gap, decimals, style) if relation == "≠" else Sketch()
    return column([equation(terms, style, width, edge=6), footer], 0.7 * style.size)


def figure2(sheet: Sheet) -> Sketch:
    return _edge_by_edge(sheet, "", [(1, 2), (2, 3)], "=", sheet.width)


def figure3(sheet: Sheet) -> Sketch:
    subject = read(connected_information(sheet.data, paper_graph(3)))
    terms = atom_terms(subject, np.array(_PLACES["3"], dtype=float), 3)
    for place, term in enumerate(terms):
        assert isinstance(term.picture, Diagram)
        part = term.picture.focus or tuple(range(6))
        edges = _digits([(a + 1, b + 1) for a, b in term.picture.edges if a in part and b in part])
        sheet.note("", f"I({edges})", subject.bits[term.picture.focus or WHOLE])
        terms[place] = replace(term, heading=sheet.information(edges))
    return equation(terms, sheet.style, sheet.width, edge=6.5)


def figure4(sheet: Sheet) -> Sketch:
    style, size = sheet.style, sheet.style.size
    beside = sheet.width > 60 * size
    panels, symbols = [], []
    for letter, (separator, hidden) in _CUTS.items():
        measured = cut(paper_graph(f"4{letter}"), separator, sheet.data)
        assert isinstance(measured, MeasuredCut)
        _note_cut(sheet, letter, measured, hidden)
        points = np.array(_PLACES[f"4{letter}"], dtype=float)
        diagram = across_cut(plain(read(measured), points), measured, (hidden - 1,), style)
        symbols += entries(diagram, "cut")
        picture = draw(diagram, style, 19 * size, 14.5 * size, edge=20)
        rest = sheet.width - (23 if beside else 2) * size
        terms = equation(cut_terms(measured, points, 3), style, rest, edge=20, tallest=9.5)
        gap = gap_line(measured.gap, cut_decimals(measured), style)
        right = column([terms, gap], 0.6 * size)
        # An equation's first term is centred on x = 0, so this lines the three rows up.
        aligned = terms.moved(sheet.width - 0.9 * rest, 0)
        aligned += gap.at(sheet.width - rest / 2, terms.box[1] - 0.6 * size, up=1)
        both = picture.at(11.5 * size, 0) + aligned.moved(0, aligned.height / 2)
        panel = lettered(letter, Sketch(), style, sheet.width)
        if beside:
            panels.append(panel + both.moved(0, -both.box[3]))
        else:
            panels.append(lettered(letter, column([picture, right], size), style, sheet.width))
    footer = key(list(dict.fromkeys(symbols)), [], style, sheet.width)
    return column([*panels, footer], 1.6 * size)


def _note_cut(sheet: Sheet, letter: str, measured: MeasuredCut, hidden: int) -> None:
    def name(members: frozenset) -> str:
        return "".join(map(str, sorted(members)))

    sheet.note(letter, "I(whole)", measured.result.value)
    for side, bits in zip(measured.sides, measured.pieces, strict=True):
        sheet.note(letter, f"I(subgraph on {name(side | measured.separator)})", bits)
    sheet.note(letter, f"I(subgraph on {name(measured.separator)})", measured.shared)
    sheet.note(letter, "gap", measured.gap)
    theta = measured.theta_by_side[measured.sides.index(frozenset([hidden]))]
    for members in measured.induced:
        if np.ndim(theta.get(members, [])) == 0:
            sheet.note(letter, f"θ{name(members)} with {hidden} summed out", theta[members], "nats")


def footnote(sheet: Sheet, names: Sequence[object]) -> Sketch:
    """The unit, and which of the user's variables each number stands for."""
    text = "Information in bits."
    if [*map(str, names)] != [str(place) for place in range(1, len(names) + 1)]:
        text += " " + "; ".join(f"{place}: {name}" for place, name in enumerate(names, 1)) + "."
    return paragraph(text, sheet.style, sheet.width, SLATE, size=sheet.style.small)
