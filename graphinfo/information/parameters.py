"""A model's θ, read off its probabilities in the cells next to the reference cell."""

import functools
import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np

from .._utils.errors import check_known
from ..data import Scope, States, transforms
from ..solver import Basis, Joined, Piece
from .coordinate_terms import Terms
from .planning import Plan

_CODES_AT_ONCE = 1 << 24


def theta_of(
    plan: Plan,
    joined: Joined,
    states: Mapping[Hashable, States],
    reference: Mapping[Hashable, Hashable],
) -> Terms:
    """log P = Σ log P(atom) − Σ log P(separator), so θ adds up in the same way."""
    check_known(reference, states, "the model")
    orders = []  # each variable's codes, with that of its reference first
    for name, levels in states.items():
        first = reference.get(name, levels[0])
        check_known([first], levels, f"the states of {name!r}")
        orders.append(np.array(sorted(range(len(levels)), key=lambda code: levels[code] != first)))

    basis_of = functools.cache(lambda route: route.basis or Basis(route.sizes, route.marginals))
    terms: dict[Scope, np.ndarray] = {}
    with np.errstate(invalid="ignore"):  # +inf in one atom and −inf in the next is undefined
        for route, scope, piece in zip(plan.routes, joined.scopes, joined.pieces, strict=True):
            if scope:
                found = _atom_terms(basis_of(route), piece, [orders[v] for v in scope])
                for local, values in found.items():
                    key = tuple(scope[place] for place in local)
                    terms[key] = terms.get(key, 0) + values
    for separator, logs in zip(joined.separators, joined.separator_logs, strict=True):
        logs = logs[np.ix_(*(orders[variable] for variable in separator))]
        theta = transforms.to_theta(np.ravel(logs), np.shape(logs)).reshape(np.shape(logs))
        for key, values in _subset_terms(separator, theta):
            terms[key] = terms[key] - values

    label = plan.decomposition.family.labels
    return Terms(
        "θ",
        {
            name: tuple(levels[code] for code in order)
            for (name, levels), order in zip(states.items(), orders, strict=True)
        },
        {label(key): terms[key] for key in sorted(terms, key=lambda key: (len(key), key))},
    )


def _atom_terms(
    basis: Basis, piece: Piece, orders: Sequence[np.ndarray]
) -> dict[Scope, np.ndarray]:
    starts = np.cumsum([0, *basis.sizes])
    recoded = np.concatenate(orders).astype(np.min_scalar_type(max(basis.sizes)))
    logs, step = [], _CODES_AT_ONCE // len(orders) + 1
    for first in range(0, basis.n_features, step):
        variables, states = (
            basis.variables[first : first + step],
            basis.states[first : first + step],
        )
        codes = np.repeat(recoded[starts[:-1], None], len(states), axis=1)
        column, factor = np.nonzero(states)
        active = variables[column, factor]
        codes[active, column] = recoded[starts[active] + states[column, factor]]
        logs.append(piece.log_prob(codes))
    cells = np.concatenate(logs)[basis.feature_of_cell]
    tables = basis.tables(basis.by_group(transforms.to_theta_with_zeros, cells))
    return dict(itertools.chain.from_iterable(itertools.starmap(_subset_terms, tables)))


def _subset_terms(scope: Scope, theta: np.ndarray) -> Iterator[tuple[Scope, np.ndarray]]:
    """A table of θ cut into one block for each non-empty subset of its variables."""
    for size in range(1, len(scope) + 1):
        for axes in itertools.combinations(range(len(scope)), size):
            block = tuple(slice(1, None) if axis in axes else 0 for axis in range(len(scope)))
            yield tuple(scope[axis] for axis in axes), theta[block]
