"""The ways that spike times are held, as one list of spikes."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.delimited import Names
from .._utils.text import listing
from ..data import as_names, encode
from .cells import check_numbers, locate

_ROLES = {
    "unit": re.compile(r"unit|neuron|cell|cluster|channel|electrode", re.IGNORECASE),
    "time": re.compile(r"time|^ts?$", re.IGNORECASE),
    "trial": re.compile(r"trial|repeat|sweep", re.IGNORECASE),
}


class Spikes(NamedTuple):
    """Each spike's unit (by position in `units`), time, and trial if times are within trials."""

    units: list[Hashable]
    owners: np.ndarray
    times: np.ndarray
    trials: np.ndarray | None = None
    trial_labels: Sequence[Hashable] = ()
    lists_trials: bool = False  # whether the labels include any trials that have no spikes
    span: tuple[Any, Any] = (None, None)  # the start and stop that came with the times


def as_spikes(times: Any, columns: Sequence[Hashable] | None) -> Spikes:
    if isinstance(times, pd.DataFrame):
        if columns is not None or not _is_wide(times):
            return _from_table(times, columns)
        times = {unit: column.dropna() for unit, column in times.items()}
    if columns is not None:
        raise ValueError("columns= names the columns of a table, but these times are not one.")
    if (isinstance(times, np.ndarray) and times.dtype != object) or not isinstance(times, Iterable):
        raise TypeError(
            "Spike times must be {unit: times}, a list with one array a unit, a DataFrame with "
            f"columns unit and time, or a file of these, not {type(times).__name__}."
        )
    trains = dict(times.items() if isinstance(times, Mapping | pd.Series) else enumerate(times))
    if not trains:
        raise ValueError("There are no units.")
    arrays = [_train(unit, train) for unit, train in trains.items()]
    if isinstance(times, list | tuple):
        _check_are_trains(arrays)
    if len({array.dtype for array in arrays if len(array)}) > 1:
        arrays = list(map(as_typed, arrays))  # joining would hide which were single precision
    owners = np.repeat(np.arange(len(arrays)), [len(array) for array in arrays])
    joined = np.concatenate([array for array in arrays if len(array)] or arrays)
    return Spikes(list(trains), owners, joined, span=_own_span(times, list(trains.values())))


def seconds(value: Any) -> np.ndarray:
    """Plain floats. neo, pynapple and timedelta values know their unit, and give seconds."""
    if hasattr(value, "rescale"):
        value = value.rescale("s").magnitude
    elif hasattr(value, "time_support"):
        value = value.t
    elif hasattr(value, "total_seconds"):
        value = value.total_seconds()
    array = np.asarray(value)
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "s")
    if array.dtype.kind not in "iuf":
        raise TypeError(f"Times must be numbers, not {array.ravel()[:1].tolist() or array.dtype}.")
    return array if array.dtype == np.float32 else array.astype(float, copy=False)


def as_typed(value: Any) -> np.ndarray:
    """Seconds in double precision, where single precision's 0.1 means 0.1."""
    array = seconds(value)
    return array.astype(str).astype(float) if array.dtype == np.float32 else array


def _is_wide(table: pd.DataFrame) -> bool:
    """Whether each column is one unit's rising times, with blanks below the shorter ones."""
    is_named = any(_ROLES["time"].search(str(name)) for name in table.columns)
    trains = (column.dropna() for _, column in table.items())
    return (
        not (is_named or table.empty)
        and all(train.dtype.kind == "f" and train.is_monotonic_increasing for train in trains)
        and not any(_repeats(column.dropna()) for _, column in table.items())
    )


def _repeats(values: Any) -> bool:
    """Whether numbers are whole and often repeated, as units are and one unit's times are not."""
    return bool((values % 1 == 0).all() and 0 < 3 * len(pd.unique(values)) <= 2 * len(values))


def _check_are_trains(arrays: list[np.ndarray]) -> None:
    """Refuse a long table that came as its two columns, or as its rows."""
    if len(lengths := {len(array) for array in arrays}) > 1:
        return
    sides = arrays if len(arrays) == 2 else np.transpose(arrays) if lengths == {2} else []
    if sum(map(_repeats, sides)) == 1:
        raise ValueError(
            "These look like units beside times, not one list of times a unit. Give "
            "pd.DataFrame({'unit': units, 'time': times}), or {unit: times} if they are trains."
        )


def _train(unit: Hashable, train: Any) -> np.ndarray:
    times = seconds(train)
    if sum(size > 1 for size in times.shape) > 1 or not times.ndim:
        raise ValueError(
            f"Unit {unit!r} needs one list of times, not an array of shape {times.shape}. "
            "Give {unit: times}."
        )
    if not np.isfinite(times).all():
        raise ValueError(f"Unit {unit!r} has a time that is NaN or infinite. Remove any padding.")
    return times.ravel()


def _own_span(times: Any, trains: list[Any]) -> tuple[Any, Any]:
    """pynapple's epochs, or the time over which every neo train was recorded."""
    if hasattr(times, "time_support"):
        return times.time_support.start, times.time_support.end
    if all(hasattr(train, "t_stop") for train in trains):
        starts, stops = zip(*((seconds(t.t_start), seconds(t.t_stop)) for t in trains), strict=True)
        return max(starts), min(stops)
    return None, None


def _from_table(table: pd.DataFrame, columns: Sequence[Hashable] | None) -> Spikes:
    if table.empty:
        raise ValueError("The table has no spikes.")
    if columns is None:
        columns = _guess_columns(table)
    chosen = Names(as_names(table.columns)).find(as_names(columns, "columns"), "the table")
    if len(chosen) not in (2, 3):
        raise ValueError("columns= must name the unit, the time and, if there is one, the trial.")
    unit, time, *trial = (table[name] for name in chosen)
    check_numbers(time, "times")
    for column in (unit, time, *trial):
        if (bad := column.isna() | column.isin([np.inf, -np.inf])).any():
            raise ValueError(f"Column {column.name!r} has {locate(column, column[bad])}.")
    units, owners = _numbered(unit)
    times = seconds(time.infer_objects().to_numpy())
    if not trial:
        return Spikes(units, owners, times)
    labels, trials = _numbered(trial[0])
    spans = pd.Series(times).groupby(trials).agg(["min", "max"]).sort_values("min").to_numpy()
    if len(times) > 10 * len(spans) > 10 and (spans[1:, 0] > spans[:-1, 1]).all():
        raise ValueError(
            f"The trials in {chosen[2]!r} follow one another, so times are not from each trial's "
            f"own start. Give columns={chosen[:2]!r}, and one start= and stop= for each trial."
        )
    is_listed = isinstance(trial[0].dtype, pd.CategoricalDtype)
    return Spikes(units, owners, times, trials, labels, is_listed)


def _guess_columns(table: pd.DataFrame) -> list[Hashable]:
    names = table.columns.tolist()
    found = {role: [n for n in names if words.search(str(n))] for role, words in _ROLES.items()}
    found["trial"] = [name for name in found["trial"] if name not in found["time"]]
    if len(names) == 2:
        fractional = [c.dtype.kind == "f" and (c % 1 > 0).any() for _, c in table.items()]
        repeating = [c.dtype.kind not in "iuf" or _repeats(c) for _, c in table.items()]
        # The first clue that tells the two columns apart says which is the time.
        for is_time in (
            fractional,
            [name in found["time"] for name in names],
            [name not in found["unit"] for name in names],
            [not repeats for repeats in repeating],
        ):
            if sum(is_time) == 1 and not all(fractional):
                return names[::-1] if is_time[0] else names
    elif len(found["unit"]) == len(found["time"]) == 1 and len(found["trial"]) <= 1:
        return [*found["unit"], *found["time"], *found["trial"]]
    raise ValueError(
        f"Which of {listing(map(repr, names))} are the unit and the time? Name them, and the "
        "trial if times are within trials, as in columns=['unit', 'time']."
    )


def _numbered(column: pd.Series) -> tuple[list[Hashable], np.ndarray]:
    """The labels in order, unused categories too, and each row's position among them."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.categories.tolist(), column.cat.codes.to_numpy(np.intp)
    codes, (labels,), _ = encode(column.to_frame())
    return list(labels), codes[0].astype(np.intp)
