"""Graphs to start from, on the variables at hand."""

from collections.abc import Callable, Hashable, Sequence

import networkx as nx

from ..examples import PAPER_FIGURES, paper_graph


def _ladder(size: int) -> nx.Graph:
    """With rungs 0–1, 2–3 and so on. An odd vertex hangs from the end."""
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


def preset_names(size: int, has_data: bool) -> list[str]:
    """With data, only the paper's graphs that there are enough variables for."""
    fitting = [
        name
        for name, figure in _FIGURES.items()
        if not has_data or len(paper_graph(figure)) <= size
    ]
    return [*_SHAPES, *fitting]


def preset_graph(name: str, variables: Sequence[Hashable], has_data: bool) -> nx.Graph:
    """The preset on `variables`. Without data, the paper's graphs bring their own vertices."""
    shape = paper_graph(_FIGURES[name]) if name in _FIGURES else _SHAPES[name](len(variables))
    if name in _FIGURES and not has_data:
        return shape
    names = dict(zip(sorted(shape), variables, strict=False))
    graph = nx.empty_graph(variables)
    graph.add_edges_from((names[one], names[other]) for one, other in shape.edges if one != other)
    return graph
