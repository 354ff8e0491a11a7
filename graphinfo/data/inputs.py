"""Checking what users pass to `Distribution`: samples, names, per-row columns and tables."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..base.errors import check_known
from ..base.text import listing, plural
from .encoding import States


def as_names(names: Iterable[Hashable], what: str = "variables") -> tuple[Hashable, ...]:
    """Names as a tuple with no repeats."""
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise TypeError(f"{what} must be a list of names, such as [{names!r}].")
    result = tuple(names.tolist() if isinstance(names, np.ndarray | pd.Index) else names)
    if len(set(result)) < len(result):
        repeated = [repr(name) for name, times in Counter(result).items() if times > 1]
        raise ValueError(f"{what} must be distinct, but {listing(repeated)} is repeated.")
    return result


def as_samples(samples: Any) -> Any:
    """A DataFrame, a plain 2-D array or a sparse matrix, with at least one row and one column."""
    if isinstance(samples, np.ma.MaskedArray | Mapping | list | tuple):
        samples = pd.DataFrame(samples)
    elif isinstance(samples, np.ndarray):
        samples = pd.DataFrame(samples) if samples.dtype.names else np.asarray(samples)
    elif not (isinstance(samples, pd.DataFrame) or sparse.issparse(samples)):
        hint = " To read a file, use gi.read(path)." if isinstance(samples, str) else ""
        raise TypeError(
            "The data must be a Distribution, a DataFrame, or a 2-D array or sparse matrix of "
            f"samples × variables, not {type(samples).__name__}.{hint}"
        )
    if samples.ndim != 2:
        raise ValueError(
            f"Samples must be 2-D, samples × variables, not of shape {samples.shape}. "
            "For a table with one axis a variable, use gi.Distribution.from_table."
        )
    if 0 in samples.shape:
        raise ValueError(f"The data have no {'columns' if samples.shape[0] else 'rows'}.")
    return samples


def column_names(samples: Any, variables: Iterable[Hashable] | None) -> tuple[Hashable, ...]:
    """A DataFrame's own names; for an array `variables`, else 0..N−1."""
    if isinstance(samples, pd.DataFrame):
        return as_names(samples.columns, "Column names")
    return axis_names(variables, samples.shape[1], "column")


def axis_names(variables: Iterable[Hashable] | None, count: int, noun: str) -> tuple[Hashable, ...]:
    names = tuple(range(count)) if variables is None else as_names(variables)
    if len(names) != count:
        raise ValueError(f"variables has {plural(len(names), 'name')}, not one a {noun} ({count}).")
    return names


def take_columns(samples: Any, places: Sequence[int]) -> Any:
    if list(places) == list(range(samples.shape[1])):
        return samples
    if isinstance(samples, pd.DataFrame):
        return samples.iloc[:, list(places)]
    if sparse.issparse(samples):
        return sparse.csc_array(samples)[:, list(places)]
    return samples.take(places, axis=1)


def per_row(keyword: str, given: Any, samples: Any, names: Sequence[Hashable]) -> np.ndarray:
    """One value a row, from the column that `given` names or from `given` itself."""
    if names_column(given):
        check_known([given], names, f"the data, for {keyword}=")
        column = take_columns(samples, [names.index(given)])
        return np.array(column.toarray() if sparse.issparse(column) else column)[:, 0]
    values = np.array(given)
    if values.shape != samples.shape[:1]:
        raise ValueError(
            f"{keyword} must name a column or hold one value for each of the "
            f"{samples.shape[0]:,} rows, but its shape is {values.shape}."
        )
    return values


def names_column(given: Any) -> bool:
    return given is not None and np.isscalar(given)


def as_masses(values: Any, what: str) -> np.ndarray:
    """A copy as floats, which must be finite, not negative and not all zero."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        masses = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be real numbers, with no blanks: {error}.") from None
    for fault, found in (
        ("NaN", np.isnan(masses)),
        ("infinite", np.isinf(masses)),
        ("negative", masses < 0),
    ):
        if found.any():
            first = ", ".join(map(str, np.argwhere(found)[0]))
            raise ValueError(
                f"{what} must be finite and not negative, but {found.sum():,} of {found.size:,} "
                f"are {fault}, the first at position [{first}]."
            )
    if not masses.any():
        raise ValueError(f"{what} are all zero, so there is nothing to analyse.")
    return masses


def is_whole(masses: np.ndarray) -> bool:
    return bool((masses == np.floor(masses)).all() and masses.max() < 2**63)


def table_states(states: Any, names: Sequence[Hashable], shape: Sequence[int]) -> list[States]:
    """Each axis's labels, from a mapping by variable or a list by axis; by default 0, 1, …"""
    if states is None or isinstance(states, Mapping):
        check_known(states or (), names, "the table's variables")
        pairs = zip(names, shape, strict=True)
        states = [(states or {}).get(name, range(size)) for name, size in pairs]
    labels = [as_names(levels, "Each variable's states") for levels in states]
    if [len(levels) for levels in labels] != list(shape):
        raise ValueError(
            f"states must label every cell of each axis: the table's shape is {tuple(shape)}, "
            f"but states has lengths {tuple(map(len, labels))}."
        )
    return labels
