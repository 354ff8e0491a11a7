"""Learning the graph: speed, false edges, recovery and held-out information.

    python -m benchmarks.learning [JOB ...] [--data FOLDER] [--agrum PYTHON] [--seeds N]

FOLDER holds worm128.npz, retina160.npz, hippocampus1485.npz and cortex11445.npz, each with an array
"samples" of bins × cells, and nltcs.npz, plants.npz and audio.npz, each with "train" and "test".
PYTHON is an interpreter that has pyAgrum, pandas and SciPy. Jobs that lack what they need are
skipped.
"""

import argparse
import functools
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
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
    for name in ("worm128", "retina160", "hippocampus1485"):
        samples = load(options, name)
        for settings in ({}, TRIANGLES, {"tune": True}):
            search = functools.partial(gi.learn_graph, **settings)
            found = gi.cross_validate(samples, search, folds=[every_fifth_block(len(samples))])
            bits = f"{found.training:.2f}", f"{found.value:.2f}"
            yield name, spelled(settings), len(found.graphs[0].edges), *bits


def densities(options):
    """Mean test log-likelihood in nats, with a pseudocount of 32."""
    yield "data", "settings", "edges", "log-likelihood"
    for name in ("nltcs", "plants", "audio"):
        parts = np.load(options.data / f"{name}.npz")
        for settings in ({"order": "all"}, {"tune": True}):
            graph = gi.learn_graph(parts["train"], **settings)
            logs = gi.maxent(parts["train"], graph, pseudocount=32).log_prob(parts["test"])
            yield name, spelled(settings), len(graph.edges), f"{logs.mean():.3f}"


def slow_cases(options):
    """One large atom, many searches, and large alphabets."""
    cells = load(options, "retina160")[:, :22]
    ladder = gi.examples.ising(0, dict.fromkeys(nx.ladder_graph(600).edges, 0.4))
    jobs = {
        "22 retina cells, no cap": functools.partial(gi.learn_graph, cells, max_atom_size=None),
        "assessing a ladder, 1,200 × 5,000": functools.partial(
            gi.assess_learning, ladder.sample(5000, rng=0), rng=0
        ),
        "simulated alignment, 75 × 3,000": functools.partial(gi.learn_graph, alignment()),
    }
    yield "job", "time"
    for label, job in jobs.items():
        yield label, duration(best_time(job)[0])


def alignment(rows=3000, columns=75, families=12):
    """Sequences of 21 letters. Each column mixes its own frequencies with its family's."""
    rng = np.random.default_rng(0)
    of_family = rng.dirichlet(np.full(21, 0.3), size=(families, columns))
    family = rng.integers(families, size=rows)
    frequencies = (of_family + rng.dirichlet(np.full(21, 0.3), size=columns)) / 2
    return (rng.random((rows, columns, 1)) > frequencies.cumsum(2)[family]).sum(2).clip(0, 20)


def every_fifth_block(n_rows):
    return np.arange(n_rows) * 20 // n_rows % 5 == 4


def generators(options):
    return map(np.random.default_rng, range(options.seeds))


def load(options, name):
    return np.load(options.data / f"{name}.npz")["samples"]


def spelled(settings):
    return ", ".join(f"{key}={value}" for key, value in settings.items()) or "defaults"


ON_DATA = recordings, cortex, held_out, densities, slow_cases
JOBS = {job.__name__: job for job in (trees, nulls, recovery, switches, *ON_DATA)}
NEEDS = {"trees": "agrum"} | {job.__name__: "data" for job in ON_DATA}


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
