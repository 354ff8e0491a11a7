"""Coordinates held as one table, since a million small arrays would be slow to make."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ..information.codings import Alphabets, Coordinates, Names, block


class TableCoordinates(Coordinates):
    """The coordinates of a joint table. Index 0 on an axis of `table` leaves that variable out.

    `listed` is the distribution's own order of states, which converting back restores. `sets` marks
    the sets of variables that have a coordinate (default all): it has one axis per variable, with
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
        self._arrays = _Blocks(tuple(states), table, self.sets)

    def on(self, sets: np.ndarray) -> "TableCoordinates":
        """Return the coordinates of the marked sets only."""
        return TableCoordinates(
            self.symbol, self.states, self.table, self.coding, self.listed, sets
        )

    def to_frame(self) -> pd.DataFrame:
        numbers = np.arange(self.sets.size, dtype=np.int32).reshape(self.sets.shape)
        sets = _by_cell(numbers, self.table.shape)[self.present]
        orders = np.bitwise_count(sets)
        rows = np.lexsort((-sets, orders))
        cells = np.flatnonzero(self.present)[rows]
        labels = [self.labels(name) for name in self.states]
        names = [[name] * len(self.labels(name)) for name in self.states]
        return pd.DataFrame(
            {
                "variables": _tuples(names, cells),
                "states": _tuples(labels, cells),
                "order": orders[rows].astype(np.int64),
                "value": self.table.ravel()[cells],
            }
        )

    def _values(self) -> np.ndarray:
        return self.table[self.present]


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
    """Return, for each cell of a table, the entry of the set that it stands for."""
    for axis, size in enumerate(shape):
        if size > 2:
            by_set = by_set.repeat([1, size - 1], axis)
    return by_set


def _tuples(labels: Sequence[Sequence[Hashable]], cells: np.ndarray) -> np.ndarray:
    """Return each cell's labels on the axes where its index is not 0, by joining two halves."""
    if len(labels) == 1:
        return np.fromiter([(), *zip(labels[0])], object)[cells]
    halves = labels[: len(labels) // 2], labels[len(labels) // 2 :]
    counts = (math.prod(1 + len(axis) for axis in half) for half in halves)
    left, right = map(_tuples, halves, map(np.arange, counts))
    return left[cells // len(right)] + right[cells % len(right)]
