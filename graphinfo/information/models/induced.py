"""The θ that summing variables out of a model induces on others."""

from collections.abc import Sequence

import numpy as np

from ..._utils.errors import TooLargeError
from ...data import Scope, log_of
from ...solver import Factor, sum_out
from .codings import theta_table
from .couplings import UNDETERMINED
from .forward import conditioned
from .model import Model


def induced_theta(model: Model, kept: Scope, hidden: Sequence[int], coding: str) -> np.ndarray:
    """Return the table of θ on `kept` in the model's marginal without the `hidden` variables.

    Any other variable stays in that marginal, at its reference state. A θ that depends on what the
    fit left undetermined is NaN.
    """

    def theta_with(extra: Sequence[Factor]) -> np.ndarray:
        return theta_table(_log_marginal(model, [*model._potentials, *extra], kept, hidden), coding)

    theta = theta_with([])
    if model._perturbations.nnz:
        for change in model._perturbations.T.toarray():
            scale = max(np.abs(change).max(), 1)
            with np.errstate(invalid="ignore"):
                moved = scale * np.abs(
                    theta_with(model._parameters.potentials(change / scale)) - theta
                )
            theta = np.where(moved > UNDETERMINED, np.nan, theta)
    return theta


def _log_marginal(
    model: Model, potentials: Sequence[Factor], kept: Scope, hidden: Sequence[int]
) -> np.ndarray:
    """Return log P on `kept`, up to a constant."""
    free = {*kept, *hidden}
    held = {place: 0 for place in range(len(model.sizes)) if place not in free}
    near = [potential for potential in conditioned(potentials, held) if potential[0]]
    try:
        return sum_out(near, model.sizes, hidden, kept, {})[..., 0]
    except TooLargeError:  # a dense atom, whose own route stores no table of that size
        states = {
            name: labels if place in free else labels[:1]
            for place, (name, labels) in enumerate(model.states.items())
        }
        rest = Model(states, model._family, near, model._budget)
        if rest.log_z == -np.inf:
            return np.full([model.sizes[place] for place in kept], -np.inf)
        return log_of(rest._table(kept))
