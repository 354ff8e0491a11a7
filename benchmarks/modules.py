"""`gi.modules` beside Louvain, on planted groups, on data with no modules and on recordings.

    python -m benchmarks.modules [--seeds 20] [--first-seed 1000] [--only WORD] [--data FOLDER]

Louvain is networkx's, on mutual information and on absolute partial correlations. It gives no
verdict, so it counts as finding none when it returns fewer than two groups of two or more.
"""

import argparse
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import graphinfo as gi
from graphinfo.data import count_pairs
from graphinfo.modularity.tracking import adjusted_rand_index
from tests import planted

from .harness import print_table


def louvain(weights, seed):
    np.fill_diagonal(weights, 0)
    return nx.community.louvain_communities(nx.from_numpy_array(weights), seed=seed)


def on_information(data, seed):
    pairs = count_pairs(data.store.rows)
    return [louvain(pairs.mutual_informations(0, len(pairs)), seed)]


def on_partial_correlations(data, seed):
    covariance = np.cov(data.to_frame().to_numpy(np.float32), rowvar=False)
    precision = np.linalg.pinv(covariance, hermitian=True)
    scales = np.sqrt(precision.diagonal().clip(1e-12))
    return [louvain(np.abs(precision) / np.outer(scales, scales), seed)]


def ours(data, seed):
    found = gi.modules(data, rng=seed)
    return [level.modules for level in found.levels] or [[frozenset(data.variables)]]


# Each returns its levels, the finest last.
METHODS = {
    "graphinfo": ours,
    "Louvain, information": on_information,
    "Louvain, partial correlations": on_partial_correlations,
}


def is_right(levels, truths):
    """Whether the finest level is the planted one, and each coarser one is among the levels."""
    if not truths:
        return sum(len(module) > 1 for module in levels[-1]) < 2
    *coarser, finest = map(planted.partition_of, truths)
    return adjusted_rand_index(levels[-1], finest) > 0.95 and all(
        any(adjusted_rand_index(level, truth) > 0.95 for level in levels) for truth in coarser
    )


def simulations(options):
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    methods = [ours] if options.no_peers else METHODS.values()
    for name, simulate in (planted.MODULAR | planted.NOT_MODULAR).items():
        if options.only not in name:
            continue
        right = np.zeros(len(methods), int)
        for seed in seeds:
            samples, *truths = simulate(np.random.default_rng(seed))
            data = gi.Distribution.from_samples(samples)
            right += [is_right(method(data, seed), truths) for method in methods]
        yield name, "found" if truths else "none", *(f"{count}/{len(seeds)}" for count in right)


def recordings(folder):
    """Yield each recording with a mask of one half of its rows: alternate repeats or stretches."""
    samples = np.load(folder / "retina160.npz")["samples"]
    repeats = np.arange(len(samples)) // 953
    yield "retina160", gi.Distribution.from_samples(samples, groups=repeats), repeats % 2 == 0
    waves = gi.bin_spikes(folder / "waves367_spikes.csv", 0.5, start=0, stop=1920)
    series = {"waves367": gi.Distribution.from_samples(waves.to_frame().to_numpy(), rows="series")}
    for name in ("worm128", "hippocampus1485"):
        samples = np.load(folder / f"{name}.npz")["samples"]
        series[name] = gi.Distribution.from_samples(samples, rows="series")
    for name, data in series.items():
        yield name, data, np.arange(data.n) * 10 // data.n % 2 == 0


def real_data(options):
    answers = pd.read_csv(options.data / "personality.csv").dropna()
    scales = planted.partition_of(pd.factorize(answers.columns.str[0])[0])
    data = gi.Distribution.from_samples(answers.to_numpy())
    for method, find in METHODS.items():
        index = adjusted_rand_index(find(data, 0)[-1], scales)
        yield "personality", method, "", f"{index:.2f} with the scales", ""
    for name, data, is_first in recordings(options.data):
        for method, find in METHODS.items():
            if options.only not in name or (options.no_peers and find is not ours):
                continue
            start = time.process_time()
            levels = find(data, 0)
            seconds = time.process_time() - start
            halves = [find(data.take_rows(rows), 0) for rows in (is_first, ~is_first)]
            yield name, method, describe(levels), compare(*halves), f"{seconds:.1f}"


def count_modules(level):
    return sum(len(module) > 1 for module in level)


def describe(levels):
    return ", ".join(str(count_modules(level)) for level in levels if len(level) > 1) or "none"


def compare(first, second):
    """Describe how two halves agree at their finest levels, and at those of equal size."""
    if len(first[-1]) == 1 or len(second[-1]) == 1:
        return f"{describe(first)} and {describe(second)}"
    common = [
        f"{adjusted_rand_index(one, other):.2f} at {count_modules(one)}"
        for one in first[:-1]
        for other in second
        if count_modules(one) == count_modules(other)
    ]
    return ", ".join([*common, f"{adjusted_rand_index(first[-1], second[-1]):.2f} at the finest"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--only", default="", help="run the cases whose name has this word")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--data", type=Path, help="run the recordings in this folder instead")
    options = parser.parse_args()
    if options.data:
        header = ["data", "method", "modules", "agreement of halves", "CPU seconds"]
        print_table(header, real_data(options))
    else:
        names = list(METHODS)[: 1 if options.no_peers else None]
        print_table(["data", "right answer", *names], simulations(options))


if __name__ == "__main__":
    main()
