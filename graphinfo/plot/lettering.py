"""Type as sketches. Nothing is parsed as mathtext, so a label is always just its characters."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from .._utils.text import fixed
from .sketch import Shape, Sketch, Word, column, overlay, row
from .style import INK, Style

MOST_DECIMALS = 6
ZERO = 1e-10  # bits: below this a value is the solver's rounding error
_UNBROKEN = r"\[[^\]]{1,30}\]| ± "  # an interval, or a value and its error


@lru_cache(maxsize=4096)
def _width(text: str, family: tuple[str, ...], bold: bool, italic: bool) -> float:
    """The width of a line at unit size, and a little more for hinting on screens."""
    font = FontProperties(family=list(family), size=10, style="italic" if italic else "normal")
    font.set_weight("bold" if bold else "normal")
    return 1.02 * text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 10


def word(
    text: object,
    style: Style,
    colour: str = INK,
    *,
    size: float | None = None,
    bold: bool = False,
    italic: bool = False,
) -> Sketch:
    """One line, centred on x = 0 with its baseline on y = 0."""
    line = " ".join(str(text).split())
    if not line:
        return Sketch()
    size = size or style.size
    width = size * _width(line, style.family, bold, italic)
    return Sketch((Word(line, 0, 0, width, size, colour, style.family, bold, italic),))


def paragraph(
    text: object,
    style: Style,
    width: float,
    colour: str = INK,
    *,
    size: float | None = None,
    across: float = 0.5,
) -> Sketch:
    """Text in lines of at most `width` points, broken at commas, spaces or hyphens."""
    text = " ".join(str(text).split())
    whole = word(text, style, colour, size=size)
    if whole.width <= width:
        return whole
    start = max(int(len(text) * width / whole.width), 4)
    for most in range(start, max(start * 2 // 3, 4) - 1, -1):
        lines = [word(piece, style, colour, size=size) for piece in _even_lines(text, most)]
        if max(line.width for line in lines) <= width:
            break
    return column(lines, 0, across)


def _even_lines(text: str, most: int) -> list[str]:
    """As few lines as `most` characters allow, evenly filled, broken at the best places."""
    chunks = [text]
    clause, term = rf"(?:{_UNBROKEN}|.)*?(?:[,;:.] |$)", rf"(?:{_UNBROKEN}|[^ ])* ?"
    for pattern in (clause, term, r"[^ ]* ?", r"[^-_/]*[-_/]?", f".{{1,{most + 4}}}"):
        chunks = [
            piece
            for chunk in chunks
            for piece in (re.findall(pattern, chunk) if len(chunk) > most + 1 else [chunk])
        ]

    def wrap(limit: int) -> list[str]:
        lines = [""]
        for chunk in chunks:
            if lines[-1] and len(lines[-1] + chunk.rstrip()) > limit:
                lines.append("")
            lines[-1] += chunk
        return lines

    fewest = len(wrap(most))
    limits = range(min(len(text) // fewest, most), most + 1)
    return next(lines for lines in map(wrap, limits) if len(lines) <= fewest)


def symbol(
    letter: str, style: Style, colour: str = INK, *, below: str = "", above: str = ""
) -> Sketch:
    """An italic letter with an upright subscript, superscript or both."""
    lifts = (-0.36, 0.56) if below and above else (-0.2, 0.38)
    scripts = [word(text, style, colour, size=0.74 * style.size) for text in (below, above)]
    stack = overlay(
        script.moved(script.width / 2, lift * style.size)
        for script, lift in zip(scripts, lifts, strict=True)
    )
    gap = (0.12 if above else 0.05) * style.size
    return row([word(letter, style, colour, italic=True), stack], gap, up=None)


def phrase(style: Style, *parts: Sketch | str, colour: str = INK) -> Sketch:
    """Words and symbols along one baseline."""
    words = [word(part, style, colour) if isinstance(part, str) else part for part in parts]
    return row(words, 0.3 * style.size, up=None)


def decimals_for(values: Iterable[float], most: int = MOST_DECIMALS) -> int:
    """At least three decimals, and up to `most` so that each value shows two figures."""
    smallest = min((abs(value) for value in values if ZERO < abs(value) < math.inf), default=1.0)
    return min(max(3, 1 - math.floor(math.log10(smallest))), max(most, 3))


def number(value: float, decimals: int) -> str:
    """A value with a true minus sign, never "−0.000"."""
    if math.isnan(value):
        return "n/a"
    return fixed(value, decimals).replace("-", "−").replace("inf", "∞")


def visible_number(value: float, decimals: int) -> str:
    """As `number`, but a small value that is not zero never rounds to zero."""
    if ZERO < abs(value) < 0.5 * 10.0**-decimals:
        return number(value, decimals_for([value], most=11))
    return number(value, decimals)


def lettered(letter: str, panel: Sketch, style: Style, width: float) -> Sketch:
    """A panel in the middle of a space `width` wide, with its letter in the top left corner."""
    mark = word(letter, style, size=style.letter, bold=True).at(0, 0, 0, 1)
    indent = 1.6 * style.size
    left = max(indent, (width - panel.width) / 2)
    strut = Shape("space", Path([(0, 0), (width, 0)]))
    return Sketch((strut,)) + mark + panel.at(left, 0, 0, 1)
