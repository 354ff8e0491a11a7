"""One step of the fit: minimise the dual, with log Z's curvature taken from kept configurations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import softmax

from . import kernels
from .chains import Run
from .layout import Layout
from .tree import Whitening

RADIUS = 1.0  # nats of divergence over which reweighted configurations are trusted
RIDGE = 1e-4


class Step(NamedTuple):
    logs: np.ndarray  # the change in log weights
    gain: float  # the fall in the dual that a whole step would bring, in nats
    fraction: float  # how much of the mismatch in marginals this step removes
    shift: np.ndarray  # the predicted change in each level's log probability
    mismatch: np.ndarray  # before the step


class Surrogate:
    """The dual near the present model: its slope from every sweep, its shape from those kept.

    Unlikely configurations get extra weight, `caution` in all. This changes no slope, but damps
    steps that would raise them into a new mode. `strays` are more of them, from failed steps.
    """

    def __init__(
        self,
        layout: Layout,
        whitening: Whitening,
        run: Run,
        strays: Sequence[np.ndarray],
        caution: float,
    ) -> None:
        self.layout, self.whitening, self.n_own = layout, whitening, len(run.kept)
        self.listed = kernels.active_units(layout.wiring, np.vstack([run.kept, *strays]))
        self.levels = np.diff(self.listed[0])
        own = self.levels[: self.n_own]
        counts = np.bincount(own)[own]
        extra = np.concatenate(
            [np.exp(run.umbrella.log_wide[own]) / counts]
            + [np.full(len(states), 0.1 / len(states)) for states in strays]
        )
        weights = caution * extra
        weights[: self.n_own] += softmax(run.profile()[own] - np.log(counts))
        self.log_weights = np.log(weights / weights.sum() + 1e-300)
        self.kept_cells = self._cells(weights)
        cells = layout.cells(run.moments.sum(axis=0))
        self.mismatch = cells - layout.target

        # Kept configurations understate the curvature of cells that few of them occupy, and of
        # some directions whenever they are not many times more than the parameters.
        wanted = np.maximum(cells, layout.target)
        squares = self._cells(weights**2) * (weights**2).sum()
        support = self.kept_cells**2 / np.maximum(squares, 1e-300)
        missing = np.maximum(wanted - self.kept_cells, wanted / (1 + support))
        missing += 0.3 * caution * self._cells(extra)
        self.ridge = missing / np.where(layout.target > 0, layout.target, 1)
        self.ridge += RIDGE + caution + min(layout.n_parameters / self.n_own, 1) ** 3

    def _cells(self, weights: np.ndarray) -> np.ndarray:
        return self.layout.cells(kernels.moments(self.layout.wiring, *self.listed, weights))

    def _energies(self, logs: np.ndarray) -> np.ndarray:
        values = self.layout.values(logs)
        return kernels.energies(self.layout.wiring, *self.listed, values) + values[-1]

    def _dual(self, position: np.ndarray, fraction: float) -> tuple[float, np.ndarray]:
        logs = self.whitening.logs(position)
        tilted = self.log_weights + self._energies(logs)
        top = tilted.max()
        weights = np.exp(np.maximum(tilted - top, -600))
        weights[weights < 1e-12] = 0
        slope = fraction * self.mismatch - self.kept_cells
        value = top + np.log(weights.sum()) + slope @ logs + self.ridge @ position**2 / 2
        gradient = self.whitening.gradient(self._cells(weights) + slope) + self.ridge * position
        return value, gradient

    def _minimise(self, fraction: float) -> tuple[np.ndarray, float]:
        # L-BFGS-B first tries a step of unit length, so lengths are measured in short steps.
        slope = fraction * np.linalg.norm(self.whitening.gradient(self.mismatch))
        unit = float(np.clip(slope / 10, 1e-6, 0.03))
        gains = []

        def scaled(position: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self._dual(unit * position, fraction)
            return value / unit**2, gradient / unit

        def stop_when_flat(intermediate_result: OptimizeResult) -> None:
            gains.append(-intermediate_result.fun * unit**2)
            if gains[-1] > 2 * RADIUS or (len(gains) > 8 and gains[-6] > 0.97 * gains[-1]):
                raise StopIteration

        start, options = np.zeros(len(self.mismatch)), {"maxiter": 100, "gtol": 0}
        found = minimize(
            scaled, start, jac=True, method="L-BFGS-B", callback=stop_when_flat, options=options
        )
        return self.whitening.logs(unit * found.x), max(-found.fun * unit**2, 1e-300)

    def step(self, fraction: float) -> Step:
        """Remove `fraction` of the mismatch in marginals, or as much of it as is safe."""
        logs, gain = self._minimise(fraction)
        while gain > 2 * RADIUS:
            fraction /= 2
            logs, gain = self._minimise(fraction)
        levels, energies = self.levels[: self.n_own], self._energies(logs)[: self.n_own]
        seen, counts = np.unique(levels, return_counts=True)
        means = np.bincount(levels, energies)[seen] / counts
        shift = np.interp(np.arange(len(self.layout.sizes) + 1), seen, means)
        return Step(logs, gain / fraction**2, fraction, shift, self.mismatch)
