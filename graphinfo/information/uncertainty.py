"""How well a fit's θ is known: the error that the solver leaves, and the error from sampling."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from .._utils.errors import InputError
from ..data import Distribution, Rows, Scope, dense
from ..solver import Basis, ClosedForm, Joined, Piece, Route
from .design import design_of
from .moments import (
    MOST_FEATURES,
    Fisher,
    has_fisher,
    moments_of,
    moments_of_table,
    saturated_basis,
)
from .parameters import Parameters

if TYPE_CHECKING:
    from .planning import Plan
    from .source import Source

N_PERTURBATIONS = 4
_ROUNDING = 1e-15  # of a moment, relative to its size
_SINGULAR = 1e-13  # a smaller eigenvalue is rounding error
_NEGLIGIBLE = 1e-9
_VALUES_AT_ONCE = 1 << 22


def perturbations(
    plan: "Plan", source: "Source", joined: Joined, parameters: Parameters
) -> sparse.csr_array:
    """Return a few random changes of θ (columns) that the fit cannot tell from no change.

    The solver matches moments, and a moment hardly depends on a θ that rests on improbable cells.
    Along each eigenvector of the Fisher information, θ may be off by the mismatch that is left, and
    the rounding error, over the eigenvalue. Whatever is computed from θ can be tried against these.
    """
    rng = np.random.default_rng(0)
    changes = np.zeros((parameters.count, N_PERTURBATIONS))
    for route, members, scopes in plan.batches:
        if isinstance(route, ClosedForm) or not route.is_exact:
            continue
        targets = route.marginal_cells(scopes, source)[0]
        for atom, target in zip(members, targets, strict=True):
            perturb = _by_fisher if has_fisher(route) else _by_marginals
            found = perturb(route, joined.pieces[atom], target, rng)
            if np.abs(found).max() > _NEGLIGIBLE:
                changes[parameters.places(route.basis, joined.scopes[atom])] += found
    return sparse.csr_array(np.where(np.abs(changes) > _NEGLIGIBLE, changes, 0))


def _by_fisher(
    route: Route, piece: Piece, target: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    means, directions, eigenvalues = Fisher.of(moments_of(route, piece))
    mismatch = np.abs((means - route.basis.moments(target)[1:]) @ directions)
    rounding = _ROUNDING * np.linalg.norm(means[:, None] * directions, axis=0)
    lengths = (mismatch + rounding) / np.maximum(eigenvalues, _ROUNDING)
    return directions @ (lengths[:, None] * rng.normal(size=(len(means), N_PERTURBATIONS)))


def _by_marginals(
    route: Route, piece: Piece, target: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For an atom too large for its Fisher information, take each marginal by itself."""
    basis = route.basis
    mismatch = np.abs(basis.cells(moments_of(route, piece).moments[0]) - target) + _ROUNDING / 10
    relative = np.divide(mismatch, target, out=np.zeros_like(target), where=target > 0)
    changes = basis.theta(relative * rng.normal(size=(N_PERTURBATIONS, len(target)))).T
    if not target.all():  # a feature that cannot occur alone may be confounded with another
        changes[_cannot_occur_alone(basis, piece)] += 1
    return changes[1:]


def _cannot_occur_alone(basis: Basis, piece: Piece) -> np.ndarray:
    found, step = [], _VALUES_AT_ONCE // len(basis.sizes) + 1
    for start in range(0, basis.n_features, step):
        variables, states = (
            basis.variables[start : start + step],
            basis.states[start : start + step],
        )
        codes = np.zeros((len(basis.sizes), len(states)), np.min_scalar_type(max(basis.sizes)))
        feature, factor = np.nonzero(states)
        codes[variables[feature, factor], feature] = states[feature, factor]
        found.append(np.isneginf(piece.log_prob(codes)))
    return np.concatenate(found)


class Errors(NamedTuple):
    """Standard errors, the degrees of freedom of their t distribution, and what they assume."""

    values: np.ndarray
    df: float
    assumption: str


class Sandwich:
    """The covariance of θ, as F⁻¹ V F⁻¹ (Huber 1967; White 1982; Liang and Zeger 1986).

    F is the model's Fisher information. V is the variance of the features' means, found from their
    scatter over the data's independent units, so the model need not be true.
    """

    def __init__(
        self, plan: "Plan", source: "Source", joined: Joined, parameters: Parameters
    ) -> None:
        if plan.decomposition.family.is_learned:
            raise InputError("The graph was learned from data, so its couplings were selected.")
        if not all(route.is_exact for route in plan.routes):
            raise InputError("An atom was estimated by sampling.")
        if not all(has_fisher(batch.route) for batch in plan.batches):
            raise InputError(f"An atom is too wide, or has over {MOST_FEATURES:,} parameters.")
        assert isinstance(source.data, Distribution)
        self._design = design_of(source.data, plan.pairs)
        self._rows, self._is_counted = source.data.store.rows, source.data.kind == "counts"
        self._n, self._pseudocount = source.data.n or 1, source.pseudocount
        self._parameters = parameters
        self._inverse = _inverse_fisher(plan, joined, parameters)

    def errors(self, recoding: sparse.csr_array) -> Errors:
        """Return the standard errors of `recoding @ θ`."""
        influence = recoding @ self._inverse
        is_dense = influence.nnz > 0.05 * np.prod(influence.shape, dtype=float)
        matrix = influence.toarray() if is_dense else influence
        squares = np.zeros(influence.shape[0])
        for scores, repeats in self._scores():
            squares += (matrix @ scores) ** 2 @ repeats
        share = self._n / (self._n + self._pseudocount)
        variance = self._design.variance_factor * squares * (share / self._rows.total) ** 2
        if self._pseudocount:
            # No row shows the scatter of a cell that only the pseudocount fills. The model does.
            by_model = influence.multiply(recoding).sum(axis=1) / (self._n + self._pseudocount)
            variance = np.maximum(variance, by_model)
        return Errors(np.sqrt(variance), self._design.df, self._design.assumption)

    def _scores(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the units' sums of centred features (columns), and how often each occurs."""
        rows, labels = self._rows, self._design.labels
        weights = np.ones(len(rows)) if rows.mass is None else rows.mass.astype(float)
        if labels is not None:
            sums = self._sums(rows, weights, labels)
            sizes = np.bincount(labels, weights)
            yield sums - np.outer(sums.sum(axis=1) / rows.total, sizes), np.ones(len(sizes))
            return
        # Equal rows have equal scores. A count is that many units, and a weight one heavier unit.
        patterns = rows.patterns()
        distinct = rows.take(np.unique(patterns, return_index=True)[1])
        repeats = np.bincount(patterns, weights if self._is_counted else weights**2)
        totals = np.bincount(patterns, weights)
        means = sum(values @ totals[part] for part, values in self._features(distinct)) / rows.total
        for part, values in self._features(distinct):
            yield values - means[:, None], repeats[part]

    def _sums(self, rows: Rows, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
        membership = sparse.csc_array((weights, (labels, np.arange(len(rows)))))
        return sum(membership[:, part] @ values.T for part, values in self._features(rows)).T

    def _features(self, rows: Rows) -> Iterator[tuple[slice, np.ndarray]]:
        step = _VALUES_AT_ONCE // max(self._parameters.count, 1) + 1
        codes = rows.codes.tocsc() if sparse.issparse(rows.codes) else rows.codes
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            yield part, self._parameters.evaluate(dense(codes[:, part]))


def _inverse_fisher(plan: "Plan", joined: Joined, parameters: Parameters) -> sparse.csr_array:
    """θ is the sum of the atoms' minus the separators', and so is its derivative by the moments."""
    terms: list[tuple[int, Basis, Scope, Fisher]] = []
    for route, scope, piece, separator in zip(
        plan.routes, joined.scopes, joined.pieces, joined.separators, strict=True
    ):
        if scope:
            terms.append((1, route.basis, scope, Fisher.of(moments_of(route, piece))))
        if separator:
            table = piece.marginal(tuple(map(scope.index, separator)))
            basis = saturated_basis(table.shape)
            terms.append((-1, basis, separator, Fisher.of(moments_of_table(basis, table))))
    rows, columns, values = [np.zeros(0, int)], [np.zeros(0, int)], [np.zeros(0)]
    for sign, basis, scope, (_, directions, eigenvalues) in terms:
        # Empty cells leave directions in which P does not change. No finite θ depends on them.
        kept = eigenvalues > _SINGULAR
        inverse = directions[:, kept] / eigenvalues[kept] @ directions[:, kept].T
        places = parameters.places(basis, scope)
        rows.append(np.repeat(places, len(places)))
        columns.append(np.tile(places, len(places)))
        values.append(sign * inverse.ravel())
    entries = np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))
    return sparse.csr_array(entries, shape=(parameters.count, parameters.count))
