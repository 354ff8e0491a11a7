"""Dense atoms on a GPU, and how far they are from the CPU's result where that is affordable."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import graphinfo as gi

from .harness import best_time, duration, factor_samples, print_table

BUDGET = gi.Budget(seconds=3600)


def measure(name: str, samples: np.ndarray, order: int, with_cpu: bool) -> list[str]:
    def solve(device: str) -> float:
        options = {"order": order, "method": "exact", "budget": BUDGET, "device": device}
        return gi.connected_information(samples, **options).value

    seconds, bits = best_time(lambda: solve("cuda"))
    gap = f"{abs(solve('cpu') - bits):.0e}" if with_cpu else ""
    return [name, duration(seconds), f"{bits:.10f}", gap]


def rows(folder: Path | None) -> Iterator[list[str]]:
    measure("compiling CuPy's kernels", factor_samples(20), 2, with_cpu=False)
    for size in (28, 32, 36, 40, 42):
        yield measure(f"complete-{size}", factor_samples(size), 2, size <= 32)
    for size in (24, 32):
        yield measure(f"order-3-{size}", factor_samples(size), 3, size <= 24)
    if folder:
        retina = np.load(folder / "retina160.npz")["samples"]
        for size in (28, 36, 40):
            yield measure(f"retina-{size}", retina[:, :size], 2, size <= 28)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with retina160.npz")
    print_table(["job", "GPU", "bits", "CPU differs by"], rows(parser.parse_args().data))
