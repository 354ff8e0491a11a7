"""Checking what users pass to `Distribution`: samples, names, per-row columns and tables."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.errors import TooLargeError, check_known
from .._utils.text import listing, plural
from .encoding import States

Kind = Literal["samples", "counts", "weights", "probabilities"]

MOST_SAMPLES, MOST_DENSE_VALUES = 200_000_000, 1 << 32


def as_names(names: Iterable[Hashable], what: str = "variables") -> tuple[Hashable, ...]:
    """Names as a tuple with no repeats."""
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise TypeError(f"{what} must be a list of names, such as [{names!r}].")
    if isinstance(names, set | frozenset):  # its own order follows the hash seed
        names = sorted(names, key=repr)
    result = tuple(names.tolist() if isinstance(names, np.ndarray | pd.Index) else names)
    if len(set(result)) < len(result):
        repeated = [repr(name) for name, times in Counter(result).items() if times > 1]
        raise ValueError(f"{what} must be distinct, but {listing(repeated)} is repeated.")
    return result


def as_samples(samples: Any) -> Any:
    """A DataFrame, a plain 2-D array or a sparse matrix, with at least one row and one column."""
    if isinstance(samples, list | tuple):
        lengths = {len(row) for row in samples if isinstance(row, list | tuple | np.ndarray)}
        if len(lengths) > 1:
            raise ValueError(f"Rows must be of one length, not of {listing(sorted(lengths))}.")
    is_ready = isinstance(samples, pd.DataFrame) or sparse.issparse(samples)
    if isinstance(samples, np.ma.MaskedArray | Mapping | list | tuple) and not is_ready:
        samples = pd.DataFrame(samples)
    elif isinstance(samples, np.ndarray):
        samples = pd.DataFrame(samples) if samples.dtype.names else np.asarray(samples)
    elif not is_ready:
        hint = " To read a file, use gi.read(path)." if isinstance(samples, str | PathLike) else ""
        raise TypeError(
            "Samples must be a DataFrame, or a 2-D array or sparse matrix of samples × variables, "
            f"not {type(samples).__name__}.{hint}"
        )
    if samples.ndim != 2:
        raise ValueError(
            f"Samples must be 2-D, samples × variables, not of shape {samples.shape}. "
            "For a table with one axis a variable, use gi.Distribution.from_table."
        )
    if 0 in samples.shape:
        raise ValueError(f"The data have no {'columns' if samples.shape[0] else 'rows'}.")
    return samples


def check_size(n_rows: int, n_columns: int, is_sparse: bool) -> None:
    if n_rows > MOST_SAMPLES or (n_rows * n_columns > MOST_DENSE_VALUES and not is_sparse):
        raise TooLargeError(
            f"The samples are {n_rows:,} × {n_columns:,}. The limit is {MOST_SAMPLES:,} rows, and "
            f"{MOST_DENSE_VALUES:,} values unless they are in a sparse matrix."
        )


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
    is_labelled = isinstance(given, pd.Series) and isinstance(samples, pd.DataFrame)
    values = np.array(given)
    if values.shape != samples.shape[:1]:
        raise ValueError(
            f"{keyword} must name a column or hold one value for each of the "
            f"{samples.shape[0]:,} rows, but its shape is {values.shape}."
        )
    if is_labelled and not given.index.equals(samples.index):
        raise ValueError(
            f"The index of {keyword} is not the samples'. Reindex it, or pass {keyword}.to_numpy() "
            "to match rows by position."
        )
    return values


def positions(names: Sequence[Hashable], known: Sequence[Hashable]) -> list[int]:
    places = {name: place for place, name in enumerate(known)}
    check_known(names, places, "the data")
    return [places[name] for name in names]


def row_masses(
    counts: Any, weights: Any, samples: Any, names: Sequence[Hashable]
) -> tuple[Kind, np.ndarray | None]:
    if counts is not None and weights is not None:
        raise ValueError("Give counts or weights, not both: counts set the sample size.")
    if weights is not None:
        return "weights", as_weights(per_row("weights", weights, samples, names))
    if counts is None:
        return "samples", None
    mass = as_masses(per_row("counts", counts, samples, names), "The counts")
    if not is_whole(mass):
        raise ValueError("Counts must be whole numbers. For other weights, use weights=.")
    return "counts", mass


def as_weights(values: Any) -> np.ndarray:
    """Return sampling weights, scaled so that those above zero average 1."""
    weights = as_masses(values, "The weights")
    weights /= weights.max()  # so that the sum cannot overflow
    return weights * (np.count_nonzero(weights) / weights.sum())


def group_numbers(groups: Any, samples: Any, names: Sequence[Hashable]) -> np.ndarray:
    numbered = pd.factorize(per_row("groups", groups, samples, names))[0]
    if (numbered < 0).any():
        raise ValueError(f"groups is missing for {plural(int((numbered < 0).sum()), 'row')}.")
    return numbered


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


def table_labels(table: Any) -> tuple[Any, Any]:
    """The variables and states that a pandas cross-tabulation carries; None where it has none."""
    if not isinstance(table, pd.Series | pd.DataFrame):
        return None, None
    names = [axis.name for axis in table.axes]
    is_long = any(axis.nlevels > 1 for axis in table.axes) or (table.ndim == 2 and "count" in table)
    if is_long:
        raise ValueError(
            "from_table takes one axis a variable. For one row a cell, use "
            "gi.Distribution.from_samples(frame, counts='count'), after .reset_index() if need be."
        )
    if table.size > 1 and all(str(axis[-1]).casefold() in ("all", "total") for axis in table.axes):
        raise ValueError("The table's last row and column look like totals. Leave them out.")
    return (None if None in names else names), table.axes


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
