"""The one optimiser: damped Newton steps on the dual, log Z(θ) − θ·η, whose minimum is H(MED).

Arrays have one row an atom, so that atoms of one shape are solved together. A route supplies only
log Z and moments, as a `Point`; a `Curvature` turns gradients into steps.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from .._utils.errors import ConvergenceError

# On the boundary the error in the entropy is the mass left on cells that should be empty, and the
# summed mismatch of the moments bounds that whatever the curvature.
TOLERANCE = 1e-10
_LOOSEST = 1e-9  # accepted only where rounding leaves no step that helps
_SETTLED, _SETTLED_ON_BOUNDARY = 1e-18, 1e-13  # for the Newton decrement, about twice the error
_ENTROPY_SETTLED = 1e-11
_FIRST_REACH = 12.0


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


class _State(NamedTuple):
    """Where each atom stands, and the step that it will try next."""

    theta: np.ndarray
    value: np.ndarray
    gradient: np.ndarray
    step: np.ndarray
    decrement: np.ndarray
    reach: np.ndarray  # the longest step allowed in any one coordinate


@np.errstate(over="ignore", invalid="ignore", divide="ignore")  # wild trial steps are rejected
def minimise(
    evaluate: Evaluate,
    target: np.ndarray,
    theta: np.ndarray,
    curvature: Curvature,
    report: Callable[[float], object] = lambda mismatch: None,
    entropy_only: bool = False,
) -> Optimum:
    """Find the θ whose moments are `target`, starting from `theta`, or raise.

    With `entropy_only`, stop once the dual has settled, whether or not the moments match.
    """
    best = Optimum(np.empty_like(target), np.empty(len(target)), np.empty_like(target), 0)
    scale = max(1.0, target.shape[1] / 1e4)  # rounding error grows with the number of features
    atoms, unknown = np.arange(len(target)), np.full(len(target), np.inf)
    state = _State(theta, unknown, np.ones(theta.shape), np.zeros(theta.shape), unknown, unknown)
    for evaluations in range(1, curvature.most_evaluations + 1):
        previous = state.decrement
        state = _advance(state, evaluate(state.theta + state.step, atoms), target, curvature)
        mismatch = np.abs(state.gradient).sum(axis=1) / scale
        report(mismatch[0])
        if mismatch.min() > _LOOSEST and not entropy_only:
            continue
        slow = (state.decrement <= _SETTLED_ON_BOUNDARY) & (state.decrement > previous / 10)
        done = (mismatch <= TOLERANCE) & (slow | (state.decrement <= _SETTLED))
        stuck = np.abs(np.vecdot(state.gradient, state.step)) < 1e-6 * state.decrement
        done |= (stuck | (evaluations == curvature.most_evaluations)) & (mismatch <= _LOOSEST)
        done |= entropy_only & (state.decrement < _ENTROPY_SETTLED)
        if not done.any():
            continue
        for result, found in zip(best[:3], state[:3], strict=True):
            result[atoms[done]] = found[done]
        if done.all():
            return best._replace(evaluations=evaluations)
        atoms, target = atoms[~done], target[~done]
        state = _State(*(array[~done] for array in state))
    raise ConvergenceError(
        f"The fit did not converge in {curvature.most_evaluations:,} evaluations: its moments are "
        f"off by {mismatch.max():.1e} in all, against a tolerance of {TOLERANCE:.0e}. Very sparse "
        "tables can cause this; a small pseudocount= or a lower order avoids it."
    )


def _advance(state: _State, point: Point, target: np.ndarray, curvature: Curvature) -> _State:
    """Take the step just tried where it lowered the dual enough, and shorten it elsewhere."""
    theta = state.theta + state.step
    value, gradient = point.log_z - np.vecdot(theta, target), point.moments - target
    slope, end_slope = np.vecdot(state.gradient, state.step), np.vecdot(gradient, state.step)
    # Once rounding hides the change in the values, the slopes still show it. A failed evaluation
    # makes it infinite or NaN, and either is rejected.
    change = value - state.value + 0 * end_slope
    is_noise = np.abs(change) < 1e-11 * np.hypot(1, point.log_z)
    change = np.where(is_noise, (slope + end_slope) / 2, change)
    accepted = change <= 1e-4 * slope
    n_accepted = np.count_nonzero(accepted)
    moved = state
    if n_accepted:
        step = curvature.step(theta, gradient, point)
        # Some boundaries lie thousands of units away: a step that ends downhill earns a longer one.
        reach = np.where(end_slope < 0, 2 * state.reach, _FIRST_REACH)
        decrement = np.abs(np.vecdot(step, gradient))
        step /= np.maximum(np.abs(step).max(axis=1) / reach, 1)[:, None]
        moved = _State(theta, value, gradient, step, decrement, reach)
    if n_accepted == len(accepted):
        return moved
    lowest = np.nan_to_num(slope / (2 * (slope - change)))  # of a parabola along the step
    stayed = state._replace(step=state.step * np.clip(lowest, 0.2, 0.5)[:, None])
    return _State(*(np.where(accepted, a.T, b.T).T for a, b in zip(moved, stayed, strict=True)))
