"""A whole figure of any result: the panels that suit it, and how they are arranged."""

from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from ..inference import Comparison, CrossValidation, Difference, ModelCheck, Timeline
from ..inference.sweep_result import Sweep
from ..information.bonds import BondCut
from ..information.model import Model
from ..information.repairs import MeasuredRepair
from ..interior import Motifs, Shares
from ..modularity import Modules, ModuleTracks
from ..structure import Cut, Repair, judge_cut
from .bars import differences, folds, ranking, spectrum
from .curves import sweep
from .cuts import obstruction
from .galleries import gallery
from .graphs import graph
from .identities import MOST_TERMS, decomposition, motifs
from .layouts import Positions, layout
from .matrices import matrix, tracks
from .model_checks import checks
from .module_maps import modules
from .pages import Row, compose
from .styles import Style, choose_style
from .subject import Subject, read
from .trees import tree

_MOST_IN_EQUATION = 30  # variables: the terms of a larger graph are too small to read


def figure(
    subject: Any,
    *,
    pos: Positions | None = None,
    style: Style | str | None = None,
    letters: bool | str = True,
    scale_bar: bool | str | None = None,
    held_out: CrossValidation | None = None,
    **options: Any,
) -> Figure:
    """Draw a whole figure of a graph or of any result.

    A result on a graph gives the graph, and then its values: as a graph equation if that has few
    terms, or else as bars, with a matrix if the graph is dense. An obstructed cut gives what
    summing out induces and the equation that fails, and a repair adds the one that holds. Modules
    give their map, co-assignment and tree, and a sweep its curves beside its graph.

    Parameters
    ----------
    subject : graph or result
        What any analysis of graphinfo returns.
    pos : mapping from variables to (x, y), optional
        As for `graph`.
    style : {"column", "page", "large", "slide"} or Style, optional
        By default that of the enclosing `with gi.plot.style(...)`, or else "page".
    letters : bool or str
        Whether to letter the panels, or the letters to use, such as "CDE".
    scale_bar, held_out
        As for `graph`.
    **options
        For every panel: see `Options`.

    Returns
    -------
    Figure
        Its axes are the panels, in order. `gi.plot.caption` gives its caption.

    Examples
    --------
    >>> import graphinfo as gi
    >>> result = gi.connected_information(gi.examples.gate("and"), [(1, 3), (2, 3)])
    >>> round(figure(result, style="column").get_figwidth() * 25.4)
    89
    """
    look, place = choose_style(style), {"pos": pos, "scale_bar": scale_bar}
    match subject:
        case ModelCheck():
            return checks(subject, style=look, letters=letters, **options)
        case pd.DataFrame():
            rows = [Row([partial(spectrum, subject)], 0.4)]
        case Comparison():
            rows = [Row([partial(ranking, subject, max_bars=25)], 0.8)]
        case Difference():
            rows = [Row([partial(differences, subject)], 0.45)]
        case Modules():
            top = Row(
                [partial(modules, subject, **place), partial(matrix, subject)], 0.48, [1.1, 1]
            )
            rows = [top, Row([partial(tree, subject)], 0.5)] if subject.is_modular else [top]
        case ModuleTracks():
            rows = [Row([partial(tracks, subject)], 0.5)]
        case CrossValidation():
            rows = [Row([partial(folds, subject)], 0.35)]
        case Motifs():
            rows = [Row([partial(motifs, subject)], 0.7)]
        case Sweep():
            rows = _sweep_rows(subject, place)
        case Repair() | Cut(valid=False):
            rows = _cut_rows(subject, pos)
        case Cut() | BondCut():
            rows = [Row([partial(decomposition, subject, pos=pos)], 0.7)]
        case list([Cut() as first, *_]):
            pos = layout(first) if pos is None else pos
            draw = partial(decomposition, pos=pos)
            rows = [Row([partial(draw, cut, caption=False)], 0.3) for cut in subject[:4][:-1]]
            rows.append(Row([partial(draw, subject[:4][-1])], 0.3))
        case _:
            rows = _graph_rows(read(subject).with_held_out(held_out), place)
    return compose(rows, style=look, letters=letters, **options)


def _graph_rows(drawn: Subject, place: dict[str, Any]) -> list[Row]:
    """Return the graph, and whatever best shows its values."""
    family, size = drawn.family, len(drawn.family.variables)
    if place["scale_bar"] is None:
        place = place | {"scale_bar": isinstance(place["pos"], pd.DataFrame)}
    place = place | {"pos": layout(drawn) if place["pos"] is None else place["pos"]}
    whole, tall = partial(graph, drawn, **place), min(0.32 + 0.012 * size, 0.8)
    has_shares = isinstance(drawn.source, Shares) or drawn.share_intervals is not None
    n_terms = len(drawn.atoms) + sum(len(part) > 1 for part in drawn.links)
    is_short = len(drawn.atoms) > 1 and n_terms <= MOST_TERMS and size <= _MOST_IN_EQUATION
    if is_short and not (has_shares or isinstance(drawn.source, Model)):
        equation = partial(decomposition, drawn, pos=place["pos"], caption=False)
        return [Row([whole], tall), Row([equation], 0.6)]

    has_bars = drawn.bits and drawn.atoms and (len(drawn.atoms) > 1 or drawn.quick_shares)
    is_by_edge = has_shares or len(drawn.atoms) == 1
    bars = partial(ranking, drawn.without_caveats(), by="edge" if is_by_edge else "atom")
    is_dense = size >= 12 and sum(map(len, family.neighbours)) > 0.3 * size**2
    if is_dense and drawn.strengths:
        top = Row([whole, partial(matrix, drawn)], 0.5)
        return [top, Row([partial(bars, max_bars=10)], 0.35)] if has_bars else [top]
    if not has_bars:
        return [Row([whole], tall)]
    if drawn.letters and not is_by_edge:
        whole = partial(whole, atoms="letters")
    return [Row([whole, bars], min(tall + 0.1, 0.68), [1.65, 1])]


def _cut_rows(subject: Any, pos: Positions | None) -> list[Row]:
    """Return what a cut induces and the equation that fails, and for a repair that which holds."""
    cuts = [subject]
    if isinstance(subject, MeasuredRepair):
        cuts = [subject.cut_before, subject.cut_after]
    elif isinstance(subject, Repair):
        models = (subject.cut.family, subject.graph)
        cuts = [judge_cut(model, subject.cut.separator) for model in models]
    pos = layout(cuts[0]) if pos is None else pos
    tall = min(0.28 + 0.006 * len(cuts[0].family.variables), 0.6)
    equations = [Row([partial(decomposition, cut, pos=pos)], 0.4) for cut in cuts]
    return [Row([partial(obstruction, cuts[0], pos=pos)], tall), *equations]


def _sweep_rows(result: Sweep, place: dict[str, Any]) -> list[Row]:
    """Return the curves beside the graph if that is fixed, or the graphs if there are no data."""
    if result.analyse is None:
        return [
            Row([partial(gallery, dict(zip(result.labels, result.families, strict=True)))], 1.3)
        ]
    curves = partial(sweep, result, total=not isinstance(result, Timeline))
    if result.decomposition is None or len(result.names) < 2:
        return [Row([curves], 0.4)]
    atoms = partial(graph, result, atoms="letters", caption=False, **place)
    return [Row([atoms, curves], 0.4, [1, 1.6])]
