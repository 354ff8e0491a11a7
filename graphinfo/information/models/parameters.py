"""A model's free parameters as one vector: θ read off its potentials, and changes of coding."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse

from ..._utils.errors import Hint, TooLargeError
from ...data import Rows, Scope, Shape, cell_codes
from ...solver import Basis, Factor
from ...structure import Family
from .codings import block, contrasts, features, potential_of, subsets, theta_table

_MOST_RECODED_CELLS = 1 << 24

Orders = Sequence[tuple[int, ...]]  # each variable's codes, with that of its reference first


class Parameters:
    """The layout of θ in a vector: one block for each set of variables inside a marginal.

    `sets` are in order of size. Unless a method says otherwise, θ is in 0/1 coding against each
    variable's first state, and `starts` has the place of each set's block.
    """

    def __init__(self, family: Family, sizes: Sequence[int]) -> None:
        self.sizes = sizes
        marginals = family.marginals(range(len(sizes)))
        found = {part for m in marginals for part in subsets([v for v in m if sizes[v] > 1])}
        self.sets = sorted(found, key=lambda scope: (len(scope), scope))
        self.starts, self.count = self.layout("0/1")

    def layout(self, coding: str) -> tuple[dict[Scope, int], int]:
        """Return where each set's block starts in a coding, and the length of the vector."""
        starts, count = {}, 0
        for scope in self.sets:
            starts[scope] = count
            count += math.prod(self.shape(scope, coding))
        return starts, count

    def shape(self, scope: Scope, coding: str = "0/1") -> list[int]:
        """Return the shape of one set's block."""
        dropped = 0 if coding == "zero-sum" else 1
        return [self.sizes[variable] - dropped for variable in scope]

    def blocks(self, theta: np.ndarray, coding: str = "0/1") -> Iterator[tuple[Scope, np.ndarray]]:
        """Return each set with its block of a vector."""
        for scope, start in self.layout(coding)[0].items():
            shape = self.shape(scope, coding)
            yield scope, theta[start : start + math.prod(shape)].reshape(shape)

    def read(self, potentials: Iterable[Factor], orders: Orders) -> np.ndarray:
        """Return θ of a sum of potentials, in 0/1 coding with the states in these orders."""
        theta = np.zeros(self.count)
        for scope, logs in potentials:
            for axis, variable in enumerate(scope):
                if orders[variable][0]:
                    logs = logs.take(orders[variable], axis)
            logs, scope = logs.transpose(np.argsort(scope)), tuple(sorted(scope))
            table = theta_table(logs, "0/1")
            if scope not in self.starts and not logs[np.isfinite(logs)].any():
                # It only rules cells out. Which θ that leaves undetermined, the fit knows better.
                table[np.isnan(table)] = 0
            for part in self._sets_within(scope):
                values, start = table[block(scope, part)].ravel(), self.starts[part]
                with np.errstate(invalid="ignore"):  # +inf from one table and −inf from the next
                    theta[start : start + len(values)] += values
        return theta

    def potentials(self, theta: np.ndarray) -> list[Factor]:
        """Return potentials that have this finite θ."""
        return [
            (scope, potential_of(values, "0/1", [self.sizes[variable] for variable in scope]))
            for scope, values in self.blocks(theta)
            if values.any()
        ]

    def places_of(self, scopes: Sequence[Scope]) -> np.ndarray:
        """Return where the parameters of sets of one shape lie in the vector: sets × cells."""
        cells = np.arange(math.prod(self.shape(scopes[0])))
        return np.add.outer([self.starts[scope] for scope in scopes], cells)

    def places(self, basis: Basis, scope: Scope) -> np.ndarray:
        """Return where the features of a basis on `scope` lie in the vector, the constant aside."""
        places = []
        for variables, states in zip(basis.variables.tolist(), basis.states.tolist(), strict=True):
            members, offset = [], 0
            for variable, state in zip(variables, states, strict=True):
                if state:
                    members.append(scope[variable])
                    offset = offset * (basis.sizes[variable] - 1) + state - 1
            if members:
                places.append(self.starts[tuple(members)] + offset)
        return np.array(places, np.intp)

    def evaluate(self, codes: np.ndarray) -> np.ndarray:
        """Return whether each parameter's feature is 1 in each row: parameters × rows."""
        values = np.empty((self.count, codes.shape[1]), bool)
        for shape, scopes, places in self._by_shape:
            states = cell_codes(np.arange(places.shape[1]), shape) + 1
            factors = zip(scopes.T, states[:, :, None], strict=True)
            is_active = (codes[variables, None] == state for variables, state in factors)
            values[places] = functools.reduce(np.logical_and, is_active)
        return values

    def totals(self, rows: Rows, units: np.ndarray | None) -> np.ndarray:
        """Return each feature's weighted sum over the rows of each unit: parameters × units."""
        totals = np.empty((self.count, 1 if units is None else units.max() + 1))
        for shape, scopes, places in self._by_shape:
            counts = rows.count_by_block(scopes, units)
            tables = counts.reshape(*counts.shape[:2], *(size + 1 for size in shape))
            inner = tables[(slice(None),) * 2 + (slice(1, None),) * len(shape)]
            totals[places.ravel()] = inner.reshape(len(counts), -1).T
        return totals

    @functools.cached_property
    def _by_shape(self) -> list[tuple[Shape, np.ndarray, np.ndarray]]:
        """Each shape of block, with its sets (rows) and the places of their parameters."""
        alike = defaultdict(list)
        for scope in self.sets:
            alike[tuple(self.shape(scope))].append(scope)
        return [(shape, np.array(sets), self.places_of(sets)) for shape, sets in alike.items()]

    def _sets_within(self, scope: Scope) -> list[Scope]:
        found: list[Scope] = [()]
        for variable in scope:
            found += [(*part, variable) for part in found if (*part, variable) in self.starts]
        return found[1:]


class Recoding:
    """The linear map that takes θ to a coding, with the states in the given orders."""

    def __init__(self, parameters: Parameters, coding: str, orders: Orders | None = None) -> None:
        orders = orders or [tuple(range(size)) for size in parameters.sizes]
        self._is_identity = coding == "0/1" and not any(order[0] for order in orders)
        self._starts, self.count = parameters.layout(coding)
        alike = defaultdict(list)
        for scope in [] if self._is_identity else parameters.sets:
            alike[tuple(orders[variable] for variable in scope)].append(scope)
        steps = {kinds: [_recoding_step(coding, order) for order in kinds] for kinds in alike}
        cells = sum(len(alike[kinds]) * math.prod(map(len, steps[kinds])) for kinds in alike)
        if cells > _MOST_RECODED_CELLS:
            raise TooLargeError(
                "This model's interactions are too large to recode.",
                Hint("keep their own coding", coding="0/1"),
                Hint("recode a joint table", call="gi.coordinates.theta"),
            )
        self._groups = [
            (parameters.places_of(scopes), steps[kinds], self._adder(scopes, steps[kinds]))
            for kinds, scopes in alike.items()
        ]

    def __call__(self, theta: np.ndarray) -> np.ndarray:
        """Return each column of `theta` recoded."""
        if self._is_identity:
            return theta
        recoded = np.zeros((self.count, theta.shape[1]))
        for places, steps, adder in self._groups:
            values, done = theta[places], len(places)
            with np.errstate(invalid="ignore"):  # infinite θ of both signs
                for step in steps:
                    values = step @ values.reshape(done, step.shape[1], -1)
                    done *= len(step)
                recoded += adder @ values.reshape(done, -1)
        return recoded

    def of_sparse(self, theta: sparse.csr_array) -> sparse.csr_array:
        """Return the same for many columns, each of which touches few sets."""
        if self._is_identity:
            return theta
        recoded = sparse.csr_array((self.count, theta.shape[1]))
        for places, steps, adder in self._groups:
            values, done = theta[places.ravel()], len(places)
            for step in steps:
                rest = sparse.eye_array(values.shape[0] // (done * step.shape[1]))
                on_axis = sparse.kron(step, rest, "csr")
                values = sparse.kron(sparse.eye_array(done), on_axis, "csr") @ values
                done *= len(step)
            recoded += adder @ values
        return recoded

    def _adder(self, scopes: Sequence[Scope], steps: Sequence[np.ndarray]) -> sparse.csr_array:
        """Return the matrix that adds each recoded block to its own set and to its subsets."""
        axes = range(len(steps))
        targets = np.full((*map(len, steps), len(scopes)), -1)
        for part in subsets(axes):
            starts = [self._starts[tuple(scope[axis] for axis in part)] for scope in scopes]
            cells = targets[block(axes, part)]
            offsets = np.arange(cells.size // len(scopes)).reshape(*cells.shape[:-1], 1)
            cells[...] = offsets + starts
        flat = np.moveaxis(targets, -1, 0).ravel()
        sources = np.flatnonzero(flat >= 0)  # the constant is no parameter
        entries = np.ones(len(sources)), (flat[sources], sources)
        return sparse.csr_array(entries, shape=(self.count, len(flat)))


@functools.lru_cache(maxsize=256)
def _recoding_step(coding: str, order: tuple[int, ...]) -> np.ndarray:
    """Return one variable's 0/1 features (columns) as a constant and coefficients in a coding."""
    return contrasts(coding, len(order)) @ features("0/1", len(order))[list(order), 1:]
