"""Drawing rows from a given pairwise model on a sparse graph, with cluster moves.

Each step is a heat-bath sweep followed by a cluster move (Swendsen and Wang 1987, Phys. Rev. Lett.
58, 86). The move applies to any pairwise model through Wolff's embedding (1989, Phys. Rev. Lett.
62, 361): states are paired at random, and whether each variable takes its state's partner is an
Ising spin. Pilot runs from opposite starts find how many steps make rows nearly independent.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._utils.errors import ConvergenceError, InputError
from ..._utils.progress import progress
from .compiled import FORBIDDEN, compiled, in_threads, offsets

CHAINS = 16
PILOT_ROWS = 32  # from each chain
MOST_CORRELATION = 0.25  # between pilot rows; the rows returned are twice as far apart
MOST_R_HAT = 1.05
PILOT_WORK = 3e8  # variables and edges visited in the longest pilot run
LONGEST_SPACING = (64, 4096)  # that work is raised or lowered to give a spacing in this range
WORK_PER_CALL = 2_000_000  # compiled code cannot be interrupted, so each call is brief


class SparseModel(NamedTuple):
    """A pairwise model's log weights, in flat arrays."""

    first: np.ndarray  # state a of variable i has the field at first[i] + a
    fields: np.ndarray
    edges: np.ndarray  # rows of (i, j, where the table starts in `couplings`, the table's width)
    couplings: np.ndarray
    starts: np.ndarray  # where each variable's rows of `neighbours` begin
    neighbours: np.ndarray  # rows of (neighbour, table's start, own stride, neighbour's stride)


def draw_rows(
    sizes: Sequence[int],
    factors: Sequence[tuple[tuple[int, ...], np.ndarray]],
    n: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> np.ndarray:
    """Return `n` nearly independent draws (variables × n), or raise if the chains do not mix."""
    model = _flatten(sizes, factors)
    rows = np.empty((n, len(sizes)), np.min_scalar_type(max(sizes, default=1)))
    if rows.size == 0:
        return rows.T
    chains = [_Chain(model, number, each) for number, each in enumerate(rng.spawn(CHAINS))]
    spacing = 2 * _find_spacing(chains, n_jobs)
    batch = CHAINS * max(WORK_PER_CALL // (spacing * chains[0].work), 1)
    with progress("Drawing samples", total=n) as bar:
        for start in range(0, n, batch):
            part = rows[start : start + batch]
            tasks = [(chain, part[number::CHAINS], spacing) for number, chain in enumerate(chains)]
            in_threads(_Chain.fill, tasks, n_jobs)
            bar.update(len(part))
    return rows.T


def _flatten(
    sizes: Sequence[int], factors: Sequence[tuple[tuple[int, ...], np.ndarray]]
) -> SparseModel:
    first = offsets(sizes)
    fields, pairs, tables = np.zeros(first[-1]), [], []
    for scope, table in factors:
        if len(scope) > 2:
            raise InputError(f"Only pairwise models can be sampled, not order {len(scope)}.")
        if len(scope) == 2:
            pairs.append(scope)
            tables.append(np.ravel(table))
        elif scope:
            fields[first[scope[0]] : first[scope[0] + 1]] += table
    couplings = np.concatenate([np.zeros(0), *tables])
    if not (np.all(fields < np.inf) and np.all(couplings < np.inf)):
        raise InputError("A field or coupling is NaN or +inf.")

    i, j = np.array(pairs, np.int64).reshape(-1, 2).T
    begins, widths = offsets([len(table) for table in tables])[:-1], np.diff(first)[j]
    ones, owners = np.ones_like(i), np.concatenate([i, j])
    neighbours = np.hstack([[j, begins, widths, ones], [i, begins, ones, widths]]).T
    return SparseModel(
        first,
        np.where(np.isinf(fields), FORBIDDEN, fields),
        np.column_stack([i, j, begins, widths]),
        np.where(np.isinf(couplings), FORBIDDEN, couplings),
        offsets(np.bincount(owners, minlength=len(sizes))),
        np.ascontiguousarray(neighbours[np.argsort(owners, kind="stable")]),
    )


class _Pilot(NamedTuple):
    """What one chain saw in a pilot run."""

    series: np.ndarray  # rows × statistics of the whole configuration
    counts: np.ndarray  # of each state of each variable
    changes: np.ndarray  # of each variable, from one row to the next
    is_allowed: bool  # whether its last row has nonzero probability


class _Chain:
    """One Markov chain. Odd ones start at random, and even ones with all variables in one state."""

    def __init__(self, model: SparseModel, number: int, rng: np.random.Generator) -> None:
        self.model, self.rng = model, rng
        sizes = np.diff(model.first)
        self.state = rng.integers(sizes) if number % 2 else number // 2 % sizes
        self.work = len(sizes) + len(model.edges)

    def fill(self, rows: np.ndarray, spacing: int) -> None:
        """Write the configuration into each of `rows`, after every `spacing` steps."""
        for row in rows:
            _advance(self.model, self.state, spacing, self.rng)
            row[:] = self.state

    def pilot(self, spacing: int) -> _Pilot:
        """Record the energy, the states' frequencies and their order parameter, and each change."""
        model, state = self.model, self.state
        i, j, begins, widths = model.edges.T
        counts, changes = np.zeros(len(model.fields)), np.zeros(len(state))
        series, most_states = [], np.diff(model.first).max()
        for _ in range(PILOT_ROWS):
            before = state.copy()
            _advance(model, state, spacing, self.rng)
            fields = model.fields[model.first[:-1] + state]
            terms = np.append(fields, model.couplings[begins + state[i] * widths + state[j]])
            frequencies = np.bincount(state, minlength=most_states) / len(state)
            series.append([terms.sum(), frequencies @ frequencies, *frequencies[: CHAINS // 2]])
            counts[model.first[:-1] + state] += 1
            changes += state != before
        return _Pilot(np.array(series), counts, changes, FORBIDDEN not in terms)


def _find_spacing(chains: Sequence[_Chain], n_jobs: int | None) -> int:
    """Double the steps between rows until they are little correlated. This is also the burn-in."""
    affordable = PILOT_WORK / (CHAINS * PILOT_ROWS * chains[0].work)
    longest = int(math.log2(np.clip(affordable, *LONGEST_SPACING)))
    for spacing in progress("Mixing the chains", 2 ** np.arange(longest + 1)):
        pilots = in_threads(_Chain.pilot, [(chain, int(spacing)) for chain in chains], n_jobs)
        fault = _mixing_fault(pilots, chains[0].model.first)
        if fault is None:
            return int(spacing)
    raise ConvergenceError(
        f"The chains did not mix: with {spacing:,} sweeps between rows, {fault}. This happens with "
        "strong couplings that conflict, and at a first-order transition. Use weaker couplings or "
        "a smaller graph."
    )


def _mixing_fault(pilots: Sequence[_Pilot], first: np.ndarray) -> str | None:
    """Return what shows that the chains have not mixed, or None.

    Correlations are about the mean of all chains, so chains stuck in different modes score near 1.
    """
    if not all(pilot.is_allowed for pilot in pilots):
        return "some still had a configuration of zero probability"
    series = np.array([pilot.series for pilot in pilots])
    series = series[..., np.ptp(series, axis=(0, 1)) > 1e-9 * np.abs(series).max(axis=(0, 1))]
    series = (series - series.mean(axis=(0, 1))) / series.std(axis=(0, 1))
    correlations = (series[:, 1:] * series[:, :-1]).mean(axis=(0, 1))

    # A variable's correlation is the share of changes missing, of those that independence gives.
    # Adding a few changes to the count keeps a rare state's chance repeats from failing the test.
    total = CHAINS * PILOT_ROWS
    frequencies = np.sum([pilot.counts for pilot in pilots], axis=0) / total
    expected = total * (1 - np.add.reduceat(frequencies**2, first[:-1]))
    changes = np.sum([pilot.changes for pilot in pilots], axis=0) + 8
    worst = np.append(correlations, 1 - changes / np.maximum(expected, 1)).max()
    if worst > MOST_CORRELATION:
        return f"successive rows still had a correlation of {worst:.2f}"
    # Gelman and Rubin's R-hat (1992, Statist. Sci. 7, 457) sees smaller but lasting differences.
    if np.any(series.var(axis=1, ddof=1).mean(axis=0) < MOST_R_HAT**-2):
        return "chains from different starts still disagreed"
    return None


@compiled
def _advance(model: SparseModel, state: np.ndarray, steps: int, rng: np.random.Generator) -> None:
    most_states = np.diff(model.first).max()
    for _ in range(steps):
        _heat_bath_sweep(model, state, most_states, rng)
        _cluster_move(model, state, most_states, rng)


@compiled
def _heat_bath_sweep(
    model: SparseModel, state: np.ndarray, most_states: int, rng: np.random.Generator
) -> None:
    """Draw each variable in turn from its distribution given its neighbours."""
    first, fields, _, couplings, starts, neighbours = model
    weights = np.empty(most_states)
    for variable in range(len(state)):
        size, top = first[variable + 1] - first[variable], -np.inf
        for option in range(size):
            log_weight = fields[first[variable] + option]
            for row in range(starts[variable], starts[variable + 1]):
                cell = option * neighbours[row, 2] + state[neighbours[row, 0]] * neighbours[row, 3]
                log_weight += couplings[neighbours[row, 1] + cell]
            weights[option], top = log_weight, max(top, log_weight)
        total = 0.0
        for option in range(size):
            total += math.exp(weights[option] - top)
            weights[option] = total
        threshold, chosen = rng.random() * total, 0
        for option in range(size - 1):
            chosen += weights[option] <= threshold
        state[variable] = chosen


@compiled
def _cluster_move(
    model: SparseModel, state: np.ndarray, most_states: int, rng: np.random.Generator
) -> None:
    """Bond neighbours at random, and let each cluster exchange its states for their partners."""
    first, fields, edges, couplings, _, _ = model
    order, partners = np.argsort(rng.random(most_states)), np.arange(most_states)
    for place in range(1, most_states, 2):
        partners[order[place]], partners[order[place - 1]] = order[place - 1], order[place]
    proposed, gains = partners[state], np.empty(len(state))
    for variable in range(len(state)):
        start = first[variable]
        if start + proposed[variable] >= first[variable + 1]:
            proposed[variable] = state[variable]
        gains[variable] = fields[start + proposed[variable]] - fields[start + state[variable]]

    # A union-find forest, in which every parent has a lower index than its children.
    parents = np.arange(len(state))
    for edge in range(len(edges)):
        i, j, start, width = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
        old_row, new_row = start + state[i] * width, start + proposed[i] * width
        neither, both = couplings[old_row + state[j]], couplings[new_row + proposed[j]]
        only_i, only_j = couplings[new_row + state[j]], couplings[old_row + proposed[j]]
        # These four log weights are an Ising coupling plus a field on each end.
        gains[i] += (both - neither + only_i - only_j) / 2
        gains[j] += (both - neither + only_j - only_i) / 2
        twice_coupling = (neither + both - only_i - only_j) / 2
        if twice_coupling > 0 and rng.standard_exponential() < twice_coupling:
            while parents[i] != parents[j]:  # Rem's union, which shortens both paths as it goes
                if parents[i] < parents[j]:
                    i, j = j, i
                above, parents[i] = parents[i], parents[j]
                i = above

    for variable in range(len(state)):
        root = parents[variable] = parents[parents[variable]]
        if root != variable:
            gains[root] += gains[variable]
    flips = np.empty(len(state), np.bool_)
    for variable in range(len(state)):
        if parents[variable] == variable:
            flips[variable] = rng.random() * (1 + math.exp(-gains[variable])) < 1
        if flips[parents[variable]]:
            state[variable] = proposed[variable]
