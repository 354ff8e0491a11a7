"""Each interaction's share of I(G), by thermodynamic integration.

Let Q be the product of the data's single marginals, and pₜ the MED of (1 − t)·Q + t·P. The share
of a set S is the mean under P of the S-component of ∫ log pₜ dt, where components have mean zero in
each of their variables under Q. Shares obey the rule, so each atom is integrated alone.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from .._utils.errors import Hint, TooLargeError
from .._utils.text import braces
from .._utils.types import Seed
from ..data import NATS_PER_BIT, Scope, Shape, transforms
from ..information.planning import Batch, Plan
from ..information.solving import Solution, fit_batches
from ..information.source import Source
from ..solver import Group, KernelRoute, Piece, commonest_state_first, mean_theta, quadrature

MOST_CELLS = 1 << 20  # of a marginal whose interactions are listed
TOLERANCE = 1e-8  # nats for each marginal, by which the quadrature may miss an atom's information
_SAMPLED_POINTS = (3, 4, 5)  # of the rules for a sampled atom


class Term(NamedTuple):
    """Shares within tables of one shape: replicates × scopes × the subsets of a scope."""

    scopes: np.ndarray
    nats: np.ndarray


@dataclass(frozen=True, eq=False)
class Interactions:
    """A plan's matched sets of two or more variables, smallest first, as positions.

    `shares @ to_variables` gives the variables' shares, and `shares @ to_atoms` the atoms'.
    """

    plan: Plan

    def __post_init__(self) -> None:
        family = self.plan.decomposition.family
        for route, _, scopes in self.plan.batches:
            for marginal in route.marginals:
                if math.prod(route.sizes[place] for place in marginal) > MOST_CELLS:
                    names = family.labels(scopes[0, list(marginal)])
                    raise TooLargeError(
                        f"The marginal on {braces(names, 8)} has too many interactions to share "
                        f"among: the limit is {MOST_CELLS:,} cells.",
                        Hint("match smaller marginals", order=...),
                    )

    @cached_property
    def by_atom(self) -> list[set[Scope]]:
        """The interactions within each atom."""
        family = self.plan.decomposition.family
        return [
            {
                subset
                for marginal in family.marginals(atom)
                for subset in self._subsets([atom[place] for place in marginal])
            }
            for atom in self.plan.decomposition.atom_tree.atoms
        ]

    @cached_property
    def scopes(self) -> list[Scope]:
        """Every interaction."""
        return sorted(set().union(*self.by_atom), key=lambda scope: (len(scope), scope))

    @cached_property
    def index(self) -> dict[Scope, int]:
        """Each interaction's place in `scopes`."""
        return {scope: place for place, scope in enumerate(self.scopes)}

    @cached_property
    def to_variables(self) -> sparse.csr_array:
        """Interactions × variables: an equal part for each variable of the interaction."""
        return _equal_parts(self.scopes, len(self.plan.sizes))

    @cached_property
    def to_atoms(self) -> sparse.csr_array:
        """Interactions × atoms: an equal part for each atom that holds the interaction."""
        holders: list[list[int]] = [[] for _ in self.scopes]
        for atom, scopes in enumerate(self.by_atom):
            for scope in scopes:
                holders[self.index[scope]].append(atom)
        return _equal_parts(holders, len(self.by_atom))

    def places(self, scopes: np.ndarray) -> list[int]:
        """Return the places of interactions, given one a row."""
        return [self.index[tuple(scope)] for scope in scopes.tolist()]

    def add(self, totals: np.ndarray, term: Term, factors: np.ndarray | float = 1.0) -> None:
        """Add a term's shares, times each scope's factor, to replicates × interactions."""
        for number, members in enumerate(_members(term.scopes.shape[1])):
            if len(members) > 1:
                places = self.places(term.scopes[:, members])
                np.add.at(totals.T, places, (factors * term.nats[:, :, number]).T)

    def _subsets(self, marginal: Sequence[int]) -> Iterator[Scope]:
        """Every pair, and the larger sets in which every variable has more than one state."""
        yield from itertools.combinations(marginal, 2)
        varying = [position for position in marginal if self.plan.sizes[position] > 1]
        for size in range(3, len(varying) + 1):
            yield from itertools.combinations(varying, size)


def _equal_parts(holders: Sequence[Sequence[int]], width: int) -> sparse.csr_array:
    counts = np.array([len(row) for row in holders], dtype=np.intp)
    columns = np.fromiter(itertools.chain.from_iterable(holders), np.intp)
    rows = np.repeat(np.arange(len(holders)), counts)
    return sparse.csr_array((1 / counts[rows], (rows, columns)), shape=(len(holders), width))


def attribute(
    solution: Solution, interactions: Interactions, rng: Seed = None, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the shares in bits, and their errors: both replicates × interactions."""
    plan, source = solution.plan, solution.source
    nats, variances = np.zeros((2, len(solution.atoms), len(interactions.scopes)))
    rng = np.random.default_rng(rng)
    for batch in plan.batches:
        information = solution.atoms[:, batch.members] * NATS_PER_BIT
        if batch.scopes.shape[1] < 2:
            continue
        if not batch.route.is_exact:
            for row, known in enumerate(information[0]):
                atom = Batch(batch.route, np.arange(1), batch.scopes[[row]])
                pairs, shares, spread = _sampled(atom, source, known, rng, n_jobs)
                places = interactions.places(pairs)
                nats[0, places] += shares
                variances[0, places] += spread
        else:
            for term in _exact(batch, source, information):
                interactions.add(nats, term)
    links = np.array(list(plan.links.values()))
    for batch in plan.separator_batches:
        interactions.add(nats, _saturated(batch.scopes, source), -links[batch.members])
    return nats / NATS_PER_BIT, np.sqrt(variances) / NATS_PER_BIT


def _saturated(scopes: np.ndarray, source: Source) -> Term:
    """Here pₜ is the mixture itself, and the integral of its logarithm has a closed form."""
    shape = tuple(source.sizes[position] for position in scopes[0])
    data = source.probabilities(scopes)
    product = _product_of_singles(data, shape)
    ratio = np.divide(data, product, out=np.ones_like(data), where=product > 0)
    # log Q has no component on two or more variables, so only log(pₜ / Q) is integrated.
    logs = np.divide(xlogy(ratio, ratio), ratio - 1, out=np.ones_like(data), where=ratio != 1)
    return Term(scopes, _components(data, logs, shape))


def _exact(batch: Batch, source: Source, information: np.ndarray) -> list[Term]:
    """Integrate atoms of one shape, whose `information` is known: replicates × atoms, in nats."""
    route, basis = batch.route, batch.route.basis
    if not isinstance(route, KernelRoute):
        return [_saturated(batch.scopes, source)]
    cells = route.marginal_cells(batch.scopes, source).reshape(-1, basis.n_cells)
    # The order of the states does not change the shares, and this one conditions the fits best.
    cells = np.take_along_axis(cells, commonest_state_first(basis, cells), axis=1)
    independent = basis.by_group(_product_of_singles, cells)
    tolerance = TOLERANCE * sum(len(group.scopes) for group in basis.groups)
    theta = mean_theta(route, independent, cells, information.ravel(), tolerance)
    # A feature that several marginals hold is divided equally among them.
    coefficients = (theta / np.bincount(basis.feature_of_cell))[:, basis.feature_of_cell]
    logs = basis.by_group(transforms.from_theta, coefficients)
    parts = [
        _components(cells[:, place], logs[:, place], shape).reshape(*information.shape, -1)
        for shape, _, place in basis.groups
    ]
    # What the quadrature leaves over is spread in proportion, so that the sum is exact.
    left = information - sum(part.sum(axis=2) for part in parts)
    size = sum(np.abs(part).sum(axis=2) for part in parts)
    rate = np.divide(left, size, out=np.zeros_like(left), where=size > 0)[:, :, None]
    return [
        _term(batch.scopes, group, part + rate * np.abs(part))
        for group, part in zip(basis.groups, parts, strict=True)
    ]


def _term(atoms: np.ndarray, group: Group, nats: np.ndarray) -> Term:
    scopes = atoms[:, group.scopes].reshape(-1, len(group.shape))
    return Term(scopes, nats.reshape(len(nats), len(scopes), -1))


@dataclass(frozen=True, eq=False)
class _Mixture(Source):
    """The marginals of (1 − time)·Q + time·P."""

    whole: Source = field(kw_only=True)
    time: float = field(kw_only=True)

    def probabilities(self, scopes: np.ndarray) -> np.ndarray:
        data = self.whole.probabilities(scopes)
        product = _product_of_singles(data, tuple(self.sizes[position] for position in scopes[0]))
        return (1 - self.time) * product + self.time * data


def _sampled(
    batch: Batch, source: Source, information: float, rng: np.random.Generator, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return one sampled atom's pairs, their shares in nats, and those shares' variances.

    Rules with different numbers of points, each with fits of its own, give independent estimates.
    Their spread shows the noise of sampling and the error of the quadrature together.
    """
    basis = batch.route.basis
    groups = [group for group in basis.groups if len(group.shape) == 2]
    pairs = [batch.scopes[0, group.scopes] for group in groups]
    tables = [source.probabilities(scopes)[0] for scopes in pairs]
    commonest = np.array([source.probabilities(np.array([[v]])).argmax() for v in batch.scopes[0]])

    def slope(time: float) -> np.ndarray:
        mixture = _Mixture(source.data, source.variables, source.available, whole=source, time=time)
        piece = fit_batches([batch], mixture, rng, n_jobs).fits[0].piece(0, None)  # type: ignore[arg-type]
        return np.concatenate(
            [
                _components(data, _pair_logs(piece, commonest, group), group.shape)[:, -1]
                for data, group in zip(tables, groups, strict=True)
            ]
        )

    rules = [quadrature(points) for points in _SAMPLED_POINTS]
    estimates = np.array([weights @ np.array(list(map(slope, times))) for times, weights in rules])
    shares, own = estimates.mean(axis=0), estimates.var(axis=0, ddof=1) / len(rules)
    # So few estimates give a poor variance. A share's noise goes as its pair's correlation, so a
    # second variance is pooled over all pairs in proportion to their mutual information.
    mutual = np.concatenate([_saturated(scopes, source).nats[0, :, -1] for scopes in pairs])
    mutual = np.maximum(mutual, np.finfo(float).eps)
    variances = np.maximum(own, mutual * np.mean(own / mutual)) + np.finfo(float).tiny
    shift = (information - shares.sum()) * variances / variances.sum()
    return np.concatenate(pairs), shares + shift, variances + shift**2


def _pair_logs(piece: Piece, base: np.ndarray, group: Group) -> np.ndarray:
    """Return the log probability of each cell of each pair, with the other variables at `base`."""
    states = np.indices(group.shape).reshape(2, -1)
    logs = []
    for pair in group.scopes:
        codes = np.repeat(base[:, None], states.shape[1], axis=1)
        codes[pair] = states
        logs.append(piece.log_prob(codes))
    return np.nan_to_num(logs, neginf=0.0)  # a state that never occurs has no weight anyway


def _singles(tables: np.ndarray, shape: Shape) -> list[np.ndarray]:
    """Return each variable's marginal, shaped to broadcast against rows × shape."""
    tables, axes = tables.reshape(-1, *shape), range(1, len(shape) + 1)
    return [tables.sum(axis=tuple(set(axes) - {axis}), keepdims=True) for axis in axes]


def _product_of_singles(tables: np.ndarray, shape: Shape) -> np.ndarray:
    return functools.reduce(np.multiply, _singles(tables, shape)).reshape(tables.shape)


def _components(data: np.ndarray, logs: np.ndarray, shape: Shape) -> np.ndarray:
    """Return the mean under `data` of each component of `logs`, by subset of the variables.

    Both are expanded in products of centred indicators, [xᵢ = s] − P(xᵢ = s) for s ≠ 0. A subset's
    component is then its own products, and its mean is Σ coefficient × centred moment.
    """
    moments, coefficients = data.reshape(-1, *shape).copy(), logs.reshape(-1, *shape).copy()
    for axis, single in enumerate(_singles(data, shape), 1):
        first = (slice(None),) * axis + (slice(0, 1),)
        total = moments.sum(axis=axis, keepdims=True)
        moments -= single * total
        moments[first] = total
        mean = (single * coefficients).sum(axis=axis, keepdims=True)
        coefficients -= coefficients[first].copy()
        coefficients[first] = mean
    means = moments * coefficients
    for axis in range(1, len(shape) + 1):
        means = np.add.reduceat(means, [0, 1], axis)
    means = means.reshape(len(means), -1)
    means[:, np.bitwise_count(np.arange(means.shape[1])) < 2] = 0
    return means.reshape(*data.shape[:-1], -1)


def _members(size: int) -> Iterator[list[int]]:
    """Yield the subsets of a table's axes, in the order of `_components`."""
    for chosen in itertools.product((False, True), repeat=size):
        yield list(itertools.compress(range(size), chosen))
