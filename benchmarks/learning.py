"""Learning the graph: speed, false edges, recovery and held-out information.

    python -m benchmarks.learning [JOB ...] [--data FOLDER] [--agrum PYTHON] [--seeds N]

FOLDER holds retina160.npz, hippocampus1485.npz and cortex11445.npz, each with an array "samples" of
bins × cells. PYTHON is an interpreter that has pyAgrum, pandas and SciPy. Jobs that lack what they
need are skipped.
"""

import argparse
import functools
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import graphinfo as gi
from tests import planted

from .harness import best_time, duration, factor_samples, print_table

AGRUM = """
import itertools, json, sys, time
import numpy as np, pandas as pd, pyagrum
from scipy.sparse.csgraph import minimum_spanning_tree
frame = pd.DataFrame(np.load(sys.argv[1])).rename(columns=str)
start = time.perf_counter()
learner, names = pyagrum.BNLearner(frame), list(frame)
weights = np.zeros((len(names), len(names)))
for i, j in itertools.combinations(range(len(names)), 2):
    weights[i, j] = -learner.mutualInformation(names[i], names[j])
bits = -minimum_spanning_tree(weights).sum()
print(json.dumps([time.perf_counter() - start, bits]))
"""
TRIANGLES = {"max_atom_size": 3, "alpha": 1}


def trees(options):
    """The best tree of 100 variables × 20,000 samples."""
    samples = factor_samples(100, 20_000)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "samples.npy"), samples)
        peer, bits = json.loads(subprocess.check_output([options.agrum, "-c", AGRUM, path]))
    yield "program", "time", "bits", "speed-up"
    yield "pyAgrum", duration(peer), f"{bits:.6f}", ""
    for alpha in (1, 0.05):
        search = functools.partial(gi.learn_graph, samples, max_atom_size=2, alpha=alpha)
        seconds, graph = best_time(search)
        bits = gi.connected_information(samples, graph).value
        yield (
            f"graphinfo, alpha={alpha}",
            duration(seconds),
            f"{bits:.6f}",
            f"{peer / seconds:.0f}×",
        )


def recordings(options, names=("retina160", "hippocampus1485")):
    """Samples to graph. Memory is the peak of this process so far."""
    yield "data", "settings", "time", "memory", "edges", "bits"
    for name in names:
        samples = load(options, name)
        for settings in ({"max_atom_size": 2, "alpha": 1}, TRIANGLES, {}):
            seconds, graph = best_time(functools.partial(gi.learn_graph, samples, **settings))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            memory = f"{peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.1f} GB"
            bits = f"{gi.connected_information(samples, graph).value:.4f}"
            yield name, spelled(settings), duration(seconds), memory, len(graph.edges), bits


def cortex(options):
    """As for the other recordings, with 11,445 cells."""
    return recordings(options, ["cortex11445"])


def nulls(options):
    """200 independent units, active in 4% of 5,000 rows."""
    yield "rows", f"no edge, of {options.seeds} seeds"
    for kind in ("fresh", "repeated", "held"):
        samples = (planted.independent_units(kind, rng) for rng in generators(options))
        yield kind, sum(not gi.learn_graph(each).edges for each in samples)


def recovery(options):
    """Couplings of 1 to 1.5, of either sign; 50,000 rows."""

    def is_recovered(name, cap, field, rng):
        graph = planted.GRAPHS[name](rng)
        samples = planted.planted_model(graph, rng, field).sample(50_000, rng=rng)
        return planted.edge_set(gi.learn_graph(samples, max_atom_size=cap)) == planted.edge_set(
            graph
        )

    yield "graph", "max_atom_size", f"exact, of {options.seeds} seeds: fields centred", "fields −2"
    for name, cap in (
        ("ladder", 6),
        ("ladder", 4),
        ("triangles", 6),
        ("triangles", 3),
        ("grid", None),
    ):
        exact = [
            sum(is_recovered(name, cap, field, rng) for rng in generators(options))
            for field in (None, -2)
        ]
        yield name, cap, *exact


def switches(options):
    """Two triangles trade members at row 30,000 of 50,000. Windows are 500 rows apart."""
    yield "graph", "window", f"within 1,000 rows, of {options.seeds} seeds"
    for label, graph, window in (
        ("fixed", [tuple("abc")], 2000),
        ("relearned", gi.learn_graph, 4000),
    ):
        found = (
            gi.timeline(planted.switching_modules(rng), graph, window=window, step=500).switch
            for rng in generators(options)
        )
        yield label, window, sum(abs(time - 30_000) <= 1000 for time in found)


def held_out(options):
    """20 contiguous blocks, every fifth one tested; the search sees only the others."""
    yield "data", "settings", "edges", "training bits", "held-out bits"
    larger = {
        "retina160": {"order": 6},
        "hippocampus1485": {"max_atom_size": 4, "order": 4, "alpha": 1},
    }
    for name, settings in larger.items():
        samples = load(options, name)
        searches = {
            spelled(each): functools.partial(gi.learn_graph, **each)
            for each in ({}, TRIANGLES, settings)
        }
        if name == "hippocampus1485":
            searches["max_atom_size=5, order=5, serial=False, alpha chosen in training"] = tuned
        for label, search in searches.items():
            found = gi.cross_validate(samples, search, folds=[every_fifth_block(len(samples))])
            (graph,) = found.graphs
            label += f" ({graph.graph['learned']['alpha']:g})" * (search is tuned)
            yield name, label, len(graph.edges), f"{found.training:.2f}", f"{found.value:.2f}"


def tuned(training):
    """The graph whose alpha does best on blocks held out of the training rows."""
    searches = [
        functools.partial(gi.learn_graph, max_atom_size=5, order=5, serial=False, alpha=alpha)
        for alpha in (1e-80, 1e-40, 1e-20, 0.05)
    ]
    folds = [every_fifth_block(training.n)]
    best = max(searches, key=lambda search: gi.cross_validate(training, search, folds=folds).value)
    return best(training)


def every_fifth_block(n_rows):
    return np.arange(n_rows) * 20 // n_rows % 5 == 4


def generators(options):
    return map(np.random.default_rng, range(options.seeds))


def load(options, name):
    return np.load(options.data / f"{name}.npz")["samples"]


def spelled(settings):
    return ", ".join(f"{key}={value}" for key, value in settings.items()) or "defaults"


JOBS = {
    job.__name__: job for job in (trees, recordings, cortex, nulls, recovery, switches, held_out)
}
NEEDS = {"trees": "agrum", "recordings": "data", "cortex": "data", "held_out": "data"}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--data", type=Path)
    parser.add_argument("--agrum")
    parser.add_argument("--seeds", type=int, default=100)
    options = parser.parse_args()
    for name in options.jobs or JOBS:
        print(f"\n{name}: {JOBS[name].__doc__}\n")
        if name in NEEDS and getattr(options, NEEDS[name]) is None:
            print(f"Skipped: it needs --{NEEDS[name]}.")
            continue
        rows = JOBS[name](options)
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
