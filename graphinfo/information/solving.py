"""Carrying out a plan: count each batch's marginals, fit it, and add up the information."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ..base.parallel import spread
from ..data.encoding import dense
from ..data.tables import NATS_PER_BIT, Scope, check_table_size
from ..solver import routes, sampling
from ..solver.fits import Count, Summary, fit_marginals, fit_tables
from ..solver.pieces import Joined, Piece, Table
from ..solver.support import Support
from .model import Model
from .planning import Batch, Plan
from .source import Source

_CELLS_AT_ONCE = 1 << 22  # of tables counted in one go
_STARTING_SAMPLES = 50_000  # drawn from a model, for the sampling route's start


class Fits(Protocol):
    """The atoms of a batch, replicate after replicate."""

    @property
    def summary(self) -> Summary: ...

    def piece(self, atom: int, count: Count) -> Piece: ...

    def support(self, atom: int, count: Count) -> Support | None: ...


@dataclass(frozen=True, eq=False)
class Solution:
    """A plan carried out. Arrays have one row a replicate of the source, and are in bits."""

    plan: Plan
    source: Source
    singles: np.ndarray  # each variable's entropy
    atoms: np.ndarray  # each atom's information
    separators: np.ndarray  # that of each of `plan.links`, counted once
    errors: np.ndarray  # each atom's Monte Carlo standard error
    fits: list[Fits]

    @property
    def total(self) -> np.ndarray:
        links = np.array(list(self.plan.links.values()), dtype=float)
        return np.maximum(self.atoms.sum(axis=1) - self.separators @ links, 0)

    @property
    def residual(self) -> float:
        """The largest difference between a cell of a fitted marginal and the data's."""
        return max((float(fits.summary.residual.max()) for fits in self.fits), default=0.0)

    def support(self, atom: int) -> Support | None:
        """On the variables of `scopes[atom]`, numbered from 0; None if it is not known."""
        batch, row = self.plan.homes[atom]
        return self.fits[batch].support(row, functools.partial(self._count, atom))

    @cached_property
    def scopes(self) -> list[Scope]:
        """Each atom's variables, less those that have a single state."""
        return [
            tuple(self.plan.batches[batch].scopes[row].tolist()) for batch, row in self.plan.homes
        ]

    @cached_property
    def model(self) -> Model:
        data, names = self.source.data, self.source.variables
        return Model(
            {name: data.states[name] for name in names},
            self.plan,
            entropy=float(self.singles[0].sum() - self.total[0]),
            monte_carlo_error=math.hypot(*self.errors[0][self.errors[0] > 0]),
            residual=self.residual,
            assemble=self._joined,
        )

    def _joined(self) -> Joined:
        pieces = [
            self.fits[batch].piece(row, functools.partial(self._count, atom))
            for atom, (batch, row) in enumerate(self.plan.homes)
        ]
        parents = self.plan.decomposition.atom_tree.parents
        return Joined(self.plan.sizes, self.scopes, parents, pieces)

    def _count(self, atom: int, scope: Scope) -> np.ndarray:
        positions = [self.scopes[atom][place] for place in scope]
        shape = [self.plan.sizes[position] for position in positions]
        check_table_size(shape)
        return self.source.probabilities(np.array([positions], dtype=np.intp))[0].reshape(shape)


def solve(plan: Plan, source: Source, rng: Any = None, n_jobs: int | None = None) -> Solution:
    """Fit every atom of the plan to every replicate of the source."""
    singles = _entropies(plan.single_batches, len(plan.sizes), source)
    separators = np.zeros((len(singles), len(plan.links)))
    for batch in plan.separator_batches:
        joint = source.entropies(batch.scopes)
        separators[:, batch.members] = singles[:, batch.scopes].sum(axis=2) - joint
    atoms, errors = np.zeros((2, len(singles), len(plan.decomposition.atom_tree.atoms)))
    fits = _fit_batches(plan.batches, source, rng, n_jobs)
    for batch, fitted in zip(plan.batches, fits, strict=True):
        joint = fitted.summary.entropy.reshape(len(singles), -1)
        atoms[:, batch.members] = singles[:, batch.scopes].sum(axis=2) - joint
        errors[:, batch.members] = fitted.summary.error.reshape(joint.shape)
    singles, atoms, separators, errors = (
        np.maximum(nats, 0) / NATS_PER_BIT for nats in (singles, atoms, separators, errors)
    )
    return Solution(plan, source, singles, atoms, separators, errors, fits)


def _entropies(batches: Sequence[Batch], count: int, source: Source) -> np.ndarray:
    found = [source.entropies(batch.scopes) for batch in batches]
    table = np.zeros((len(found[0]) if found else 1, count))
    for batch, values in zip(batches, found, strict=True):
        table[:, batch.members] = values
    return table


def _fit_batches(
    batches: Sequence[Batch], source: Source, rng: Any, n_jobs: int | None
) -> list[Fits]:
    """Small atoms are fitted here as arrays. Large ones are independent tasks."""
    fits: dict[int, Fits] = {}
    tasks, owners = [], []
    for number, (route, _, scopes) in enumerate(batches):
        if route.name == routes.CLOSED_FORM:
            fits[number] = _Saturated(source, scopes)
        elif route.name == routes.FULL_TABLE:
            tables = source.probabilities(scopes)
            fits[number] = fit_tables(route, tables.reshape(-1, tables.shape[2]))
        elif route.name == routes.SAMPLING:
            rng = np.random.default_rng(rng)
            fits[number] = _Several(
                [_sample(route, scope, source, rng, n_jobs) for scope in scopes]
            )
        else:
            cells = _marginal_cells(route, scopes, source)
            tasks += [(route, row) for row in cells]
            owners += [number] * len(cells)
    solved = (
        spread(_fit_task, None, tasks, n_jobs=n_jobs, description="Solving atoms") if tasks else []
    )
    large: dict[int, list[Fits]] = {}
    for number, fit in zip(owners, solved, strict=True):
        large.setdefault(number, []).append(fit)
    return [fits.get(number) or _Several(large[number]) for number in range(len(batches))]


def _fit_task(_: None, task: tuple[routes.Route, np.ndarray]) -> Fits:
    return fit_marginals(*task)


def _marginal_cells(route: routes.Route, scopes: np.ndarray, source: Source) -> np.ndarray:
    """One row for each replicate of each atom, in the order of the route's basis."""
    assert route.basis is not None
    parts = []
    for group in route.basis.groups:
        tables = source.probabilities(scopes[:, group.scopes].reshape(-1, len(group.shape)))
        parts.append(tables.reshape(len(tables) * len(scopes), -1))
    return np.concatenate(parts, axis=1)


class _Saturated:
    """Atoms whose MED is the data's own marginal."""

    def __init__(self, source: Source, scopes: np.ndarray) -> None:
        step = _CELLS_AT_ONCE // math.prod(source.sizes[position] for position in scopes[0]) + 1
        parts = [source.entropies(scopes[at : at + step]) for at in range(0, len(scopes), step)]
        entropy = np.concatenate(parts, axis=1).ravel()
        self.summary = Summary(entropy, 0 * entropy, 0 * entropy, 0)
        self._scope = tuple(range(scopes.shape[1]))

    def piece(self, atom: int, count: Count) -> Piece:
        return Table(count(self._scope))

    def support(self, atom: int, count: Count) -> Support | None:
        cells = count(self._scope) > 0
        return Support([] if cells.all() else [(self._scope, cells)], int(cells.sum()) - 1)


class _Several:
    def __init__(self, fits: Sequence[Fits]) -> None:
        self._fits = fits
        entropy, error, residual, evaluations = zip(*(fit.summary for fit in fits), strict=True)
        self.summary = Summary(
            np.hstack(entropy), np.hstack(error), np.hstack(residual), max(evaluations)
        )

    def piece(self, atom: int, count: Count) -> Piece:
        return self._fits[atom].piece(0, count)

    def support(self, atom: int, count: Count) -> Support | None:
        return self._fits[atom].support(0, count)


class _Estimated:
    def __init__(self, atom: Any) -> None:
        self._atom = atom
        entropy, error, residual = np.array([[atom.entropy], [atom.error], [atom.residual]])
        self.summary = Summary(entropy, error, residual, atom.iterations)

    def piece(self, atom: int, count: Count) -> Piece:
        return self._atom

    def support(self, atom: int, count: Count) -> None:
        return None


def _sample(
    route: routes.Route,
    scope: np.ndarray,
    source: Source,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Fits:
    tables: dict[Scope, np.ndarray] = {}
    by_shape: dict[tuple[int, ...], list[Scope]] = {}
    for pair in route.marginals:
        by_shape.setdefault((route.sizes[pair[0]], route.sizes[pair[1]]), []).append(pair)
    for shape, pairs in by_shape.items():
        (counted,) = source.probabilities(scope[np.array(pairs)])
        tables.update(zip(pairs, counted.reshape(-1, *shape), strict=True))
    data, names = source.data, [source.variables[position] for position in scope]
    if isinstance(data, Model):
        places = [data.variables.index(name) for name in names]
        codes, mass = data.joined.sample(_STARTING_SAMPLES, rng)[places], None
    else:
        rows = data.select(names).store.rows
        codes, mass = dense(rows.codes), rows.mass
    ordered = [tables[pair] for pair in route.marginals]
    return _Estimated(
        sampling.fit(route.sizes, route.marginals, ordered, codes, mass, rng=rng, n_jobs=n_jobs)
    )
