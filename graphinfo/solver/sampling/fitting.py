"""The fit: step towards the marginals, run longer as they come near, and stop when precise."""

import logging
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from ..._utils.errors import ConvergenceError, Hint
from ..._utils.progress import progress
from .atom import SampledAtom
from .chains import Chains, Run, Umbrella
from .encoding import Encoding, likely_configuration, recode
from .steps import ReweightedDual, Step
from .tree import Preconditioner, Tree

RELATIVE_ERROR = 0.003  # the standard error aimed at, as a share of the atom's information
ABSOLUTE_ERROR = 7e-4  # nats; and never less than this
LOOSEST_GAP = 5  # times the error aimed at, for a fit that runs out of work
LEAST_TRIPS = 8  # round trips by the median chain; every chain must make a quarter as many
CHAINS = 32
FIRST_UPDATES = 130_000_000  # single-variable updates in each early run, at most
MOST_UPDATES = 2 * 10**10  # in a whole fit, after which it settles or fails
MOST_STEPS = 100
KEPT_TERMS = 1.5e7  # in the energies of each kind of configuration kept from a run
BRIDGE_WITHIN = 4.0  # nats from the tree, past which the two overlap too little
DATA_ROWS = 4096
CELLS_AT_ONCE = 4_000_000

log = logging.getLogger(__name__)


class Estimate(NamedTuple):
    """A value and its standard error."""

    value: float
    error: float


class Diagnostics(NamedTuple):
    """What one run says about convergence, in nats. The entropy is about `dual - gap`."""

    dual: float
    gap: float  # noise inflates it and damping shrinks it, so all of it counts as error
    least_gap: float  # that the step before makes likely
    log_z: Estimate
    goal: float  # the standard error aimed at
    trips: np.ndarray  # by each chain

    def __str__(self) -> str:
        return (
            f"dual {self.dual:.5f} ± {self.log_z.error:.5f}, gap {self.gap:.5f}, "
            f"{self.trips.min()} to {self.trips.max()} round trips"
        )

    @property
    def error(self) -> float:
        """The standard error of the entropy."""
        return float(np.hypot(self.log_z.error, max(self.gap, self.least_gap)))

    @property
    def is_mixed(self) -> bool:
        """Whether the chains made enough round trips for the error to be trusted."""
        return bool(np.median(self.trips) >= LEAST_TRIPS and self.trips.min() >= LEAST_TRIPS / 4)

    def check(self) -> None:
        """Raise unless the error can be trusted, even if it is above the goal."""
        if not self.is_mixed:
            cause = (
                f"The chains did not mix: the slowest made {self.trips.min()} round trips between "
                f"modes and the median {np.median(self.trips):.0f}, where {LEAST_TRIPS // 4} and "
                f"{LEAST_TRIPS} are needed."
            )
        elif not self.gap <= LOOSEST_GAP * self.goal:
            cause = (
                "Sampling did not match the marginals: the entropy could still fall by about "
                f"{self.gap / np.log(2):.2g} bits, where {LOOSEST_GAP * self.goal / np.log(2):.2g} "
                "is allowed."
            )
        else:
            return
        raise ConvergenceError(
            f"{cause} This happens when couplings are very strong, or rows are few for the number "
            "of variables. Use fewer variables or states.",
            Hint("find a graph with small atoms", call="gi.learn_graph"),
        )


class Fit:
    """Minimises the dual, log Z − θ·μ, whose least value is the entropy sought."""

    def __init__(
        self,
        sizes: Sequence[int],
        pairs: Sequence[tuple[int, int]],
        tables: Sequence[np.ndarray],
        rows: np.ndarray,
        weights: np.ndarray | None,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        chances = None if weights is None else weights / weights.sum()
        rows = rows[:, rng.choice(rows.shape[1], DATA_ROWS, p=chances)].T.astype(np.int64)
        reference = likely_configuration(pairs, tables, rows)
        self.encoding = encoding = Encoding(sizes, pairs, tables, reference)
        self.rows, self.rng = recode(rows, reference), rng
        self.tree = Tree(encoding)
        self.preconditioner = Preconditioner(self.tree)
        flat = Umbrella(np.zeros(len(sizes) + 1), bottom=len(sizes), top=0).shifted(0.0)
        moves = self.tree.joint_moves(self.rows, rng)
        count = CHAINS if len(sizes) < 400 else CHAINS // 2  # round trips lengthen with size
        self.chains = Chains(encoding, moves, self.rows[:count], flat, rng, n_jobs)
        self.rejected: deque[np.ndarray] = deque(maxlen=4)  # configurations from failed steps
        self.damping = 0.01
        updates = max(encoding.n_indicators, 40)  # a sweep has some fixed cost
        self.sweeps = min(max(200_000, 40 * encoding.n_parameters), FIRST_UPDATES // updates)
        self.most_sweeps = MOST_UPDATES // updates
        self.steps = 0
        self.last_gap = 0.0  # times the sweeps that measured it
        self.upper_bound = np.inf  # on the entropy

    def solve(self) -> SampledAtom:
        """Return the fitted atom, or raise `ConvergenceError`."""
        logs = self.tree.logs()
        self.chains.tune(logs, self._tuning_sweeps)
        run, fraction = self._run(logs), 0.5
        with progress(f"Sampling an atom of {len(self.encoding.sizes):,} variables") as bar:
            while True:
                self.steps += 1
                dual = ReweightedDual(self.preconditioner, run, self.rejected, self.chains.n_jobs)
                step = dual.step(fraction, self.damping)
                found = self._diagnose(run, dual, step)
                log.debug("step %d: %d sweeps, %s", self.steps, self.sweeps, found)
                if (found.is_mixed and found.error <= found.goal) or self._is_spent:
                    break
                self._lengthen(dual, step, found)
                run, fraction = self._take(run, step)
                bar.set_postfix_str(f"error {found.error / np.log(2):.2g} bits", refresh=False)
                bar.update()
        found.check()
        mismatch = float(np.abs(dual.mismatch).max())
        entropy = float(found.dual - found.gap)
        return SampledAtom(
            entropy, found.error, mismatch, self.steps, run.logs, found.log_z.value, self.chains
        )

    @property
    def _is_spent(self) -> bool:
        return self.chains.sweeps > self.most_sweeps or self.steps >= MOST_STEPS

    @property
    def _tuning_sweeps(self) -> int:
        return min(self.sweeps // 16, 100_000)

    def _to_keep(self) -> np.ndarray:
        """Return how many configurations to keep at each level.

        Most are likely ones, the more so at high levels, which shape the dual most. The rest
        follow the umbrella. They cost far more terms each, so the two kinds have separate limits.
        """
        umbrella, parameters = self.chains.umbrella, self.encoding.n_parameters
        levels = np.arange(len(umbrella.profile))
        shares = np.array([softmax(umbrella.profile + np.log1p(levels)), umbrella.shares])
        wanted = min(max(30 * parameters, 20_000), self.sweeps / 3) * np.array([0.8, 0.2])
        affordable = max(KEPT_TERMS, 250 * parameters) / (shares @ self.encoding.terms_at(levels))
        return np.minimum(wanted, affordable) @ shares

    def _run(self, logs: np.ndarray) -> Run:
        return self.chains.run(logs, self.sweeps, self._to_keep())

    def _diagnose(self, run: Run, dual: ReweightedDual, step: Step) -> Diagnostics:
        log_z, gap = log_z_by_visits(self.encoding, run), step.gain
        mean_log_weight = run.logs @ self.encoding.target
        information = self.tree.independent_entropy - (log_z.value - mean_log_weight)
        goal = max(RELATIVE_ERROR * information, ABSOLUTE_ERROR)
        # Damping shrinks a step, and with it the gap that the step reveals.
        if gap < goal or self._is_spent:
            gap = dual.gap()
        # Where modes come and go the gap is erratic, so one small value is not believed at once.
        least_gap, self.last_gap = self.last_gap / self.sweeps / 2, gap * self.sweeps
        is_near_tree = information < self.tree.information + BRIDGE_WITHIN
        if is_near_tree and gap < 2 * goal < 4 * log_z.error:
            bridged = log_z_by_bridge(self.tree, run, log_z.value, self.sweeps // 16, self.rng)
            log_z = more_precise(log_z, bridged)
        value = float(log_z.value - mean_log_weight)
        found = Diagnostics(value, gap, least_gap, log_z, goal, run.trips)
        # Every dual is an upper bound, so a fit that has gone astray cannot pass for converged.
        if found.is_mixed:
            self.upper_bound = min(self.upper_bound, value + 4 * log_z.error)
        return found._replace(gap=max(gap, value - 4 * log_z.error - self.upper_bound))

    def _lengthen(self, dual: ReweightedDual, step: Step, found: Diagnostics) -> None:
        """Run longer once noise, and no longer distance, is what holds the fit back."""
        factors, goal = [1.0], found.goal
        if step.fraction == 1:  # keep the noise to a sixth of the gap
            factors.append(6 * dual.gap_from_noise() / max(found.gap, goal))
        if found.gap < 2 * np.clip(found.log_z.error, goal, 5 * goal):
            factors.append(2 * (found.log_z.error / goal) ** 2)
            if not found.is_mixed:
                factors.append(max(2 * LEAST_TRIPS / (np.median(found.trips) + 1), 2))
        self.sweeps = int(min(self.sweeps * min(max(factors), 4), self.most_sweeps / 3))

    def _take(self, run: Run, step: Step) -> tuple[Run, float]:
        """Apply a step and rerun the chains, returning the run and the next step's fraction.

        The step is rolled back if probability moves to levels that were not predicted.
        """
        chains, logs = self.chains, run.logs + step.logs
        is_stuck = run.trips == 0  # left in a mode that an earlier model had
        chains.states[is_stuck] = self.rng.choice(self.rows, is_stuck.sum())
        states, umbrella = chains.states, chains.umbrella
        chains.umbrella = expected = umbrella.shifted(step.shift)
        chains.tune(logs, self._tuning_sweeps)
        if not chains.umbrella.departs_from(expected):
            following = self._run(logs)
            if not chains.umbrella.departs_from(expected):
                self.damping /= 5 if step.fraction == 1 else 2
                return following, min(1.0, 2 * step.fraction)
        log.debug("rolled back: probability moved to levels that were not predicted")
        self.rejected.append(chains.run(logs, self._tuning_sweeps, self._to_keep() / 32).kept)
        self.damping = min(max(3 * self.damping, step.gain / 100), 0.3)
        chains.states, chains.umbrella = states, umbrella
        return run, 0.7 * step.fraction


def log_z_by_visits(encoding: Encoding, run: Run) -> Estimate:
    """Estimate Z as the reference configuration's weight over its probability."""
    error = _jackknife(run.profile(run.visits.sum(axis=0) - run.visits)[:, 0])
    profile = run.profile() if error < np.inf else run.umbrella.profile
    return Estimate(encoding.values(run.logs)[-1] - profile[0], error)


def log_z_by_bridge(
    tree: Tree, run: Run, guess: float, draws: int, rng: np.random.Generator
) -> Estimate:
    """Estimate log Z by bridge sampling from the tree (Meng and Wong 1996, Stat. Sin. 6, 831).

    This is far the better estimate where model and tree are alike. Any `guess` at log Z gives a
    valid one, and a close guess the least error.
    """
    encoding, chains, difference = tree.encoding, len(run.visits), run.logs - tree.logs()
    each = -(-draws // chains)
    balance = np.log(len(run.kept) / (each * chains))

    def log_odds(states: np.ndarray) -> np.ndarray:
        """Return the log odds that each configuration came from the chains, not the tree."""
        return encoding.log_weights(difference, states) - guess + balance

    parts = max(each * len(encoding.sizes) // CELLS_AT_ONCE, 1)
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


def more_precise(one: Estimate, other: Estimate) -> Estimate:
    """Return the more precise of two estimates. If they disagree, their distance is its error."""
    best = min(one, other, key=lambda estimate: estimate.error)
    distance = abs(one.value - other.value)
    if distance > 4 * np.hypot(one.error, other.error):
        return Estimate(best.value, distance)
    return best


def _jackknife(left_out: np.ndarray) -> float:
    """Return the standard error of an estimate, from its values with each chain left out."""
    if not np.isfinite(left_out).all():
        return np.inf
    return float(left_out.std() * np.sqrt(len(left_out) - 1))
