"""Graphs and distributions to experiment with."""

import networkx as nx

from .base.errors import check_choice

_NUMBERED_EDGES = {
    "1a": "12",
    "1b": "12 23 13",
    "1c": "12 23",
    "2": "12 23",
    "3": "12 24 34 13 35 46 56",
    "4a": "12 13 24 34",
    "4b": "13 15 23 25 34 45",
    "4c": "12 13 14 15 23 24 25 35 45",
}
PAPER_FIGURES = ("1a", "1b", "1c", "1d", "2", "3", "4a", "4b", "4c")


def paper_graph(figure: str | int) -> nx.Graph:
    """The graph in a figure of Miyagawa et al. (2011), by its name in `PAPER_FIGURES`.

    Vertices are the paper's numbers. Figure 1d has the names x, y, y_c, y_d, z_c and z_d, and only
    its solid edges: the dotted ones, which may or may not be there, are in `graph.graph["dotted"]`.

    Examples
    --------
    >>> list(paper_graph("4a").edges)
    [(1, 2), (1, 3), (2, 4), (3, 4)]
    """
    name = str(figure)
    check_choice("figure", name, PAPER_FIGURES)
    graph = nx.Graph(name=f"Figure {name}")
    if name == "1d":
        graph.add_edges_from([("x", "y"), ("x", "y_c"), ("x", "y_d"), ("y", "y_c"), ("y", "z_c")])
        graph.add_node("z_d")
        graph.graph["dotted"] = list(nx.complete_graph(["y_c", "y_d", "z_c", "z_d"]).edges)
        return graph
    edges = [(int(one), int(other)) for one, other in map(tuple, _NUMBERED_EDGES[name].split())]
    graph.add_nodes_from(range(1, max(3, *map(max, edges)) + 1))
    graph.add_edges_from(edges)
    return graph
