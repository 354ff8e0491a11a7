"""The fit: step towards the marginals, run longer as they come near, and stop when precise."""

import logging
from collections import deque
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from ..._utils.progress import progress
from .atom import SampledAtom
from .chains import CHAINS, Chains, Run, Umbrella
from .layout import Layout, likely_configuration, recode
from .normaliser import Estimate, better, by_bridge, by_visits
from .step import RADIUS, Step, Surrogate
from .tree import Tree, Whitening
from .verdict import LEAST_TRIPS, Verdict

RELATIVE_ERROR = 0.003  # the standard error aimed at, as a share of the atom's information
ABSOLUTE_ERROR = 7e-4  # nats; and never less than this
FIRST_UPDATES = 130_000_000  # single-variable updates in each early run, at most
MOST_UPDATES = 10**10  # in a whole fit, after which it settles or fails
MOST_STEPS = 100
KEPT_WORK = 3e7  # terms in the energies of the configurations kept from a run
BRIDGE_WITHIN = 4.0  # nats from the tree, past which the two overlap too little
DATA_ROWS = 4096

log = logging.getLogger(__name__)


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
        self.layout = layout = Layout(
            sizes, pairs, tables, likely_configuration(pairs, tables, rows)
        )
        self.rows, self.rng = recode(rows, layout.reference), rng
        self.tree = Tree(layout)
        self.whitening = Whitening(self.tree)
        flat = Umbrella(np.zeros(len(sizes) + 1), bottom=len(sizes), top=0).shifted(0.0)
        swaps = self.tree.swaps(self.rows, rng)
        count = CHAINS if len(sizes) < 400 else CHAINS // 2  # round trips lengthen with size
        self.chains = Chains(layout, swaps, self.rows[:count], flat, rng, n_jobs)
        self.logs = self.tree.logs()
        self.failures: deque[np.ndarray] = deque(maxlen=4)
        self.caution = 0.01
        units = max(layout.n_units, 40)  # a sweep has some fixed cost
        self.sweeps = min(max(200_000, 60 * layout.n_parameters), FIRST_UPDATES // units)
        self.budget = MOST_UPDATES // units
        self.last: Step | None = None
        self.steps = 0
        self.recent = 0.0  # the last gap, times the sweeps that measured it

    def solve(self) -> SampledAtom:
        model = self.layout.model(self.logs)
        self.chains.tune(model, self._brief)
        run, fraction = self._run(model), 0.5
        with progress(f"Sampling an atom of {len(self.layout.sizes):,} variables") as bar:
            while True:
                self.steps += 1
                step = self._step(run, fraction, self.caution, self.failures)
                verdict = self._judge(run, step)
                log.debug("step %d: %d sweeps, %s", self.steps, self.sweeps, verdict)
                if verdict.is_precise or self._is_spent:
                    break
                self._lengthen(run, step, verdict)
                run, fraction = self._advance(run, step)
                bar.set_postfix_str(f"error {verdict.error / np.log(2):.2g} bits", refresh=False)
                bar.update()
        verdict.check()
        entropy = Estimate(float(verdict.dual - verdict.gap), verdict.error)
        return SampledAtom.from_run(self.chains, run, verdict.partition.value, entropy, self.steps)

    @property
    def _is_spent(self) -> bool:
        return self.chains.sweeps > self.budget or self.steps >= MOST_STEPS

    @property
    def _brief(self) -> int:
        """The length of a run that only tunes the umbrella."""
        return min(self.sweeps // 16, 100_000)

    def _keep(self) -> np.ndarray:
        """How many configurations to keep at each level: high ones shape the dual the most."""
        umbrella = self.chains.umbrella
        levels = np.arange(len(umbrella.profile))
        keep = 0.8 * softmax(umbrella.profile + np.log1p(levels)) + 0.2 * umbrella.shares
        wanted = min(max(30 * self.layout.n_parameters, 20_000), self.sweeps / 3)
        return keep * min(wanted, KEPT_WORK / (keep @ self.layout.work(levels)))

    def _run(self, model: np.ndarray) -> Run:
        return self.chains.run(model, self.sweeps, self._keep())

    def _step(
        self, run: Run, fraction: float, caution: float, strays: Sequence[np.ndarray] = ()
    ) -> Step:
        return Surrogate(self.layout, self.whitening, run, strays, caution).step(fraction)

    def _judge(self, run: Run, step: Step) -> Verdict:
        partition, gap = by_visits(run), step.gain
        offset = run.model[-1] - self.logs @ self.layout.target
        information = self.tree.independent_entropy - partition.value - offset
        goal = max(RELATIVE_ERROR * information, ABSOLUTE_ERROR)
        # Caution shrinks a step, and with it the gap that the step reveals.
        if gap < goal or self._is_spent:
            gap = self._step(run, 1.0, caution=0.0).gain
        # Where modes come and go the gap is erratic, so one small value is not believed at once.
        doubt, self.recent = self.recent / self.sweeps / 2, gap * self.sweeps
        near_tree = information < self.tree.information + BRIDGE_WITHIN
        if near_tree and gap < 2 * goal < 4 * partition.error:
            bridged = by_bridge(self.tree, run, partition.value, self.sweeps // 16, self.rng)
            partition = better(partition, bridged)
        return Verdict(float(partition.value + offset), gap, doubt, partition, goal, run.trips)

    def _lengthen(self, run: Run, step: Step, verdict: Verdict) -> None:
        """Run longer once noise, and no longer distance, is what holds the fit back."""
        factors, last, goal = [1.0], self.last, verdict.goal
        if step.fraction == 1 and verdict.gap > goal / 2:
            # Even independent sweeps leave a gap of parameters / (2 × sweeps).
            factors.append(3 * self.layout.n_parameters / max(verdict.gap, goal) / self.sweeps)
            # A step that followed noise leaves no slope in its own direction.
            if last and step.gain > last.gain / 2 and step.mismatch @ last.logs > -last.gain / 4:
                factors.append(np.clip(step.gain / goal, 2, 4))
        if verdict.gap < 2 * np.clip(verdict.partition.error, goal, 5 * goal):
            factors.append(2 * (verdict.partition.error / goal) ** 2)
            if not verdict.is_mixed:
                factors.append(max(2 * LEAST_TRIPS / (np.median(run.trips) + 1), 2))
        self.sweeps = int(min(self.sweeps * min(max(factors), 4), self.budget / 3))

    def _advance(self, run: Run, step: Step) -> tuple[Run, float]:
        """Take a step, unless it raises an unforeseen mode. Also gives the next step's fraction."""
        chains, model = self.chains, self.layout.model(self.logs + step.logs)
        stuck = run.trips == 0
        chains.states[stuck] = self.rng.choice(self.rows, stuck.sum())
        states, umbrella = chains.states, chains.umbrella
        chains.umbrella = expected = umbrella.shifted(step.shift)
        chains.tune(model, self._brief)
        if not chains.umbrella.surprises(expected):
            following = self._run(model)
            if not chains.umbrella.surprises(expected):
                self.logs, self.last = self.logs + step.logs, step
                self.caution *= 0.5 if step.fraction < 1 else min(0.2, self.caution**0.3)
                return following, min(1.0, (RADIUS / step.gain) ** 0.5, 2 * step.fraction)
        log.debug("the step raised an unforeseen mode")
        self.failures.append(chains.run(model, self._brief, self._keep() / 32).kept)
        self.caution = min(max(3 * self.caution, step.gain / 100), 0.3)
        chains.states, chains.umbrella, self.last = states, umbrella, None
        return run, 0.7 * step.fraction
