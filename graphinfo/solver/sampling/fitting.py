"""The fit: step towards the marginals, run longer as they come near, and stop when precise."""

import logging
from collections import deque
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from ...base.errors import ConvergenceError
from ...base.progress import progress
from .atom import SampledAtom
from .chains import CHAINS, Chains, Run, Umbrella
from .layout import Layout, recode
from .normaliser import Estimate, log_partition
from .step import RADIUS, Source, Step, Surrogate
from .tree import Tree, Whitening

RELATIVE_ERROR = 0.002  # the standard error aimed at, as a share of the atom's information
ABSOLUTE_ERROR = 5e-4  # nats; and never less than this
MOST_UPDATES = 8e9  # single-variable updates in a fit, after which it settles or fails
MOST_STEPS = 150
LEAST_TRIPS = 8  # round trips by the median chain; every chain must make a quarter as many
KEPT_WORK = 3e7  # terms in the energies of the configurations kept from a run
DATA_ROWS = 4096

log = logging.getLogger(__name__)


def typical_row(rows: np.ndarray) -> np.ndarray:
    """The row whose states are commonest. Being observed, it lies in no empty cell."""
    scores = sum(np.log(np.bincount(column)[column]) for column in rows.T)
    return rows[np.argmax(scores)]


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
        self.layout = layout = Layout(sizes, pairs, tables, typical_row(rows))
        self.rows, self.rng = recode(rows, layout.reference), rng
        self.tree = Tree(layout)
        self.whitening = Whitening(self.tree)
        flat = Umbrella(np.zeros(len(sizes) + 1)).shifted(0.0)
        swaps = self.tree.swaps(self.rows, rng)
        self.chains = Chains(layout, swaps, self.rows[:CHAINS], flat, rng, n_jobs)
        self.logs = self.tree.logs()
        self.failures: deque[Source] = deque(maxlen=8)
        self.sweeps = max(100_000, 30 * layout.n_parameters)
        self.budget = MOST_UPDATES / max(layout.n_units, 40)

    def solve(self) -> SampledAtom:
        model = self.layout.model(self.logs)
        self.chains.tune(model, self._brief)
        run = self._run(model)
        fraction, gain = 0.5, np.inf
        with progress(f"Sampling an atom of {len(self.layout.sizes):,} variables") as bar:
            for steps in range(1, MOST_STEPS + 1):
                step = self._surrogate(run).step(fraction)
                partition = log_partition(self.tree, run, self.rng)
                entropy = self._entropy(run, partition, step.gain)
                information = self.tree.independent_entropy - entropy.value
                goal = max(RELATIVE_ERROR * information, ABSOLUTE_ERROR)
                log.debug(
                    "step %d: %d sweeps, information %.5f ± %.5f nats, gain %.5f, %d+ round trips",
                    *(steps, self.sweeps, information, entropy.error, step.gain, run.trips.min()),
                )
                spent = self.chains.sweeps > self.budget or steps == MOST_STEPS
                if spent or (entropy.error <= goal and _mixed(run)):
                    break
                self._lengthen(run, step, gain, partition.error, goal)
                run, fraction = self._advance(run, step)
                gain = step.gain
                bar.set_postfix_str(f"error {entropy.error / np.log(2):.2g} bits", refresh=False)
                bar.update()
        _check(run, step, goal)
        return SampledAtom.from_run(self.chains, run, partition.value, entropy, steps)

    @property
    def _brief(self) -> int:
        return min(self.sweeps // 16, 50_000)

    def _keep(self, scale: float = 1.0) -> np.ndarray:
        """How many configurations to keep at each level: high ones shape the dual the most."""
        umbrella = self.chains.umbrella
        levels = np.arange(len(umbrella.profile))
        keep = 0.8 * softmax(umbrella.profile + np.log1p(levels)) + 0.2 * umbrella.shares
        wanted = min(max(30 * self.layout.n_parameters, 10_000), self.sweeps / 3)
        return scale * keep * min(wanted, KEPT_WORK / (keep @ self.layout.work(levels)))

    def _run(self, model: np.ndarray) -> Run:
        return self.chains.run(model, self.sweeps, self._keep())

    def _surrogate(self, run: Run) -> Surrogate:
        profile = np.where(np.isfinite(run.profile()), run.profile(), run.umbrella.profile)
        own = Source(run.model, profile, run.kept)
        return Surrogate(self.layout, self.whitening, run, [own, *self.failures])

    def _entropy(self, run: Run, partition: Estimate, gain: float) -> Estimate:
        """The dual exceeds its minimum by between nothing and `gain`, which noise inflates."""
        dual = partition.value + run.model[-1] - self.logs @ self.layout.target
        return Estimate(float(dual - gain / 2), float(np.hypot(partition.error, gain / 2)))

    def _lengthen(self, run: Run, step: Step, last_gain: float, noise: float, goal: float) -> None:
        """Run longer once noise, and no longer distance, is what holds the fit back."""
        factor = 1.0
        if step.fraction == 1:
            factor = max(2.0 if step.gain > last_gain / 2 else 1.0, factor)
            factor = max(4 * self.layout.n_parameters / step.gain / self.sweeps, factor)
            factor = min(factor, max(1.0, 2 * step.gain / goal))
        if step.gain < 4 * max(goal, noise):
            trips = (LEAST_TRIPS + 1) / (np.median(run.trips) + 1)
            factor = max(
                factor, 1.5 * (noise / goal) ** 2, 1.0 if _mixed(run) else max(2 * trips, 2)
            )
        self.sweeps = int(min(self.sweeps * min(factor, 4), self.budget / 2))

    def _advance(self, run: Run, step: Step) -> tuple[Run, float]:
        """Take a step, unless it raises an unforeseen mode. Also gives the next step's fraction."""
        chains, model = self.chains, self.layout.model(self.logs + step.logs)
        states, umbrella = chains.states, chains.umbrella
        chains.umbrella = expected = umbrella.shifted(step.shift)
        chains.tune(model, self._brief)
        if not chains.umbrella.surprises(expected):
            following = self._run(model)
            if not chains.umbrella.surprises(expected):
                self.logs = self.logs + step.logs
                return following, min(1.0, (RADIUS / step.gain) ** 0.5, 2 * step.fraction)
        log.debug("a step of %.2f raised an unforeseen mode", step.fraction)
        failed = chains.run(model, self._brief, self._keep(1 / 16))
        self.failures.append(Source(model, chains.umbrella.profile, failed.kept))
        chains.states, chains.umbrella = states, umbrella
        return run, 0.7 * step.fraction


def _mixed(run: Run) -> bool:
    return bool(np.median(run.trips) >= LEAST_TRIPS and run.trips.min() >= LEAST_TRIPS / 4)


def _check(run: Run, step: Step, goal: float) -> None:
    advice = (
        "This happens when couplings are very strong, or rows are few for the number of variables. "
        "Use fewer variables, or let `learn_graph` find a graph with small atoms."
    )
    if not _mixed(run):
        raise ConvergenceError(
            f"The chains did not mix: the slowest made {run.trips.min()} round trips between "
            f"modes and the median {np.median(run.trips):.0f}, where {LEAST_TRIPS // 4} and "
            f"{LEAST_TRIPS} are needed. {advice}"
        )
    if step.fraction < 1 or step.gain > 10 * goal:
        raise ConvergenceError(
            "Sampling did not match the marginals: the entropy could still fall by about "
            f"{step.gain / np.log(2):.2g} bits, where {10 * goal / np.log(2):.2g} is allowed. "
            + advice
        )
