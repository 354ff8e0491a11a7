"""Ising models on tori, whose information is known at any size from Onsager's solution."""

import itertools

import networkx as nx
import numpy as np

import graphinfo as gi


def log_partition(coupling, is_triangular):
    """Per site of the infinite square or triangular lattice, as an integral over wave vectors."""
    a, b = np.meshgrid(*[(np.arange(400) + 0.5) * np.pi / 200] * 2)
    cosh, sinh = np.cosh(2 * coupling), np.sinh(2 * coupling)
    inside = cosh**2 - sinh * (np.cos(a) + np.cos(b))
    if is_triangular:
        inside = cosh**3 + sinh**3 - sinh * (np.cos(a) + np.cos(b) + np.cos(a + b))
    return np.log(2) + np.log(inside).mean() / 2


def ising_torus(side, coupling, is_triangular=False):
    """The graph, data with the model's marginals on its edges, and I(G) in bits.

    The side must be well past the correlation length, and a multiple of 2, or if triangular of 3.
    The data are a few weighted rows, in which sites of one colour are copies of each other.
    """
    graph, n_colours = nx.grid_2d_graph(side, side, periodic=True), 2 + is_triangular
    if is_triangular:
        graph.add_edges_from([((i, j), ((i + 1) % side, (j + 1) % side)) for i, j in graph])
    below, at, above = (log_partition(coupling + step, is_triangular) for step in (-1e-5, 0, 1e-5))
    energy = (above - below) / 2e-5
    correlation = energy / n_colours  # as many edges per site as there are colours
    colourings = np.array(list(itertools.product([0, 1], repeat=n_colours)), np.uint8)
    weights = np.full(len(colourings), (1 - correlation) / len(colourings))
    weights[[0, -1]] += correlation / 2
    rows = colourings[:, [sum(site) % n_colours for site in graph]]
    data = gi.Distribution.from_samples(rows, variables=list(graph), weights=weights)
    critical = np.log(3) / 4 if is_triangular else np.arcsinh(1) / 2
    entropy = side**2 * (at - coupling * energy) / np.log(2)
    if coupling > critical:
        entropy += 1  # which way the magnet points
    return graph, data, side**2 - entropy
