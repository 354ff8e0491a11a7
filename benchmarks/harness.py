"""Timing and printing, shared by every benchmark."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np


def best_time(job: Callable[[], Any], *, seconds: float = 2.0, most: int = 50) -> tuple[float, Any]:
    """The least wall-clock time of as many runs as start within `seconds`, and the result."""
    times: list[float] = []
    # A first run pays for fresh memory, so one of a few seconds still gets a second.
    while (sum(times) < seconds and len(times) < most) or (len(times) == 1 and times[0] < 5):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def factor_samples(n_variables: int, n_samples: int = 50_000, seed: int = 0) -> np.ndarray:
    """A three-factor Gaussian, loadings 0.6·N(0, 1) plus unit noise, thresholded to 20% ones."""
    rng = np.random.default_rng(seed)
    loadings = 0.6 * rng.normal(size=(3, n_variables))
    factors = rng.normal(size=(n_samples, 3))
    samples = np.empty((n_samples, n_variables), np.uint8)
    for start in range(0, n_variables, 256):
        signal = factors @ loadings[:, start : start + 256]
        signal += rng.normal(size=signal.shape)
        samples[:, start : start + 256] = signal > np.quantile(signal, 0.8, axis=0)
    return samples


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, each row printed as soon as it is ready."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"
