"""Refuse a table whose rows are not samples: it has counts, a cell for each pair, or totals."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._utils.text import listing
from .cell_tables import cell_advice, loose_number, numbers_of, repeats, restatements, without
from .encoding import dense

COUNT_NAMES = {"count", "counts", "freq"}
_POSSIBLE_COUNT_NAMES = {"n", "frequency", "weight", "weights", "total"}
_POSSIBLE_COUNT_NAMES |= {"p", "prob", "probability", "proportion", "percent"}
_GLANCE_ROWS, _MOST_CROSS_ROWS, _MOST_SUMMARY_ROWS = 256, 32, 6
MOST_COLUMNS_JUDGED = 50


def check_no_count_column(samples: Any, names: Sequence[Hashable]) -> None:
    """Refuse a table that is about to be read as one sample a row, and is not that."""
    if not isinstance(samples, pd.DataFrame | np.ndarray):
        return
    if (place := find_count_column(samples, names)) is not None:
        frame = pd.DataFrame(samples)
        column = frame.iloc[:, place]
        advice = cell_advice(without(frame, [place]), np.asarray(numbers_of(column)))
        raise count_column_error(names[place], column, advice and f" If it is counts: {advice}")
    if isinstance(samples, pd.DataFrame):  # a bare array is always samples
        check_no_cross_table(samples)
        if places := summary_rows(samples):
            raise ValueError(
                f"Row {listing(map(repr, samples.index[places].tolist()))} looks like totals or "
                "means, not a sample. Drop it. If each row is one sample, give counts=False to "
                "gi.Distribution.from_samples."
            )


def find_count_column(samples: Any, names: Sequence[Hashable]) -> int | None:
    """The place of a column that may hold counts or shares, by its name or by the other columns."""
    for place in _possible_counts(samples, names):
        if _holds_counts(pd.DataFrame(samples), place, _spelling(names[place])):
            return place
    return None


def count_column_error(name: Hashable, column: pd.Series, advice: str = "") -> ValueError:
    if column.infer_objects().dtype.kind == "O":
        advice += (
            " Its numbers are text: if their commas are decimal points, read with decimal=','."
        )
    return ValueError(
        f"Column {name!r} looks like counts, not a variable. Say which it is: "
        f"gi.Distribution.from_samples(samples, counts={name!r}), "
        f"or weights= for sampling weights, or counts=False if each row is one sample.{advice}"
    )


def check_no_cross_table(samples: Any) -> None:
    """Refuse a few rows of whole numbers that are large and seldom repeat, as cells' counts are."""
    if samples.shape[0] > _MOST_CROSS_ROWS:
        return
    frame = pd.DataFrame(dense(samples))
    if frame.shape[1] > 2 and frame.iloc[:, 0].is_unique:  # the labels of its rows
        frame = frame.iloc[:, 1:]
    if frame.shape[1] < 2 or any(dtype.kind not in "iuf" for dtype in frame.dtypes):
        return
    cells = frame.to_numpy(float, na_value=np.nan)
    levels = np.mean([len(np.unique(column)) for column in cells.T])
    are_counts = (cells >= 0).all() and (cells % 1 == 0).all()
    if are_counts and (cells.max(axis=0) >= 10).sum() > 1 and levels > len(cells) / 2:
        raise ValueError(
            "This looks like a cross-tabulation, with a count in each cell. Pass it to "
            "gi.Distribution.from_table (from a file, pd.read_csv(path, index_col=0)); or give one "
            "row a cell, with a column named count. If each row is one sample, give counts=False."
        )


def summary_rows(frame: pd.DataFrame) -> list[int]:
    """The places of the last rows, if most of their cells are means or sums unlike any answer."""
    frame = frame.iloc[:, :MOST_COLUMNS_JUDGED]
    n_body = len(frame) - min(_MOST_SUMMARY_ROWS, len(frame) // 3)
    numbers = frame.select_dtypes("number", "timedelta")
    if n_body < 6 or numbers.empty:
        return []
    tail = numbers.iloc[n_body:].to_numpy(float, na_value=np.nan)
    body = numbers.iloc[: n_body : n_body // _GLANCE_ROWS + 1].to_numpy(float, na_value=np.nan)
    is_odd = (np.floor(tail) < tail) | ((tail >= 10) & (tail > 2 * np.fmax.reduce(body)))
    for place in np.flatnonzero(is_odd.any(axis=0)):
        answers = body[~np.isnan(body[:, place]), place]
        are_whole = (np.floor(answers) == answers).all()
        n_levels = len(np.unique(answers))
        is_odd[:, place] &= 0 < (2 if are_whole else 4) * n_levels <= len(answers)
        for row in np.flatnonzero(is_odd[:, place]):
            is_odd[row, place] = (numbers.iloc[:, place] == tail[row, place]).sum() == 1
    if not is_odd.any():
        return []
    n_odd, n_filled = is_odd.sum(axis=1), frame.iloc[n_body:].count(axis=1).to_numpy()
    is_summary = (2 * n_odd > n_filled) & (frame.shape[1] > 1)
    return (n_body + np.flatnonzero(is_summary)).tolist()


def _spelling(name: Hashable) -> str:
    return name.strip().casefold() if isinstance(name, str) else ""


def _possible_counts(samples: Any, names: Sequence[Hashable]) -> list[int]:
    """A glance that spares ordinary samples the full check."""
    known = COUNT_NAMES | _POSSIBLE_COUNT_NAMES
    named = [place for place, name in enumerate(names) if _spelling(name) in known]
    n_rows, n_columns = samples.shape
    if n_rows < 4 or not 2 < n_columns <= min(4 * math.log2(n_rows), MOST_COLUMNS_JUDGED):
        return named
    if isinstance(samples, pd.DataFrame):
        samples = samples.iloc
    rows = np.asarray(samples[:: n_rows // _GLANCE_ROWS + 1])
    if rows.dtype.kind in "biu" and rows.max() < 10 and not rows.min(axis=0).any():
        return named
    glance = rows.T.tolist()
    places = range(n_columns) if n_columns <= math.log2(n_rows) + 2 else (0, n_columns - 1)
    unnamed = [
        place for place in reversed(places) if place not in named and _may_be_masses(glance[place])
    ]
    if not unnamed:
        return named
    # Distinct rows mean nothing where no two would agree by chance.
    tallies = (np.array([*Counter(map(str, cells)).values()]) / len(cells) for cells in glance)
    chances = [shares @ shares for shares in tallies]
    n_agreeing = math.comb(n_rows, 2) * math.prod(chances)
    return [*named, *(place for place in unnamed if n_agreeing / chances[place] > 0.01)]


def _may_be_masses(cells: list[Any]) -> bool:
    """Whether they are large or fractions, or else start at 1 and thin out as tallies do."""
    times = {loose_number(cell) or 0: n for cell, n in Counter(map(str, cells)).items()}
    are_tallies = min(times) == 1 and times[max(times)] < times[1] / 2
    return are_tallies or any(value >= 10 or value % 1 > 0 for value in times)


def _holds_counts(frame: pd.DataFrame, place: int, spelling: str) -> bool:
    mass = numbers_of(frame.iloc[:, place])
    if mass is None or (mass < 0).any():
        return False
    if spelling in COUNT_NAMES:
        return True
    others = without(frame, [place])
    if np.isin(mass, [0, 1]).all() or repeats(others):
        return False
    if spelling in ("n", "p") and (np.floor(mass) == mass).all() and len(others.columns) > 12:
        return False  # one of many variables named by letters
    if spelling in _POSSIBLE_COUNT_NAMES:
        return True
    if np.isnan(mass).all() or (np.diff(mass) == 1).all():  # the rows' own numbers
        return False
    others = without(others, restatements(others, mass))
    # Without a telling name: the other columns list most of their combinations, once each.
    levels, tally = others.nunique().tolist(), pd.Series(mass).value_counts()
    is_varied = len(tally) > max(levels) and tally.index.max() >= 10
    are_shares = abs(mass.sum() - 1) < 0.01 and (mass < 1).all()
    if 2 * len(frame) >= math.prod(levels) and (is_varied or are_shares):
        return True
    # Or they list only those that were seen, so that none has a count of 0.
    are_tallies = tally.index.min() == 1 and len(frame) < math.prod(levels)
    is_likely = are_tallies or are_shares or (is_varied and len(tally) < len(mass))
    least = 3 if is_varied and tally.index[0] == 1 else 7
    return place in (0, frame.shape[1] - 1) and is_likely and _lists_cells(others, least)


def _lists_cells(frame: pd.DataFrame, least: float) -> bool:
    """Whether `least` pairs of these distinct rows would agree by chance, with no identifier."""
    n_pairs = math.comb(len(frame), 2)
    tallies = [column.value_counts(dropna=False).to_numpy(float) for _, column in frame.items()]
    chances = [times @ (times - 1) / 2 / n_pairs for times in tallies]
    if n_pairs * math.prod(chances) < least:
        return False
    varying = [place for place, chance in enumerate(chances) if chance < 1]
    needless = [place for place in varying if not repeats(without(frame, [place]))]
    return len(varying) > 1 and 5 * len(needless) <= len(varying)
