"""The one optimiser: damped Newton steps on the dual, log Z(θ) − θ·η, whose minimum is H(MED).

Arrays have one row an atom, so that atoms of one shape are solved together. A route supplies only
log Z and moments, as a `Point`; a `Curvature` turns gradients into steps.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ..base.errors import ConvergenceError

# On the boundary the error in the entropy is the mass left on cells that should be empty, and the
# summed mismatch of the moments bounds that whatever the curvature.
TOLERANCE = 1e-10
_LOOSEST = 1e-9  # accepted only where rounding leaves no step that helps
_SETTLED, _SETTLED_ON_BOUNDARY = 1e-18, 1e-13  # for the Newton decrement, about twice the error
_LONGEST_STEP = 12.0


class Point(NamedTuple):
    """A model evaluated. `products(features)` gives the mean of each two features' product."""

    log_z: np.ndarray
    moments: np.ndarray
    products: Callable[[np.ndarray], np.ndarray]


class Curvature(Protocol):
    most_evaluations: int

    def step(self, theta: np.ndarray, gradient: np.ndarray, point: Point) -> np.ndarray: ...


class Optimum(NamedTuple):
    theta: np.ndarray
    entropy: np.ndarray
    gradient: np.ndarray
    evaluations: int


Evaluate = Callable[[np.ndarray, np.ndarray], Point]  # θ, and the atoms that its rows belong to


@np.errstate(over="ignore", invalid="ignore", divide="ignore")  # wild trial steps are rejected
def minimise(
    evaluate: Evaluate,
    target: np.ndarray,
    theta: np.ndarray,
    curvature: Curvature,
    report: Callable[[float], object] = lambda mismatch: None,
) -> Optimum:
    """Find the θ whose moments are `target`, starting from `theta`, or raise."""
    best = Optimum(np.empty_like(target), np.empty(len(target)), np.empty_like(target), 0)
    scale = max(1.0, target.shape[1] / 1e4)  # rounding error grows with the number of features
    atoms = np.arange(len(target))
    step, gradient = np.zeros_like(target), np.ones_like(target)
    value = decrement = np.full(len(target), np.inf)
    slope = np.zeros(len(target))
    for evaluations in range(1, curvature.most_evaluations + 1):
        trial = theta + step
        point = evaluate(trial, atoms)
        trial_value = point.log_z - np.vecdot(trial, target)
        trial_gradient = point.moments - target
        change = _change(trial_value - value, slope, np.vecdot(trial_gradient, step), point.log_z)
        accepted = change <= 1e-4 * slope
        new = (trial, trial_value, trial_gradient, step, decrement)
        if accepted.any():
            newton = curvature.step(trial, trial_gradient, point)
            length = np.maximum(np.abs(newton).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
            new = (*new[:3], newton / length, np.abs(np.vecdot(newton, trial_gradient)))
        if not accepted.all():
            old = (theta, value, gradient, step * _shortening(change, slope)[:, None], decrement)
            new = tuple(np.where(accepted, a.T, b.T).T for a, b in zip(new, old, strict=True))  # type: ignore[assignment]
        previous = decrement
        theta, value, gradient, step, decrement = new
        slope = np.vecdot(gradient, step)

        mismatch = np.abs(gradient).sum(axis=1) / scale
        report(mismatch[0])
        if mismatch.min() > _LOOSEST:
            continue
        slow = (decrement <= _SETTLED_ON_BOUNDARY) & (decrement > previous / 10)
        done = (mismatch <= TOLERANCE) & (slow | (decrement <= _SETTLED))
        stuck = (np.abs(slope) < 1e-6 * decrement) | (evaluations == curvature.most_evaluations)
        done |= stuck & (mismatch <= _LOOSEST)
        if not done.any():
            continue
        for result, found in zip(best[:3], (theta, value, gradient), strict=True):
            result[atoms[done]] = found[done]
        if done.all():
            return best._replace(evaluations=evaluations)
        atoms, target, theta, value, gradient, step, slope, decrement = (
            array[~done]
            for array in (atoms, target, theta, value, gradient, step, slope, decrement)
        )
    raise ConvergenceError(
        f"The fit did not converge in {curvature.most_evaluations:,} evaluations: its moments are "
        f"off by {mismatch.max():.1e} in all, against a tolerance of {TOLERANCE:.0e}. Very sparse "
        "tables can cause this; a small pseudocount= or a lower order avoids it."
    )


def _change(
    measured: np.ndarray, slope: np.ndarray, end_slope: np.ndarray, log_z: np.ndarray
) -> np.ndarray:
    """The dual's change along a step: from its slopes, once rounding hides it in the values."""
    noise = 1e-11 * (1 + np.abs(log_z))
    change = np.where(np.abs(measured) < noise, (slope + end_slope) / 2, measured)
    return np.where(np.isfinite(log_z + end_slope), change, np.inf)


def _shortening(change: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """The share of a rejected step to try next: the lowest point of a parabola, within bounds."""
    return np.clip(np.nan_to_num(slope / (2 * (slope - change))), 0.2, 0.5)
