"""Independent Markov chains, under an umbrella that spreads them over all levels.

A configuration's level is the number of variables in which it differs from the reference.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import log_softmax, logsumexp

from . import kernels
from .encoding import STATE, Encoding
from .kernels import LONGEST_JUMP, JointMoves, Schedule, Tally, in_threads

UPDATES_PER_CALL = 5_000_000  # compiled code cannot be interrupted, so each call is brief
DEEP = 30.0  # nats below the likeliest level, past which the umbrella thins out
STEEPEST = 2.0  # nats per level: the most that it pushes there
NEGLIGIBLE = 1e-5  # round trips need not reach a tail this light


@dataclass(frozen=True)
class Umbrella:
    """A bias on the level, built from an estimate of each level's log probability.

    Chains spend half their time as the model would, and the rest spread over all levels. So they
    cross between modes, find rare ones, and visit the reference configuration. This is umbrella
    sampling (Torrie and Valleau 1977, J. Comput. Phys. 23, 187).
    """

    profile: np.ndarray
    bottom: int  # the levels known about; empty cells can put those above `top` out of reach
    top: int

    @property
    def highest(self) -> int:
        """The highest level that matters."""
        tail = np.cumsum(np.exp(self.profile)[::-1])[::-1]
        return min(int(np.flatnonzero(tail > NEGLIGIBLE)[-1]), self.top)

    @property
    def log_flat(self) -> np.ndarray:
        """A distribution over levels that is flat up to `highest`, and then falls slowly."""
        depth = self.profile.max() - self.profile
        depth[: self.highest + 1] = 0
        # Forcing chains up a steep slope jams them against the empty cells.
        too_steep = np.maximum(-np.diff(self.profile, prepend=0) - STEEPEST, 0) * (depth > DEEP)
        return log_softmax(-np.cumsum(too_steep) - 2 * np.log1p(depth / DEEP))

    @property
    def shares(self) -> np.ndarray:
        """The share of time that each level is meant to get."""
        return np.exp(self.profile + self.bias)

    @property
    def bias(self) -> np.ndarray:
        """What is added to the log probability of a configuration at each level."""
        return np.logaddexp(0, self.log_flat - self.profile) - np.log(2)

    def shifted(self, change: np.ndarray | float) -> "Umbrella":
        """Return the umbrella for a profile that has changed by `change`."""
        return Umbrella(log_softmax(self.profile + change), self.bottom, self.top)

    def departs_from(self, expected: "Umbrella") -> bool:
        """Return whether much of the probability lies on levels where it was not expected."""
        return bool(np.exp(self.profile) @ (self.profile - expected.profile) > 1)

    def retuned(self, updates: np.ndarray, jumps: np.ndarray) -> "Umbrella":
        """Return the umbrella corrected by detailed balance between the rates of observed jumps.

        Unlike a histogram, this needs no equilibrium between distant levels. It is transition
        matrix Monte Carlo (Wang and Swendsen 2002, J. Stat. Phys. 106, 245).
        """
        size, log_shares = len(self.profile), self.profile + self.bias
        low, rise = np.indices((size, LONGEST_JUMP)).reshape(2, -1)
        low, high = low[low + rise + 1 < size], (low + rise + 1)[low + rise + 1 < size]
        up, down = jumps[low, LONGEST_JUMP + high - low], jumps[high, LONGEST_JUMP + low - high]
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
        bottom, top = min(visited[0], self.bottom), max(visited[-1], self.highest)
        nearest = np.clip(np.arange(size), bottom, top)
        fall = min(1, 200 / size) * np.abs(np.arange(size) - nearest)
        profile = np.minimum(profile, profile[nearest] - fall)
        return Umbrella(log_softmax(profile), bottom, top)


class Sampler(NamedTuple):
    """All that a chain needs to run."""

    pattern: kernels.Pattern
    values: np.ndarray
    moves: JointMoves
    schedule: Schedule

    def advance(
        self, state: np.ndarray, sweeps: int, rng: np.random.Generator, room: int = 0
    ) -> Tally:
        """Run on from `state`, in place, and return a tally with up to `room` configurations."""
        levels = len(state) + 1
        tally = Tally(
            np.zeros(len(self.values)),
            np.zeros(levels, np.int64),
            np.zeros(levels, np.int64),
            np.zeros((levels, 2 * LONGEST_JUMP + 1), np.int64),
            np.empty((room, len(state)), STATE),
            np.zeros(3, np.int64),
        )
        stride = UPDATES_PER_CALL // (len(self.pattern.diagonal) + 10)
        for done in range(0, sweeps, stride):
            kernels.advance(*self, state, min(stride, sweeps - done), tally, rng)
        return tally._replace(kept=tally.kept[: tally.counters[kernels.KEPT]])


@dataclass(frozen=True)
class Run:
    """What the chains saw under the model `logs`."""

    logs: np.ndarray
    umbrella: Umbrella
    moments: np.ndarray  # by chain
    visits: np.ndarray  # by chain and level
    trips: np.ndarray  # by chain
    kept: np.ndarray  # configurations, as rows
    kept_by: np.ndarray  # the chain that each came from
    kept_weights: np.ndarray  # which undo the umbrella and the uneven keeping

    def profile(self, visits: np.ndarray | None = None) -> np.ndarray:
        """Return each level's log probability under the model itself."""
        visits = self.visits.sum(axis=0) if visits is None else visits
        with np.errstate(divide="ignore"):
            logs = np.log(visits) - self.umbrella.bias
        return logs - logsumexp(logs, axis=-1, keepdims=True)


@dataclass
class Chains:
    """Chains that persist from one model to the next, retuning their umbrella as they run."""

    encoding: Encoding
    moves: JointMoves
    states: np.ndarray
    umbrella: Umbrella
    rng: np.random.Generator
    n_jobs: int | None
    sweeps: int = 0  # made so far

    def run(self, logs: np.ndarray, sweeps: int, keep: np.ndarray | None = None) -> Run:
        """Run for `sweeps` in all, keeping about `keep[k]` configurations of each level k."""
        umbrella, each = self.umbrella, -(-sweeps // len(self.states))
        bias, shares = umbrella.bias, umbrella.shares
        if keep is None:
            keep = tallied = weight = np.zeros_like(bias)
        else:
            # Configurations of negligible weight cost the most to count, so most are skipped.
            weight = np.exp(np.minimum(-bias, 300))
            tallied = np.clip(weight * 100, 1e-3, 1)
            weight /= tallied
        chances = keep / (sweeps * shares + 1e-300)
        schedule = Schedule(bias, tallied, weight, chances, umbrella.highest)
        sampler = Sampler(
            self.encoding.pattern, self.encoding.chain_values(logs), self.moves, schedule
        )
        burn_in = sampler._replace(schedule=schedule._replace(tallied=np.zeros_like(bias)))
        room = int(min(each, 4 * keep.sum() / len(self.states) + 16))

        def run_chain(state: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, Tally]:
            state = state.copy()
            burn_in.advance(state, each // 8, rng)
            return state, sampler.advance(state, each, rng, room)

        tasks = list(zip(self.states, self.rng.spawn(len(self.states)), strict=True))
        states, tallies = zip(*in_threads(run_chain, tasks, self.n_jobs), strict=True)
        moments, visits, updates, jumps, kept, counters = zip(*tallies, strict=True)
        self.sweeps += sweeps
        self.states = np.array(states)
        self.umbrella = umbrella.retuned(np.sum(updates + visits, axis=0), np.sum(jumps, axis=0))
        rows = np.vstack(kept)
        levels = np.count_nonzero(rows, axis=1)
        return Run(
            logs,
            umbrella,
            np.array(moments),
            np.array(visits),
            np.array(counters)[:, kernels.TRIPS],
            rows,
            np.repeat(np.arange(len(kept)), [len(part) for part in kept]),
            np.exp(-bias[levels]) / np.minimum(chances[levels], 1),
        )

    def tune(self, logs: np.ndarray, sweeps: int, rounds: int = 30) -> None:
        """Make short runs until the umbrella settles on the levels that matter."""
        for _ in range(rounds):
            run = self.run(logs, sweeps)
            before, visits = run.umbrella, run.visits.sum(axis=0)
            highest = max(before.highest, self.umbrella.highest)
            moved = np.ptp((self.umbrella.profile - before.profile)[: highest + 1])
            if moved < 3 and np.minimum(visits / visits.sum(), before.shares).sum() > 0.7:
                return
