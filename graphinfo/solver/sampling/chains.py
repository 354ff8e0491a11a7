"""Independent Markov chains under an umbrella that spreads them over all levels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import log_softmax, logsumexp

from ..._utils.parallel import spread
from . import kernels
from .kernels import REACH, Schedule, Swaps, Tally
from .layout import STATE, Layout

CHAINS = 32
UPDATES_PER_CALL = 2_000_000  # compiled code cannot be interrupted, so each call is brief
WORTH_SPREADING = 50_000_000  # updates in a run, below which workers cost more than they save
DEEP = 30.0  # nats below the likeliest level, past which the umbrella thins out
STEEPEST = 2.0  # nats a level: the most that it pushes there
NEGLIGIBLE = 1e-5  # round trips need not reach a tail this light


@dataclass(frozen=True)
class Umbrella:
    """A bias on the level, built from an estimate of each level's log probability.

    Chains spend half their time as the model would, and the rest spread over all levels. So they
    cross between modes, find rare ones, and visit the reference configuration.
    """

    profile: np.ndarray
    bottom: int  # the levels known about; empty cells can put those above `top` out of reach
    top: int

    @property
    def far(self) -> int:
        """The highest level that matters."""
        tail = np.cumsum(np.exp(self.profile)[::-1])[::-1]
        return min(int(np.flatnonzero(tail > NEGLIGIBLE)[-1]), self.top)

    @property
    def log_wide(self) -> np.ndarray:
        """A distribution over levels that is flat up to `far`, and then falls slowly."""
        depth = self.profile.max() - self.profile
        depth[: self.far + 1] = 0
        # Forcing chains up a steep slope jams them against the empty cells.
        too_steep = np.maximum(-np.diff(self.profile, prepend=0) - STEEPEST, 0) * (depth > DEEP)
        return log_softmax(-np.cumsum(too_steep) - 2 * np.log1p(depth / DEEP))

    @property
    def shares(self) -> np.ndarray:
        """The share of time that each level is meant to get."""
        return np.exp(self.profile + self.bias)

    @property
    def bias(self) -> np.ndarray:
        return np.logaddexp(0, self.log_wide - self.profile) - np.log(2)

    def shifted(self, change: np.ndarray | float) -> "Umbrella":
        return Umbrella(log_softmax(self.profile + change), self.bottom, self.top)

    def surprises(self, expected: "Umbrella") -> bool:
        """Whether much of the probability lies on levels where it was not expected."""
        return bool(np.exp(self.profile) @ (self.profile - expected.profile) > 1)

    def retuned(self, updates: np.ndarray, jumps: np.ndarray) -> "Umbrella":
        """Correct the profile by detailed balance between the rates of observed jumps.

        Unlike a histogram, this needs no equilibrium between distant levels.
        """
        size, log_shares = len(self.profile), self.profile + self.bias
        low, rise = np.indices((size, REACH)).reshape(2, -1)
        low, high = low[low + rise + 1 < size], (low + rise + 1)[low + rise + 1 < size]
        up, down = jumps[low, REACH + high - low], jumps[high, REACH + low - high]
        seen = (up + down > 0) & (updates[low] > 0) & (updates[high] > 0)
        low, high, up, down = low[seen], high[seen], up[seen] + 0.5, down[seen] + 0.5
        excess = (
            np.log(up / down * updates[high] / updates[low]) + log_shares[low] - log_shares[high]
        )

        identity = sparse.eye_array(size, format="csr")
        links, slopes = identity[high] - identity[low], identity[1:] - identity[:-1]
        bends = slopes[1:] - slopes[:-1]  # a smoothness prior carries the trend to unseen levels
        trusted = links.T @ sparse.diags_array(up * down / (up + down))
        normal = trusted @ links + bends.T @ bends + 1e-3 * slopes.T @ slopes
        normal += identity[[0]].T @ identity[[0]]
        # Over many levels chains lag behind the umbrella, and a whole correction overshoots.
        damping = np.clip(200 / size, 0.4, 1)
        profile = self.profile + damping * spsolve(normal.tocsc(), trusted @ excess)

        # Beyond the levels known, a falling profile draws chains out to look.
        visited = np.flatnonzero(updates).tolist()
        bottom, top = min(visited[0], self.bottom), max(visited[-1], self.far)
        nearest = np.clip(np.arange(size), bottom, top)
        fall = min(1, 200 / size) * np.abs(np.arange(size) - nearest)
        profile = np.minimum(profile, profile[nearest] - fall)
        return Umbrella(log_softmax(profile), bottom, top)


class Sampler(NamedTuple):
    """All that a chain needs to run."""

    wiring: kernels.Wiring
    model: np.ndarray
    swaps: Swaps
    schedule: Schedule

    def empty_tally(self, room: int) -> Tally:
        levels = len(self.schedule.bias)
        return Tally(
            np.zeros(len(self.model)),
            np.zeros(levels, np.int64),
            np.zeros(levels, np.int64),
            np.zeros((levels, 2 * REACH + 1), np.int64),
            np.empty((room, levels - 1), STATE),
            np.zeros(3, np.int64),
        )

    def advance(
        self, state: np.ndarray, sweeps: int, tally: Tally, rng: np.random.Generator
    ) -> None:
        units = len(self.wiring.diagonal)
        scratch = np.empty(len(state) + 1, np.uint32), np.zeros(units), np.empty(units)
        stride = max(UPDATES_PER_CALL // (units + 10), 1)
        for done in range(0, sweeps, stride):
            kernels.advance(*self, state, min(stride, sweeps - done), tally, rng, *scratch)


def _run_chain(
    shared: tuple[Sampler, int, int, int], task: tuple[np.ndarray, np.random.Generator]
) -> tuple[np.ndarray, Tally]:
    sampler, burn, sweeps, room = shared
    state, rng = task[0].copy(), task[1]
    sampler.advance(state, burn, sampler.empty_tally(0), rng)
    tally = sampler.empty_tally(room)
    sampler.advance(state, sweeps, tally, rng)
    return state, tally._replace(kept=tally.kept[: tally.counters[kernels.KEPT]].copy())


@dataclass(frozen=True)
class Run:
    """What the chains saw. Arrays have one row a chain, except `kept`, whose rows are states."""

    model: np.ndarray
    umbrella: Umbrella
    moments: np.ndarray
    visits: np.ndarray
    trips: np.ndarray
    kept: np.ndarray
    kept_by: np.ndarray
    kept_weights: np.ndarray

    def profile(self, visits: np.ndarray | None = None) -> np.ndarray:
        """Each level's log probability under the model itself."""
        visits = self.visits.sum(axis=0) if visits is None else visits
        with np.errstate(divide="ignore"):
            logs = np.log(visits) - self.umbrella.bias
        return logs - logsumexp(logs, axis=-1, keepdims=True)


class Chains:
    """Chains that persist from one model to the next, retuning their umbrella as they run."""

    def __init__(
        self,
        layout: Layout,
        swaps: Swaps,
        states: np.ndarray,
        umbrella: Umbrella,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        self.layout, self.swaps, self.states, self.umbrella = layout, swaps, states, umbrella
        self.rng, self.n_jobs = rng, n_jobs
        self.sweeps = 0

    def run(self, model: np.ndarray, sweeps: int, keep: np.ndarray | None = None) -> Run:
        """Run for `sweeps` in all, keeping about `keep[k]` configurations of each level k."""
        umbrella, each = self.umbrella, -(-sweeps // len(self.states))
        bias, shares = umbrella.bias, umbrella.shares
        if keep is None:
            keep = count = weight = np.zeros_like(bias)
        else:
            # Configurations of negligible weight are the dearest to count, so most are skipped.
            weight = np.exp(np.minimum(-bias, 300))
            count = np.clip(weight * 100, 1e-3, 1)
            weight /= count
        schedule = Schedule(bias, count, weight, keep / (sweeps * shares + 1e-300), umbrella.far)
        sampler = Sampler(self.layout.wiring, model, self.swaps, schedule)
        room = int(min(each, 4 * keep.sum() / len(self.states) + 16))
        tasks = list(zip(self.states, self.rng.spawn(len(self.states)), strict=True))
        n_jobs = self.n_jobs if sweeps * self.layout.n_units > WORTH_SPREADING else 1
        shared = (sampler, each // 8, each, room)
        ends = spread(_run_chain, shared, tasks, n_jobs=n_jobs, description="Running chains")

        self.sweeps += sweeps
        self.states = np.array([state for state, _ in ends])
        moments, visits, updates, jumps, kept, counters = zip(*(t for _, t in ends), strict=True)
        dwelling = np.sum([updates, visits], axis=(0, 1))
        self.umbrella = umbrella.retuned(dwelling, np.sum(jumps, axis=0))
        levels = np.count_nonzero(np.vstack(kept), axis=1)
        return Run(
            model,
            umbrella,
            np.array(moments),
            np.array(visits),
            np.array(counters)[:, kernels.TRIPS],
            np.vstack(kept),
            np.repeat(np.arange(len(kept)), [len(rows) for rows in kept]),
            np.exp(-bias[levels]) / np.minimum(schedule.keep[levels], 1),
        )

    def tune(self, model: np.ndarray, sweeps: int, rounds: int = 30) -> None:
        """Make short runs until the umbrella settles on the levels that matter."""
        for _ in range(rounds):
            run = self.run(model, sweeps)
            before, visits = run.umbrella, run.visits.sum(axis=0)
            far = max(before.far, self.umbrella.far)
            moved = np.ptp((self.umbrella.profile - before.profile)[: far + 1])
            if moved < 3 and np.minimum(visits / visits.sum(), before.shares).sum() > 0.7:
                return
