"""Shares, motifs, best cuts and the expansion: their times, and the coverage of its error.

    python -m benchmarks.interior [times] [coverage] [tori] [sampled] [--seeds 100 101]

The expansion's stopping rule was tuned on seeds 0 to 2, the karate club and the square torus. The
default seeds, the triangular torus and the last two kinds of graph played no part in it.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay

import graphinfo as gi
from tests.lattices import ising_torus

from .harness import duration, factor_samples, print_table


def graphs(seed: int) -> Iterator[tuple[str, nx.Graph]]:
    """Graphs that are narrow enough to solve exactly too."""
    rng = np.random.default_rng(seed)

    def between(low: int, high: int) -> int:
        return int(rng.integers(low, high))

    def triangulation(size: int) -> nx.Graph:
        triangles = Delaunay(rng.random((size, 2))).simplices.tolist()
        return nx.Graph([(corners[k], corners[k - 1]) for corners in triangles for k in range(3)])

    yield "square", nx.grid_2d_graph(between(8, 13), between(10, 16))
    yield "torus", nx.grid_2d_graph(between(4, 7), between(10, 16), periodic=True)
    yield "triangular", nx.triangular_lattice_graph(between(7, 11), between(16, 26))
    yield "hexagonal", nx.hexagonal_lattice_graph(between(4, 8), between(6, 10))
    yield "kagome", nx.line_graph(nx.hexagonal_lattice_graph(between(3, 6), between(5, 8)))
    yield "cubic", nx.grid_graph([3, between(3, 5), between(4, 8)])
    yield "triangulation", triangulation(between(40, 100))
    yield "small world", nx.connected_watts_strogatz_graph(between(50, 100), 4, 0.1, seed=seed)
    yield "3-regular", nx.random_regular_graph(3, 2 * between(20, 34), seed)
    yield "random", nx.k_core(nx.gnm_random_graph(60, 85, seed), 2)
    yield "hubs", nx.barabasi_albert_graph(between(35, 55), 2, seed)
    yield "clustered hubs", nx.powerlaw_cluster_graph(between(35, 55), 2, 0.6, seed)
    yield "karate club", nx.karate_club_graph()
    yield "king's", nx.strong_product(nx.path_graph(between(5, 9)), nx.path_graph(12))
    yield "geometric", nx.random_geometric_graph(90, 0.15, seed=seed)
    yield "hexagonal torus", nx.hexagonal_lattice_graph(4, 2 * between(3, 6), periodic=True)
    yield "southern women", nx.davis_southern_women_graph()
    yield "duplication", nx.duplication_divergence_graph(between(40, 70), 0.35, seed)


def data_sets(graph: nx.Graph, seed: int) -> Iterator[tuple[str, Any, int]]:
    """Samples on a graph with the nodes 0..N−1, and the order at which to analyse them."""
    rng, edges, n = np.random.default_rng(seed), list(graph.edges), 10_000
    critical = np.arctanh(min(1 / (2 * len(edges) / len(graph) - 1), 0.8))  # on a tree
    couplings_and_fields: dict[str, tuple[Any, float]] = {
        "weak": (0.4, 0),
        "moderate": (0.75, 0),
        "near critical": (1.15, 0),
        "ordered": (2, 0),
        "ordered in a field": (1.5, 0.2),
        "antiferromagnetic": (-1, 0.1),
        "weak glass": (0.8 * rng.normal(size=len(edges)), 0),
        "strong glass": (rng.choice([-2, 2], len(edges)), 0),
        "rare events": (1.2, -0.8),
        "uneven": (rng.exponential(0.7, len(edges)), 0),
    }
    for name, (strengths, field) in couplings_and_fields.items():
        couplings = np.broadcast_to(critical * strengths, len(edges)).tolist()
        model = gi.examples.ising(
            dict.fromkeys(graph, field), dict(zip(edges, couplings, strict=True))
        )
        yield name, model.sample(n, rng=rng), 2
    common = rng.normal(size=(n, len(graph))) + 0.8 * rng.normal(size=(n, 1))
    yield "common input, rare", (common > 2).astype(int), 2
    yield "common input, order 3", (common > 0.5).astype(int), 3
    yield "300 rows", (common[:300] > 0).astype(int), 2
    states = (common > 0).astype(int)
    states[:, ::3] += common[:, ::3] > 1
    yield "2 and 3 states", states, 2


def coverage(seeds: list[int]) -> None:
    by_graph, by_data, everything = defaultdict(list), defaultdict(list), []
    for seed in seeds:
        for kind, labelled in graphs(seed):
            graph = nx.convert_node_labels_to_integers(labelled)
            for name, data, order in data_sets(graph, seed):
                exact = gi.connected_information(data, graph, order=order, method="exact").value
                try:
                    found = gi.connected_information(data, graph, order=order, method="expansion")
                    miss = abs(found.value - exact)
                    outcome = miss / exact, miss <= 2 * found.truncation_error + 1e-8
                except (gi.ConvergenceError, gi.InputError):  # unsettled, or too dense
                    outcome = None
                for outcomes in (by_graph[kind], by_data[name], everything):
                    outcomes.append(outcome)
    rows = []
    for name, outcomes in (by_graph | by_data | {"all": everything}).items():
        errors, covered = zip(*filter(None, outcomes), strict=True)
        worst = f"{np.median(errors):.3%}", f"{max(errors):.2%}"
        rows.append((name, len(outcomes), len(errors), sum(covered), *worst))
    print_table(("", "cases", "settled", "within 2 errors", "median error", "worst"), rows)


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """The processor time of one run, and its result."""
    start = time.process_time()
    result = job(*arguments)
    return time.process_time() - start, result


def tori() -> Iterator[tuple[object, ...]]:
    cases = [(100, False, j) for j in (0.2, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.9)]
    cases += [(40, False, 0.3), *((60, True, j) for j in (0.1, 0.2, 0.24, 0.32, 0.4, 0.5, 0.6))]
    for side, is_triangular, coupling in cases:
        graph, data, exact = ising_torus(side, coupling, is_triangular)
        start, outcome = time.process_time(), ("does not settle", "")
        try:
            found = gi.connected_information(data, graph, method="expansion")
            outcome = f"{found.value / exact - 1:.3%}", f"{found.truncation_error / exact:.3%}"
        except gi.ConvergenceError:
            pass
        kind = "triangular" if is_triangular else "square"
        yield f"{side}×{side} {kind}", coupling, *outcome, duration(time.process_time() - start)


def ising_rows(graph: nx.Graph, coupling: float, n: int) -> tuple[gi.Distribution, nx.Graph]:
    graph = nx.convert_node_labels_to_integers(graph)
    rows = gi.examples.ising(0, coupling, graph=graph).sample(n, rng=0)
    return gi.Distribution.from_samples(rows), graph


def times() -> Iterator[tuple[object, ...]]:
    rng = np.random.default_rng(0)
    common = rng.normal(size=(50_000, 20)) + rng.normal(size=(50_000, 1))
    for name, rows in [
        ("3 factors", factor_samples(20)),
        ("1 factor", common > 0),
        ("1 factor, 2% ones", common > 3),
    ]:
        data = gi.Distribution.from_samples(rows)
        fit = min(timed(gi.connected_information, data)[0] for _ in range(3))
        whole = min(timed(gi.shares, data)[0] for _ in range(3))
        yield f"shares of 20 joined variables, {name}", duration(whole), f"{whole / fit:.1f} fits"
    strip = nx.Graph([(v - step, v) for v in range(10_002) for step in (1, 2) if v >= step])
    data, graph = ising_rows(strip, 0.2, 5000)
    yield (
        "shares of 10,000 glued triangles",
        duration(timed(lambda: gi.shares(data, graph).edges)[0]),
        "",
    )

    data, graph = ising_rows(nx.grid_2d_graph(12, 12), 0.25, 20_000)
    seconds, cuts = timed(gi.best_cuts, graph, data)
    yield "best cuts of a 12×12 grid", duration(seconds), f"{len(cuts)} cuts"
    seconds, found = timed(lambda: gi.motifs(data, graph, max_size=9))
    yield "motifs of a 12×12 grid, up to 9", duration(seconds), f"{len(found.terms)} motifs"

    wide = {
        "100×100 grid": (nx.grid_2d_graph(100, 100), 0.3),
        "40×40 periodic grid": (nx.grid_2d_graph(40, 40, periodic=True), 0.3),
        "triangular lattice": (nx.triangular_lattice_graph(60, 120), 0.18),
        "hexagonal lattice": (nx.hexagonal_lattice_graph(40, 40), 0.45),
        "kagome lattice": (nx.line_graph(nx.hexagonal_lattice_graph(25, 25)), 0.25),
        "periodic cubic lattice": (nx.grid_graph([15] * 3, periodic=True), 0.15),
        "3-regular graph": (nx.random_regular_graph(3, 5000, 0), 0.3),
        "small world": (nx.watts_strogatz_graph(3000, 4, 0.1, 0), 0.25),
    }
    for name, (labelled, coupling) in wide.items():
        data, graph = ising_rows(labelled, coupling, 2000)
        seconds, found = timed(gi.connected_information, data, graph)
        error = f"± {found.truncation_error / found.value:.3%}"
        yield (
            f"I(G) of a {name}, {len(graph):,} variables, J = {coupling}",
            duration(seconds),
            error,
        )


def sampled_shares() -> Iterator[tuple[object, ...]]:
    for size in (10, 14):
        rows = factor_samples(size, 20_000)
        exact, sampled = gi.shares(rows), gi.shares(rows, method="sampling", rng=0)
        misses = np.abs(sampled.bits - exact.bits)
        within = np.count_nonzero(misses <= 2 * sampled.error_bits)
        yield size, len(misses), within, f"{misses.sum() / np.abs(exact.bits).sum():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["times", "tori", "sampled", "coverage"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[100])
    arguments = parser.parse_args()
    if "times" in arguments.parts:
        print_table(("job", "processor time", ""), times())
    if "tori" in arguments.parts:
        print_table(("torus", "J", "error", "stated", "processor time"), tori())
    if "sampled" in arguments.parts:
        print_table(("variables", "edges", "within 2 errors", "mean error"), sampled_shares())
    if "coverage" in arguments.parts:
        coverage(arguments.seeds)


if __name__ == "__main__":
    main()
