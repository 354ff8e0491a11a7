"""What chance alone would give, and the bias of the plug-in value, with no refitting.

The bias of H(MED) is minus the expected divergence of the fitted model from the true one. That is
taken as a signed sum over the matched marginals and their overlaps, which counts each parameter
once. Each marginal's own bias comes from a jackknife over the design's independent units.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..data import NATS_PER_BIT, Distribution, Rows, Scope, tally
from .autocorrelation import UnknownDependence
from .design import Design, design_of
from .planning import Batch, Plan
from .solving import Solution
from .table_bias import MOST_CELLS, expected_bias, measure, unseen_bias
from .term_table import TermTable

LEARNED = (
    "the graph was learned from data, and a search finds information in noise. Use "
    "gi.cross_validate with the search itself; if these data played no part in it, delete "
    "graph.graph['learned']"
)
TOO_SPARSE = "the data are too sparse for this model"
FEWEST_SAMPLES = 10

_MOST_PARAMETERS_A_SAMPLE = 0.25  # that one variable's conditional distribution may depend on
_SYSTEMATIC = 0.25
_WORTH_TALLYING = 40  # passes over each variable
_MOST_DOUBT = 0.4  # the share of a bias that may rest on cells seen once or never


class NoCorrection(Exception):
    """Nothing can be said about chance. The message says why."""


@dataclass(frozen=True, eq=False)
class Bias:
    """In bits, for the rows of `plan.terms`. `bias` is NaN where the data are too sparse.

    `effect` is the design effect: the factor by which dependence and weights raise the bias.
    `variance` is what sparse cells add to that of a corrected value, beyond what resamples show.
    """

    design: Design
    chance: np.ndarray
    bias: np.ndarray
    effect: np.ndarray
    variance: np.ndarray


class Correction(NamedTuple):
    """The columns "chance" and "corrected" of a solution's terms, NaN where they are withheld.

    `reason` says why the total has no corrected value, or is None if it has one. `design` is None
    if no term can be corrected at all.
    """

    terms: TermTable
    reason: str | None
    design: Design | None


def correct(solution: Solution) -> Correction:
    """Return the chance level and the bias-corrected value of each term, in bits."""
    values = solution.values[0]
    terms = solution.plan.terms.with_columns(value=values)
    try:
        bias = estimate_bias(solution, design_for(solution))
    except NoCorrection as reason:
        unknown = np.full(len(terms), np.nan)
        return Correction(terms.with_columns(chance=unknown, corrected=unknown), str(reason), None)
    terms = terms.with_columns(chance=bias.chance, corrected=values - bias.bias)
    return Correction(terms, TOO_SPARSE if np.isnan(bias.bias[0]) else None, bias.design)


def design_for(solution: Solution) -> Design:
    """The design of data that a correction can be given for; otherwise raises `NoCorrection`."""
    source = solution.source
    if not isinstance(source.data, Distribution) or source.data.n is None:
        raise NoCorrection("probabilities have no sample size")
    if source.pseudocount:
        raise NoCorrection("a pseudocount has already moved the value")
    if solution.plan.decomposition.family.is_learned:
        raise NoCorrection(LEARNED)
    try:
        return design_of(source.data, solution.plan.pairs)
    except UnknownDependence as error:
        message = str(error).removesuffix(".")
        raise NoCorrection(message[0].lower() + message[1:]) from None


def estimate_bias(solution: Solution, design: Design) -> Bias:
    """The chance level and the bias of each term. It costs one count of each matched marginal."""
    plan, data = solution.plan, solution.source.data
    assert isinstance(data, Distribution)
    values, n_atoms, n = solution.values[0], len(plan.homes), data.store.total
    batches = [(1, batch) for batch in plan.batches if batch.scopes.shape[1] > 1]
    batches += [(1 + n_atoms, batch) for batch in plan.separator_batches]
    sums = np.zeros((5, len(values)))
    tables = _Tables(data, design, [batch for _, batch in batches])
    for offset, batch in batches:
        found = _batch_bias(batch, tables, design)
        if len(batch.route.marginals) > 1:
            found[1] -= found[3] * _repeated_parameters(batch, tables, solution) / 2
        sums[:, offset + batch.members] = found
    factors = np.r_[np.ones(n_atoms), [-times for times in plan.links.values()]]
    sums[:, 0] = sums[:, 1:] @ factors
    chance, bias, doubt, effect, variance = sums
    # Part of each term's error is systematic, so in the total it does not average out.
    variance[0] += (_SYSTEMATIC * max(np.sqrt(np.maximum(variance[1:], 0)) @ factors, 0)) ** 2
    weights = np.nan_to_num(np.abs(chance[1:]))
    effect[0] = np.average(effect[1:], weights=weights) if weights.any() else design.weighting
    # A doubtful correction misleads only if the doubt stands out of the value's own noise.
    noise = np.sqrt(effect * (2 * n * NATS_PER_BIT * values + np.abs(bias)))
    bias[(doubt > _MOST_DOUBT * bias) & (doubt > 2 * noise)] = np.nan
    if n < FEWEST_SAMPLES:
        bias[:] = np.nan
    scale = n * NATS_PER_BIT
    return Bias(
        design,
        np.maximum(chance, 0) / scale,
        bias / scale,
        effect,
        np.maximum(variance, 0) / scale**2,
    )


def rough_seconds(plan: Plan, data: Distribution) -> float:
    """Roughly what measuring the design and `estimate_bias` take, at worst."""
    tables = sum(len(members) * (len(route.marginals) + 1) for route, members, _ in plan.batches)
    cells = sum(
        len(members) * (route.basis.n_cells if route.basis else 0)
        for route, members, _ in plan.batches
    )
    return 2e-9 * tables * len(data.store.rows) + 1e-6 * cells


def signed_marginals(marginals: Sequence[Scope]) -> dict[Scope, int]:
    """Coefficients on the marginals and their overlaps that count each interaction once."""
    if len(marginals) == 1:
        return {tuple(marginals[0]): 1}
    layers: defaultdict[int, dict[Scope, None]] = defaultdict(dict)
    for scope in marginals:
        layers[len(scope)][tuple(scope)] = None
    holding = defaultdict(list)
    for size in range(max(layers, default=0), 0, -1):
        for scope in layers[size]:
            for place, variable in enumerate(scope):
                rest = scope[:place] + scope[place + 1 :]
                layers[size - 1][rest] = None
                holding[variable].append((scope, rest))
    signs = {scope: 1 for layer in layers.values() for scope in layer}
    for pairs in holding.values():  # Möbius inversion, one variable at a time
        for scope, rest in pairs:
            signs[rest] -= signs[scope]
    return {scope: sign for scope, sign in signs.items() if scope and sign}


class _Signed(NamedTuple):
    """Tables of one shape: their scopes, members × tables × variables, and each table's sign."""

    shape: tuple[int, ...]
    scopes: np.ndarray
    signs: np.ndarray


def _signed_tables(batch: Batch) -> Iterator[_Signed]:
    """The entropies that stand in for H(MED) − Σ H(xᵢ) in each of a batch's members."""
    sizes, signs = batch.route.sizes, signed_marginals(batch.route.marginals)
    for place in range(len(sizes)):
        signs[place,] = signs.get((place,), 0) - 1
    by_shape = defaultdict(list)
    for scope, sign in signs.items():
        by_shape[tuple(sizes[place] for place in scope)].append((scope, sign))
    for shape, alike in by_shape.items():
        scopes, weights = zip(*alike, strict=True)
        yield _Signed(shape, batch.scopes[:, np.array(scopes)], np.array(weights))


class _Counted(NamedTuple):
    """By table: which cells are empty, what they expect of independent variables, and `measure`."""

    empty: np.ndarray
    expected: np.ndarray
    measures: np.ndarray


class _Tables:
    """Every table that the batches need, counted once however many atoms share it."""

    def __init__(self, data: Distribution, design: Design, batches: Sequence[Batch]) -> None:
        self._data, self._design, self.n = data, design, data.store.total
        self._signed = {id(batch): list(_signed_tables(batch)) for batch in batches}
        by_shape = defaultdict(list)
        for signed in (signed for parts in self._signed.values() for signed in parts):
            by_shape[signed.shape].append(signed)
        wanted = sum(part.scopes.size for parts in by_shape.values() for part in parts)
        if wanted > _WORTH_TALLYING * len(data.sizes) and isinstance(data.store, Rows):
            self._data, self._design = _tallied(data, design)
        self._shares = np.zeros((len(data.sizes), data.sizes.max(initial=0)))
        for size in np.unique(data.sizes):
            places = np.flatnonzero(data.sizes == size)
            self._shares[places, :size] = data.probabilities(places[:, None])
        self._found: dict[int, tuple[_Counted, np.ndarray]] = {}
        for shape, parts in by_shape.items():
            if math.prod(shape) <= MOST_CELLS:
                every = [part.scopes.reshape(-1, len(shape)) for part in parts]
                scopes, which = np.unique(np.concatenate(every), axis=0, return_inverse=True)
                counted, ends = self._count(scopes, shape), np.cumsum(list(map(len, every)))
                for part, rows in zip(parts, np.split(which.ravel(), ends[:-1]), strict=True):
                    self._found[id(part)] = counted, rows.reshape(part.scopes.shape[:2])

    def of(self, batch: Batch) -> list[tuple[_Counted, np.ndarray]] | None:
        """A batch's tables, members × tables, with their signs; None if one is too large."""
        parts = []
        for signed in self._signed[id(batch)]:
            if id(signed) not in self._found:
                return None
            counted, rows = self._found[id(signed)]
            parts.append((_Counted(*(array[rows] for array in counted)), signed.signs))
        return parts

    def shapes(self, batch: Batch) -> list[tuple[int, ...]]:
        """The shape of the tables in each part of `of`."""
        return [signed.shape for signed in self._signed[id(batch)]]

    def _count(self, scopes: np.ndarray, shape: tuple[int, ...]) -> _Counted:
        expected = np.full((len(scopes), 1), self.n)
        for axis, size in enumerate(shape):
            shares = self._shares[scopes[:, axis], None, :size]
            expected = (expected[:, :, None] * shares).reshape(len(scopes), -1)
        counts, measures = measure(self._data, self._design, scopes)
        return _Counted(counts == 0, expected, measures)


def _tallied(data: Distribution, design: Design) -> tuple[Distribution, Design]:
    """With each unit's equal rows merged, where that leaves far fewer to count."""
    if len(data.sizes) > 24 or (design.labels is None and not design.is_simple):
        return data, design
    rows, examples = tally(data.store.rows, design.labels)
    if len(rows) > len(data.store.rows) / 10:
        return data, design
    labels = None if design.labels is None else design.labels[examples]
    return replace(data, store=rows), replace(design, labels=labels)


def _repeated_parameters(batch: Batch, tables: _Tables, solution: Solution) -> np.ndarray:
    """For each atom, how many parameters the signed sum counts again for copies of a variable."""
    counted_here = np.full(
        len(batch.members), float(sum(batch.route.sizes) - len(batch.route.sizes))
    )
    has_copies, repeated = np.zeros(len(counted_here), bool), np.zeros(len(counted_here))
    for (counted, signs), shape in zip(tables.of(batch) or (), tables.shapes(batch), strict=False):
        occupied = (~counted.empty).sum(axis=2)
        counted_here += (occupied - 1) @ signs
        if len(shape) == 2:
            has_copies |= (occupied == max(shape)).any(axis=1)
    for row in np.flatnonzero(has_copies):
        support = solution.support(batch.members[row])
        repeated[row] = np.nan if support is None else counted_here[row] - support.dimension
    return repeated


def _batch_bias(batch: Batch, tables: _Tables, design: Design) -> np.ndarray:
    """For each member: chance, bias, the doubtful part of that, design effect and variance."""
    parts, guess = tables.of(batch), design.inflation.within(batch.scopes)
    if parts is None:
        return np.stack([np.nan * guess] * 3 + [guess, 0 * guess])
    measures = np.sum([signs @ counted.measures for counted, signs in parts], axis=0)
    seen, if_simple, lone, variance = measures.T
    seen *= design.shortfall(guess)
    # Where a model's cells are empty or nearly so, the variables' own dependence has to serve.
    is_thin = np.any([counted.empty.any(axis=(1, 2)) for counted, _ in parts], axis=0)
    prior = np.where(is_thin | (variance != 0), 1 / 4, 1 / 100)
    effect = (np.maximum(seen, 0) + prior * guess) / (np.maximum(if_simple, 0) + prior)
    chance, unseen = np.zeros((2, len(effect)))
    for counted, signs in parts:
        expected = counted.expected / effect[:, None, None]
        chance += effect * (expected_bias(expected) @ signs)
        unseen += effect * ((unseen_bias(expected) * counted.empty).sum(axis=2) @ signs)
    bias, route = seen + unseen, batch.route
    if len(route.marginals) > 1:
        order = max(map(len, route.marginals))
        crowded = 2 * bias * order / len(route.sizes) > _MOST_PARAMETERS_A_SAMPLE * tables.n
        bias[crowded & (bias > 5 * effect)] = np.nan
    return np.stack([chance, bias, np.maximum(unseen, lone), effect, variance])
