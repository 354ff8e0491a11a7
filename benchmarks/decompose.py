"""Atoms of large graphs, beside Sage.

    python -m venv sage-env && sage-env/bin/pip install passagemath-graphs
    python -m benchmarks.decompose --sage sage-env/bin/python [pairwise] [higher] [dense]

Each library starts from its own graph type, already built, and ends with sets of vertices. Sage
runs once for each figure, and is stopped after `--cap` seconds.
"""

import argparse
import json
import math
import signal
import subprocess
from collections.abc import Callable, Iterator
from itertools import islice

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay

from graphinfo.structure import decompose, obstructions

from .harness import best_time, duration, print_table

SAGE_SCRIPT = """
import json, signal, sys, time
from sage.all__sagemath_graphs import Graph
from sage.graphs.connectivity import spqr_tree

routine, cap, size, edges = json.load(sys.stdin)
graph = Graph([range(size), edges], format="vertices_and_edges")
if routine == "spqr" and not graph.is_biconnected():  # it needs a block, so it gets the largest
    graph = graph.subgraph(max(graph.blocks_and_cut_vertices()[0], key=len))
signal.signal(signal.SIGALRM, signal.SIG_DFL)
signal.alarm(cap)
start = time.perf_counter()
result = spqr_tree(graph) if routine == "spqr" else graph.atoms_and_clique_separators()[0]
print(json.dumps([time.perf_counter() - start, len(result)]))
"""


def glued_cliques(size: int, shared: int) -> nx.Graph:
    """A random k-tree: each new vertex is joined to a clique of `shared` vertices."""
    rng = np.random.default_rng(0)
    graph, faces = nx.complete_graph(shared), [tuple(range(shared))]
    for vertex in range(shared, size):
        face = faces[rng.integers(len(faces))]
        graph.add_edges_from((vertex, other) for other in face)
        faces += [(*face[:gone], *face[gone + 1 :], vertex) for gone in range(shared)]
    return graph


def delaunay(size: int) -> nx.Graph:
    triangles = Delaunay(np.random.default_rng(0).random((size, 2))).simplices.tolist()
    return nx.Graph(
        (corners[side - 1], corners[side]) for corners in triangles for side in range(3)
    )


def nearly_chordal(size: int) -> nx.Graph:
    graph = glued_cliques(size, 3)
    graph.add_edges_from(np.random.default_rng(1).integers(size, size=(size // 100, 2)).tolist())
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return graph


SPARSE: dict[str, Callable[[int], nx.Graph]] = {
    "ladder": lambda size: nx.ladder_graph(size // 2),
    "glued triangles": lambda size: glued_cliques(size, 2),
    "grid": lambda size: nx.grid_2d_graph(math.isqrt(size), math.isqrt(size)),
    "cycle": nx.cycle_graph,
    "sparse random": lambda size: nx.gnm_random_graph(size, 3 * size // 2, seed=0),
}
CLUSTERED: dict[str, Callable[[int], nx.Graph]] = {
    "glued 4-cliques": lambda size: glued_cliques(size, 3),
    "nearly chordal": nearly_chordal,
    "Delaunay": delaunay,
    "geometric": lambda size: nx.random_geometric_graph(size, math.sqrt(3 / size), seed=0),
    "small world": lambda size: nx.watts_strogatz_graph(size, 6, 0.1, seed=0),
}


def ours(graph: nx.Graph, order: int | str) -> tuple[float, int]:
    def job() -> int:
        result = decompose(graph, order=order)
        return min(len(result.atoms), len(result.separators) + 1)

    return best_time(job, seconds=1.0, most=10)


def sage(
    options: argparse.Namespace, routine: str, graph: nx.Graph, seconds: float, atoms: int | None
) -> str:
    """Sage's time and its ratio to ours, having checked that it finds as many atoms."""
    if options.sage is None:
        return "–"
    task = json.dumps([routine, options.cap, len(graph), list(graph.edges)])
    command = [options.sage, "-c", SAGE_SCRIPT]
    run = subprocess.run(command, input=task, capture_output=True, text=True, check=False)
    if run.returncode == -signal.SIGALRM:
        return f"over {options.cap} s (over {options.cap / seconds:.0f}×)"
    if run.returncode:
        return f"failed: {(run.stderr.strip() or str(run.returncode)).splitlines()[-1]}"
    theirs, count = json.loads(run.stdout)
    differs = "" if atoms in (None, count) else f", but {count:,} atoms"
    return f"{duration(theirs)} ({theirs / seconds:.1f}×){differs}"


def pairwise(options: argparse.Namespace) -> Iterator[list[str]]:
    for name, make in SPARSE.items():
        graph = nx.convert_node_labels_to_integers(make(100_000))
        seconds, atoms = ours(graph, 2)
        peers = [sage(options, routine, graph, seconds, None) for routine in ("spqr", "atoms")]
        yield [name, f"{len(graph):,}", f"{atoms:,}", duration(seconds), *peers]


def higher(options: argparse.Namespace) -> Iterator[list[str]]:
    for name, make in (SPARSE | CLUSTERED).items():
        for size in (1_000, 10_000):
            graph = nx.convert_node_labels_to_integers(make(size))
            seconds, atoms = ours(graph, "all")
            peer = sage(options, "atoms", graph, seconds, atoms)
            yield [name, f"{len(graph):,}", f"{atoms:,}", duration(seconds), peer]


def dense(options: argparse.Namespace) -> Iterator[list[str]]:
    graphs = {
        "complete": nx.complete_graph(1_000),
        "complete less an edge": nx.complete_multipartite_graph(2, *[1] * 998),
        "random, density 0.5": nx.gnp_random_graph(1_000, 0.5, seed=0),
        "grid": nx.grid_2d_graph(32, 32),
    }
    for name, graph in graphs.items():
        first, _ = best_time(lambda graph=graph: list(islice(obstructions(graph), 5)), most=2)
        yield [name, *(duration(ours(graph, order)[0]) for order in (2, "all")), duration(first)]


SAGE_ATOMS = "Sage `atoms_and_clique_separators`"
JOBS = {
    "pairwise": (
        pairwise,
        ["order 2", "vertices", "atoms", "ours", "Sage `spqr_tree`", SAGE_ATOMS],
    ),
    "higher": (higher, ["all orders", "vertices", "atoms", "ours", SAGE_ATOMS]),
    "dense": (dense, ["about 1,000 vertices", "order 2", "all orders", "first 5 obstructions"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)}; by default all")
    parser.add_argument("--sage", help="a Python interpreter that has passagemath-graphs")
    parser.add_argument("--cap", type=int, default=30, help="Sage's seconds for each figure")
    options = parser.parse_args()
    if unknown := [job for job in options.jobs if job not in JOBS]:
        parser.error(f"no such job: {', '.join(unknown)}")
    for job in options.jobs or JOBS:
        rows, header = JOBS[job]
        print_table(header, rows(options))
        print()


if __name__ == "__main__":
    main()
