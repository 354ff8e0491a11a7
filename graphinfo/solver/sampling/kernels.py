"""The compiled loops: Markov chain sweeps, and energies and moments of many configurations.

An *indicator* stands for one state of one variable, other than its reference state, and a
configuration's *level* is its number of active indicators. Parameters and moments share one
symmetric sparse matrix over indicators, with fields and means on the diagonal. Moments fill its
upper triangle only.

Inner loops call closures, never other compiled functions: numba counts references to each array
that is passed, which would treble the cost of a sweep and make threads wait for each other.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import joblib
import numpy as np
from numba import njit

Result = TypeVar("Result")

FORBIDDEN = -1e5  # stands for a log weight of −∞: being finite, it can be subtracted again
LONGEST_JUMP = 8  # changes of level up to this size are counted, to tune the umbrella
NOISE_BLOCK = 4096  # random numbers drawn at once
TRIPS, HAS_RISEN, KEPT = range(3)
ONE = np.uint64(1)  # numba would make a float of an unsigned index plus a signed 1


class Pattern(NamedTuple):
    """Which indicators exist and interact. Unsigned indices spare numba a test on each use."""

    first: np.ndarray  # state a > 0 of variable i has indicator first[i] + a - 1
    starts: np.ndarray  # where each indicator's row begins
    columns: np.ndarray
    diagonal: np.ndarray
    is_dense: bool  # every row holds every indicator, so loops need no look-up


class JointMoves(NamedTuple):
    """Moves that each exchange two states in each of several variables, and so undo themselves."""

    starts: np.ndarray
    changes: np.ndarray  # rows of (variable, state, state)
    per_sweep: float


class Schedule(NamedTuple):
    """What a chain does at each level."""

    bias: np.ndarray  # added to the log probability
    tallied: np.ndarray  # the chance that a sweep enters the moments
    weight: np.ndarray  # its weight if it does
    keep: np.ndarray  # the chance that its configuration is kept
    highest: int  # a round trip runs from this level down to the reference configuration


class Tally(NamedTuple):
    """What a chain adds up as it runs."""

    moments: np.ndarray  # weighted, and followed by the total weight
    visits: np.ndarray  # sweeps ended, by level
    updates: np.ndarray  # single updates tried, by level
    jumps: np.ndarray  # by level left, and change of level + LONGEST_JUMP
    kept: np.ndarray  # configurations
    counters: np.ndarray  # TRIPS, HAS_RISEN, KEPT


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a function to run without the GIL, and cache it on disk where that is possible."""
    options: Any = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder that it can write to
        return njit(**options)(function)


def in_threads(
    work: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], n_jobs: int | None
) -> list[Result]:
    """Return `[work(*task) for task in tasks]`, on `n_jobs` threads or else on every core."""
    threads = joblib.cpu_count() if n_jobs is None else joblib.effective_n_jobs(n_jobs)
    if min(threads, len(tasks)) <= 1:
        return [work(*task) for task in tasks]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda task: work(*task), tasks))


def offsets(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Return where each of several joined pieces begins, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


@compiled
def list_active(pattern: Pattern, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return configurations (rows) as lists of active indicators: their bounds, and the lists."""
    first, bounds = pattern.first, np.zeros(len(states) + 1, np.uint64)
    active, end = np.empty(np.count_nonzero(states) + 1, np.uint16), 0
    for row in range(len(states)):
        for variable in range(states.shape[1]):
            active[end] = first[variable] + states[row, variable] - 1
            end += states[row, variable] > 0
        bounds[row + 1] = end
    return bounds, active


@compiled
def energies(
    pattern: Pattern, bounds: np.ndarray, active: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Return the log probability of each listed configuration minus that of the reference."""
    _, starts, columns, diagonal, is_dense = pattern
    is_on, result = np.zeros(len(diagonal)), np.zeros(len(bounds) - 1)
    for row in range(len(result)):
        begin, end, total = bounds[row], bounds[row + 1], 0.0
        if is_dense:
            # Two rows of the matrix at a time, with a sum for each, take half as long.
            second_total = 0.0
            for place in range(begin + ONE, end, ONE + ONE):
                start, second_start = starts[active[place - ONE]], starts[active[place]]
                total += values[start + active[place - ONE]]
                for later in range(place, end):
                    total += values[start + active[later]]
                    second_total += values[second_start + active[later]]
            if (end - begin) & ONE:
                total += values[diagonal[active[end - ONE]]]
            total += second_total
        else:
            for place in range(begin, end):
                is_on[active[place]] = 1.0
            for place in range(begin, end):
                one = active[place]
                for entry in range(diagonal[one], starts[one + 1]):
                    total += values[entry] * is_on[columns[entry]]
                is_on[one] = 0.0
        result[row] = total
    return result


@compiled
def add_moments(
    pattern: Pattern, bounds: np.ndarray, active: np.ndarray, weights: np.ndarray, total: np.ndarray
) -> None:
    """Add the weighted moments of listed configurations to `total`, and their weight to its end."""
    _, starts, columns, diagonal, is_dense = pattern
    weight_if_on = np.zeros(len(diagonal))
    for row in range(len(weights)):
        begin, end, weight = bounds[row], bounds[row + 1], weights[row]
        total[-1] += weight
        if weight == 0:
            continue
        if is_dense:
            for place in range(begin + ONE, end, ONE + ONE):
                start, second_start = starts[active[place - ONE]], starts[active[place]]
                total[start + active[place - ONE]] += weight
                for later in range(place, end):
                    total[start + active[later]] += weight
                    total[second_start + active[later]] += weight
            if (end - begin) & ONE:
                total[diagonal[active[end - ONE]]] += weight
        else:
            for place in range(begin, end):
                weight_if_on[active[place]] = weight
            for place in range(begin, end):
                one = active[place]
                for entry in range(diagonal[one], starts[one + 1]):
                    total[entry] += weight_if_on[columns[entry]]
                weight_if_on[one] = 0.0


@compiled
def fill_logistic(noise: np.ndarray, seed: np.uint64) -> None:
    """Fill a float32 array of even length with standard logistic variates, to within 1e-5.

    These loops vectorise, and calls to a generator and to `log` do not. The bits are SplitMix64's
    (Steele, Lea and Flood 2014, OOPSLA).
    """
    words, bits = noise.view(np.uint64), noise.view(np.uint32)
    for place in range(len(words)):
        word = seed + np.uint64(place) * np.uint64(0x9E3779B97F4A7C15)
        word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        words[place] = word ^ (word >> np.uint64(31))
    f32 = np.float32
    for place in range(len(noise)):
        heads, tails = f32(bits[place]), f32(np.uint32(~bits[place]))
        odds = f32((heads + f32(0.5)) / (tails + f32(0.5))).view(np.int32)
        # Write the odds as 2^exponent × m, with m between √½ and √2; log m is 2 artanh(z).
        exponent = np.int32(odds - 0x3F3504F3) >> 23
        m = np.int32(odds - (exponent << 23)).view(np.float32)
        z = (m - f32(1)) / (m + f32(1))
        log_m = z * (f32(2) + z * z * (f32(2 / 3) + z * z * f32(2 / 5)))
        bits[place] = f32(f32(np.int32(exponent)) * f32(np.log(2)) + log_m).view(np.uint32)


@compiled
def advance(
    pattern: Pattern,
    values: np.ndarray,
    moves: JointMoves,
    schedule: Schedule,
    state: np.ndarray,
    sweeps: int,
    tally: Tally,
    rng: np.random.Generator,
) -> None:
    """Run one chain on from `state`, in place, adding to `tally`. `values` are float32.

    A move is accepted if its gain in log probability exceeds a logistic variate (Barker 1965,
    Aust. J. Phys. 18, 119). For a binary variable that is a Gibbs update.
    """
    first, starts, columns, diagonal, is_dense = pattern
    move_starts, changes, moves_per_sweep = moves
    bias, tallied, weight, keep, highest = schedule
    moments, visits, updates, jumps, kept, counters = tally
    count, size = np.uint64(len(state)), np.uint64(len(diagonal))
    is_binary = np.all(first[1:] - first[:-1] == 1)
    slope = (bias[1:] - bias[:-1]).astype(np.float32)
    field = np.empty(len(diagonal), np.float32)  # the gain in turning each indicator on
    block = NOISE_BLOCK // (len(diagonal) + 1) + 4  # sweeps
    noise = np.empty((block * len(diagonal) + 1) // 2 * 2, np.float32)
    to_tally, weights = np.empty((block, len(state)), state.dtype), np.empty(block)

    def add_row(one: Any, sign: Any) -> None:
        start, own = starts[one], field[one]
        if is_dense:
            for other in range(size):
                field[other] += sign * values[start + other]
        else:
            for entry in range(start, starts[one + 1]):
                field[columns[entry]] += sign * values[entry]
        field[one] = own

    def gain_of(variable: Any, new: Any) -> Any:
        before, old = first[variable] - 1, state[variable]
        return (field[before + new] if new else 0.0) - (field[before + old] if old else 0.0)

    def set_state(variable: Any, new: Any) -> None:
        if state[variable]:
            add_row(first[variable] + state[variable] - 1, np.float32(-1))
        if new:
            add_row(first[variable] + new - 1, np.float32(1))
        state[variable] = new

    def binary_sweep(level: Any, used: Any) -> Any:
        counted = np.uint64(0)
        for variable in range(count):
            old = np.int64(state[variable])
            is_on = field[variable] + slope[np.uint64(level - old)] > noise[used + variable]
            if is_on != old:
                rise = 1 - 2 * old
                add_row(variable, np.float32(rise))
                state[variable] = is_on
                updates[level] += variable + ONE - counted
                jumps[level, LONGEST_JUMP + rise] += 1
                level, counted = level + rise, variable + ONE
        updates[level] += count - counted
        return level

    def general_sweep(level: Any, used: Any) -> Any:
        for variable in range(count):
            choices = first[variable + 1] - first[variable]
            for one in range(first[variable], first[variable + 1]):
                old = np.int64(state[variable])
                new = int(rng.random() * choices) if choices > 1 else 0
                if new >= old:
                    new += 1
                rise = (new > 0) - (old > 0)
                updates[level] += 1
                gain = gain_of(variable, new) + bias[level + rise] - bias[level]
                if gain > noise[used + np.uint64(one)]:
                    set_state(variable, new)
                    jumps[level, LONGEST_JUMP + rise] += 1
                    level += rise
        return level

    def exchange(move: Any) -> Any:
        gain, rise = 0.0, 0
        for row in range(move_starts[move], move_starts[move + 1]):
            variable, one, other = changes[row, 0], changes[row, 1], changes[row, 2]
            old = np.int64(state[variable])
            if old == one or old == other:  # noqa: SIM109
                new = one + other - old
                gain, rise = gain + gain_of(variable, new), rise + (new > 0) - (old > 0)
                set_state(variable, new)
        return gain, rise

    def joint_move(level: Any) -> Any:
        move = int(rng.random() * (len(move_starts) - 1))
        gain, rise = exchange(move)
        if rng.random() * (1 + np.exp(bias[level] - bias[level + rise] - gain)) >= 1:
            exchange(move)
            return level
        if abs(rise) <= LONGEST_JUMP:
            jumps[level, LONGEST_JUMP + rise] += 1
        return level + rise

    for done in range(0, sweeps, block):
        # Fields are summed afresh for each block, so that rounding errors do not build up.
        level, waiting = 0, 0
        for one in range(size):
            field[one] = values[diagonal[one]]
        for variable in range(count):
            if state[variable]:
                add_row(first[variable] + state[variable] - 1, np.float32(1))
                level += 1
        fill_logistic(noise, np.uint64(rng.random() * 2.0**53))

        for sweep in range(min(block, sweeps - done)):
            used = np.uint64(sweep) * size
            level = binary_sweep(level, used) if is_binary else general_sweep(level, used)
            for _ in range(int(moves_per_sweep + rng.random())):
                level = joint_move(level)

            visits[level] += 1
            if level == 0:
                counters[TRIPS] += counters[HAS_RISEN]
                counters[HAS_RISEN] = 0
            if level >= highest:
                counters[HAS_RISEN] = 1
            if rng.random() < tallied[level]:
                for variable in range(count):
                    to_tally[waiting, variable] = state[variable]
                weights[waiting], waiting = weight[level], waiting + 1
            if rng.random() < keep[level] and counters[KEPT] < len(kept):
                for variable in range(count):
                    kept[counters[KEPT], variable] = state[variable]
                counters[KEPT] += 1
        bounds, active = list_active(pattern, to_tally[:waiting])
        add_moments(pattern, bounds, active, weights[:waiting], moments)
