"""Coordinates held as one table, since a million small arrays would be slow to make."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, combinations, islice
from typing import Any

import numpy as np

from ..base.report import MOST_ROWS, Report
from .encoding import States
from .terms import Terms

Names = tuple[Hashable, ...]
Alphabets = Mapping[Hashable, States]


class TableTerms(Terms):
    """The coordinates of a joint table, except for the sets in `without`.

    `listed` is the distribution's own order of states, which the way back restores.
    """

    def __init__(
        self,
        symbol: str,
        states: Alphabets,
        table: np.ndarray,
        coding: str,
        listed: Alphabets,
        without: Collection[frozenset] = (),
    ) -> None:
        super().__init__(symbol, states, {}, coding)
        self.table, self.listed = table, listed
        self.present = np.ones(table.shape, bool)
        for names in (frozenset(), *without):
            self.present[block(states, names)] = False
        self._arrays = _Blocks(tuple(states), table, without)  # type: ignore[assignment]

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

    def __init__(self, names: Names, table: np.ndarray, without: Collection[frozenset]) -> None:
        self._names, self._table, self._without = names, table, without
        self._varying = [name for name, size in zip(names, table.shape, strict=True) if size > 1]

    def __getitem__(self, key: frozenset) -> tuple[Names, np.ndarray]:
        names = tuple(name for name in self._varying if name in key)
        if not 0 < len(names) == len(key) or key in self._without:
            raise KeyError(key)
        return names, self._table[block(self._names, key)]

    def __iter__(self) -> Iterator[frozenset]:
        keys = map(frozenset, subsets(self._varying))
        return (key for key in keys if key not in self._without)

    def __len__(self) -> int:
        return 2 ** len(self._varying) - 1 - len(self._without)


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
