"""The codings of θ, and the mapping that holds θ or η by the set of variables each belongs to.

A coding expands a function of one variable as a constant plus coefficients times features:

- "0/1": the features are the indicators of every state but the reference, which is the first.
- "±1": the one feature of a binary variable is its spin, which is −1 at the reference. A
  covariate with more states keeps its indicators.
- "zero-sum": the features are the indicators of all states, and the coefficients add up to zero.

A function of several variables is expanded in the products of their features.
"""

import itertools
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.errors import Hint, InputError, check_choice, check_known
from ..._utils.report import MOST_ROWS, Report, Reported
from ..._utils.text import braces, fixed, listing, plural
from ...data import States, check_table_size, transforms

Names = tuple[Hashable, ...]
Alphabets = Mapping[Hashable, States]
Reference = Mapping[Hashable, Hashable]

CODINGS = ("0/1", "±1", "+-1", "zero-sum")
SYMBOL_NAMES = {"θ": "theta", "η": "eta"}  # reports must print where there is no Greek


def check_coding(coding: str, states: Alphabets) -> str:
    """Return the coding's own spelling, if these variables can take it."""
    check_choice("coding", coding, CODINGS)
    coding = coding.replace("+-", "±")
    for name, labels in states.items():
        if coding == "±1" and len(labels) > 2:
            raise InputError(
                f"±1 is for binary variables, but {name!r} has {plural(len(labels), 'state')}.",
                Hint("extend it to more states", coding="zero-sum"),
                option="coding",
            )
    return coding


def reference_first(states: Alphabets, reference: Reference | None) -> dict[Hashable, States]:
    """Return each variable's states, with the one that `reference` names moved to the front."""
    if isinstance(reference, str) and reference in CODINGS:
        raise InputError(
            f"takes reference states, and {reference!r} is a coding.",
            Hint("choose that coding", coding=reference),
            option="reference",
        )
    if not isinstance(reference, Mapping | None):
        raise TypeError('reference must map variables to states, as in {"smoke": "n"}.')
    check_known(reference or (), states, "the variables")
    ordered = dict(states)
    for name, first in (reference or {}).items():
        check_known([first], states[name], f"the states of {name!r}")
        ordered[name] = tuple(sorted(states[name], key=lambda label: bool(label != first)))
    return ordered


def features(coding: str, size: int) -> np.ndarray:
    """Return the value of the constant and of each feature (columns) in each state (rows)."""
    if coding == "±1" and size <= 2:
        return np.array([[1.0, -1.0], [1.0, 1.0]])[:size, :size]
    indicators = np.eye(size) if coding == "zero-sum" and size > 1 else np.eye(size)[:, 1:]
    return np.column_stack([np.ones(size), indicators])


def contrasts(coding: str, size: int) -> np.ndarray:
    """Return the matrix that takes a function's values to its constant and its coefficients."""
    if coding == "zero-sum" and size > 1:
        return np.vstack([np.full(size, 1 / size), np.eye(size) - 1 / size])
    return np.linalg.inv(features(coding, size))


def along_axes(table: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Return a table with one matrix applied along each of its axes."""
    shape = [len(matrix) for matrix in matrices]
    check_table_size(shape)
    for matrix in matrices:  # each step moves the leading axis to the end
        table = table.reshape(matrix.shape[1], -1).T @ matrix.T
    return table.reshape(shape)


def theta_table(logs: np.ndarray, coding: str) -> np.ndarray:
    """Return the coefficients of a table of log P. Index 0 on an axis leaves that variable out.

    A coefficient is ±inf where empty cells enter it with one sign, and NaN where with both.
    """
    if coding == "0/1":
        return transforms.to_theta_with_zeros(logs.ravel(), logs.shape).reshape(logs.shape)
    matrices, empty = [contrasts(coding, size) for size in logs.shape], np.isneginf(logs)
    if not empty.any():
        return along_axes(logs, matrices)
    signed = along_axes(1.0 * empty, [np.sign(matrix) for matrix in matrices])
    return np.where(np.abs(signed) == empty.sum(), np.copysign(np.inf, -signed), np.nan)


def potential_of(theta: np.ndarray, coding: str, sizes: Sequence[int]) -> np.ndarray:
    """Return the table that the coefficients of one set of variables add to log P."""
    return along_axes(theta, [features(coding, size)[:, 1:] for size in sizes])


def block(variables: Iterable[Hashable], names: Collection[Hashable]) -> tuple[Any, ...]:
    """Return where the coordinates of `names` lie in a table of coordinates on `variables`."""
    return tuple(slice(1, None) if name in names else 0 for name in variables)


def subsets(members: Collection[Any]) -> Iterator[tuple[Any, ...]]:
    """Return the non-empty subsets, smallest first."""
    by_size = (itertools.combinations(members, size) for size in range(1, len(members) + 1))
    return itertools.chain.from_iterable(by_size)


class Coordinates(Reported, Mapping[Any, Any]):
    """A read-only mapping from sets of variables to their θ or η.

    Look one up as `theta["a"]`, `theta["a", "b"]` or by frozenset. It is an array with one axis for
    each variable, in the order asked for, or a number if that would have one entry. An axis runs
    over the states other than the reference, or in zero-sum coding over all states.

    Attributes
    ----------
    symbol : str
        "θ" or "η".
    states : mapping
        Each variable's labels, with its reference first.
    coding : str
        "0/1", "±1" or "zero-sum".

    Examples
    --------
    >>> import graphinfo as gi
    >>> gi.examples.from_theta({("a", "b"): 2.0}).theta["b", "a"]
    2.0
    """

    def __init__(
        self,
        symbol: str,
        states: Alphabets,
        arrays: Mapping[Names, np.ndarray],
        coding: str = "0/1",
    ) -> None:
        self.symbol, self.states, self.coding = symbol, states, coding
        self._arrays: Mapping[frozenset, tuple[Names, np.ndarray]]
        self._arrays = {frozenset(names): (names, array) for names, array in arrays.items()}

    @property
    def reference(self) -> dict[Hashable, Hashable]:
        """Each variable's reference state: the one coded 0, or −1."""
        return {name: labels[0] for name, labels in self.states.items()}

    def __getitem__(self, key: Any) -> Any:
        is_one = isinstance(key, Hashable) and key in self.states
        is_several = isinstance(key, tuple | list | set | frozenset) and not is_one
        asked = tuple(key) if is_several else (key,)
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

    def labels(self, name: Hashable) -> States:
        """Return the states of a variable that have a coordinate: the labels of its axis.

        Parameters
        ----------
        name : hashable
            The variable.

        Returns
        -------
        tuple
            The states, in order.

        Examples
        --------
        >>> import graphinfo as gi
        >>> gi.examples.from_theta({("a", "b"): 2.0}).theta.labels("a")
        (1,)
        """
        states = self.states[name]
        return states if self.coding == "zero-sum" and len(states) > 1 else states[1:]

    def arrays(self) -> dict[Names, np.ndarray]:
        """Return every set's coordinates as an array, keyed by the variables on its axes.

        Returns
        -------
        dict
            Copies of the arrays.

        Examples
        --------
        >>> import graphinfo as gi
        >>> gi.examples.from_theta({("a", "b"): 2.0}).theta.arrays()["a", "b"]
        array([[2.]])
        """
        return {names: array.copy() for names, array in self._arrays.values()}

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each coordinate: its variables, their states, its order and value.

        Returns
        -------
        DataFrame
            The columns variables, states, order and value.

        Examples
        --------
        >>> import graphinfo as gi
        >>> gi.examples.from_theta({("a", "b"): 2.0}).theta.to_frame()["value"].tolist()
        [0.0, 0.0, 2.0]
        """
        frame = pd.DataFrame(self._rows(), columns=["variables", "states", "order", "value"])
        return frame.astype({"order": np.int64, "value": float})  # even if it is empty

    def _rows(self) -> Iterator[tuple[Names, States, int, float]]:
        for names, array in self._arrays.values():
            cells = itertools.product(*map(self.labels, names))
            for labels, value in zip(cells, array.ravel().tolist(), strict=True):
                yield names, labels, len(names), value

    def _values(self) -> np.ndarray:
        return np.concatenate([[], *(array.ravel() for _, array in self._arrays.values())])

    def _report(self) -> Report:
        shown = [
            [listing(names), listing(labels), "undetermined" if np.isnan(value) else fixed(value)]
            for names, labels, _, value in itertools.islice(self._rows(), MOST_ROWS)
        ]
        symbol, values, notes = SYMBOL_NAMES[self.symbol], self._values(), []
        if self.coding != "zero-sum":
            references = listing(f"{name} = {state}" for name, state in self.reference.items())
            notes.append(f"Reference states: {references}.")
        if not np.isfinite(values).all():
            notes.append(
                f"Empty or very improbable cells leave {np.isinf(values).sum():,} {symbol} "
                f"infinite and {np.isnan(values).sum():,} undetermined (NaN)."
            )
        unit = ", natural-log units" if self.symbol == "θ" else ""
        return Report(
            f"{symbol} in {self.coding} coding{unit}",
            ["variables", "states", symbol],
            shown,
            notes,
            labels=2,
            omitted=len(values) - len(shown),
        )
