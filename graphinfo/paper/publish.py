"""The paper's figures as matplotlib figures, and as files with their captions and numbers."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from .._utils.errors import check_choice
from .._utils.files import FilePath
from .._utils.text import fixed
from ..plot.files import save
from ..plot.rendering import render, room, whole_figure
from ..plot.sketch import Sketch, column
from ..plot.style import Style, resolve
from . import figures
from .sources import THETA, numbered, stated

_FIGURES = {1: figures.figure1, 2: figures.figure2, 3: figures.figure3, 4: figures.figure4}
_SUBSCRIPTS = str.maketrans("123456", "₁₂₃₄₅₆")

_PREFACE = """\
# Figures 1–4

These follow the figures of N. Miyagawa, H. Teramoto, C.-B. Li and T. Komatsuzaki, "Decomposability
of Multivariate Interactions", Complex Systems 20(2), 2011. They are reconstructed from the paper's
text, and the numbers are graphinfo's own: the paper gives none. `graphinfo figures DIR` writes
these files.

Information is in bits, and [numbers.csv](numbers.csv) has every value to six decimals. Each figure
is computed from one distribution of 0/1 variables,
log P(x) = Σ θ·(the product of its variables) − ψ (eq. 14),
whose non-zero θ are given in natural-log units.
"""
_CAPTIONS = {
    1: """\
**Connected information as a difference of graphs.** A graph stands for −H of the distribution of
greatest entropy that has the marginals of its vertices and edges. Taking away the bare vertices
leaves the information in (**a**) one pairwise interaction (eq. 18), (**b**) all three and (**c**)
two. (**d**) The Markov rules, as conditional mutual informations in the maximum-entropy
distribution of the graph with its dotted edges; whether they vanish does not depend on those edges.
The variables x, y, y_c, y_d, z_c and z_d are numbers 1 to 6. (**e**) Equation 22 fails: a triangle
is not the sum of its edges.""",
    2: """\
**Two edges that share one vertex.** The path's information is the sum of its edges' (eq. 23). The
shared vertex, ringed, holds none. That is so for any data: here 1 and 3 also interact directly.""",
    3: """\
**Two squares that share one edge.** The graph's information is that of its two atoms, tinted, less
that of the separator, drawn heavy, which both of them count. That is so for any data: here 1 and 6
also interact directly.""",
    4: """\
**Indecomposable graphs.** Left: summing out the hollow vertex induces, on the ringed cut, an
interaction that the model lacks. Right: the pieces less their overlap then miss the whole by a gap.
(**a**) A square, cut at {2, 3}, gains the edge θ₂₃ (eq. 37). (**b**) Two squares that share two
edges, cut at {3, 4, 5}, gain θ₃₅. (**c**) Two complete graphs that share the triangle {1, 2, 5}
gain no edge, but the three-body term θ₁₂₅ (eq. 40). Each θ is that of the marginal of the graph's
maximum-entropy distribution. Panel a uses the marginal of variables 1 to 4.""",
}


def paper_figure(
    n: int,
    data: Any = None,
    *,
    variables: Iterable[Hashable] | None = None,
    style: Style | str | None = None,
) -> Figure:
    """Figure `n` of the paper, with values from the distribution in its caption or from `data`.

    Parameters
    ----------
    n : 1, 2, 3 or 4
    data : optional
        As for `connected_information`. Figures 1 and 2 need three variables, Figure 3 six and
        Figure 4 five. Given six, Figure 1d also gets values. θ is shown for binary variables.
    variables : list, optional
        Which variables are the paper's 1, 2, …: by default the first ones. The figure names them.
    style : str or Style, optional
        As in `gi.plot`. By default "page", and "column" for Figure 2.

    Examples
    --------
    >>> import graphinfo as gi
    >>> figure = paper_figure(2, gi.datasets.autoworkers(), variables=["mental", "phys", "smoke"])
    >>> figure.axes[0].texts[-1].get_text()
    'Information in bits. 1: mental; 2: phys; 3: smoke.'
    """
    sheet, sketch = _compose(n, data, variables, style)
    return whole_figure(render(sketch, None, sheet.style))


def paper_numbers(
    n: int, data: Any = None, *, variables: Iterable[Hashable] | None = None
) -> pd.DataFrame:
    """The values on `paper_figure(n, data)`, unrounded.

    Examples
    --------
    >>> paper_numbers(2)["quantity"].tolist()
    ['I(12,23)', 'I(12)', 'I(23)']
    """
    sheet, _ = _compose(n, data, variables, None)
    return pd.DataFrame(sheet.numbers, columns=["panel", "quantity", "value", "unit"])


def write_figures(folder: FilePath) -> list[Path]:
    """Write figure1.pdf … figure4.png, their captions (captions.md) and numbers.csv into `folder`.

    Returns the paths. It takes a few seconds, most of them for the 600 dpi PNG files.
    """
    import matplotlib.pyplot as plt

    written = []
    for n in _FIGURES:
        figure = paper_figure(n)
        written += save(figure, Path(folder, f"figure{n}"))
        plt.close(figure)
    for name, text in [("captions.md", captions()), ("numbers.csv", numbers_table())]:
        written.append(Path(folder, name))
        written[-1].write_text(text, encoding="utf-8", newline="\n")
    return written


def captions() -> str:
    """The captions, with their pictures and distributions, in Markdown."""
    sections = [_PREFACE]
    for n, caption in _CAPTIONS.items():
        theta = ", ".join(
            f"θ{digits.translate(_SUBSCRIPTS)} = {value:g}".replace("-", "−")
            for digits, value in THETA[n].items()
        )
        picture = f"![Figure {n}](figure{n}.png)"
        sections.append(f"## Figure {n}\n\n{picture}\n\n{caption}\n\nDistribution: {theta}.\n")
    return "\n".join(sections)


def numbers_table() -> str:
    """Every figure's numbers as CSV."""
    table = pd.concat({n: paper_numbers(n) for n in _FIGURES}, names=["figure"]).droplevel(1)
    return table.assign(value=table["value"].map(fixed)).to_csv(lineterminator="\n")


def _compose(
    n: int, data: Any, variables: Iterable[Hashable] | None, style: Style | str | None
) -> tuple[figures.Sheet, Sketch]:
    check_choice("n", n, tuple(_FIGURES))
    if data is None and variables is not None:
        raise ValueError("variables= chooses among the variables of data, so pass data too.")
    look = resolve(style, None, "column" if n == 2 else "page")
    table, names = numbered(n, stated(n) if data is None else data, variables)
    sheet = figures.Sheet(table, look, room(None, look)[0])
    drawn = _FIGURES[n](sheet)
    return sheet, column([drawn, figures.footnote(sheet, names)], 0.8 * look.size)
