"""Simulated data with a known graph, for the tests and benchmarks of learning."""

import networkx as nx
import numpy as np

import graphinfo as gi


def glued_triangles(size, rng):
    graph = nx.path_graph(2)
    for vertex in range(2, size):
        one, other = list(graph.edges)[rng.integers(graph.number_of_edges())]
        graph.add_edges_from([(vertex, one), (vertex, other)])
    return graph


GRAPHS = {
    "ladder": lambda rng: nx.ladder_graph(10),
    "triangles": lambda rng: glued_triangles(20, rng),
    "grid": lambda rng: nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 5)),
}


def planted_model(graph, rng, field=None):
    """Couplings of 1 to 1.5, of either sign, in 0/1 coding. With no `field`, fields are centred."""
    couplings = {edge: rng.uniform(1, 1.5) * rng.choice([-1, 1]) for edge in graph.edges}
    centred = {v: -sum(j for edge, j in couplings.items() if v in edge) / 2 for v in graph}
    fields = centred if field is None else dict.fromkeys(graph, field)
    return gi.examples.ising(fields, couplings, coding="0/1")


def independent_units(kind, rng, units=200, rows=5000, rate=0.04):
    """Rows that are "fresh", "repeated" ten times, or "held" for ten rows on average."""
    states = rng.random((rows, units)) < rate
    if kind == "repeated":
        return states[: rows // 10].repeat(10, axis=0)
    if kind == "held":
        renewals = np.cumsum(rng.random((rows, units)) < 0.1, axis=0)
        return np.take_along_axis(states, renewals, axis=0)
    return states


def switching_modules(rng, before=30_000, after=20_000):
    """Two triangles that trade members after `before` rows."""
    parts = []
    for triangles, rows in ((["abc", "def"], before), (["abd", "cef"], after)):
        edges = [edge for triangle in triangles for edge in nx.complete_graph(triangle).edges]
        model = gi.examples.ising(-2, dict.fromkeys(edges, 1.25), coding="0/1")
        parts.append(model.sample(rows, rng=rng)[list("abcdef")].to_numpy())
    return gi.Distribution.from_samples(np.vstack(parts), variables=["a", "b", "c", "d", "e", "f"])


def edge_set(graph):
    return set(map(frozenset, graph.edges))
