"""The compiled loops: Markov chain sweeps, and energies and moments of many states.

A *unit* is a state of a variable other than its reference state, and a configuration's *level* is
its number of active units. Parameters and moments share one symmetric sparse matrix over units,
with fields and means on the diagonal. Moments fill its upper triangle only.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

REACH = 8  # changes of level up to this size are counted, to tune the umbrella

_OPTIONS: Any = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
compiled: Any = njit(cache=True, **_OPTIONS)
# Code that allocates nothing needs no reference counts, which would treble the cost of a sweep.
_UNCOUNTED: Any = _OPTIONS | {"_nrt": False}
helper: Any = njit(forceinline=True, **_UNCOUNTED | {"no_cpython_wrapper": True})


class Wiring(NamedTuple):
    """Which units exist and interact. Indices are unsigned, which spares numba a test on each."""

    first: np.ndarray  # state a > 0 of variable i is unit first[i] + a - 1
    starts: np.ndarray  # where each unit's row begins
    columns: np.ndarray
    diagonal: np.ndarray
    full: bool  # every row holds every unit, so loops need no look-up


class Swaps(NamedTuple):
    """Joint moves. Each exchanges two states in each of several variables, so undoes itself."""

    starts: np.ndarray
    changes: np.ndarray  # rows of (variable, state, state)
    per_sweep: float


class Tally(NamedTuple):
    """What a chain adds up as it runs."""

    moments: np.ndarray  # weighted
    visits: np.ndarray  # sweeps ended, by level
    updates: np.ndarray  # single updates tried, by level
    jumps: np.ndarray  # by level left, and change of level + REACH
    kept: np.ndarray  # configurations set aside
    counters: np.ndarray  # TRIPS, RISEN, KEPT


TRIPS, RISEN, KEPT = range(3)


class Schedule(NamedTuple):
    """What a chain does at each level."""

    bias: np.ndarray  # added to the log probability
    tallied: np.ndarray  # chance that a sweep enters the moments
    weight: np.ndarray  # its weight if it does
    keep: np.ndarray  # chance that it is set aside
    far: int  # a round trip runs from this level down to the reference configuration


@helper
def _add_row(wiring: Wiring, values: np.ndarray, unit: int, sign: float, field: np.ndarray) -> None:
    start, own = wiring.starts[unit], field[unit]
    if wiring.full:
        for other in range(np.uint64(len(field))):
            field[other] += sign * values[start + other]
    else:
        for entry in range(start, wiring.starts[unit + 1]):
            field[wiring.columns[entry]] += sign * values[entry]
    field[unit] = own


@helper
def _list_active(wiring: Wiring, state: np.ndarray, active: np.ndarray) -> int:
    level = 0
    for variable in range(len(state)):
        active[level] = wiring.first[variable] + state[variable] - 1
        level += state[variable] > 0
    return level


@helper
def _add_moments(
    wiring: Wiring, active: np.ndarray, weight: float, on: np.ndarray, total: np.ndarray
) -> None:
    level = np.uint64(len(active))
    if wiring.full:
        for place in range(level):
            start = wiring.starts[active[place]]
            for later in range(place, level):
                total[start + active[later]] += weight
        return
    for unit in active:
        on[unit] = weight
    for unit in active:
        for entry in range(wiring.diagonal[unit], wiring.starts[unit + 1]):
            total[entry] += on[wiring.columns[entry]]
        on[unit] = 0.0


@helper
def _energy(wiring: Wiring, active: np.ndarray, values: np.ndarray, on: np.ndarray) -> float:
    level, total = np.uint64(len(active)), 0.0
    if wiring.full:
        for place in range(level):
            start = wiring.starts[active[place]]
            for later in range(place, level):
                total += values[start + active[later]]
        return total
    for unit in active:
        on[unit] = 1.0
    for unit in active:
        for entry in range(wiring.diagonal[unit], wiring.starts[unit + 1]):
            total += values[entry] * on[wiring.columns[entry]]
        on[unit] = 0.0
    return total


@compiled
def active_units(wiring: Wiring, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Configurations (rows) as lists of active units: where each begins, and the lists joined."""
    starts = np.zeros(len(states) + 1, np.int64)
    units = np.empty(np.count_nonzero(states) + 1, np.uint32)
    for row in range(len(states)):
        starts[row + 1] = starts[row] + _list_active(wiring, states[row], units[starts[row] :])
    return starts, units


@compiled
def energies(
    wiring: Wiring, starts: np.ndarray, units: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """The log probability of each listed configuration over that of the reference."""
    on, result = np.zeros(len(wiring.diagonal)), np.zeros(len(starts) - 1)
    for row in range(len(result)):
        result[row] = _energy(wiring, units[starts[row] : starts[row + 1]], values, on)
    return result


@compiled
def moments(
    wiring: Wiring, starts: np.ndarray, units: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Weighted moments of listed configurations, followed by the total weight."""
    on, total = np.zeros(len(wiring.diagonal)), np.zeros(len(wiring.columns) + 1)
    for row in range(len(weights)):
        if weights[row] > 0:
            _add_moments(wiring, units[starts[row] : starts[row + 1]], weights[row], on, total)
            total[-1] += weights[row]
    return total


@helper
def _accepts(cost: float, uniform: float) -> bool:
    """Barker's rule. A cubic lies below the exponential, and settles most refusals cheaply."""
    if uniform * (2 + cost * (1 + cost * (0.5 + cost * (1 / 6)))) >= 1:
        return False
    return uniform * (1 + math.exp(cost)) < 1


@helper
def _gain(field: np.ndarray, before: int, old: int, new: int) -> float:
    return (field[before + new] if new else 0.0) - (field[before + old] if old else 0.0)


@helper
def _change(
    wiring: Wiring, values: np.ndarray, field: np.ndarray, before: int, old: int, new: int
) -> None:
    if old:
        _add_row(wiring, values, before + old, -1.0, field)
    if new:
        _add_row(wiring, values, before + new, 1.0, field)


@helper
def _swap(
    wiring: Wiring, values: np.ndarray, field: np.ndarray, state: np.ndarray, changes: np.ndarray
) -> tuple[float, int]:
    """Make a joint move, and return the changes in log probability and in level."""
    gain, rise = 0.0, 0
    for place in range(len(changes)):
        variable, one, other = changes[place, 0], changes[place, 1], changes[place, 2]
        old, before = int(np.int64(state[variable])), wiring.first[variable] - 1
        if old == one or old == other:  # noqa: SIM109
            new = one + other - old
            gain += _gain(field, before, old, new)
            rise += (new > 0) - (old > 0)
            _change(wiring, values, field, before, old, new)
            state[variable] = new
    return gain, rise


@helper
def _sweep(
    wiring: Wiring,
    values: np.ndarray,
    field: np.ndarray,
    state: np.ndarray,
    level: int,
    bias: np.ndarray,
    updates: np.ndarray,
    jumps: np.ndarray,
    rng: np.random.Generator,
) -> int:
    """Offer each variable a new state, once for each of its units. Returns the new level."""
    for variable in range(len(state)):
        before = wiring.first[variable] - 1
        choices = wiring.first[variable + 1] - wiring.first[variable]
        for _ in range(choices):
            old = int(np.int64(state[variable]))
            new = int(rng.random() * choices) if choices > 1 else 0
            new += new >= old
            rise = (new > 0) - (old > 0)
            updates[level] += 1
            cost = bias[level] - bias[level + rise] - _gain(field, before, old, new)
            if _accepts(cost, rng.random()):
                _change(wiring, values, field, before, old, new)
                state[variable] = new
                jumps[level, REACH + rise] += 1
                level += rise
    return level


@njit(cache=True, **_UNCOUNTED)
def advance(
    wiring: Wiring,
    values: np.ndarray,
    swaps: Swaps,
    schedule: Schedule,
    state: np.ndarray,
    sweeps: int,
    tally: Tally,
    rng: np.random.Generator,
    active: np.ndarray,
    on: np.ndarray,
    field: np.ndarray,
) -> None:
    """Run one chain on from `state`, in place, adding to `tally`. The last three are scratch."""
    bias, counters = schedule.bias, tally.counters
    for unit in range(len(on)):
        field[unit] = values[wiring.diagonal[unit]]
    level = _list_active(wiring, state, active)
    for place in range(level):
        _add_row(wiring, values, np.int64(active[place]), 1.0, field)

    for _ in range(sweeps):
        level = _sweep(wiring, values, field, state, level, bias, tally.updates, tally.jumps, rng)
        for _ in range(int(swaps.per_sweep + rng.random())):
            move = int(rng.random() * (len(swaps.starts) - 1))
            changes = swaps.changes[swaps.starts[move] : swaps.starts[move + 1]]
            gain, rise = _swap(wiring, values, field, state, changes)
            if _accepts(bias[level] - bias[level + rise] - gain, rng.random()):
                if abs(rise) <= REACH:
                    tally.jumps[level, REACH + rise] += 1
                level += rise
            else:
                _swap(wiring, values, field, state, changes)

        tally.visits[level] += 1
        if level == 0:
            counters[TRIPS] += counters[RISEN]
            counters[RISEN] = 0
        if level >= schedule.far:
            counters[RISEN] = 1
        if rng.random() < schedule.tallied[level]:
            _list_active(wiring, state, active)
            _add_moments(wiring, active[:level], schedule.weight[level], on, tally.moments)
            tally.moments[-1] += schedule.weight[level]
        if rng.random() < schedule.keep[level] and counters[KEPT] < len(tally.kept):
            for variable in range(len(state)):
                tally.kept[counters[KEPT], variable] = state[variable]
            counters[KEPT] += 1
