"""Surrogate data: sets of variables made independent of each other, each left intact in itself."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .._utils.errors import TooLargeError, check_choice
from ..data import Distribution, Rows, dense
from ..information.autocorrelation import autocorrelation_times, time_order

SURROGATES = ("permute", "shift", "trials")
_NEIGHBOURS = 3
_MOST_VALUES = 1 << 30

Reorder = Callable[[np.random.Generator], np.ndarray]


def surrogate_maker(
    data: Distribution, kind: str, parts: Sequence[Sequence[int]] | None = None
) -> Callable[[np.random.Generator], Distribution]:
    """A function that draws surrogates, moving each of `parts` (default: each variable) apart.

    "permute" shuffles rows and "shift" rotates them in time, both within each group. "trials"
    shuffles whole groups, which keeps whatever is locked to the start of a trial; where rates
    drift, only among neighbouring groups, which keeps the drift.
    """
    check_choice("null", kind, SURROGATES)
    data = _one_row_a_sample(data)
    data = data.take_rows(time_order(data))
    rows = data.store.rows
    groups = np.zeros(len(rows), np.intp) if data.groups is None else data.groups
    if kind == "trials":
        reorder = _trial_shuffler(groups, autocorrelation_times(data).drift.max() > 1)
    else:
        reorder = _permuter(groups) if kind == "permute" else _shifter(groups)
    codes = dense(rows.codes)
    moved = [[place] for place in range(len(codes))] if parts is None else list(map(list, parts))

    def draw(rng: np.random.Generator) -> Distribution:
        mixed = codes.copy()
        for part in moved[1:]:
            mixed[part] = codes[part].take(reorder(rng), axis=1)
        return replace(data, store=Rows(mixed, rows.sizes))

    return draw


def _one_row_a_sample(data: Distribution) -> Distribution:
    rows = data.store.rows
    if data.kind == "weights":
        raise ValueError("A surrogate would part rows from their weights. Use null='auto'.")
    if rows.total * len(rows.sizes) > _MOST_VALUES:
        raise TooLargeError(f"Surrogates are limited to {_MOST_VALUES:,} values. Use null='auto'.")
    if rows.mass is None:
        return data
    expanded = data.take_rows(np.repeat(np.arange(len(rows)), np.rint(rows.mass).astype(int)))
    return replace(expanded, store=replace(expanded.store.rows, mass=None), kind="samples")


def _permuter(groups: np.ndarray) -> Reorder:
    if not groups.any():
        return lambda rng: rng.permutation(len(groups))
    return lambda rng: np.argsort(groups + rng.random(len(groups)))


def _shifter(groups: np.ndarray) -> Reorder:
    lengths = np.bincount(groups)
    starts = (np.cumsum(lengths) - lengths)[groups]
    offsets = np.arange(len(groups)) - starts
    return lambda rng: starts + (offsets + rng.integers(lengths)[groups]) % lengths[groups]


def _trial_shuffler(groups: np.ndarray, drifts: bool) -> Reorder:
    lengths = np.bincount(groups)
    if len(lengths) < 2 or np.ptp(lengths):
        raise ValueError("Shuffling trials needs groups= with several trials of equal length.")
    trials = np.arange(len(groups)).reshape(len(lengths), -1)
    shuffle = _permuter(np.arange(len(trials)) // _NEIGHBOURS * drifts)
    return lambda rng: trials[shuffle(rng)].ravel()
