"""Graphs to start from, on the variables at hand."""

from collections.abc import Callable, Hashable, Sequence

import networkx as nx

from ..examples import PAPER_FIGURES, paper_graph

_BLANK = "Blank canvas"
_SIZE = 6  # of a shape that is picked on a blank canvas


def _ladder(size: int) -> nx.Graph:
    """Return a ladder with rungs 0–1, 2–3 and so on. An odd vertex hangs from the end."""
    rungs = [(vertex, vertex + 1) for vertex in range(0, size - 1, 2)]
    return nx.Graph([*rungs, *((vertex, vertex + 2) for vertex in range(size - 2))])


_SHAPES: dict[str, Callable[[int], nx.Graph]] = {
    "No edges": nx.empty_graph,
    "Path": nx.path_graph,
    "Star": lambda size: nx.star_graph(size - 1),
    "Cycle": nx.cycle_graph,
    "Ladder": _ladder,
    "Wheel": nx.wheel_graph,
    "Complete": nx.complete_graph,
}
_FIGURES = {f"Figure {name}": name for name in PAPER_FIGURES if name[0] != "1"}


def preset_names(size: int | None) -> list[str]:
    """Return the presets on offer. Data of `size` variables rule out the paper's larger graphs."""
    fitting = [
        name for name, figure in _FIGURES.items() if not size or len(paper_graph(figure)) <= size
    ]
    return [_BLANK, *_SHAPES, *fitting]


def preset_graph(name: str, current: nx.Graph, variables: Sequence[Hashable]) -> nx.Graph:
    """Return a preset on the current vertices, with more of the data's `variables` if needed.

    Without data, the paper's graphs bring their own vertices.
    """
    if name in _FIGURES:
        shape = paper_graph(_FIGURES[name])
    elif name == _BLANK:
        shape = nx.Graph()
    else:
        shape = _SHAPES[name](len(current) or min(len(variables) or _SIZE, _SIZE))
    if name == _BLANK or (name in _FIGURES and not variables):
        vertices = list(shape)
        names = dict(zip(shape, shape, strict=True))
    else:
        vertices = list(dict.fromkeys([*current, *(variables or range(1, len(shape) + 1))]))
        vertices = vertices[: max(len(current), len(shape))]
        names = dict(zip(sorted(shape), vertices, strict=False))
    graph = nx.Graph()
    graph.graph.update(current.graph)
    graph.graph.pop("learned", None)  # these edges were not
    graph.add_nodes_from((vertex, current.nodes.get(vertex, {})) for vertex in vertices)
    graph.add_edges_from((names[one], names[other]) for one, other in shape.edges if one != other)
    return graph
