"""The public panels. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Hashable, Iterable
from typing import Any

from matplotlib.axes import Axes

from .._utils.errors import check_integer
from ..inference import Comparison
from ..structure import Cut, Obstructions, Order, Repair
from .bars import atom_bars, tested_bars
from .drawing import draw
from .equations import MOST_TERMS, identity
from .hiding import across_cut, hide, obstruction_map
from .layouts import Positions, points_of
from .maps import atom_map, plain
from .rendering import render, room
from .style import Style, resolve
from .subject import read
from .trees import atom_tree


def graph(
    subject: Any,
    *,
    ax: Axes | None = None,
    pos: Positions | None = None,
    style: Style | str | None = None,
    order: Order | None = None,
    atoms: bool = True,
) -> Axes:
    """A graph with its atoms tinted, its separators marked and, for a result, their bits.

    Past 60 atoms or 150 vertices it becomes a summary: edges are as heavy as their atom's
    information, and the five leading atoms are lettered. The cost is that of `layout`.

    Parameters
    ----------
    subject : a graph, or a result
        From `decompose`, `repair`, `connected_information`, `bootstrap` or `assess_learning`.
    ax : Axes, optional
        By default, a new figure of the style's width.
    pos : mapping from variables to (x, y), optional
        Or a DataFrame of name, x and y, the name as a column or as the index. These become the
        data coordinates.
    style : "column", "page", "large", "slide" or a `Style`, optional
        By default that of the figure that holds `ax`, or else "column".
    order : int or "all", optional
        For a bare graph, as in `decompose`.
    atoms : bool
        False draws the vertices and edges alone.

    Examples
    --------
    >>> import graphinfo as gi
    >>> ax = graph(gi.examples.paper_graph(3))
    >>> ax.texts[-1].get_text()
    '6 variables in 2 atoms at order 2.'
    """
    look, drawn = resolve(style, ax), read(subject, order)
    points, space = points_of(drawn.family, pos), _space(ax, look)
    if not atoms:
        return render(draw(plain(drawn, points), look, *space), ax, look)
    return render(atom_map(drawn, points, look, *space), ax, look)


def decomposition(
    subject: Any,
    *,
    ax: Axes | None = None,
    pos: Positions | None = None,
    style: Style | str | None = None,
    order: Order | None = None,
    max_terms: int = MOST_TERMS,
) -> Axes:
    """The graph equation, whole = atom + atom − separator, with each term's bits beneath it.

    `subject` may also be a cut from `gi.cut` or `gi.obstructions`, which gets ≠ and its gap
    if obstructed. Past `max_terms` on the right, the smallest are folded into one. Separators of
    one variable hold nothing and are left out. Other arguments are as for `graph`, but a new
    figure is of the style "page".

    Examples
    --------
    >>> import graphinfo as gi
    >>> ax = decomposition(gi.cut(gi.examples.paper_graph("4a"), [2, 3]))
    >>> [sign for text in ax.texts if (sign := text.get_text()) in "=≠+−"]
    ['≠', '+', '−']
    """
    most = check_integer("max_terms", max_terms, 2)
    look, drawn = resolve(style, ax, "page"), read(subject, order)
    points, (width, height) = points_of(drawn.family, pos), room(ax, look)
    shown = subject if isinstance(subject, Cut) else drawn
    return render(identity(shown, points, look, width, height, most), ax, look)


def obstruction(
    subject: Any,
    *,
    hidden: Iterable[Hashable] | None = None,
    ax: Axes | None = None,
    pos: Positions | None = None,
    style: Style | str | None = None,
    order: Order | None = None,
) -> Axes:
    """What summing out does: hidden vertices hollow, induced edges dashed, induced triples shaded.

    `subject` is a cut from `gi.cut` or `gi.obstructions`, one side of which is summed out; with
    data, the induced θ of binary variables and the gap are written in. Or it is a graph or a
    result, whose first obstruction is shown. `hidden` chooses the vertices to sum out. Other
    arguments are as for `graph`.

    Examples
    --------
    >>> import graphinfo as gi
    >>> ax = obstruction(gi.examples.paper_graph("4c"), hidden=[4])
    >>> ax.texts[-1].get_text()
    'The model at order 2 lacks what is induced.'
    """
    subject = subject.cut if isinstance(subject, Repair) else subject
    look, drawn = resolve(style, ax), read(subject, order)
    whole = plain(drawn, points_of(drawn.family, pos))
    gone = None if hidden is None else drawn.family.positions(hidden, "hidden")
    cut = subject if isinstance(subject, Cut) else None
    if cut is None and gone is None:
        cut = next(Obstructions(drawn.decomposition), None)
        if cut is None:
            raise ValueError(
                "Every atom is complete, so the graph has no obstruction. "
                "To see what summing out vertices induces, name them in hidden=."
            )
    diagram = across_cut(whole, cut, gone, look) if cut else hide(whole, drawn.family, gone or ())
    return render(obstruction_map(diagram, cut or drawn, look, *_space(ax, look)), ax, look)


def tree(
    subject: Any,
    *,
    ax: Axes | None = None,
    style: Style | str | None = None,
    order: Order | None = None,
) -> Axes:
    """The tree of atoms, with the separator on each link and, for a result, their bits.

    A tree too large for the room is shown around its leading atom, with the links left out
    counted. Arguments are as for `graph`, and so are the colours.

    Examples
    --------
    >>> import graphinfo as gi
    >>> [text.get_text() for text in tree(gi.examples.paper_graph(3)).texts[:3]]
    ['1, 2, 3, 4', '3, 4', '3, 4, 5, 6']
    """
    look = resolve(style, ax)
    return render(atom_tree(read(subject, order), look, *room(ax, look)), ax, look)


def ranking(
    result: Any, *, ax: Axes | None = None, style: Style | str | None = None, max_bars: int = 15
) -> Axes:
    """The atoms that hold most as bars, with a bootstrap's intervals or an assessment's recurrence.

    From `compare` with by="edge" or by="atom", the bars are the bits under test, with adjusted
    p-values, and are coloured where those are below 0.05. Other arguments are as for `graph`.

    Examples
    --------
    >>> import graphinfo as gi
    >>> result = gi.connected_information(gi.examples.gate("and"), [(1, 3), (2, 3)])
    >>> [text.get_text() for text in ranking(result).texts[:2]]
    ['1, 3', '0.311']
    """
    look, most = resolve(style, ax), check_integer("max_bars", max_bars, 1)
    if isinstance(result, Comparison):
        return render(tested_bars(result, look, *room(ax, look), most), ax, look)
    return render(atom_bars(read(result), look, *room(ax, look), most), ax, look)


def _space(ax: Axes | None, style: Style) -> tuple[float, float]:
    """The room for a graph: on a figure of its own, no taller than it is wide."""
    width, height = room(ax, style)
    return width, height if ax else min(height, 1.1 * width)
