"""Coverage, size, power and bias by simulation, and the time that the bootstrap takes.

    python -m benchmarks.calibration [intervals hard_cases conditions tests power bias timing]
        [--runs 1000] [--data FOLDER]

FOLDER holds retina160.npz; without it, the timing uses simulated cells of the same size.
"""

import argparse
from pathlib import Path

import networkx as nx
import numpy as np

import graphinfo as gi
from tests import simulations as sim
from tests.simulations import FIGURE_3, held, independent, repeated, trials, updated, weighted

from .harness import best_time, duration, factor_samples, print_table

CHORD = (FIGURE_3, sim.with_edges(FIGURE_3, (0, 3)))
PAIR = (nx.empty_graph(2), nx.path_graph(2))
MODELS = {
    "strong": sim.figure_3(1.0),
    "weak": sim.figure_3(0.2),
    "empty atom": sim.one_empty_square(),
    "strong, rare": sim.figure_3(1.0, field=-3.5),
    "±1 couplings": sim.ising(
        6, dict.fromkeys(FIGURE_3.edges, 4.0), [-2 * FIGURE_3.degree[v] for v in range(6)]
    ),
}


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def intervals(runs: int) -> None:
    cases = [(name, independent, n) for name in MODELS for n in (2000, 20_000)]
    cases += [
        (name, sampler, n)
        for name in ("strong", "weak")
        for sampler in (repeated, held)
        for n in (2000, 20_000)
    ]
    cases += [("empty atom", held, 2000), ("±1 couplings", held, 2000)]
    cases += [("strong", updated, 5000)]
    cases += [("strong", trials, 2000), ("strong", weighted, 2000)]

    def row(name, sampler, n):
        covered, width = sim.coverage(MODELS[name], sampler, n, runs)
        shown = f"{width[0]:.2f}" if name not in ("weak", "empty atom") else ""
        return name, sampler.__name__, f"{n:,}", *map(percent, covered), shown

    header = ["model", "rows", "n", "total covered", "atom covered", "width"]
    print_table(header, (row(*case) for case in cases))


def hard_cases(runs: int) -> None:
    cases = [("2 ratings", sim.ratings(2, 0.7), independent, n, 2) for n in (40, 100, 300)]
    cases += [("3 ratings, order 3", sim.ratings(3, 1), independent, n, 3) for n in (300, 1000)]
    cases += [("a slow pair", sim.ising(2, {(0, 1): 2.0}, -1.0), sim.among_fast, 5000, 2)]
    cases += [("4 independent", sim.ising(4, {}), sim.drifting, 10_000, 2)]
    cases += [("4 independent", sim.ising(4, {}), sim.oscillating, 4000, 2)]
    cases += [("a pair", sim.ising(2, {(0, 1): 1.6}, -0.8), sim.switching, 10_000, 2)]

    def row(label, table, sampler, n, order):
        covered = sim.total_coverage(table, sampler, n, runs, order)
        return label, sampler.__name__, f"{n:,}", percent(covered)

    print_table(["complete graph", "rows", "n", "covered"], (row(*case) for case in cases))


def conditions(runs: int) -> None:
    def row(first, second):
        covered = sim.difference_coverage(MODELS[first], MODELS[second], (1000, 4000), runs)
        return first, second, percent(covered)

    cases = [("strong", "strong"), ("weak", "strong")]
    print_table(["1,000 rows", "4,000 rows", "difference covered"], (row(*case) for case in cases))


def rates(cases: list, runs: int) -> None:
    def row(label, table, sampler, n, graphs, options):
        ours, plain, methods = sim.rejections(table, sampler, n, runs, *graphs, **options)
        usual = methods.most_common(1)[0][0]
        return label, sampler.__name__, f"{n:,}", usual, percent(ours), percent(plain)

    header = ["test", "rows", "n", "usual method", "rejected", "by plain χ²"]
    print_table(header, (row(*case) for case in cases))


def tests(runs: int) -> None:
    strong, rare = MODELS["strong"], sim.ising(2, {}, -3.0)
    pairwise, sparse = sim.ising(4, sim.all_pairs(4, 0.5), -1.0), sim.ising(5, {}, -2.5)
    samplers = (independent, repeated, held, updated, trials, weighted)
    cases = [("one more edge", strong, sampler, 2000, CHORD, {}) for sampler in samplers]
    cases += [("one more edge", strong, sampler, 20_000, CHORD, {}) for sampler in (held, updated)]
    cases += [("fit", strong, sampler, 20_000, [FIGURE_3], {}) for sampler in (independent, held)]
    cases += [
        ("third order", pairwise, sampler, 5000, [], {"by": "atom"})
        for sampler in (independent, held)
    ]
    cases += [
        ("fit, sparse", strong, independent, 100, [FIGURE_3], {}),
        ("fit, sparse", strong, held, 2000, [FIGURE_3], {}),
        ("fit of 8, sparse", sim.ising(8, sim.all_pairs(8, 0.2), -0.7), independent, 150, [], {}),
        ("one more edge, sparse", MODELS["strong, rare"], independent, 500, CHORD, {}),
        ("third order, sparse", pairwise, independent, 50, [], {"by": "atom"}),
        ("rare pair", rare, independent, 500, PAIR, {}),
        ("rare pair", rare, held, 5000, PAIR, {}),
        ("rare pair", rare, independent, 500, PAIR, {"null": "permute"}),
        ("any of 10 edges, sparse", sparse, independent, 300, [], {"by": "edge"}),
        ("any of 6 edges", sim.ising(4, {}), sim.drifting, 10_000, [], {"by": "edge"}),
        ("a pair", sim.ising(2, {}), sim.drifting, 4000, PAIR, {"null": "trials"}),
        ("a pair", sim.ising(2, {}), sim.oscillating, 4000, PAIR, {}),
        ("a pair", sim.ising(2, {}, -1.7), sim.undersampled, 3000, PAIR, {}),
    ]
    cases += [
        ("fit of 3 ratings", sim.ratings(3, 0), independent, n, [nx.path_graph(3)], {})
        for n in (60, 120, 300)
    ]
    rates(cases, runs)


def power(runs: int) -> None:
    chord = sim.ising(6, dict.fromkeys(FIGURE_3.edges, 1.0) | {(0, 3): 0.35}, -0.5)
    triple = sim.ising(4, sim.all_pairs(4, 0.5) | {(0, 1, 2): 0.4}, -1.0)
    cases = [
        ("one more edge", chord, independent, 2000, CHORD, {}),
        ("fit", chord, independent, 10_000, [FIGURE_3], {}),
        ("third order", triple, independent, 5000, [], {"by": "atom"}),
    ]
    rates(cases, runs)


def bias(runs: int) -> None:
    def row(label, table, sampler, n):
        plug_in, left, given = sim.bias_removed(table, sampler, n, runs)
        removed = percent(1 - abs(left / plug_in))
        return (
            label,
            sampler.__name__,
            f"{n:,}",
            f"{plug_in:.4f}",
            f"{left:+.4f}",
            removed,
            percent(given),
        )

    coupled = sim.ising(8, sim.all_pairs(8, 0.3), -1.5)
    cases = [
        ("independent, even", sim.ising(8, {}), independent, 1000),
        ("coupled", coupled, independent, 1000),
        ("independent, 3% active", sim.ising(8, {}, -3.5), independent, 1000),
        ("like the retina", sim.retina_like(), independent, 1000),
        ("like the retina", sim.retina_like(), held, 10_000),
        ("coupled", coupled, held, 10_000),
        ("coupled", coupled, weighted, 1000),
    ]
    header = ["8 variables", "rows", "n", "plug-in bias", "bias left", "removed", "corrected"]
    print_table(header, (row(*case) for case in cases))


def timing(folder: Path | None) -> None:
    workers = gi.datasets.autoworkers()
    cells = gi.read(folder / "retina160.npz") if folder else factor_samples(160, 283_041)
    triangles, rng = nx.path_graph(2), np.random.default_rng(0)
    for cell in range(2, 160):
        ends = list(triangles.edges)[rng.integers(triangles.number_of_edges())]
        triangles.add_edges_from((cell, end) for end in ends)
    jobs = [
        ("autoworkers, complete graph", workers, None, 1000),
        (f"{'retina' if folder else 'simulated'}, 158 glued triangles", cells, triangles, 200),
    ]

    def row(label, data, graph, count):
        seconds, _ = best_time(lambda: gi.bootstrap(data, graph, n_resamples=count, rng=0))
        return label, f"{count:,}", duration(seconds)

    print_table(["bootstrap", "resamples", "time"], (row(*job) for job in jobs))


def main() -> None:
    jobs = (intervals, hard_cases, conditions, tests, power, bias)
    simulations = {job.__name__: job for job in jobs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    for name in arguments.jobs or [*simulations, "timing"]:
        if name == "timing":
            timing(arguments.data)
        else:
            simulations[name](arguments.runs)
        print()


if __name__ == "__main__":
    main()
