"""Coordinates as users write them: `{"a": 0.5, ("a", "b"): 0.2}`."""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from .._utils.errors import check_choice
from .._utils.text import braces, plural
from ..data import States, as_names, check_table_size
from .coordinate_terms import Terms
from .table_terms import Alphabets, Names

CODINGS = ("0/1", "±1", "+-1")


def read_terms(
    symbol: str,
    values: Mapping[Any, Any],
    states: Mapping[Hashable, Any] | None = None,
    coding: str | None = None,
    nodes: Iterable[Hashable] = (),
) -> Terms:
    """A user's `{variable or tuple of variables: value}`, checked. `Terms` pass through.

    `states` gives labels, reference first, or their number; other variables are binary.
    A tuple among `nodes` is one variable.
    """
    if isinstance(values, Terms):
        if values.symbol != symbol:
            raise ValueError(f"These coordinates are {values.symbol}, where {symbol} is needed.")
        if states is not None or (coding is not None and check_coding(coding) != values.coding):
            raise ValueError(f"These {symbol} carry their own states and coding: give neither.")
        return values
    if not isinstance(values, Mapping) or not isinstance(states, Mapping | None):
        raise TypeError(
            f'Give {symbol} as a mapping such as {{"a": 0.5, ("a", "b"): 0.2}}, and states, '
            'if any, as one such as {"a": 3, "b": ["no", "yes"]}.'
        )
    coding = check_coding(coding or "0/1")
    alphabets = {name: _read_states(labels) for name, labels in (states or {}).items()}
    sets = sets_of(values, [*alphabets, *nodes])
    for name in chain.from_iterable(sets):
        alphabets.setdefault(name, (0, 1) if coding == "0/1" else (-1, 1))
    if not alphabets:
        raise ValueError(f"There are no variables: give some {symbol}, or name them in states=.")
    check_binary(alphabets, coding)
    arrays: dict[frozenset, tuple[Names, np.ndarray]] = {}
    for names, value in zip(sets, values.values(), strict=True):
        if frozenset(names) in arrays:
            raise ValueError(f"{symbol} is given twice for {braces(names)}.")
        arrays[frozenset(names)] = names, _read_value(symbol, names, value, alphabets)
    return Terms(symbol, alphabets, dict(arrays.values()), coding)


def sets_of(keys: Collection[Any], known: Iterable[Hashable]) -> list[Names]:
    """The variables in each key. A tuple that is a member of another key is one variable."""
    variables = set(known)
    sets = [key for key in keys if isinstance(key, tuple | frozenset) and key not in variables]
    variables.update(*sets)
    return [key_names(key, variables) for key in keys]


def key_names(key: Any, known: Collection[Hashable]) -> Names:
    """The variables in a key. A tuple is a set of them, unless it is itself a known variable."""
    if key in known or not isinstance(key, tuple | frozenset):
        return (key,)
    if not key:
        raise ValueError("The empty set has no coordinate: it is fixed by normalisation.")
    names = sorted(key, key=repr) if isinstance(key, frozenset) else key
    return as_names(names, "A coordinate's variables")


def _read_states(labels: Any) -> States:
    if isinstance(labels, int | np.integer):
        check_table_size([max(int(labels), 1)])
        labels = range(labels)
    states = as_names(labels, "states")
    if not states:
        raise ValueError("Each variable needs at least one state.")
    return states


def _read_value(symbol: str, names: Names, value: Any, states: Alphabets) -> np.ndarray:
    shape = tuple(len(states[name]) - 1 for name in names)
    array = np.array(value, dtype=float)
    if array.shape != shape and not array.size == math.prod(shape) == 1:
        raise ValueError(
            f"{symbol} for {braces(names)} must have shape {shape}, one entry for each state but "
            f"the reference, not {array.shape}. Variables are binary unless named in states=."
        )
    return array.reshape(shape)


def check_coding(coding: str) -> str:
    check_choice("coding", coding, CODINGS)
    return "0/1" if coding == "0/1" else "±1"


def check_binary(states: Alphabets, coding: str) -> None:
    for name, labels in states.items():
        if coding != "0/1" and len(labels) != 2:
            raise ValueError(
                f"±1 coding is for binary variables, but {name!r} has "
                f'{plural(len(labels), "state")}. Use coding="0/1".'
            )
