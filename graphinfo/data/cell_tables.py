"""What a table with one row a cell may hold beside its variables: percentages and margins."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from .._utils.delimited import as_number
from .._utils.text import listing

_FIRST_ROWS = 4096  # a long table is spared any test that these already fail
_LEAST_SURPRISE = 7  # nats, before sums that agree are taken for more than chance


def cell_advice(frame: pd.DataFrame, mass: np.ndarray) -> str:
    """What must go before a DataFrame's columns are variables and its rows cells, if anything."""
    steps = []
    if extra := sorted({*restatements(frame, mass), *cell_statistics(frame)}):
        names = listing(map(repr, frame.columns[extra].tolist()))
        steps.append(f"Drop the columns that only describe the cells: {names}.")
    if margins := margin_rows(without(frame, extra), mass):
        rows = listing(map(repr, frame.index[margins].tolist()))
        steps.append(f"Drop the rows that are sums of others: {rows}.")
    return " ".join(steps)


def restatements(frame: pd.DataFrame, mass: np.ndarray) -> list[int]:
    """The places of columns that give the masses again: as percentages, or cumulated."""
    if not (np.isfinite(mass).all() and np.ptp(mass)):
        return []
    total, first = mass.sum(), mass[:_FIRST_ROWS]
    found = []
    for place, (_, column) in enumerate(frame.iloc[:_FIRST_ROWS].items()):
        if (values := _measurements(column)) is not None and any(
            np.nanmax(np.abs(parts * (whole / total) - values)) < _unit(values) / 2 + 1e-7 * whole
            for parts in (first, np.cumsum(first))
            for whole in (1, 100, total)
        ):
            found.append(place)
    return found if found and not repeats(without(frame, found)) else []


def cell_statistics(frame: pd.DataFrame) -> list[int]:
    """The places of columns that seem to describe the cells, as expected counts do."""
    found = [
        place
        for place, (_, column) in enumerate(frame.items())
        if _measurements(column.iloc[:_FIRST_ROWS]) is not None
        and column.nunique() > max(len(frame) / 2, 3)
    ]
    if not found or repeats(rest := without(frame, found)):
        return []
    return found if math.prod(rest.nunique().tolist()) <= 2 * len(frame) else []


def margin_rows(frame: pd.DataFrame, mass: np.ndarray) -> list[int]:
    """The places of the rows whose mass is the sum of others', whatever their label."""
    if frame.empty or not np.isfinite(mass).all():
        return []
    found = np.zeros(len(frame), bool)
    # A grand total has blanks, or labels of its own.
    top = int(mass.argmax())
    if np.isclose(2 * mass[top], mass.sum()) and np.count_nonzero(mass) > 3:
        cells = frame.iloc[top]
        is_alone = [(column == cells[name]).sum() <= 1 for name, column in frame.items()]
        is_text = cells.isna().any() or all(isinstance(cell, str) for cell in cells)
        found[top] = is_text and all(is_alone) and len(cells) > 1
    if frame.iloc[:: len(frame) // _FIRST_ROWS + 1].nunique(dropna=False).max() > 2:
        # Sums of random multiples tell rows apart, and one subtraction leaves a column out.
        codes = [pd.factorize(column, use_na_sentinel=False)[0] for _, column in frame.items()]
        salts = np.random.default_rng(0).integers(2**63, size=len(codes))
        rows = sum(column * salt for column, salt in zip(codes, salts, strict=True))
        for column, salt in zip(codes, salts, strict=True):
            found |= _margins_of(column, rows - column * salt, mass)
    return np.flatnonzero(found).tolist()


def _margins_of(column: np.ndarray, keys: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """The rows of any state that is the sum of the others, wherever they share their key."""
    found = np.zeros(len(mass), bool)
    by_state = np.bincount(column, mass)
    if len(by_state) < 3 or by_state.max() < 0.49 * by_state.sum():
        return found
    own, lines = column == by_state.argmax(), pd.factorize(keys)[0]
    rest, n_others = (np.bincount(lines, part * ~own)[lines] for part in (mass, mass > 0))
    unit = _unit(mass)
    slack = (n_others + 1) * unit / 2 + 1e-7 * mass if unit < 1 else np.zeros(len(mass))
    if (np.abs(mass - rest) > slack)[own & (rest > 0)].any():
        return found
    # Small counts add up by chance, and so do shares such as 1:2:1 that every line has.
    sums, parts = own & (n_others > 1), ~own & (n_others > 1)
    surprise = np.log1p(mass[sums] / np.maximum(slack[sums], unit)).sum()
    shares = pd.Series(mass[parts] / rest[parts]).round(6).groupby(column[parts]).nunique()
    return own if sums.sum() > 1 and surprise > _LEAST_SURPRISE and shares.max() > 1 else found


def numbers_of(column: pd.Series) -> np.ndarray | None:
    """As floats, if every cell is a number, even with a decimal comma or a per cent sign."""
    column = column.infer_objects()
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    if any(loose_number(cell) is None for cell in column.iloc[:8].dropna()):
        return None
    codes, levels = pd.factorize(column)
    values = list(map(loose_number, levels))
    is_marked = any(isinstance(level, str) and set(level) & set(",%") for level in levels)
    return np.array([*values, np.nan])[codes] if is_marked and None not in values else None


def loose_number(cell: Hashable) -> float | None:
    return as_number(str(cell).rstrip("% "), ",")


def without(frame: pd.DataFrame, places: Sequence[int]) -> pd.DataFrame:
    return frame.iloc[:, [place for place in range(frame.shape[1]) if place not in places]]


def repeats(frame: pd.DataFrame) -> bool:
    """Whether two rows agree."""
    parts = [frame.iloc[:_FIRST_ROWS], frame][: 1 + (len(frame) > _FIRST_ROWS)]
    return frame.empty or any(part.duplicated().any() for part in parts)


def _measurements(column: pd.Series) -> np.ndarray | None:
    """A column's numbers, if most cells are, and are not the small whole ones that code states."""
    if column.dtype.kind in "iuf":
        values = column.to_numpy(float, na_value=np.nan)
    else:
        codes, levels = pd.factorize(column)
        values = np.array([*map(loose_number, levels), None], float)[codes]
    known = values[np.isfinite(values)]
    is_measured = 2 * len(known) > len(values) and (known.max() >= 10 or _unit(known) < 1)
    return values if is_measured else None


def _unit(values: np.ndarray) -> float:
    """The last decimal place to which they were written."""
    values = values[np.isfinite(values)]
    return 10.0 ** -next((d for d in range(15) if np.array_equal(values.round(d), values)), 15)
