"""How the cells of an atom's marginal tables map to the units that chains work with."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from . import kernels

STATE = np.uint16
FORBIDDEN = -1e5  # the log weight of an empty cell: finite, so that it can be taken off again
FULL_FROM = 0.2  # from this density, padded rows beat indexed ones


def offsets(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of several joined pieces begins, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def recode(codes: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Exchange state 0 with the reference state in each column. This is its own inverse."""
    reference = reference.astype(STATE)
    codes = np.ascontiguousarray(codes, dtype=STATE)
    return np.where(codes == reference, STATE(0), np.where(codes == 0, reference, codes))


def likely_configuration(
    pairs: Sequence[tuple[int, int]], tables: Sequence[np.ndarray], rows: np.ndarray
) -> np.ndarray:
    """A reference for the chains: the row with the commonest pairs of states, improved greedily.

    It starts in no empty cell, being observed, and never enters one.
    """
    with np.errstate(divide="ignore"):
        logs = [np.log(table) for table in tables]
    columns, scores = np.ascontiguousarray(rows[:512].T), np.zeros(len(rows[:512]))
    neighbours: list[list[tuple[int, np.ndarray]]] = [[] for _ in columns]
    for (i, j), table in zip(pairs, logs, strict=True):
        scores += table[columns[i], columns[j]]
        neighbours[i].append((j, table.T))
        neighbours[j].append((i, table))
    best = rows[np.argmax(scores)].copy()
    for _ in range(5):
        for variable, around in enumerate(neighbours):
            best[variable] = np.argmax(sum(table[best[other]] for other, table in around))
    return best


class Layout:
    """One atom's marginals, recoded so that the reference configuration is all zeros.

    A vector over *cells* holds each variable's table and then each pair's. A model is such a
    vector of log weights.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        pairs: Sequence[tuple[int, int]],
        tables: Sequence[np.ndarray],
        reference: np.ndarray,
    ) -> None:
        self.sizes = np.array(sizes, dtype=np.int64)
        self.pairs = np.array(pairs, dtype=np.int64).reshape(-1, 2)
        self.reference = reference
        self.orders = [recode(np.arange(size), reference[i]) for i, size in enumerate(sizes)]
        singles = [np.ones(1)] * len(sizes)
        joint = []
        for (i, j), table in zip(pairs, tables, strict=True):
            table = table[self.orders[i]][:, self.orders[j]]
            singles[i], singles[j] = table.sum(axis=1), table.sum(axis=0)
            joint.append(table.ravel())
        self.starts = offsets([len(table) for table in singles + joint])
        self.target = np.concatenate(singles + joint)
        self.wiring, self._expansion = self._wire()
        self.n_parameters = int(
            (self.sizes - 1).sum() + (self.sizes[self.pairs] - 1).prod(axis=1).sum()
        )

    def single(self, cells: np.ndarray, variable: int) -> np.ndarray:
        """A view of one variable's part of a vector over cells."""
        return cells[self.starts[variable] : self.starts[variable + 1]]

    def joint(self, cells: np.ndarray, pair: int) -> np.ndarray:
        """A view of one pair's part of a vector over cells, as a table."""
        return self.single(cells, len(self.sizes) + pair).reshape(self.sizes[self.pairs[pair]])

    def values(self, logs: np.ndarray) -> np.ndarray:
        """Fields and couplings from log weights, followed by the reference's log weight."""
        return self._expansion @ logs

    def model(self, logs: np.ndarray) -> np.ndarray:
        """The same with the empty cells forbidden, and as the symmetric matrix that chains need."""
        values = self.values(np.where(self.target > 0, logs, FORBIDDEN))
        values[self._lower] = values[self._upper]
        return values

    def cells(self, moments: np.ndarray) -> np.ndarray:
        """The probability of each cell, from moments that end with their total weight."""
        return self._expansion.T @ (moments / moments[-1])

    def energies(self, model: np.ndarray, states: np.ndarray) -> np.ndarray:
        """Log probabilities of configurations (rows) over the reference's, −inf if forbidden."""
        found = kernels.energies(self.wiring, *kernels.active_units(self.wiring, states), model)
        return np.where(found < FORBIDDEN / 2, -np.inf, found)

    def work(self, level: np.ndarray) -> np.ndarray:
        """About how many terms the energy of a configuration at each level has."""
        per_unit = level / 2 if self.wiring.full else len(self.wiring.columns) / self.n_units
        return 20 + level * (2 + per_unit)

    @property
    def n_units(self) -> int:
        return int(self.wiring.first[-1])

    def _wire(self) -> tuple[kernels.Wiring, sparse.csr_array]:
        """Expand each cell's indicator into products of units, and index those that occur."""
        first = offsets(self.sizes - 1)
        one = int(first[-1])  # a last unit that is always active
        cell, left, right, sign = self._products(first)
        left, right = np.minimum(left, right), np.maximum(left, right)
        right = np.where(right == one, left, right)
        keys = np.where(left == one, one * one, left * one + right)
        present = np.unique(np.concatenate([keys, (right * one + left)[left < one]]))
        full = len(present) > FULL_FROM * one * one
        if full:
            present = np.arange(one * one + 1)
        rows, columns = np.divmod(present[:-1], one)
        self._lower = np.flatnonzero(rows > columns)
        self._upper = np.searchsorted(present, (columns * one + rows)[self._lower])
        wiring = kernels.Wiring(
            first,
            np.searchsorted(rows, np.arange(one + 1)).astype(np.uint64),
            columns.astype(np.uint32),
            np.flatnonzero(rows == columns).astype(np.uint64),
            full,
        )
        places = (np.searchsorted(present, keys), cell)
        return wiring, sparse.csr_array((sign, places), shape=(len(present), len(self.target)))

    def _products(self, first: np.ndarray) -> tuple[np.ndarray, ...]:
        """Terms (cell, unit, unit, sign). State 0's indicator is one minus the other states'."""
        one, count = first[-1], len(self.sizes)
        terms = []
        for variable, size in enumerate(self.sizes):
            units = np.arange(first[variable], first[variable + 1])
            states = np.concatenate([np.zeros(size, np.int64), np.arange(1, size)])
            signs = np.concatenate([[1], np.repeat([-1, 1], size - 1)])
            terms.append(np.stack([states, np.concatenate([[one], units, units]), signs]))
        terms.append(np.array([[0], [one], [1]]))  # a partner for the tables of one variable
        begins, flat = offsets([term.shape[1] for term in terms]), np.hstack(terms)

        i, j = np.vstack([np.column_stack([np.arange(count), np.full(count, count)]), self.pairs]).T
        lengths = np.diff(begins)
        table = np.repeat(np.arange(len(i)), lengths[i] * lengths[j])
        within = np.arange(len(table)) - offsets(lengths[i] * lengths[j])[table]
        a, b = np.divmod(within, lengths[j][table])
        a, b = flat[:, begins[i][table] + a], flat[:, begins[j][table] + b]
        cell = self.starts[table] + a[0] * np.append(self.sizes, 1)[j][table] + b[0]
        return cell, a[1], b[1], (a[2] * b[2]).astype(float)
