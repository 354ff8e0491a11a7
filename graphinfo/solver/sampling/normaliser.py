"""Two estimates of log Z, which is measured from the reference configuration's weight."""

from typing import NamedTuple

import numpy as np

from .chains import Run
from .tree import Tree


class Estimate(NamedTuple):
    value: float
    error: float


def by_visits(run: Run) -> Estimate:
    """Z is one over the reference configuration's probability. Its error is a jackknife's."""
    without = run.profile(run.visits.sum(axis=0) - run.visits)[:, 0]
    if not np.isfinite(without).all():
        return Estimate(-run.umbrella.profile[0], np.inf)
    return Estimate(-run.profile()[0], without.std() * np.sqrt(len(without) - 1))


def log_partition(tree: Tree, run: Run, rng: np.random.Generator) -> Estimate:
    return by_visits(run)
