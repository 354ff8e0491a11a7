"""Scoring a user's rows under a model: finding their columns and codes, and summing out gaps."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.errors import InputError, check_known
from ..._utils.text import listing
from ...data import MISSING_STATE, Distribution, dense, encode, inputs
from ...solver import Factor, sum_out
from .codings import Alphabets

GAP, UNSEEN = -1, -2


def read_rows(samples: Any, states: Alphabets, allows_unseen: bool) -> np.ndarray:
    """Return codes, variables × rows, with `GAP` where a value is missing.

    With `allows_unseen`, a count that is not among a variable's states gets the code `UNSEEN`.
    """
    encoded = encode(_columns(samples, tuple(states)))
    found = dense(encoded.codes)
    codes = np.empty(found.shape, np.min_scalar_type(-max(map(len, states.values())) - 1))
    for row, (name, labels) in enumerate(states.items()):
        known = {label: code for code, label in enumerate(labels)}
        levels = encoded.states[row]
        unknown = [level for level in levels if level not in known]
        # A count that the data never showed has probability zero. Anything else is a slip.
        are_counts = all(isinstance(level, int) and level >= 0 for level in (*unknown, *labels))
        if not are_counts or labels == (0, 1):
            check_known(unknown, known, f"the states of {name!r}")
        if unknown and not allows_unseen:
            raise InputError(
                f"The model has no probability for {name!r} = {listing(unknown)}: its states are "
                f"{listing(labels)}. A pseudocount covers only the states of the data. To keep "
                "them all in a part of the data, take that part with Distribution.take_rows."
            )
        recoded = [*(known.get(level, UNSEEN) for level in levels), known.get(MISSING_STATE, GAP)]
        codes[row] = np.array(recoded, codes.dtype)[found[row]]
    return codes


def _columns(samples: Any, variables: tuple[Hashable, ...]) -> Any:
    """Return the columns of the model's variables, in its order."""
    is_labelled = isinstance(samples, Distribution | pd.DataFrame | pd.Series | Mapping)
    if isinstance(samples, Distribution):
        samples = samples.select(variables).to_frame()
    elif isinstance(samples, pd.Series | Mapping):
        if not any(map(np.ndim, dict(samples).values())):
            samples = pd.DataFrame([list(dict(samples).values())]).set_axis(
                pd.Index(list(samples.keys()), tupleize_cols=False), axis=1
            )
    elif (
        isinstance(samples, list | tuple | np.ndarray) and len(samples) and not np.ndim(samples[0])
    ):
        samples = [list(samples)]
    samples = inputs.as_samples(samples)
    known = {name: place for place, name in enumerate(inputs.column_names(samples, None))}
    if not is_labelled and len(known) == len(variables):
        return samples
    if not is_labelled and not all(name in known for name in variables):
        raise InputError(f"Each row needs a value for each of {listing(variables)}.")
    check_known(variables, known, "the samples")
    return inputs.take_columns(samples, [known[name] for name in variables])


def log_weights(
    potentials: Sequence[Factor], sizes: Sequence[int], codes: np.ndarray
) -> np.ndarray:
    """Return Σ potentials for each row. For a row with gaps, return log Σ exp over their states."""
    is_gap, filled = codes == GAP, np.maximum(codes, 0)
    has_gaps = is_gap.any(axis=1)
    total = np.zeros(codes.shape[1])
    touching = defaultdict(list)  # the potentials of each variable that has gaps
    for number, (scope, table) in enumerate(potentials):
        values = table[tuple(filled[variable] for variable in scope)]
        for variable in scope:
            if has_gaps[variable]:
                values = np.where(is_gap[variable], 0, values)
                touching[variable].append(number)
        total += values
    neighbours = {
        variable: {other for number in touching[variable] for other in potentials[number][0]}
        for variable in np.flatnonzero(has_gaps).tolist()
    }
    # Given the rest of a row, gaps that no potential links are independent.
    for hidden, rows in _clusters(is_gap, neighbours).items():
        numbers = sorted({number for variable in hidden for number in touching[variable]})
        around = set().union(*map(neighbours.__getitem__, hidden)).difference(hidden)
        given = {variable: filled[variable, rows] for variable in around}
        linked = [potentials[number] for number in numbers]
        total[rows] += sum_out(linked, sizes, hidden, (), given, len(rows))
    return np.where((codes == UNSEEN).any(axis=0), -np.inf, total)


def _clusters(
    is_gap: np.ndarray, neighbours: Mapping[int, set[int]]
) -> dict[tuple[int, ...], np.ndarray]:
    """Return each connected set of gaps, with the rows that have it."""
    by_pattern = defaultdict(list)
    incomplete = np.flatnonzero(is_gap.any(axis=0))
    patterns = np.packbits(is_gap[:, incomplete].T, axis=1)
    for row, pattern in zip(incomplete.tolist(), patterns, strict=True):
        by_pattern[pattern.tobytes()].append(row)
    found: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for rows in by_pattern.values():
        gaps = set(np.flatnonzero(is_gap[:, rows[0]]).tolist())
        while gaps:
            cluster = [gaps.pop()]
            for variable in cluster:
                linked = neighbours[variable] & gaps
                cluster += linked
                gaps -= linked
            found[tuple(sorted(cluster))] += rows
    return {cluster: np.array(rows) for cluster, rows in found.items()}
