"""One step of the fit: minimise the dual as reweighted configurations estimate it.

This is Monte Carlo maximum likelihood (Geyer and Thompson 1992, J. R. Stat. Soc. B 54, 657),
within a trust region.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import softmax

from . import kernels
from .chains import Run
from .encoding import Encoding
from .kernels import in_threads
from .tree import Preconditioner

RADIUS = 1.0  # nats of divergence over which reweighted configurations are trusted
TERMS_PER_TASK = 4e6  # with less work than this, a thread costs more than it saves


class Step(NamedTuple):
    """A proposed change of the model."""

    logs: np.ndarray  # the change in log weights
    gain: float  # the fall in the dual that a whole step would bring, in nats
    fraction: float  # how much of the mismatch in marginals this step removes
    shift: np.ndarray  # the predicted change in each level's log probability


class Configurations:
    """Many configurations, in parts for threads to work on. The parts do not depend on `n_jobs`."""

    def __init__(self, encoding: Encoding, states: np.ndarray, n_jobs: int | None) -> None:
        self.encoding, self.n_jobs = encoding, n_jobs
        self.levels = np.count_nonzero(states, axis=1)
        # Sorted by level, the loops have lengths that the processor can predict.
        self._order = np.argsort(self.levels, kind="stable")
        self._bounds, self._active = kernels.list_active(encoding.pattern, states[self._order])
        work = np.cumsum(encoding.terms_at(self.levels[self._order]))
        count = 2 ** int(np.clip(np.log2(work[-1] / TERMS_PER_TASK), 0, 3))
        ends = [0, *np.searchsorted(work, np.arange(1, count) * work[-1] / count), len(work)]
        self._parts = list(pairwise(ends))

    def log_weights(self, logs: np.ndarray) -> np.ndarray:
        """Return the log weight of each configuration under the model `logs`."""
        pattern, values = self.encoding.pattern, self.encoding.values(logs)
        tasks = [(pattern, self._bounds[a : b + 1], self._active, values) for a, b in self._parts]
        found = np.empty(len(self.levels))
        found[self._order] = np.concatenate(in_threads(kernels.energies, tasks, self.n_jobs))
        return found + values[-1]

    def cells(self, weights: np.ndarray) -> np.ndarray:
        """Return the probability of each cell, when the configurations have these weights."""
        pattern, weights = self.encoding.pattern, weights[self._order]
        moments = np.zeros((len(self._parts), len(pattern.columns) + 1))
        tasks = [
            (pattern, self._bounds[a : b + 1], self._active, weights[a:b], total)
            for (a, b), total in zip(self._parts, moments, strict=True)
        ]
        in_threads(kernels.add_moments, tasks, self.n_jobs)
        return self.encoding.cells(moments.sum(axis=0))


class ReweightedDual:
    """The dual near the present model: its slope from every sweep, its shape from those kept.

    `rejected` are configurations that the chains reached after steps that were rolled back.
    """

    def __init__(
        self,
        preconditioner: Preconditioner,
        run: Run,
        rejected: Sequence[np.ndarray],
        n_jobs: int | None,
    ) -> None:
        self.encoding = encoding = preconditioner.encoding
        self.preconditioner, self.n_own = preconditioner, len(run.kept)
        self.kept = Configurations(encoding, np.vstack([run.kept, *rejected]), n_jobs)
        levels = self.kept.levels[: self.n_own]
        counts = np.bincount(levels)[levels]
        self.weights = np.zeros(len(self.kept.levels))
        self.weights[: self.n_own] = softmax(run.profile()[levels] - np.log(counts))
        self.flat_weights = np.concatenate(
            [np.exp(run.umbrella.log_flat[levels]) / counts]
            + [np.full(len(states), 0.1 / len(states)) for states in rejected]
        )
        self.cells = encoding.cells(run.moments.sum(axis=0))
        self.mismatch = self.cells - encoding.target
        even, odd = (encoding.cells(run.moments[start::2].sum(axis=0)) for start in (0, 1))
        self.noise = (even - odd) / 2  # as large as the noise in `mismatch`
        self.ridge = self._missing_curvature()

    def _missing_curvature(self) -> np.ndarray:
        """Return by cell how much curvature the kept configurations may miss, as a share.

        Without this, the log weight of a cell that few of them occupy can take an unbounded step.
        """
        target, kept_cells = self.encoding.target, self.kept.cells(self.weights)
        squares = self.kept.cells(self.weights**2) * (self.weights**2).sum()
        effective_count = kept_cells**2 / np.maximum(squares, 1e-300)
        wanted = np.maximum(self.cells, target)
        missing = np.maximum(wanted - kept_cells, wanted / (1 + effective_count))
        # Whole directions are missed unless configurations are many times more than parameters.
        scarcity = min(self.encoding.n_parameters / self.n_own, 1) ** 3
        return missing / np.where(target > 0, target, 1) + scarcity

    def step(self, fraction: float, damping: float) -> Step:
        """Return a step that removes `fraction` of the mismatch, or as much of it as is safe."""
        # Later iterations gain little, and mostly fit the noise of the kept configurations.
        logs, gain = self._minimise(fraction * self.mismatch, damping, iterations=25)
        if gain > 2 * RADIUS:
            return self.step(fraction / 2, damping)
        levels = self.kept.levels[: self.n_own]
        seen, counts = np.unique(levels, return_counts=True)
        means = np.bincount(levels, self.kept.log_weights(logs)[: self.n_own])[seen] / counts
        shift = np.interp(np.arange(len(self.encoding.sizes) + 1), seen, means)
        return Step(logs, gain / fraction**2, fraction, shift)

    def gap(self) -> float:
        """Return how far the dual would fall in a whole step, undamped and solved to the end."""
        return self._minimise(self.mismatch, 0.0, iterations=100)[1]

    def gap_from_noise(self) -> float:
        """Return roughly the gap that a run of this length would show for an exact fit."""
        return self._minimise(self.noise, 0.0, iterations=8)[1]

    def _minimise(
        self, mismatch: np.ndarray, damping: float, iterations: int
    ) -> tuple[np.ndarray, float]:
        """Return the change in log weights that removes `mismatch`, and the fall in the dual.

        Unlikely configurations get extra weight, `damping` in all. This changes no slope, but holds
        back steps that would raise them into a new mode.
        """
        preconditioner = self.preconditioner
        weights = self.weights + damping * self.flat_weights
        log_weights = np.log(weights / weights.sum() + 1e-300)
        kept_cells = self.kept.cells(weights)
        slope = mismatch - kept_cells
        ridge = self.ridge + damping
        # L-BFGS-B first tries a step of unit length, so lengths are measured in short steps.
        unit = float(np.clip(np.linalg.norm(preconditioner.gradient(mismatch)) / 10, 1e-6, 0.03))
        gains = []

        def dual(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            position = unit * scaled
            logs = preconditioner.logs(position)
            tilted = log_weights + self.kept.log_weights(logs)
            top = tilted.max()
            weights = np.exp(np.maximum(tilted - top, -600))
            weights[weights < 1e-12] = 0  # which the kernel then skips
            value = top + np.log(weights.sum()) + slope @ logs + ridge @ position**2 / 2
            gradient = preconditioner.gradient(self.kept.cells(weights) + slope) + ridge * position
            return value / unit**2, gradient / unit

        def stop_when_flat(intermediate_result: OptimizeResult) -> None:
            gains.append(-intermediate_result.fun * unit**2)
            if gains[-1] > 2 * RADIUS or (len(gains) > 8 and gains[-6] > 0.97 * gains[-1]):
                raise StopIteration

        start, options = np.zeros(len(mismatch)), {"maxiter": iterations, "gtol": 0}
        found = minimize(
            dual, start, jac=True, method="L-BFGS-B", callback=stop_when_flat, options=options
        )
        return preconditioner.logs(unit * found.x), max(-found.fun * unit**2, 1e-300)
