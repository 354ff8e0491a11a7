"""A joint table in η and θ coordinates (§3.1), and back.

Coordinates are held as a table of the same shape as the probabilities. A cell stands for the
variables that are away from their reference state in it, so the first cell is the empty set.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from .._utils.errors import check_known
from .._utils.text import braces, listing
from ..data import Distribution, Joint, check_table_size, log_of, transforms
from .coordinate_terms import Terms
from .given_terms import check_binary, check_coding
from .table_terms import Alphabets, Names, TableTerms, block

ROUNDING = 1e-13  # what the alternating sums of η may leave in an empty cell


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
    if coding == "0/1":
        theta = _mapped(transforms.to_theta_with_zeros, log_of(table))
    elif table.all():
        theta = _spin_sums(np.log(table)) / table.size
    else:  # every cell enters every θ
        signed = _spin_sums(1.0 * (table == 0))
        theta = np.where(np.abs(signed) == signed.flat[0], np.copysign(np.inf, -signed), np.nan)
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
        return np.where(terms.present, terms.table, absent)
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
    return Distribution(tuple(listed), dict(listed), Joint(table / table.sum()), "probabilities")


def _prepared(
    data: Distribution, coding: str, reference: Mapping[Hashable, Hashable] | None
) -> tuple[str, Alphabets, np.ndarray]:
    """The checked coding, the states with each reference first, and the table in their order."""
    coding = check_coding(coding)
    check_binary(data.states, coding)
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
