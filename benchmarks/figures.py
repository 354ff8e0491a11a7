"""How long large figures take, from a result to a PDF, and how long an edit in the widget takes."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np

import graphinfo as gi

from .harness import best_time, duration, factor_samples, print_table

SIZE = 1500


def saved(draw: Callable[[], Any]) -> Callable[[], None]:
    """Return the job of drawing a figure and writing it as a PDF."""

    def job() -> None:
        with tempfile.TemporaryDirectory() as folder:
            gi.plot.save(draw(), Path(folder, "figure.pdf"))
        plt.close()

    return job


def summary(graph: nx.Graph, *, placed: bool = False) -> Callable[[], None]:
    result = gi.connected_information(factor_samples(SIZE, 2000), graph)
    pos = np.random.default_rng(0).uniform(size=(SIZE, 2)) if placed else None
    return saved(partial(gi.plot.figure, result, pos=pos))


def connected_graphs(size: int) -> list[nx.Graph]:
    return [graph for graph in nx.graph_atlas_g() if len(graph) == size and nx.is_connected(graph)]


def forest(trees: int) -> nx.Graph:
    return nx.disjoint_union_all(
        nx.random_labeled_tree(SIZE // trees, seed=n) for n in range(trees)
    )


JOBS = {
    "tree": lambda: summary(forest(1)),
    "tree-on-positions": lambda: summary(forest(1), placed=True),
    "six-trees": lambda: summary(forest(6)),
    "ladder": lambda: summary(nx.ladder_graph(SIZE // 2)),
    "complete-700": lambda: saved(partial(gi.plot.graph, nx.complete_graph(700))),
    "gallery-112": lambda: saved(partial(gi.plot.gallery, connected_graphs(6))),
}

if __name__ == "__main__":
    plt.switch_backend("agg")
    names = sys.argv[1:] or JOBS
    print_table(["job", "time"], ((name, duration(best_time(JOBS[name]())[0])) for name in names))
