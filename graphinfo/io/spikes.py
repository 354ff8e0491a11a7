"""Spike times to a raster."""

import os
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.delimited import Names
from .._utils.errors import TooLargeError, check_integer
from .._utils.text import listing, plural
from ..data import Clock, Distribution, as_names
from .read import Format
from .spike_files import load_spike_times
from .spike_times import Spikes, as_spikes, as_typed

MOST_BINS = 10**8
_FEW_SPIKES = 3  # beside a trial with no more, one with none is plausible
_ROUNDING = 8 * np.finfo(float).eps  # of parsing a time, subtracting the start and dividing


def bin_spikes(
    times: Any,
    width: Any,
    *,
    start: Any = None,
    stop: Any = None,
    max_count: int = 1,
    units: Iterable[Hashable] | None = None,
    trials: Iterable[Hashable] | None = None,
    columns: Sequence[Hashable] | None = None,
) -> Distribution:
    """A raster of spikes: one variable a unit, one row a bin, held sparsely.

    Bin k is [start + k·width, start + (k + 1)·width), and a spike within rounding error of an
    edge is on it. A part of a bin at the end is left out. Time is O(spikes · log spikes), and
    memory O(spikes), with one number a bin if there are trials. The limit is 10⁸ bins.

    Parameters
    ----------
    times : {unit: times}, a list of trains, a DataFrame with one row a spike or one column a unit,
        or a file of these. Times from neo and pynapple are taken in seconds.
    width : of a bin, in the unit of the times.
    start, stop : of the recording, or one of each an epoch. Epochs become the data's groups.
        They may be left out for neo and pynapple objects, which carry their own.
    max_count : the highest state. With 1, a bin says only whether the unit fired.
    units : the units to keep, in order. One that a table never mentions is kept as silent.
    trials : likewise, the trials. They must be given where some may have had no spikes.
    columns : a table's unit, time and trial columns, if their names do not tell. With a trial
        column, times are within trials, and `start` and `stop` apply to each trial.

    Examples
    --------
    >>> data = bin_spikes({"a": [0.3, 0.6, 0.7], "b": []}, 0.1, start=0, stop=0.8)
    >>> data.to_frame()["a"].tolist()
    [0, 0, 0, 1, 0, 0, 1, 1]
    """
    max_count = check_integer("max_count", max_count, 1)
    if isinstance(times, str | os.PathLike):
        times = load_spike_times(times, Format())
    spikes = as_spikes(times, columns)
    if np.ndim(step := as_typed(width)) or not 0 < step < np.inf:
        raise ValueError(f"The bin width must be one positive number, not {width!r}.")
    trial_notes: list[str] = []
    if trials is not None:
        spikes, trial_notes = _only_trials(spikes, as_names(trials, "trials"))
    elif not (spikes.trials is None or spikes.lists_trials or _is_each(start, stop)):
        trial_notes = _check_trials(spikes.trial_labels, np.bincount(spikes.trials))
    starts, sizes = _epochs(spikes, float(step), start, stop)
    if units is not None:
        spikes = _only(spikes, as_names(units, "units"), is_table=hasattr(times, "columns"))

    taken, bins = _bins(spikes, float(step), starts, sizes)
    if len(spikes.times) and not len(taken):
        raise ValueError(f"No spike lies between start= and stop=. {_extent(spikes)}")
    ones = np.ones(len(bins), np.int32)
    shape = (int(sizes.sum()), len(spikes.units))
    raster = sparse.csc_array((ones, (bins, spikes.owners[taken])), shape)
    n_capped = int(np.count_nonzero(raster.data > max_count))
    np.minimum(raster.data, min(max_count, len(bins)), out=raster.data)

    groups = np.repeat(np.arange(len(sizes)), sizes) if len(sizes) > 1 else None
    data = Distribution.from_samples(raster, variables=spikes.units, groups=groups, rows="series")
    notes = [f"Binned {plural(len(bins), 'spike')} in {plural(shape[0], 'bin')} of {step:g}."]
    if n_outside := np.count_nonzero(np.bincount(taken, minlength=len(spikes.times)) == 0):
        notes.append(f"Left out {plural(int(n_outside), 'spike')} outside the bins.")
    if n_silent := np.count_nonzero(np.diff(raster.indptr) == 0):
        notes.append(f"Kept {plural(int(n_silent), 'silent unit')}.")
    if n_capped:
        notes.append(f"Capped {plural(n_capped, 'count')} at {max_count}.")
    clock = Clock(float(step), starts[sizes > 0])
    return replace(data, notes=(*notes, *trial_notes), clock=clock)


def _extent(spikes: Spikes) -> str:
    if not len(spikes.times):
        return "There are no spikes."
    return f"The spikes run from {spikes.times.min():.10g} to {spikes.times.max():.10g}."


def _whole_bins(times: np.ndarray, starts: np.ndarray, width: float) -> np.ndarray:
    """floor((times − starts) / width), as decimal arithmetic would give it."""
    slack = _ROUNDING * (np.abs(times, dtype=float) + np.abs(starts))
    if times.dtype == np.float32:
        slack += np.abs(np.spacing(times)) / 2
    with np.errstate(over="ignore"):
        return np.floor((times - starts + np.minimum(slack, width / 4)) / width)


def _epochs(spikes: Spikes, width: float, start: Any, stop: Any) -> tuple[np.ndarray, np.ndarray]:
    """Where each epoch starts, and how many bins it has."""
    start, stop = (
        (spikes.span[0] if start is None else start),
        (spikes.span[1] if stop is None else stop),
    )
    if start is None or stop is None:
        raise ValueError(
            "Give start= and stop=: silence counts as data, so the result depends on when the "
            f"recording ran. {_extent(spikes)}"
        )
    starts, stops = as_typed(start).ravel(), as_typed(stop).ravel()
    if n_trials := len(spikes.trial_labels):
        starts, stops = (np.repeat(e, n_trials if len(e) == 1 else 1) for e in (starts, stops))
    wanted = n_trials or len(starts)
    if not len(starts) == len(stops) == wanted > 0:
        raise ValueError(
            f"start= and stop= need one time each for {plural(max(wanted, 1), 'epoch')}, "
            f"but have {len(starts):,} and {len(stops):,}."
            + " If some trials have no spikes, name them all with trials=."
            * (n_trials > 0)
        )
    if not (np.isfinite(starts) & np.isfinite(stops) & (starts < stops)).all():
        raise ValueError("Each stop= must be a finite time after its start=.")
    sizes = _whole_bins(stops, starts, width)
    if not 1 <= sizes.sum() <= MOST_BINS:
        error = TooLargeError if sizes.any() else ValueError
        raise error(
            f"Bins of {width:g} over a time of {(stops - starts).sum():g} make {sizes.sum():.3g} "
            f"whole bins, but there must be from 1 to {MOST_BINS:,}. Is the width in the same "
            "unit as the times?"
        )
    return starts, sizes.astype(np.int64)


def _only(spikes: Spikes, units: Sequence[Hashable], is_table: bool) -> Spikes:
    units, places = _matched(spikes.units, units, "units", may_be_new=is_table)
    return _placed(spikes._replace(units=units), "owners", places)


def _only_trials(spikes: Spikes, trials: Sequence[Hashable]) -> tuple[Spikes, list[str]]:
    if spikes.trials is None or not trials:
        raise ValueError("trials= needs at least one label, and a table with a trial column.")
    labels, places = _matched(spikes.trial_labels, trials, "trials", may_be_new=True)
    notes = []
    if n_silent := len(labels) - int(np.count_nonzero(places >= 0)):
        notes.append(f"Kept {plural(n_silent, 'trial')} with no spikes.")
    if others := list(compress(spikes.trial_labels, places < 0)):
        notes.append(f"Left out {plural(len(others), 'trial')} not named: {listing(others, 6)}.")
    return _placed(spikes._replace(trial_labels=labels), "trials", places), notes


def _matched(
    known: Sequence[Hashable], asked: Sequence[Hashable], what: str, may_be_new: bool
) -> tuple[list[Hashable], np.ndarray]:
    """The labels asked for, as the data spell them, and each known one's place there, or −1."""
    names = Names(known)
    if may_be_new and any(label in names for label in asked):
        labels = [names.get(label) if label in names else label for label in asked]
    else:
        labels = names.find(asked, f"the {what}")
    places = {label: place for place, label in enumerate(as_names(labels, what))}
    return labels, np.array([places.get(label, -1) for label in known])


def _placed(spikes: Spikes, field: str, places: np.ndarray) -> Spikes:
    """With the owners or the trials renumbered, and without the spikes that have no place."""
    arrays: dict[str, Any] = {key: getattr(spikes, key) for key in ("owners", "times", "trials")}
    arrays[field] = places[arrays[field]]
    kept = arrays[field] >= 0
    chosen: dict[str, Any] = {k: array[kept] for k, array in arrays.items() if array is not None}
    return spikes._replace(**chosen)


def _is_each(start: Any, stop: Any) -> bool:
    """Whether there is a time for each trial, which says how many there were."""
    return max(np.size(start), np.size(stop)) > 1


def _check_trials(labels: Sequence[Hashable], n_spikes: np.ndarray) -> list[str]:
    """A trial with no spikes has no row. Ask if any may be missing, or else note a gap."""
    found = [re.fullmatch(r"(\D*)(\d{1,15})", str(label)) for label in labels]
    numbers = sorted({int(match[2]) for match in found if match})
    is_numbered = len(numbers) == len(labels) and len({match[1] for match in found if match}) == 1
    n_absent = numbers[-1] - numbers[0] + 1 - len(numbers) if is_numbered else 0
    gap = ""
    if n_absent:
        gap = f"Of the trials {numbers[0]} to {numbers[-1]}, the table lacks {n_absent:,}. "
    if n_spikes.min() > _FEW_SPIKES or (is_numbered and not n_absent):
        return [f"{gap}If those ran with no spikes, name them all with trials=."] * bool(gap)
    example = ""
    if is_numbered and not isinstance(labels[0], str):
        example = f", as in trials=range({numbers[0]}, {numbers[-1]} + 1)"
    raise ValueError(
        f"{gap}One trial has only {plural(int(n_spikes.min()), 'spike')}, so others may have had "
        "none, and silence counts as data. Name every trial that ran with trials="
        f"{example}."
    )


def _bins(
    spikes: Spikes, width: float, starts: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The spikes that fall in a bin, by position, and their bins. Epochs may share a spike."""
    taken = np.arange(len(spikes.times))
    epochs = np.zeros(1, np.intp) if spikes.trials is None else spikes.trials
    if spikes.trials is None and len(starts) > 1:
        order = np.argsort(spikes.times)
        margins = [starts - width, starts + (sizes + 1) * width]
        first, last = np.searchsorted(spikes.times[order], margins)
        if (last - first).sum() > max(MOST_BINS, 3 * len(order)):
            raise TooLargeError(
                f"The epochs overlap so much that they hold over {MOST_BINS:,} spikes in all. "
                "If times are from each trial's own start, give a table with a trial column."
            )
        epochs = np.repeat(np.arange(len(starts)), last - first)
        taken = order[np.arange(len(epochs)) + (last - np.cumsum(last - first))[epochs]]
    within = _whole_bins(spikes.times[taken], starts[epochs], width)
    inside = (within >= 0) & (within < sizes[epochs])
    bins = within + (np.cumsum(sizes) - sizes)[epochs]
    return taken[inside], bins[inside].astype(np.int64)
