"""Entropies of many small MEDs at once, each with its own choice from one list of features.

A search needs the entropy alone, of atoms with hundreds of different graphs. The optimiser in
`solver` would take them graph by graph, and go on until the marginals matched too.
"""

import numpy as np

from ...solver.basis import Basis
from ...solver.fits import independent_theta
from ...solver.table import TableKernel

_SETTLED = 1e-11  # the Newton decrement: about twice the error in nats
_LONGEST_STEP = 4.0
_NEVER = -60.0  # θ of a feature that never occurs
_MOST_STEPS = 150


def least_entropies(
    basis: Basis, kernel: TableKernel, target: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """The minimum in nats of log Z − θ·target over the `free` θ; NaN where it is not reached."""
    theta = np.where(free & (target <= 0), _NEVER, independent_theta(basis, target))
    moving = 1.0 * (free & (target > 0))
    features = np.arange(basis.n_features)
    found, atoms = np.full(len(target), np.nan), np.arange(len(target))
    value, step = np.full(len(target), np.inf), np.zeros_like(theta)
    for _ in range(_MOST_STEPS):
        trial = theta + step
        point = kernel.evaluate(trial, atoms)
        trial_value = point.log_z - np.vecdot(trial, target)
        means, gradient = point.moments, (point.moments - target) * moving
        hessian = point.products(features) - means[:, :, None] * means[:, None]
        hessian *= moving[:, :, None] * moving[:, None]
        hessian[:, features, features] += 1 - moving + 1e-13
        newton = -np.linalg.solve(hessian, gradient[..., None])[..., 0]
        decrement = np.abs(np.vecdot(newton, gradient))
        newton /= np.maximum(np.abs(newton).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)

        accepted = trial_value <= value + 1e-13
        value = np.where(accepted, trial_value, value)
        theta = np.where(accepted[:, None], trial, theta)
        step = np.where(accepted[:, None], newton, step / 3)
        done = accepted & (decrement < _SETTLED)
        found[atoms[done]] = value[done]
        if done.all():
            break
        if done.any():
            atoms, theta, step, value, target, moving = (
                array[~done] for array in (atoms, theta, step, value, target, moving)
            )
    return found
