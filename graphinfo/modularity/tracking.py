"""Modules matched from one window of time, or one condition, to the next."""

import itertools
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import comb

from .._utils.errors import InputError
from .._utils.report import Report, Reported
from .._utils.saving import Document, Saveable, make_record, records_of
from .._utils.text import fixed, listing, plural
from .findings import Group

if TYPE_CHECKING:
    from .partition import Modules

_LEAST_OVERLAP = 0.3  # Jaccard index; a module that splits into equal thirds still continues


@dataclass(frozen=True, eq=False, repr=False)
class ModuleTracks(Reported, Saveable):
    """Modules followed through windows or conditions. A track is one module's history.

    Attributes
    ----------
    results : dict
        The `Modules` of each step, by its label: a window's middle time, or a condition.
    tracks : dict
        For each track's number, from 1, its module at each step where it is present.

    References
    ----------
    Greene, Doyle and Cunningham (2010), Tracking the evolution of communities in dynamic social
    networks, ASONAM, 176–183.

    Examples
    --------
    >>> import graphinfo as gi
    >>> before = gi.modules(gi.examples.ising(0, {(0, 1): 1, (1, 2): 1, (3, 4): 1}))
    >>> after = gi.modules(gi.examples.ising(0, {(0, 1): 1, (2, 3): 1, (3, 4): 1}))
    >>> before.match(after).membership[2].nunique()  # variable 2 has changed track
    2
    """

    results: dict[Hashable, "Modules"]
    tracks: dict[int, dict[Hashable, Group]]

    @cached_property
    def membership(self) -> pd.DataFrame:
        """Steps × variables: each variable's track, or 0 where it is in no module."""
        names = dict.fromkeys(name for found in self.results.values() for name in found.variables)
        numbers = {label: dict.fromkeys(names, 0) for label in self.results}
        for number, track in self.tracks.items():
            for label, module in track.items():
                numbers[label].update(dict.fromkeys(module, number))
        axes = (pd.Index(list(labels), tupleize_cols=False) for labels in (self.results, names))
        return pd.DataFrame([list(row.values()) for row in numbers.values()], *axes)

    @cached_property
    def agreement(self) -> pd.Series:
        """Each step's adjusted Rand index with the step before; NaN unless both are modular."""
        indices = [
            adjusted_rand_index(first.modules, second.modules)
            if first.is_modular and second.is_modular
            else np.nan
            for first, second in itertools.pairwise(self.results.values())
        ]
        return pd.Series([np.nan, *indices], self.membership.index, name="agreement")

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each module at each step.

        Returns
        -------
        DataFrame
            "step", "track", "variables" and "stability", and the variables that have "joined" and
            "left" since the track was last seen.

        Examples
        --------
        >>> import graphinfo as gi
        >>> found = gi.modules(gi.examples.ising(0, {(0, 1): 1, (2, 3): 1}))
        >>> found.match(found).to_frame()["track"].tolist()
        [1, 2, 1, 2]
        """
        rows = []
        latest: dict[int, Group] = {}
        place = {name: position for position, name in enumerate(self.membership.columns)}
        for label, found in self.results.items():
            for number, track in self.tracks.items():
                if label in track:
                    module = track[label]
                    before, latest[number] = latest.get(number, module), module
                    sets = (module, module - before, before - module)
                    names, joined, left = (tuple(sorted(s, key=place.__getitem__)) for s in sets)
                    rows.append((label, number, names, found.stability[module], joined, left))
        columns = ["step", "track", "variables", "stability", "joined", "left"]
        return pd.DataFrame(rows, columns=columns)

    def to_document(self) -> Document:
        """Return what `save` writes."""
        steps = [
            {"step": label, "is_modular": found.is_modular, "reason": found.reason, "agreement": x}
            for (label, found), x in zip(self.results.items(), self.agreement, strict=True)
        ]
        record = make_record("module-tracks", steps=steps, rows=records_of(self.to_frame()))
        return Document(record, table=self.to_frame)

    def _report(self) -> Report:
        rows = []
        membership = self.membership.to_numpy()
        for step, (label, agreement) in enumerate(self.agreement.items()):
            present = listing(np.unique(membership[step][membership[step] > 0])) or "none"
            change = "", ""
            if not np.isnan(agreement):
                moved = self.membership.columns[membership[step] != membership[step - 1]]
                change = listing(moved, 6), fixed(agreement, 2)
            rows.append(
                (f"{label:g}" if isinstance(label, float) else str(label), present, *change)
            )
        headline = f"{plural(len(self.tracks), 'module')} followed over {plural(len(rows), 'step')}"
        note = "Agreement is the adjusted Rand index with the step before: 1 if nothing has moved."
        return Report(headline, ("step", "modules", "moved", "agreement"), rows, [note], labels=3)


def track_modules(results: Mapping[Hashable, "Modules"]) -> ModuleTracks:
    """Return the modules of successive windows or conditions, matched into tracks.

    At each step, modules are paired one to one with the tracks as they were last seen, so as to
    give the greatest total Jaccard index. A module that overlaps its partner too little starts a
    new track. A step that is not modular adds nothing.
    """
    for first, second in itertools.pairwise(results.values()):
        if set(first.variables).isdisjoint(second.variables):
            raise InputError("These modules cannot be matched: they have no variable in common.")

    tracks: dict[int, dict[Hashable, Group]] = {}
    for label, found in results.items():
        groups = [module for module in found.modules if found.is_modular and len(module) > 1]
        latest = [next(reversed(track.values())) for track in tracks.values()]
        overlaps = np.zeros((len(groups), len(latest)))
        for row, column in np.ndindex(overlaps.shape):
            group, known = groups[row], latest[column]
            overlaps[row, column] = len(group & known) / len(group | known)
        overlaps[overlaps < _LEAST_OVERLAP] = 0
        pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
        numbers = {row: int(column) + 1 for row, column in pairs if overlaps[row, column]}
        for row, group in enumerate(groups):
            tracks.setdefault(numbers.get(row, len(tracks) + 1), {})[label] = group
    return ModuleTracks(dict(results), tracks)


def adjusted_rand_index(first: list[Group], second: list[Group]) -> float:
    """Return Hubert and Arabie's (1985) agreement of two partitions, on their common variables."""
    table = np.array([[len(one & other) for other in second] for one in first])
    both, in_first, in_second = (comb(n, 2).sum() for n in (table, table.sum(1), table.sum(0)))
    expected = in_first * in_second / max(comb(table.sum(), 2), 1)
    most = (in_first + in_second) / 2
    return 1.0 if most == expected else float((both - expected) / (most - expected))
