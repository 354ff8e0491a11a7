"""Many small MEDs at once, each with its own choice from one list of features.

A search or a sweep needs only the entropy, of atoms with hundreds of different graphs. The routes
would take them graph by graph.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .._utils.errors import ConvergenceError
from ..data import Scope, Shape
from .basis import Basis, count_features, independent_theta
from .full_table import BATCH_ENTRIES, MOST_BATCHED_FEATURES, fullest_cell_first, reordered
from .newton import Fresh, minimise
from .table import TableKernel

_MOST_CELLS = 1 << 12
_NEVER = -60.0  # θ of a feature that never occurs
_MOST_EVALUATIONS = 150


class Features:
    """The features of the complete graph at an order, on variables of these sizes."""

    def __init__(self, sizes: Shape, order: int) -> None:
        self.basis = Basis(sizes, list(itertools.combinations(range(len(sizes)), order)))
        self.kernel = TableKernel(self.basis)

    @cached_property
    def scopes(self) -> list[Scope]:
        """The variables of each feature."""
        rows = zip(self.basis.variables, self.basis.states, strict=True)
        return [tuple(variables[states > 0].tolist()) for variables, states in rows]

    def inside(self, models: Sequence[Sequence[Scope]]) -> np.ndarray:
        """Return whether each feature lies in one of each model's marginals: models × features."""
        marginals = np.array([_bits(scope) for model in models for scope in model])
        holds = (np.array(list(map(_bits, self.scopes))) & ~marginals[:, None]) == 0
        return np.logical_or.reduceat(holds, np.cumsum([0, *map(len, models[:-1])]))

    def entropies(self, target: np.ndarray, free: np.ndarray, exact: bool = False) -> np.ndarray:
        """Return the least log Z − θ·target over each row's `free` θ, in nats; NaN if not reached.

        Unless `exact`, a fit stops once the entropy has settled, even if its moments have not.
        """
        moving, never = free & (target > 0), free & (target <= 0)
        moving[:, 0] = True
        chosen = np.argsort(~moving, axis=1, kind="stable")[:, : max(moving.sum(axis=1).max(), 2)]
        is_used = np.take_along_axis(moving, chosen, axis=1)
        start, moments = (
            np.where(is_used, np.take_along_axis(values, chosen, axis=1), 0)
            for values in (independent_theta(self.basis, target), target)
        )
        offset = self.kernel.energies(np.where(never, _NEVER, 0)) if never.any() else None
        kernel = TableKernel(self.basis, offset=offset, free=np.where(is_used, chosen, -1))
        curvature = Fresh(chosen.shape[1], _MOST_EVALUATIONS)
        try:
            return minimise(
                kernel.evaluate, moments, start, curvature, entropy_only=not exact
            ).entropy
        except ConvergenceError:
            if len(target) == 1:
                return np.array([np.nan])
        alone = zip(target[:, None], free[:, None], strict=True)
        return np.hstack([self.entropies(*atom, exact) for atom in alone])


_features_of = functools.lru_cache(maxsize=256)(Features)


@functools.lru_cache(maxsize=1024)
def is_small(sizes: Shape, order: int) -> bool:
    """Return whether `submodel_entropies` suits models of these sizes and largest marginal."""
    if math.prod(sizes) > _MOST_CELLS or order >= len(sizes):
        return False
    return count_features(sizes, order) <= MOST_BATCHED_FEATURES


def submodel_entropies(
    sizes: Shape, order: int, models: Sequence[Sequence[Scope]], tables: np.ndarray
) -> np.ndarray:
    """Return H(MED) in nats for each table and its model, which is a list of marginals.

    `tables` is replicates × models × cells. The result is NaN where a fit did not converge.
    """
    features, data = _features_of(sizes, order), tables.reshape(-1, tables.shape[2])
    free = np.tile(features.inside(models), (len(tables), 1))
    step = BATCH_ENTRIES // max(data.shape[1], features.basis.n_features**2) + 1
    entropy = np.empty(len(data))
    by_size = np.argsort(free.sum(axis=1), kind="stable")  # so that little padding is needed
    for start in range(0, len(data), step):
        rows = by_size[start : start + step]
        recoded = reordered(data[rows], fullest_cell_first(features.basis, data[rows]))
        entropy[rows] = features.entropies(features.kernel.moments(recoded), free[rows], exact=True)
    return entropy.reshape(tables.shape[:2])


@functools.lru_cache(maxsize=1 << 12)
def _bits(scope: Scope) -> int:
    return sum(1 << variable for variable in scope)
