"""Fitting a plan's batches: counting what each route needs, and handing it to the solver."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import networkx as nx
import numpy as np

from .._utils.parallel import spread
from ..data import Scope, dense, entropies
from ..solver import (
    Count,
    Joined,
    Piece,
    Route,
    Summary,
    Support,
    Table,
    fit_marginals,
    fit_tables,
    routes,
    sampling,
)
from .model import Model
from .planning import Batch
from .source import Source

_CELLS_AT_ONCE = 1 << 22  # of tables counted in one go
_STARTING_SAMPLES = 50_000  # drawn from a model, for the sampling route's start


class Fits(Protocol):
    """The atoms of a batch, replicate after replicate."""

    @property
    def summary(self) -> Summary: ...

    def piece(self, atom: int, count: Count) -> Piece: ...

    def support(self, atom: int, count: Count) -> Support | None: ...


def fit_batches(
    batches: Sequence[Batch], source: Source, rng: Any, n_jobs: int | None
) -> list[Fits]:
    """Small atoms are fitted here as arrays. Large ones are independent tasks."""
    together: dict[int, Fits] = {}
    alone: defaultdict[int, list[Fits]] = defaultdict(list)
    tasks: list[tuple[int, Route, np.ndarray]] = []
    for number, (route, _, scopes) in enumerate(batches):
        if route.name == routes.CLOSED_FORM:
            together[number] = _Saturated(source, scopes)
        elif route.name == routes.FULL_TABLE:
            tables = source.probabilities(scopes)
            together[number] = fit_tables(route, tables.reshape(-1, tables.shape[2]))
        elif route.name == routes.SAMPLING:
            rng = np.random.default_rng(rng)
            alone[number] = [_estimate(route, scope, source, rng, n_jobs) for scope in scopes]
        else:
            tasks += [(number, route, row) for row in _marginal_cells(route, scopes, source)]
    if tasks:
        for number, fit in spread(_fit, None, tasks, n_jobs=n_jobs, description="Solving atoms"):
            alone[number].append(fit)
    return [together.get(number) or _Several(alone[number]) for number in range(len(batches))]


def _fit(_: None, task: tuple[int, Route, np.ndarray]) -> tuple[int, Fits]:
    number, route, cells = task
    return number, fit_marginals(route, cells)


def _marginal_cells(route: Route, scopes: np.ndarray, source: Source) -> np.ndarray:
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


class _Estimated(NamedTuple):
    summary: Summary
    joined: Joined

    def piece(self, atom: int, count: Count) -> Piece:
        return self.joined

    def support(self, atom: int, count: Count) -> None:
        return None


def _estimate(
    route: Route, scope: np.ndarray, source: Source, rng: np.random.Generator, n_jobs: int | None
) -> Fits:
    """One atom by sampling, part by part: leaving out its constant variables may disconnect it."""
    assert route.basis is not None
    tables = dict(route.basis.tables(_marginal_cells(route, scope[None], source)[0]))
    codes, mass = _starting_rows(source, scope, rng)
    graph = nx.empty_graph(len(scope))
    graph.add_edges_from(pair for pair in tables if len(pair) == 2)
    parts: list[Scope] = [tuple(sorted(part)) for part in nx.connected_components(graph)]
    pieces: list[Piece] = []
    entropy, variance, residual, steps = 0.0, 0.0, 0.0, 0
    for part in parts:
        if part in tables:
            pieces.append(Table(tables[part]))
            entropy += float(entropies(tables[part].ravel()))
            continue
        local = {variable: place for place, variable in enumerate(part)}
        inside = [pair for pair in tables if pair[0] in local]
        pairs, sizes = [(local[a], local[b]) for a, b in inside], [route.sizes[v] for v in part]
        targets = [tables[pair] for pair in inside]
        atom = sampling.fit(sizes, pairs, targets, codes[list(part)], mass, rng=rng, n_jobs=n_jobs)
        pieces.append(atom)
        entropy, variance = entropy + atom.entropy, variance + atom.error**2
        residual, steps = max(residual, atom.residual), max(steps, atom.iterations)
    summary = Summary(np.array([entropy]), np.sqrt([variance]), np.array([residual]), steps)
    return _Estimated(summary, Joined(route.sizes, parts, [-1] + [0] * (len(parts) - 1), pieces))


def _starting_rows(
    source: Source, scope: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray | None]:
    data, names = source.data, [source.variables[position] for position in scope]
    if isinstance(data, Model):
        places = [data.index[name] for name in names]
        return data.joined.sample(_STARTING_SAMPLES, rng)[places], None
    rows = data.select(names).store.rows
    return dense(rows.codes), rows.mass
