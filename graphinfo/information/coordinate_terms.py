"""Coordinates, η or θ, by the set of variables that each belongs to."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._utils.report import MOST_ROWS, Report, Reported
from .._utils.text import braces, fixed, listing
from ..data import States


class Terms(Reported, Mapping[Any, Any]):
    """A read-only mapping from sets of variables to their coordinate.

    Look one up as `terms["a"]`, `terms["a", "b"]` or by frozenset. It is a number where every
    variable is binary, else an array with one axis a variable, in the order asked for, over the
    states other than the reference.

    `states` lists each variable's labels with its reference first, and `values` holds the arrays,
    keyed by tuples of names in the order of their axes.
    """

    def __init__(
        self,
        symbol: str,
        states: Mapping[Hashable, States],
        values: Mapping[tuple[Hashable, ...], np.ndarray],
        coding: str = "0/1",
    ) -> None:
        self.symbol, self.states, self.coding = symbol, states, coding
        self._arrays = {frozenset(names): (names, array) for names, array in values.items()}

    @property
    def reference(self) -> dict[Hashable, Hashable]:
        """Each variable's reference state: the one coded 0, or −1."""
        return {name: levels[0] for name, levels in self.states.items()}

    def __getitem__(self, key: Any) -> Any:
        is_one = isinstance(key, Hashable) and key in self.states
        asked = (
            tuple(key) if isinstance(key, tuple | list | set | frozenset) and not is_one else (key,)
        )
        if len(set(asked)) < len(asked) or frozenset(asked) not in self._arrays:
            raise KeyError(f"There is no {self.symbol} for {braces(map(repr, asked))}.")
        names, array = self._arrays[frozenset(asked)]
        if array.size == 1:
            return float(array.item())
        if isinstance(key, set | frozenset):
            return array.copy()
        return array.transpose([names.index(name) for name in asked]).copy()

    def __iter__(self) -> Iterator[frozenset]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def arrays(self) -> dict[tuple[Hashable, ...], np.ndarray]:
        """Every term as an array, keyed by its names in the order of its axes."""
        return {names: array.copy() for names, array in self._arrays.values()}

    def to_frame(self) -> pd.DataFrame:
        """One row a coordinate: its variables, their states, its order and its value."""
        return pd.DataFrame(self._rows(), columns=["variables", "states", "order", "value"])

    def _rows(self) -> Iterator[tuple[tuple[Hashable, ...], States, int, float]]:
        for names, array in self._arrays.values():
            for index, value in np.ndenumerate(array):
                codes = zip(names, index, strict=True)
                labels = tuple(self.states[name][code + 1] for name, code in codes)
                yield names, labels, len(names), float(value)

    def _report(self) -> Report:
        shown = [
            [listing(names), listing(labels), "undefined" if np.isnan(value) else fixed(value)]
            for (names, labels, _, value), _ in zip(self._rows(), range(MOST_ROWS), strict=False)
        ]
        arrays = [array for _, array in self._arrays.values()]
        references = listing(f"{name} = {state}" for name, state in self.reference.items())
        notes = [f"Reference states: {references}."]
        if not all(np.isfinite(array).all() for array in arrays):
            notes.append(
                f"Cells of probability zero leave some {self.symbol} infinite or undefined."
            )
        unit = ", natural-log units" if self.symbol == "θ" else ""
        return Report(
            f"{self.symbol} in {self.coding} coding{unit}",
            ["variables", "states", self.symbol],
            shown,
            notes,
            labels=2,
            omitted=sum(array.size for array in arrays) - len(shown),
        )
