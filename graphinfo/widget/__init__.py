"""A graph to edit by hand in a notebook, with its atoms, obstructions and bits kept in step."""

from typing import TYPE_CHECKING, Any

from .._utils.files import require
from ..plot.layouts import Positions
from ..structure import Order

if TYPE_CHECKING:
    import networkx as nx

    from .editor import Explorer

__all__ = ["explore"]


def explore(
    graph: "nx.Graph | None",
    data: Any = None,
    *,
    order: Order | None = None,
    pos: Positions | None = None,
) -> "Explorer":
    """An editor for a graph of up to 60 vertices. It needs the extra "explore".

    Click two vertices to join or part them, click an edge to remove it, shift-click a vertex to
    hide it, and drag a vertex to move it. Each edit costs one `decompose` and, with `data`, one
    exact `connected_information`, unless an atom would take over two seconds.
    The widget hands back `.graph`, `.pos`, `.hidden`, `.result` and
    `.figure()`, and the graph passed in is not changed.

    Parameters
    ----------
    graph : nx.Graph, or None for the data's variables with no edges
    data, order : optional
        As for `connected_information`.
    pos : mapping from variables to (x, y), optional

    Examples
    --------
    >>> import graphinfo as gi
    >>> editor = explore(gi.examples.paper_graph("4a"))
    >>> editor.toggle_edge(2, 3)
    >>> len(gi.decompose(editor.graph).atoms)
    2
    """
    require("anywidget", "explore")
    from .editor import Explorer

    return Explorer(graph, data, order, pos)
