"""A model's second moments, atom by atom: its Fisher information, and every pair's marginal."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._utils.errors import TooLargeError
from ..data import Scope, Shape, transforms
from ..solver import Basis, Joined, KernelRoute, Piece, Point, Route, Table, TableKernel, collect
from .forward import on_basis

MOST_FEATURES = 2_500  # of an atom whose Fisher information is diagonalised
MOST_PAIR_STATES = 1 << 13
_ROWS_AT_ONCE = 1 << 12


def moments_of(route: Route, piece: Piece) -> Point:
    """Return the means of an exact atom's features, and of their products."""
    if isinstance(piece, Table):
        return moments_of_table(route.basis, piece.table)
    assert isinstance(route, KernelRoute)
    # A potential outside the basis rules out cells that θ has already made negligible.
    theta, masks, _ = on_basis(route.basis, piece.potentials())
    return route.kernel(masks).evaluate(theta[None], np.arange(1))


def moments_of_table(basis: Basis, table: np.ndarray) -> Point:
    """Return the means of a basis's features under a table, and of their products."""
    return _table_kernel(basis).point(np.zeros(1), table.reshape(1, -1))


_table_kernel = functools.lru_cache(maxsize=16)(TableKernel)


@functools.lru_cache(maxsize=64)
def saturated_basis(shape: Shape) -> Basis:
    """Return the basis of a whole table."""
    return Basis(shape, [tuple(range(len(shape)))])


def has_fisher(route: Route) -> bool:
    """Return whether an atom is exact, and small enough for its Fisher information."""
    if not isinstance(route, KernelRoute):
        return route.is_exact and math.prod(route.sizes) <= MOST_FEATURES
    count = route.basis.n_features
    return count <= MOST_FEATURES and route.hessian_cost(count) < math.inf


class Fisher(NamedTuple):
    """The Fisher information of one row, which is the covariance F of the features, diagonalised.

    The constant feature is left out. `directions.T @ F @ directions` is diagonal, with the entries
    `eigenvalues`. Features are scaled first, so that one that is merely rare keeps its digits.
    """

    means: np.ndarray
    directions: np.ndarray
    eigenvalues: np.ndarray

    @classmethod
    def of(cls, point: Point) -> "Fisher":
        means = point.moments[0, 1:]
        covariance = point.products(np.arange(1, len(means) + 1))[0] - np.outer(means, means)
        scale = 1 / np.sqrt(np.where(means > 0, means, 1))
        eigenvalues, vectors = np.linalg.eigh(covariance * scale * scale[:, None])
        return cls(means, vectors * scale[:, None], eigenvalues)


def pair_marginals(joined: Joined, routes: Sequence[Route]) -> np.ndarray:
    """Return P(xᵢ = a, xⱼ = b), with a row and a column for each state of each variable.

    Each atom passes up P(state | its separator) for every state below it. Given the atom, its
    branches are independent, so each pair is settled in the atom where the two meet.
    """
    starts = np.cumsum([0, *joined.sizes])
    check_pair_states(int(starts[-1]))
    matrix = np.zeros((starts[-1], starts[-1]))
    Message = tuple[Scope, np.ndarray, np.ndarray]  # a separator, states, and P(state | its cell)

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

    _, varying, singles = collect(joined.parents, send)
    constant = np.setdiff1d(np.arange(len(matrix)), varying)
    marginals = np.ones(len(matrix))
    marginals[varying] = singles[0]
    matrix[constant], matrix[:, constant] = marginals, marginals[:, None]
    return matrix


def pair_frequencies(codes: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """Return the same table for rows of codes."""
    variables = np.repeat(np.arange(len(sizes)), sizes)
    states = np.concatenate([np.arange(size) for size in sizes])[:, None]
    counts = np.zeros((len(states), len(states)))
    for start in range(0, codes.shape[1], _ROWS_AT_ONCE):
        has_state = (codes[variables, start : start + _ROWS_AT_ONCE] == states).astype(np.float32)
        counts += has_state @ has_state.T
    return counts / codes.shape[1]


def check_pair_states(count: int) -> None:
    """Refuse a table of all pairs that would be too large."""
    if count > MOST_PAIR_STATES:
        raise TooLargeError(
            f"These variables have {count:,} states in all. A table of all pairs is limited to "
            f"{MOST_PAIR_STATES:,}."
        )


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
