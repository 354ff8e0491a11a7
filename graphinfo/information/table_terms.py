"""Coordinates held as one table, since a million small arrays would be slow to make."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from .._utils.report import MOST_ROWS, Report
from ..data import States
from .coordinate_terms import Terms

Names = tuple[Hashable, ...]
Alphabets = Mapping[Hashable, States]


class TableTerms(Terms):
    """The coordinates of a joint table.

    `listed` is the distribution's own order of states, which the way back restores. `sets` marks
    the sets of variables that have a coordinate (default all): it has one axis a variable, with
    "out" and, unless the variable is constant, "in". `present` marks their cells in the table.
    """

    def __init__(
        self,
        symbol: str,
        states: Alphabets,
        table: np.ndarray,
        coding: str,
        listed: Alphabets,
        sets: np.ndarray | bool = True,
    ) -> None:
        super().__init__(symbol, states, {}, coding)
        self.table, self.listed = table, listed
        self.sets = np.full(np.minimum(table.shape, 2), sets)
        self.sets.flat[0] = False
        self.present = _by_cell(self.sets, table.shape)
        self._arrays = _Blocks(tuple(states), table, self.sets)  # type: ignore[assignment]

    def on(self, sets: np.ndarray) -> "TableTerms":
        return TableTerms(self.symbol, self.states, self.table, self.coding, self.listed, sets)

    def to_frame(self) -> pd.DataFrame:
        numbers = np.arange(self.sets.size, dtype=np.int32).reshape(self.sets.shape)
        sets = _by_cell(numbers, self.table.shape)[self.present]
        orders = np.bitwise_count(sets)
        rows = np.lexsort((-sets, orders))
        cells = np.flatnonzero(self.present)[rows]
        names = [[name] * len(labels) for name, labels in self.states.items()]
        return pd.DataFrame(
            {
                "variables": _tuples(names, cells),
                "states": _tuples(list(self.states.values()), cells),
                "order": orders[rows].astype(np.int64),
                "value": self.table.ravel()[cells],
            }
        )

    def _report(self) -> Report:
        first = dict(islice(self._arrays.values(), MOST_ROWS))
        report = Terms(self.symbol, self.states, first, self.coding)._report()
        notes, values = list(report.notes[:1]), self.table[self.present]
        if not np.isfinite(values).all():
            notes.append(
                f"Cells of probability zero leave {np.isinf(values).sum():,} θ infinite and "
                f"{np.isnan(values).sum():,} undefined (NaN)."
            )
        return replace(report, notes=notes, omitted=len(values) - len(report.rows))


class _Blocks(Mapping[frozenset, tuple[Names, np.ndarray]]):
    """A table's blocks by set of variables, smallest sets first. Constants have no coordinate."""

    def __init__(self, names: Names, table: np.ndarray, sets: np.ndarray) -> None:
        self._names, self._table, self._sets = names, table, sets.ravel()
        varying = [name for name, size in zip(names, table.shape, strict=True) if size > 1]
        self._bits = {name: 1 << (len(varying) - k) for k, name in enumerate(varying, 1)}

    def __getitem__(self, key: frozenset) -> tuple[Names, np.ndarray]:
        names = tuple(name for name in self._bits if name in key)
        if len(names) < len(key) or not self._sets[sum(map(self._bits.__getitem__, names))]:
            raise KeyError(key)
        return names, self._table[block(self._names, key)]

    def __iter__(self) -> Iterator[frozenset]:
        numbers = np.flatnonzero(self._sets)[::-1]
        orders = np.bitwise_count(numbers)
        for order in range(1, orders.max(initial=0) + 1):
            for number in numbers[orders == order].tolist():
                yield frozenset([name for name, bit in self._bits.items() if number & bit])

    def __len__(self) -> int:
        return int(np.count_nonzero(self._sets))


def _by_cell(by_set: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """For each cell of a table, the entry of the set that it stands for."""
    for axis, size in enumerate(shape):
        if size > 2:
            by_set = by_set.repeat([1, size - 1], axis)
    return by_set


def _tuples(labels: Sequence[Sequence[Hashable]], cells: np.ndarray) -> np.ndarray:
    """Each cell's labels on the axes where it is not first. Joining halves makes each but once."""
    if len(labels) == 1:
        return np.fromiter([(), *zip(labels[0][1:])], object)[cells]
    halves = labels[: len(labels) // 2], labels[len(labels) // 2 :]
    left, right = (_tuples(half, np.arange(math.prod(map(len, half)))) for half in halves)
    return left[cells // len(right)] + right[cells % len(right)]


def subsets(members: Collection[Any]) -> Iterator[tuple[Any, ...]]:
    """The non-empty subsets, smallest first."""
    return chain.from_iterable(combinations(members, k) for k in range(1, len(members) + 1))


def block(variables: Iterable[Hashable], names: Collection[Hashable]) -> tuple[Any, ...]:
    """Where the coordinates of `names` lie in a table on `variables`."""
    return tuple(slice(1, None) if name in names else 0 for name in variables)


def only(terms: Terms, sets: Iterable[Names]) -> Terms:
    """Some of the coordinates, in the order asked for. Sets with a constant have none."""
    arrays = {
        names: np.reshape(terms[list(names)], [len(terms.states[name]) - 1 for name in names])
        for names in sets
        if all(len(terms.states[name]) > 1 for name in names)
    }
    return Terms(terms.symbol, terms.states, arrays, terms.coding)
