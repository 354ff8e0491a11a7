"""Resamples of rows, blocks or groups, as sources whose replicates are all solved at once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .._utils.errors import TooLargeError
from .._utils.text import braces
from ..data import Distribution, Rows, entropies, tally
from ..information.autocorrelation import NO_SAMPLE_SIZE
from ..information.design import Design
from ..information.planning import Plan
from ..information.source import MOST_COUNTED_CELLS, Source
from ..solver import routes

_MOST_ENTRIES = 1 << 22  # of an array of counts or multiplicities
_MOST_PATTERNS, _POOLS = 1000, 500
_SECONDS_A_BATCH = 2.0


@dataclass(frozen=True, eq=False)
class Units:
    """The rows of `data` in units that are independent of each other, numbered by `labels`.

    Where `labels` is None the data are a multinomial sample, and each row is a cell with its count.
    """

    data: Distribution
    labels: np.ndarray | None

    def __len__(self) -> int:
        return len(self.data.store.rows) if self.labels is None else int(self.labels.max()) + 1

    @cached_property
    def freedom(self) -> float:
        """The degrees of freedom of a variance from these units: fewer if their sizes differ."""
        if self.labels is None:
            return max(self.data.store.total - 1, 1)
        sizes = np.bincount(self.labels, self.data.store.rows.mass).astype(float)
        return max(float(sizes.sum() ** 2 / (sizes @ sizes)) - 1, 1)

    def draw(self, count: int, rng: np.random.Generator) -> "Reweighted":
        """`count` bootstrap resamples. One that loses a state is kept like any other."""
        rows = self.data.store.rows
        if self.labels is not None:
            return self.weighted(
                rng.multinomial(len(self), np.full(len(self), 1 / len(self)), count)
            )
        assert rows.mass is not None
        drawn = rng.multinomial(round(rows.total), rows.mass / rows.total, count)
        return self.weighted(drawn / rows.mass)

    def weighted(self, factors: np.ndarray) -> "Reweighted":
        """The data with each unit's mass multiplied by `factors`, replicates × units."""
        labels = np.arange(len(self)) if self.labels is None else self.labels
        names = self.data.variables
        return Reweighted(self.data, names, len(names), labels=labels, factors=1.0 * factors)


def sample_of(source: Source) -> Distribution:
    """The source's data, which must have a sample size."""
    if not isinstance(source.data, Distribution) or source.data.n is None:
        raise ValueError(NO_SAMPLE_SIZE)
    if not source.variables:
        raise ValueError("The graph has no nodes, so there is nothing to analyse.")
    return source.data


def units_of(data: Distribution, design: Design, rng: np.random.Generator) -> Units:
    """The design's blocks or groups. Single rows are tallied, or else pooled at random."""
    rows = data.store.rows
    if design.labels is not None:
        labels = design.labels
    elif design.is_simple and (tallied := _tallied(data)) is not None:
        return Units(tallied, None)
    else:
        labels = rng.permutation(len(rows)) % _POOLS
    if rows.mass is not None and not rows.mass.all():  # or a resample could hold nothing
        data, labels = data.take_rows(rows.mass > 0), labels[rows.mass > 0]
        labels = np.unique(labels, return_inverse=True)[1]
    return Units(data, labels)


def _tallied(data: Distribution) -> Distribution | None:
    """The distinct rows with their counts; None if single samples show too many of them."""
    rows = data.store.rows
    most = math.inf if data.kind == "counts" else _MOST_PATTERNS
    if rows.take(np.arange(min(len(rows), 2 * _MOST_PATTERNS))).patterns().max() >= most:
        return None
    store = tally(rows)[0]
    if len(store) > most:
        return None
    return replace(data, store=store, kind="counts", rows="independent", groups=None)


@dataclass(frozen=True, eq=False)
class Reweighted(Source):
    """Replicates in which the rows of unit u count `factors[replicate, u]` times."""

    data: Distribution
    labels: np.ndarray = field(kw_only=True)
    factors: np.ndarray = field(kw_only=True)

    def probabilities(self, scopes: np.ndarray) -> np.ndarray:
        step = _MOST_ENTRIES // (self.factors.shape[1] * self._cells(scopes))
        if step:
            rows, parts = self.data.store.rows, []
            for start in range(0, len(scopes), step):
                by_unit = rows.count_by_block(scopes[start : start + step], self.labels)
                parts.append(np.tensordot(self.factors, by_unit, 1))
            counts = np.concatenate(parts, axis=1)
        else:
            counts = np.stack([rows.count(scopes) for rows in self._replicates()])
        return counts / counts.sum(axis=2, keepdims=True)

    def entropies(self, scopes: np.ndarray) -> np.ndarray:
        if self._cells(scopes) <= MOST_COUNTED_CELLS:
            return entropies(self.probabilities(scopes))
        patterns = [self.data.store.rows.select(scope).patterns() for scope in scopes.tolist()]
        return np.array(
            [
                [entropies(np.bincount(cells, rows.mass) / rows.total) for cells in patterns]
                for rows in self._replicates()
            ]
        )

    def _cells(self, scopes: np.ndarray) -> int:
        return math.prod(self.sizes[position] for position in scopes[0])

    def _replicates(self) -> Iterator[Rows]:
        rows = self.data.store.rows
        for factors in self.factors:
            yield replace(rows, mass=factors[self.labels] * (1 if rows.mass is None else rows.mass))


@dataclass(frozen=True, eq=False)
class Stacked(Source):
    """Replicates that are data sets of their own, on the same variables."""

    members: Sequence[Source] = field(kw_only=True)

    def probabilities(self, scopes: np.ndarray) -> np.ndarray:
        return np.concatenate([member.probabilities(scopes) for member in self.members])

    def entropies(self, scopes: np.ndarray) -> np.ndarray:
        return np.concatenate([member.entropies(scopes) for member in self.members])


def stacked(datasets: Sequence[Distribution]) -> Stacked:
    names = datasets[0].variables
    members = [Source(data, names, len(names)) for data in datasets]
    return Stacked(datasets[0], names, len(names), members=members)


def batch_sizes(count: int, plans: Sequence[Plan], entries: int) -> list[int]:
    """Split `count` replicates, each with `entries` numbers of its own, to bound time and memory.

    The split depends on the plans alone, so results do not depend on the number of workers.
    """
    for batch in (batch for plan in plans for batch in plan.batches):
        route = batch.route
        cells = math.prod(route.sizes)
        if route.name != routes.FULL_TABLE:
            cells = route.basis.n_cells if route.basis else min(cells, MOST_COUNTED_CELLS)
        entries += len(batch.members) * cells
    seconds = max(map(seconds_a_replicate, plans))
    size = max(int(min(_MOST_ENTRIES / max(entries, 1), _SECONDS_A_BATCH / seconds)), 1)
    return [min(size, count - start) for start in range(0, count, size)]


def seconds_a_replicate(plan: Plan) -> float:
    """Rough, and never zero, so that a time can be divided by it."""
    return 1e-6 + plan.seconds


def check_exact(plan: Plan, purpose: str) -> None:
    """Refuse a plan that needs sampling: hundreds of such fits would take days."""
    for route, atom in zip(plan.routes, plan.decomposition.atom_tree.atoms, strict=True):
        if route.name == routes.SAMPLING:
            names = braces(plan.decomposition.family.labels(atom), 8)
            raise TooLargeError(
                f"{purpose} refits every atom many times, and the atom {names}, of {len(atom):,} "
                "variables, is too large to solve exactly. Use a sparser graph or fewer variables, "
                "or gi.cross_validate, which needs only a few fits."
            )
