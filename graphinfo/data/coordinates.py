"""A joint table in η and θ coordinates (§3.1), and back.

Coordinates are held as a table of the same shape as the probabilities. A cell stands for the
variables that are away from their reference state in it, so the first cell is the empty set.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, combinations, islice
from typing import Any

import numpy as np

from ..base.errors import check_choice, check_known
from ..base.report import MOST_ROWS, Report
from ..base.text import braces, listing, plural
from . import transforms
from .distribution import Distribution
from .encoding import States
from .inputs import as_names
from .tables import check_table_size
from .terms import Terms

Names = tuple[Hashable, ...]
Alphabets = Mapping[Hashable, States]

CODINGS = ("0/1", "±1", "+-1")
ROUNDING = 1e-13  # what the alternating sums of η may leave in an empty cell


class TableTerms(Terms):
    """Every coordinate of a joint table, cut out of `table` only when asked for.

    `listed` is the distribution's own order of states, which the way back restores.
    """

    def __init__(
        self, symbol: str, states: Alphabets, table: np.ndarray, coding: str, listed: Alphabets
    ) -> None:
        super().__init__(symbol, states, {}, coding)
        self.table, self.listed = table, listed
        self._arrays = _Blocks(tuple(states), table)  # type: ignore[assignment]

    def _report(self) -> Report:
        first = dict(islice(self._arrays.values(), MOST_ROWS))
        report = Terms(self.symbol, self.states, first, self.coding)._report()
        notes, values = list(report.notes[:1]), self.table.ravel()[1:]
        if not np.isfinite(values).all():
            notes.append(
                f"Cells of probability zero leave {np.isinf(values).sum():,} θ infinite and "
                f"{np.isnan(values).sum():,} undefined (NaN, from ∞ − ∞)."
            )
        return replace(report, notes=notes, omitted=len(values) - len(report.rows))


class _Blocks(Mapping[frozenset, tuple[Names, np.ndarray]]):
    """A table's blocks by set of variables, smallest sets first. Constants have no coordinate."""

    def __init__(self, names: Names, table: np.ndarray) -> None:
        self._names, self._table = names, table
        self._varying = [name for name, size in zip(names, table.shape, strict=True) if size > 1]

    def __getitem__(self, key: frozenset) -> tuple[Names, np.ndarray]:
        names = tuple(name for name in self._varying if name in key)
        if not 0 < len(names) == len(key):
            raise KeyError(key)
        return names, self._table[block(self._names, names)]

    def __iter__(self) -> Iterator[frozenset]:
        sizes = range(1, len(self._varying) + 1)
        return map(frozenset, chain.from_iterable(combinations(self._varying, k) for k in sizes))

    def __len__(self) -> int:
        return 2 ** len(self._varying) - 1


def block(variables: Iterable[Hashable], names: Names) -> tuple[Any, ...]:
    """Where the coordinates of `names` lie in a table on `variables`."""
    return tuple(slice(1, None) if name in names else 0 for name in variables)


def eta_of(
    data: Distribution, coding: str = "0/1", reference: Mapping[Hashable, Hashable] | None = None
) -> TableTerms:
    """The mean of every product of variables (eq. 10)."""
    coding, states, table = _prepared(data, coding, reference)
    moments = _mapped(transforms.to_moments, table) if coding == "0/1" else _spin_sums(table)
    return TableTerms("η", states, moments, coding, data.states)


def theta_of(
    data: Distribution, coding: str = "0/1", reference: Mapping[Hashable, Hashable] | None = None
) -> TableTerms:
    """The coefficients of log P (eq. 14): ±∞ where empty cells pull one way, NaN where both."""
    coding, states, table = _prepared(data, coding, reference)
    empty = table == 0
    logs = np.log(np.where(empty, 1, table))
    theta = _mapped(transforms.to_theta, logs) if coding == "0/1" else _spin_sums(logs) / logs.size
    if empty.any():
        # Each θ is a signed sum of log P. Count its empty cells, with their signs and without.
        ones = empty.astype(float)
        if coding == "0/1":
            signed, total = _mapped(transforms.to_theta, ones), _mapped(transforms.from_theta, ones)
        else:
            signed, total = _spin_sums(ones), np.full(ones.shape, ones.sum())
        theta[total > 0] = np.nan
        one_way = (total > 0) & (np.abs(signed) == total)
        theta[one_way] = -np.inf * signed[one_way]
    return TableTerms("θ", states, theta, coding, data.states)


def from_eta_terms(eta: Terms) -> Distribution:
    """The distribution with these η, all of which must be given."""
    moments = as_table(eta, absent=np.nan)
    moments.flat[0] = 1
    if not np.isfinite(moments).all():
        raise ValueError(
            f"A distribution needs a finite η for every set of variables, but there is none for "
            f"{braces(first_set(eta.states, ~np.isfinite(moments)))}. To set the other θ to "
            "zero, which gives the maximum-entropy distribution, use from_mixed(eta)."
        )
    if eta.coding == "0/1":
        table = _mapped(transforms.from_moments, moments)
    else:
        table = _spin_sums(moments, transpose=True) / moments.size
    if table.min() < -ROUNDING * table.ndim:
        cell = np.unravel_index(table.argmin(), table.shape)
        pairs = zip(eta.states.items(), cell, strict=True)
        where = listing(f"{name} = {labels[code]}" for (name, labels), code in pairs)
        raise ValueError(f"No distribution has these η: they make P({where}) = {table.min():.3g}.")
    return as_distribution_like(eta, np.maximum(table, 0))


def from_theta_terms(theta: Terms) -> Distribution:
    """The distribution with these θ, and zero for those not given."""
    logs = energies(theta)
    return as_distribution_like(theta, np.exp(logs - logs.max()))


def energies(theta: Terms) -> np.ndarray:
    """log P up to a constant. In 0/1 coding, θ = −∞ rules out the cells that it applies to."""
    values = as_table(theta, absent=0.0)
    values.flat[0] = 0
    forbidden = np.isneginf(values) & (theta.coding == "0/1")
    if (lost := ~np.isfinite(values) & ~forbidden).any():
        raise ValueError(
            f"θ for {braces(first_set(theta.states, lost))} is infinite or undefined, as cells of "
            "probability zero make it, and such θ do not determine a distribution. Use η instead."
        )
    if theta.coding != "0/1":
        return _spin_sums(values, transpose=True)
    logs = _mapped(transforms.from_theta, np.where(forbidden, 0, values))
    if forbidden.any():
        logs[_mapped(transforms.from_theta, forbidden.astype(float)) > 0] = -np.inf
    return logs


def as_table(terms: Terms, absent: float) -> np.ndarray:
    """A new table of these coordinates."""
    if isinstance(terms, TableTerms):
        return terms.table.copy()
    shape = [len(labels) for labels in terms.states.values()]
    check_table_size(shape)
    table = np.full(shape, absent)
    axis = {name: place for place, name in enumerate(terms.states)}
    for names, array in terms.arrays().items():
        table[block(axis, names)] = array.transpose(np.argsort([axis[name] for name in names]))
    return table


def first_set(states: Alphabets, where: np.ndarray) -> Names:
    """The variables that the first marked cell stands for."""
    cell = np.unravel_index(where.argmax(), where.shape)
    return tuple(name for name, code in zip(states, cell, strict=True) if code)


def as_distribution_like(terms: Terms, weights: np.ndarray) -> Distribution:
    """The distribution proportional to `weights`, whose axes follow `terms.states`."""
    listed = terms.listed if isinstance(terms, TableTerms) else terms.states
    table = _restated(weights, terms.states, listed)
    # Halved, so that a single certain cell is not read as a count of one.
    return Distribution.from_table(table / table.sum() / 2, variables=list(listed), states=listed)


def read_terms(
    symbol: str,
    values: Mapping[Any, Any],
    states: Mapping[Hashable, Any] | None = None,
    coding: str | None = None,
) -> Terms:
    """A user's `{variable or tuple of variables: value}`, checked. `Terms` pass through.

    `states` gives labels, reference first, or their number; other variables are binary.
    """
    if isinstance(values, Terms):
        if values.symbol != symbol:
            raise ValueError(f"These coordinates are {values.symbol}, where {symbol} is needed.")
        if states is not None or (coding is not None and _check_coding(coding) != values.coding):
            raise ValueError(f"These {symbol} carry their own states and coding: give neither.")
        return values
    if not isinstance(values, Mapping) or not isinstance(states, Mapping | None):
        raise TypeError(
            f'Give {symbol} as a mapping such as {{"a": 0.5, ("a", "b"): 0.2}}, and states, '
            'if any, as one such as {"a": 3, "b": ["no", "yes"]}.'
        )
    coding = _check_coding(coding or "0/1")
    alphabets = {name: _read_states(labels) for name, labels in (states or {}).items()}
    sets = [key_names(key, alphabets) for key in values]
    for name in chain.from_iterable(sets):
        alphabets.setdefault(name, (0, 1) if coding == "0/1" else (-1, 1))
    if not alphabets:
        raise ValueError(f"There are no variables: give some {symbol}, or name them in states=.")
    _check_binary(alphabets, coding)
    arrays: dict[frozenset, tuple[Names, np.ndarray]] = {}
    for names, value in zip(sets, values.values(), strict=True):
        if frozenset(names) in arrays:
            raise ValueError(f"{symbol} is given twice for {braces(names)}.")
        arrays[frozenset(names)] = names, _read_value(symbol, names, value, alphabets)
    return Terms(symbol, alphabets, dict(arrays.values()), coding)


def key_names(key: Any, known: Mapping[Hashable, Any]) -> Names:
    """The variables in a key. A tuple is a set of them, unless it is itself a known variable."""
    if key in known or not isinstance(key, tuple | frozenset):
        return (key,)
    if not key:
        raise ValueError("The empty set has no coordinate: it is fixed by normalisation.")
    names = sorted(key, key=repr) if isinstance(key, frozenset) else key
    return as_names(names, "A coordinate's variables")


def _read_states(labels: Any) -> States:
    states = as_names(range(labels) if isinstance(labels, int | np.integer) else labels, "states")
    if not states:
        raise ValueError("Each variable needs at least one state.")
    return states


def _read_value(symbol: str, names: Names, value: Any, states: Alphabets) -> np.ndarray:
    shape = tuple(len(states[name]) - 1 for name in names)
    array = np.array(value, dtype=float)
    if array.shape != shape and not array.size == math.prod(shape) == 1:
        raise ValueError(
            f"{symbol} for {braces(names)} must have shape {shape}, one entry for each state but "
            f"the reference, not {array.shape}. Variables are binary unless named in states=."
        )
    return array.reshape(shape)


def _check_coding(coding: str) -> str:
    check_choice("coding", coding, CODINGS)
    return "0/1" if coding == "0/1" else "±1"


def _check_binary(states: Alphabets, coding: str) -> None:
    for name, labels in states.items():
        if coding != "0/1" and len(labels) != 2:
            raise ValueError(
                f"±1 coding is for binary variables, but {name!r} has "
                f'{plural(len(labels), "state")}. Use coding="0/1".'
            )


def _prepared(
    data: Distribution, coding: str, reference: Mapping[Hashable, Hashable] | None
) -> tuple[str, Alphabets, np.ndarray]:
    """The checked coding, the states with each reference first, and the table in their order."""
    coding = _check_coding(coding)
    _check_binary(data.states, coding)
    if not isinstance(reference, Mapping | None):
        raise TypeError('reference must map variables to states, as in {"smoke": "n"}.')
    check_known(reference or (), data.states, "the data")
    states = dict(data.states)
    for name, first in (reference or {}).items():
        check_known([first], states[name], f"the states of {name!r}")
        states[name] = tuple(sorted(states[name], key=lambda label: bool(label != first)))
    return coding, states, _restated(data.to_table(), data.states, states)


def _restated(table: np.ndarray, old: Alphabets, new: Alphabets) -> np.ndarray:
    for axis, name in enumerate(old):
        if new[name] != old[name]:
            table = table.take([old[name].index(label) for label in new[name]], axis)
    return table


def _mapped(transform: Any, table: np.ndarray) -> np.ndarray:
    return transform(table.ravel(), table.shape).reshape(table.shape)


def _spin_sums(table: np.ndarray, transpose: bool = False) -> np.ndarray:
    """For each set, the sum over cells of `table` times the product of the set's ±1 spins."""
    step = np.array([[1.0, -1.0], [1.0, 1.0]])
    result = table
    for _ in range(table.ndim):  # each step moves the leading axis to the end
        result = result.reshape(2, -1).T @ (step.T if transpose else step)
    return result.reshape(table.shape)
