"""Users' labels and tables of results as LaTeX that needs no package."""

import functools
import re
import textwrap
import unicodedata

import pandas as pd

_TEXT = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"\`{}",
    "[": "{[}",  # which would start an argument of the \\ that ends the row above
    "*": "{*}",
}
_MATHEMATICS = {
    "≥": r"\geq",
    "≤": r"\leq",
    "≠": r"\neq",
    "≈": r"\approx",
    "−": "-",
    "∞": r"\infty",
    "′": "'",
    "ϕ": r"\phi",
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"  # LaTeX names only those unlike Latin letters
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_BUILT_IN = "ßæÆœŒøØłŁı¡¿§¶°±×÷µ£€©®–—‘’“”…→←·"
_IN_T1_FONTS = "ąĄęĘįĮųŲðÐþÞđĐŋŊ«»„"

_MOST_NUMBER_COLUMNS = 6  # that leave room for names on a page of the article class
_MOST_LINES = 44  # of small type on such a page
_LINE_EMS, _GAP_EMS = 40, 0.7  # the page's width, and the space between columns
_EMS_PER_CHARACTER, _EMS_PER_LETTER = 0.53, 0.6  # of numbers and headings, and of names
_HEADINGS = {"kind": "", "value": "bits", "monte_carlo_error": "s.e.", "p_value": "p"}


def escape_latex(label: object) -> str:
    """Return a label that LaTeX's text mode prints as typed.

    A character for which pdflatex has no font is printed by XeLaTeX and LuaLaTeX, and as its
    code point by pdflatex.
    """
    text = "".join(map(_escape_character, unicodedata.normalize("NFC", str(label))))
    return re.sub(r"-(?=-)", "-{}", text)  # two hyphens would become a dash


@functools.cache
def _escape_character(character: str) -> str:
    if character.isspace() or not character.isprintable():
        return " "
    if character.isascii() or character in _BUILT_IN:
        return _TEXT.get(character, character)
    if character in _MATHEMATICS:
        return rf"\ensuremath{{{_MATHEMATICS[character]}}}"
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        return rf"\ensuremath{{\{name.title() if character.isupper() else name.lower()}}}"
    if character in _IN_T1_FONTS:
        return rf"{{\fontencoding{{T1}}\selectfont {character}}}"
    kind = unicodedata.decomposition(character).partition(" ")[0]
    if kind in ("<sub>", "<super>"):
        inner = escape_latex(unicodedata.normalize("NFKC", character))
        return rf"\text{kind[1:-1]}script{{{inner}}}"
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        return rf"\{_ACCENTS[accents[0]]}{{{letter}}}"
    return rf"{{\ifdefined\Umathchar {character}\else[U+{ord(character):04X}]\allowbreak\fi}}"


def latex_table(frame: pd.DataFrame) -> str:
    """Return a frame as `tabular` environments, each of which fits a page.

    Further rows, or further columns of numbers, go on in another `tabular`.
    """
    numbers = list(frame.select_dtypes("number"))
    labels = [name for name in frame if name not in numbers]
    tabulars = []
    for first in range(0, max(len(numbers), 1), _MOST_NUMBER_COLUMNS):
        shown = numbers[first : first + _MOST_NUMBER_COLUMNS]
        rows = frame.dropna(subset=shown, how="all") if first else frame
        columns = [_label_column(rows[name]) for name in labels]
        columns += [_number_column(rows[name]) for name in shown]
        tabulars += _tabulars(columns, len(labels))
    body = "\\par\\medskip\n".join(tabulars)
    return f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{0.35em}}%\n{body}\\par}}\n"


def _tabulars(columns: list[list[str]], n_labels: int) -> list[str]:
    """Return the tabulars for columns of plain text, each of which starts with its heading.

    The first `n_labels` columns are labels. A label that is too long for its column is set beneath
    its row, across the numbers, in lines of its own between which a page can end.
    """
    widths = [_EMS_PER_CHARACTER * max(map(len, column)) + _GAP_EMS for column in columns]
    widest = max(range(n_labels), key=widths.__getitem__, default=0)
    room = _LINE_EMS - sum(widths) + widths[widest] - _GAP_EMS
    indent = sum(widths[:widest]) + _GAP_EMS
    span = rf"\multicolumn{{{len(columns) - widest}}}{{l}}"
    headings, *rows = map(list, zip(*columns, strict=True))
    lines = []
    for row in rows:
        beneath = []
        if n_labels and _length(row[widest]) * _EMS_PER_LETTER > room:
            beneath = textwrap.wrap(row[widest], int((_LINE_EMS - indent) / _EMS_PER_LETTER))
            row[widest] = ""
        cells = [*map(escape_latex, row[:n_labels]), *map(_as_mathematics, row[n_labels:])]
        lines.append(" & ".join(cells) + r" \\")
        lines += [rf"{'& ' * widest}{span}{{{escape_latex(part)}}} \\" for part in beneath]

    alignments = "l" * n_labels + "r" * (len(columns) - n_labels)
    top = [
        rf"\noindent\begin{{tabular}}{{{alignments}}}",
        r"\hline",
        " & ".join(map(escape_latex, headings)) + r" \\ \hline",
    ]
    return [
        "\n".join([*top, *lines[first : first + _MOST_LINES], r"\hline", r"\end{tabular}"])
        for first in range(0, max(len(lines), 1), _MOST_LINES)
    ]


def _length(label: str) -> int:
    """Return a label's length in letters. A character that prints as its code point takes eight."""
    return len(label) + 7 * escape_latex(label).count("[U+")


def _label_column(column: pd.Series) -> list[str]:
    cells = (
        ", ".join(map(str, cell)) if isinstance(cell, tuple | list) else str(cell)
        for cell in column.astype(object).where(column.notna(), "")
    )
    return [_heading(column), *cells]


def _number_column(column: pd.Series) -> list[str]:
    if column.dtype.kind in "iu":
        style = "d"
    else:
        style = ".2g" if column.name in ("p_value", "adjusted") else "z.6f"
    cells = ("" if pd.isna(number) else format(number, style) for number in column)
    return [_heading(column), *cells]


def _heading(column: pd.Series) -> str:
    return _HEADINGS.get(str(column.name), str(column.name).replace("_", " "))


def _as_mathematics(number: str) -> str:
    mantissa, _, exponent = number.replace("inf", r"\infty").partition("e")
    if exponent:
        return rf"${mantissa}{{\cdot}}10^{{{int(exponent)}}}$"
    return f"${mantissa}$" if mantissa else ""
