"""What a file's columns mean: the variables, the counts, and the answers that are missing."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.delimited import Names, tidy
from .._utils.errors import check_choice
from .._utils.text import listing
from ..data import Distribution, UndeclaredGaps, check_discrete, check_no_cross_table, dense, inputs
from . import masses
from .answers import gaps_error, settled
from .cells import check_numbers, locate, recode, value_of
from .source import Source

_MASSES = ("counts", "weights", "probabilities")


def interpret(
    source: Source,
    *,
    variables: Iterable[Hashable] | None = None,
    drop: Iterable[Hashable] = (),
    counts: Any = None,
    weights: Any = None,
    probabilities: Hashable = None,
    groups: Any = None,
    rows: str | None = None,
    missing: str = "raise",
    na_values: Iterable[Hashable] = (),
    case: str | None = None,
    transform: Callable[[Any], Any] | None = None,
) -> Distribution:
    """The distribution that a file's contents describe. `read` explains the options."""
    check_choice("case", case, (None, "merge", "keep"))
    inputs.as_samples(source.samples)
    names, notes = Names(source.names), list(source.notes)
    roles = {"counts": counts, "weights": weights, "probabilities": probabilities, "groups": groups}
    named = _role_columns(source, names, roles, notes)
    roles |= {role: _role_values(source, role, name) for role, name in named.items()}
    if (shares := roles.pop("probabilities")) is not None:
        roles["weights"] = shares

    reserved = list(named.values())
    chosen, n_available = _choose(names, variables, drop, reserved)
    if isinstance(source.samples, pd.DataFrame) and named.keys() & {"counts", "probabilities"}:
        mass = np.asarray(roles["counts"] if shares is None else shares, float)
        columns = [name for name in source.names if name not in reserved]
        restated = masses.restated_columns(source, columns, mass)
        masses.check_no_margins(source, [name for name in columns if name not in restated], mass)
        if variables is None:
            if left_out := [repr(name) for name in chosen if name in restated]:
                notes.append(f"Left out {listing(left_out)}, which only restates the cells' sizes.")
                chosen = [name for name in chosen if name not in restated]
                n_available -= len(left_out)
            masses.check_no_statistics(source, chosen)
    if len(chosen) < n_available:
        notes.append(f"Read {len(chosen):,} of {n_available:,} variables.")
    places = {name: place for place, name in enumerate(source.names)}
    samples = inputs.take_columns(source.samples, [places[name] for name in chosen])
    samples = _without_values(samples, na_values)
    if transform is not None:
        samples = _transformed(samples, transform)
        chosen = samples.columns.tolist() if isinstance(samples, pd.DataFrame) else chosen
    elif isinstance(samples, pd.DataFrame):
        samples = settled(samples, case, notes)

    if roles["groups"] is None and source.trials is not None:
        roles["groups"], rows = source.trials, rows or "series"
    if roles["counts"] is None:
        roles["counts"] = False  # the whole table has been screened
    try:
        data = Distribution.from_samples(
            samples, variables=chosen, rows=rows, missing=missing, **roles
        )
        if transform is None:  # text is held as categories, which does not declare it discrete
            check_discrete(data.variables, list(data.states.values()), data.n or 0, set())
    except UndeclaredGaps as gaps:
        column = inputs.take_columns(samples, [chosen.index(gaps.name)])
        frame = column if isinstance(column, pd.DataFrame) else pd.DataFrame(dense(column))
        raise gaps_error(frame.iloc[:, 0].rename(gaps.name), gaps.codes) from None
    kind = data.kind if shares is None else "probabilities"
    return replace(data, kind=kind, notes=(*notes, *data.notes))


def _role_columns(
    source: Source, names: Names, roles: dict[str, Any], notes: list[str]
) -> dict[str, Hashable]:
    """The columns that are not variables, by role: those named, or else the one that is plain."""
    named = {
        role: names.find([given], f"the file, for {role}=")[0]
        for role, given in roles.items()
        if given is not False and inputs.names_column(given)
    }
    stated = [
        f"{role}=" for role in _MASSES if roles[role] is not None and roles[role] is not False
    ]
    if len(stated) > 1:
        raise ValueError(f"Give only one of {' and '.join(stated)}.")
    if stated or roles["counts"] is False:
        return named
    check_no_cross_table(source.samples)
    for role, find in (
        ("probabilities", masses.probability_column),
        ("counts", masses.count_column),
    ):
        if (found := find(source)) is not None:
            notes.append(f"Took column {found!r} as {role}.")
            return named | {role: found}
    return named


def _choose(
    names: Names, variables: Any, drop: Any, reserved: Sequence[Hashable]
) -> tuple[list[Hashable], int]:
    """The variables to read, and how many there are to choose from."""
    available = [name for name in names.known if name not in reserved]
    chosen = available
    if variables is not None:
        chosen = names.find(inputs.as_names(variables), "the file")
        if both := [repr(name) for name in chosen if name in reserved]:
            raise ValueError(
                f"Column {listing(both)} holds the counts, weights or groups, so it cannot also "
                "be a variable. If each row is one sample, give counts=False."
            )
    dropped = set(names.find(inputs.as_names(drop, "drop"), "the file, for drop="))
    if not (chosen := [name for name in chosen if name not in dropped]):
        raise ValueError("No columns are left to be variables.")
    return chosen, len(available)


def _role_values(source: Source, role: str, name: Hashable) -> np.ndarray:
    """A column of counts, weights or groups, with any bad cell named by its place."""
    if not isinstance(source.samples, pd.DataFrame):
        return inputs.per_row(role, name, source.samples, source.names)
    column = source.samples[name]
    bad, rule = column.isna(), "filled in"
    if role != "groups":
        check_numbers(column, role, " If it is a variable, give counts=False." * (role == "counts"))
        values = column.to_numpy(float, na_value=np.nan)
        bad, rule = ~(np.isfinite(values) & (values >= 0)), "numbers of at least 0"
        if role == "counts":
            bad, rule = bad | (values != np.floor(values)), "whole " + rule
    if bad.any():
        advice = " Other masses are probabilities= or weights=." * (role == "counts")
        raise ValueError(
            f"The {role} must be {rule}, but column {name!r} has "
            f"{locate(column, column[bad])}.{advice}"
        )
    return column.to_numpy()


def _without_values(samples: Any, na_values: Iterable[Hashable]) -> Any:
    """With the values that the user declared missing made so."""
    typed = [na_values] if np.isscalar(na_values) else list(na_values)
    if not (declared := {value_of(tidy(str(value))) for value in typed}):
        return samples
    if not isinstance(samples, pd.DataFrame):
        frame = pd.DataFrame(_densified(samples))
        return frame.mask(frame.isin(declared)).to_numpy()
    return samples.apply(recode, args=(lambda value: None if value in declared else value,))


def _densified(samples: Any) -> Any:
    if sparse.issparse(samples):
        inputs.check_size(np.broadcast_to(0, samples.shape))
    return dense(samples)


def _transformed(samples: Any, transform: Callable[[Any], Any]) -> Any:
    result = transform(_densified(samples))
    if not hasattr(result, "shape"):
        raise TypeError(f"transform must return a table of samples, not {type(result).__name__}.")
    return result
