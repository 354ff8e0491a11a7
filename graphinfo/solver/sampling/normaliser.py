"""Two estimates of log Z, the total weight over that of the reference configuration.

Errors come from leaving out each chain in turn.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .chains import Run
from .tree import Tree

CELLS_AT_ONCE = 4_000_000


class Estimate(NamedTuple):
    value: float
    error: float


def _jackknife(left_out: np.ndarray) -> float:
    if not np.isfinite(left_out).all():
        return np.inf
    return float(left_out.std() * np.sqrt(len(left_out) - 1))


def by_visits(run: Run) -> Estimate:
    """Z is one over the reference configuration's probability."""
    error = _jackknife(run.profile(run.visits.sum(axis=0) - run.visits)[:, 0])
    return Estimate(-(run.profile() if error < np.inf else run.umbrella.profile)[0], error)


def by_bridge(tree: Tree, run: Run, guess: float, draws: int, rng: np.random.Generator) -> Estimate:
    """Bridge sampling between the model and the tree: far the better where the two are alike.

    Any `guess` at log Z gives a valid estimate, and a close one the least error.
    """
    layout, chains = tree.layout, len(run.visits)
    of_tree = layout.values(tree.logs())
    each = -(-draws // chains)
    balance = np.log(len(run.kept) / (each * chains))

    def log_odds(states: np.ndarray) -> np.ndarray:
        """That each configuration came from the chains and not from the tree."""
        return layout.energies(run.model - of_tree, states) - of_tree[-1] - guess + balance

    parts = max(each * len(layout.sizes) // CELLS_AT_ONCE, 1)
    forward = [
        np.mean([expit(log_odds(tree.sample(each // parts, rng))).mean() for _ in range(parts)])
        for _ in range(chains)
    ]
    backward = np.bincount(run.kept_by, run.kept_weights * expit(-log_odds(run.kept)), chains)
    sums = np.array([forward, backward, np.bincount(run.kept_by, run.kept_weights, chains)])
    total = sums.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = [1, -1, 1] @ np.log(np.hstack([total, total - sums]))
    return Estimate(guess - balance + logs[0] - np.log(chains), _jackknife(logs[1:]))


def better(one: Estimate, other: Estimate) -> Estimate:
    """The more precise of two estimates. If they disagree, its error becomes their distance."""
    best = min(one, other, key=lambda estimate: estimate.error)
    distance = abs(one.value - other.value)
    if distance > 4 * np.hypot(one.error, other.error):
        return Estimate(best.value, distance)
    return best
