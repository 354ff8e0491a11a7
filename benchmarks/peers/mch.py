"""ConIII's Monte Carlo histogram solver: prints its model's exact entropy in bits, and CPU seconds.

Run in an environment with ConIII, which needs numpy<2 and scipy<1.12: mch.py SAMPLES.npy DRAWS
"""

import os
import sys

import numpy as np
from coniii.solvers import MCH
from coniii.utils import bin_states
from scipy.special import entr, softmax

spins = 2 * np.load(sys.argv[1]).astype(np.int64) - 1


def solver(draws: int) -> MCH:
    fitter = MCH(spins, sample_size=draws, iprint=False, n_cpus=1, rng=np.random.RandomState(0))
    # Its sampler returns int8, which its own reweighting refuses.
    reweight = fitter.mch_approximation
    fitter.mch_approximation = lambda sample, change: reweight(sample.astype(np.int64), change)
    return fitter


def rates(step: int) -> dict[str, float]:
    rate = max(np.exp(-step / 5), 0.05)
    return {"maxdlamda": rate, "eta": rate}


solver(10).solve(maxiter=1)  # compiles
start = sum(os.times()[:4])  # it samples in child processes, whatever n_cpus says
fitter = solver(int(sys.argv[2]))
theta = fitter.solve(maxiter=30, custom_convergence_f=rates)
taken = sum(os.times()[:4]) - start
chances = softmax(fitter.calc_observables(bin_states(spins.shape[1], sym=True)) @ theta)
print(entr(chances).sum() / np.log(2), taken)
