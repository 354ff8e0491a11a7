"""The marginals of all of a model's pairs of variables at once."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..._utils.errors import TooLargeError
from ..._utils.threads import one_blas_thread
from ...data import Scope, transforms
from ...solver import Joined, Piece, Route, collect
from .fisher import moments_of

MOST_PAIR_STATES = 1 << 13

Message = tuple[Scope, np.ndarray, np.ndarray]  # a separator, states, and P(state | its cell)


@one_blas_thread()
def pair_marginals(joined: Joined, routes: Sequence[Route]) -> np.ndarray:
    """Return P(xᵢ = a, xⱼ = b), with a row and a column for each state of each variable.

    Each atom passes up P(state | its separator) for every state below it. Given the atom, its
    branches are independent, so each pair is settled in the atom where the two meet.
    """
    starts = np.cumsum([0, *joined.sizes])
    if starts[-1] > MOST_PAIR_STATES:
        raise TooLargeError(
            f"These variables have {starts[-1]:,} states in all. A table of all pairs is limited "
            f"to {MOST_PAIR_STATES:,}."
        )
    matrix = np.zeros((starts[-1], starts[-1]))

    def send(number: int, received: list[Message], is_last: bool) -> Message:
        scope, separator = joined.scopes[number], joined.separators[number]
        new = [variable for variable in scope if variable not in separator]
        parts = [*((v,) for v in new), separator, *(message[0] for message in received)]
        parts = list(dict.fromkeys(parts))
        local = [tuple(map(scope.index, part)) for part in parts]
        products = _cell_products(routes[number], joined.pieces[number], local)
        ends = np.cumsum([0, *(math.prod(joined.sizes[v] for v in part) for part in parts)])
        cells = dict(zip(parts, itertools.starmap(slice, itertools.pairwise(ends)), strict=True))

        states = np.array([s for v in new for s in range(starts[v], starts[v + 1])], np.intp)
        with_cells = products[:, : len(states)]  # P(cell, state), for the states met so far
        matrix[np.ix_(states, states)] = with_cells[: len(states)]
        for part, below, conditional in received:
            across = with_cells[cells[part]].T @ conditional
            matrix[np.ix_(states, below)], matrix[np.ix_(below, states)] = across, across.T
            states = np.concatenate([states, below])
            with_cells = np.hstack([with_cells, products[:, cells[part]] @ conditional])
        marginal = products.diagonal()[cells[separator], None]
        conditional = with_cells[cells[separator]] / np.where(marginal > 0, marginal, 1)
        return separator, states, conditional.clip(0, 1)

    last: Message = collect(joined.parents, send)
    _, varying, singles = last
    constant = np.setdiff1d(np.arange(len(matrix)), varying)
    marginals = np.ones(len(matrix))
    marginals[varying] = singles[0]
    matrix[constant], matrix[:, constant] = marginals, marginals[:, None]
    return matrix


def _cell_products(route: Route, piece: Piece, parts: Sequence[Scope]) -> np.ndarray:
    """Return the joint probability of every two cells of these marginals of an atom."""
    if not route.sizes:
        return np.ones((1, 1))
    basis = route.basis
    literals = zip(basis.variables.tolist(), basis.states.tolist(), strict=True)
    number = {
        frozenset(literal for literal in zip(*factors, strict=True) if literal[1]): feature
        for feature, factors in enumerate(literals)
    }
    shapes = [tuple(basis.sizes[variable] for variable in part) for part in parts]
    # Each cell names a feature, and is a sum and difference of the features of its table.
    named = [
        number[frozenset(literal for literal in zip(part, cell, strict=True) if literal[1])]
        for part, shape in zip(parts, shapes, strict=True)
        for cell in np.ndindex(shape)
    ]
    features, which = np.unique(named, return_inverse=True)
    products = moments_of(route, piece).products(features)[0][np.ix_(which, which)]
    ends = np.cumsum([math.prod(shape) for shape in shapes])[:-1]
    for _ in ("columns", "rows"):
        tables = zip(np.split(products, ends, axis=1), shapes, strict=True)
        products = np.hstack(list(itertools.starmap(transforms.from_moments, tables))).T
    return np.maximum(products, 0)
