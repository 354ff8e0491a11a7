"""Sweeps and conditional analyses. Usage: python -m benchmarks.sweeps [--data FOLDER]

FOLDER holds retina160.npz. R's loglin is timed if Rscript is on the PATH.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np

import graphinfo as gi

from .harness import best_time, duration, factor_samples, print_table

_BINS_PER_TRIAL = 953


def loglin_seconds(samples, graphs):
    """The time of a loop over loglin, which counts the table once."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "samples.txt"), samples, "%d")
        for number, graph in enumerate(graphs):
            np.savetxt(Path(folder, f"model{number:04}.txt"), list(graph.edges), "%d")
        script = Path(__file__).parent / "peers" / "loglin.R"
        printed = subprocess.check_output(["Rscript", script, folder], text=True)
    return float(printed.split()[0])


def survey_of_graphs():
    graphs = [g for g in nx.graph_atlas_g() if len(g) == 7 and nx.is_connected(g)]
    samples = factor_samples(7)
    seconds, _ = best_time(lambda: gi.sweep(samples, graphs).total)
    peer = ""
    if shutil.which("Rscript"):
        slower = loglin_seconds(samples, graphs)
        peer = f"loglin {duration(slower)} ({slower / seconds:.1f}×)"
    return f"all {len(graphs)} connected graphs of 7 vertices", duration(seconds), peer


def retina(folder):
    samples = np.load(folder / "retina160.npz")["samples"]
    trials = np.arange(len(samples)) // _BINS_PER_TRIAL
    ten = gi.Distribution.from_samples(samples[:, :10], groups=trials)
    six = ten.select(range(6))
    graphs = nx.empty_graph(6), nx.complete_graph(6)
    jobs = {
        "10 cells given time in the trial": lambda: gi.connected_information(ten, given="time"),
        "a test of their couplings, 6 cells": lambda: gi.compare(six, *graphs, given="time", rng=0),
    }
    for name, job in jobs.items():
        yield name, duration(best_time(job)[0]), ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    folder = parser.parse_args().data
    print_table(
        ["job", "graphinfo", "peer"], [survey_of_graphs(), *(retina(folder) if folder else ())]
    )
