"""θ with errors: the time beside R's glm, and how often the 95% intervals cover the truth.

Run as: python -m benchmarks.couplings [runs]
"""

import shutil
import subprocess
import sys
import time

import networkx as nx
import numpy as np
from scipy.special import expit

import graphinfo as gi

from_samples = gi.Distribution.from_samples
GRID = nx.convert_node_labels_to_integers(nx.grid_2d_graph(2, 3))
SPINS = gi.examples.ising(0.1, 0.3, GRID)
CELLS = gi.examples.ising(-3, 0.8, GRID, coding="0/1")
ANSWERS = gi.examples.potts(3, 0.3, 0.6, GRID)
OFF_THE_GRAPH = gi.examples.random_model(nx.complete_graph(6), order=3, scale=0.4, rng=0)
MOODS = [gi.examples.ising(field, 0.3, GRID) for field in np.linspace(-0.2, 0.2, 9)]
MIXTURE = gi.Distribution.from_table(sum(m.marginal(range(6)).to_table() for m in MOODS) / 9)


def independent(model, n):
    return model, lambda rng: model.sample(n, rng=rng)


def oversampled(rng):
    """A survey that keeps a quarter of the rows whose first two answers agree, and weights them."""
    rows = SPINS.sample(5000, rng=rng)
    chance = np.where(rows[0] == rows[1], 0.25, 1)
    kept = rng.random(len(rows)) < chance
    return from_samples(rows[kept], weights=1 / chance[kept])


def trials(count):
    """Trials of 100 rows, each with a field of its own."""

    def draw(rng):
        rows = [MOODS[mood].sample(100, rng=rng) for mood in rng.integers(0, 9, count)]
        return from_samples(np.vstack(rows), groups=np.repeat(np.arange(count), 100))

    return MIXTURE, draw


def glauber(length, declared):
    """A series in which one spin is updated at each step."""
    matrix = SPINS.coupling_matrix(coding="±1").to_numpy()

    def draw(rng):
        spins, rows = SPINS.sample(1, rng=rng).to_numpy(float)[0].copy(), np.empty((length, 6), int)
        for step, (site, level) in enumerate(
            zip(rng.integers(0, 6, length), rng.random(length), strict=True)
        ):
            spins[site] = 1 if level < expit(2 * (0.1 + matrix[site] @ spins)) else -1
            rows[step] = spins
        return from_samples(rows, rows=declared)

    return SPINS, draw


SCENARIOS = {
    "spins, 500 rows": independent(SPINS, 500),
    "rare spikes, 5,000 rows": independent(CELLS, 5000),
    "three states, 1,000 rows": independent(ANSWERS, 1000),
    "a graph that is wrong, 2,000 rows": independent(OFF_THE_GRAPH, 2000),
    "informative weights": (SPINS, oversampled),
    "8 unlike trials": trials(8),
    "40 unlike trials": trials(40),
    "a series of 4,000 steps": glauber(4000, "series"),
    "an undeclared series of 10,000 steps": glauber(10_000, None),
}


GLM = """
table <- read.csv(file("stdin"))
seconds <- system.time(fit <- coef(summary(glm(count ~ .^2, poisson, table))))[1]
cat(seconds, fit[-1, "Estimate"])
"""


def beside_glm(size):
    """CPU seconds for every coupling of a complete graph, with its error."""
    rows = gi.examples.ising(0, 0.05, nx.complete_graph(size), coding="0/1").sample(10**6, rng=0)
    data = gi.Distribution.from_table((from_samples(rows).to_table() * len(rows)).round())
    start = time.process_time()
    ours = gi.maxent(data).couplings()
    seconds = time.process_time() - start
    text = data.to_frame().to_csv(index=False)
    output = subprocess.check_output(["Rscript", "-e", GLM], input=text, text=True)
    theirs, *theta = map(float, output.split())
    difference = np.abs(ours["value"] - theta).max()
    print(f"{size} variables: {seconds:.3f} s, glm {theirs:.3f} s; θ agree to {difference:.0e}")


def main(runs=200):
    if shutil.which("Rscript"):
        for size in (12, 15):
            beside_glm(size)
    print(f"{'coverage':38}{'fields':>8}{'pairs':>8}{'withheld':>10}")
    for name, (population, draw) in SCENARIOS.items():
        truth = gi.maxent(population, GRID).couplings(coding="zero-sum")
        rng = np.random.default_rng(0)
        covered = np.empty((runs, len(truth)))
        for run in range(runs):
            table = gi.maxent(draw(rng), GRID).couplings(coding="zero-sum")
            is_inside = truth["value"].between(table["low"], table["high"])
            covered[run] = np.where(table["error"].notna(), is_inside, np.nan)
        fields, pairs = (np.nanmean(covered[:, truth["order"] == order]) for order in (1, 2))
        print(f"{name:38}{fields:8.1%}{pairs:8.1%}{np.isnan(covered).mean():10.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
