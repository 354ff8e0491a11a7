"""Usage: python fitters.py ipfn|mbi FOLDER. Prints the best time and the entropy in bits."""

import sys
import time
from pathlib import Path

import numpy as np


def count(samples, sizes, scope):
    shape = sizes[list(scope)]
    cells = np.ravel_multi_index(samples[list(scope)], shape)
    return np.bincount(cells, minlength=shape.prod()).reshape(shape) / samples.shape[1]


def with_ipfn(samples, sizes, scopes):
    from ipfn.ipfn import ipfn

    margins = [count(samples, sizes, scope) for scope in scopes]
    uniform = np.full(sizes, 1 / sizes.prod())
    options = {"convergence_rate": 1e-7, "rate_tolerance": 0, "max_iteration": 10_000}
    fit = ipfn(uniform, margins, [list(scope) for scope in scopes], **options).iteration()
    return -(fit[fit > 0] * np.log2(fit[fit > 0])).sum()


def with_mbi(samples, sizes, scopes):
    import jax

    jax.config.update("jax_enable_x64", True)
    import mbi

    domain = mbi.Domain([str(variable) for variable in range(len(sizes))], sizes.tolist())
    measurements = [
        mbi.LinearMeasurement(count(samples, sizes, scope).ravel(), tuple(map(str, scope)))
        for scope in scopes
    ]
    model = mbi.estimation.MirrorDescent().estimate(domain, measurements, 1.0, iters=1000)
    jax.block_until_ready(model.potentials)
    return np.nan  # it gives marginals but no entropy, so it is spared that work


if __name__ == "__main__":
    peer, folder = sys.argv[1], Path(sys.argv[2])
    samples = np.loadtxt(folder / "samples.txt", dtype=np.intp).T.copy()
    lines = next(folder.glob("model*.txt")).read_text().splitlines()
    scopes = [tuple(map(int, line.split())) for line in lines]
    times = []
    # mbi compiles on its first run, so it always gets a second.
    while len(times) < 1 + (peer == "mbi") or (sum(times) < 2 and len(times) < 50):
        start = time.perf_counter()
        entropy = {"ipfn": with_ipfn, "mbi": with_mbi}[peer](samples, samples.max(1) + 1, scopes)
        times.append(time.perf_counter() - start)
    print(min(times), entropy)
