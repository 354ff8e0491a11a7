"""Splitting data into a part to fit and a part to test, without cutting through dependence."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._utils.errors import check_integer
from .._utils.text import plural
from ..data import Distribution
from ..information.autocorrelation import autocorrelation_times
from ..information.design import Design

Split = tuple[Distribution, Distribution]


class Fold(NamedTuple):
    """The positions of a fold's test rows and, for counts, how many of each row's samples."""

    rows: np.ndarray
    counts: np.ndarray | None = None

    def split(self, data: Distribution) -> Split:
        """The training data and the test data."""
        store = data.store.rows
        if self.counts is None:
            others = np.delete(np.arange(len(store)), self.rows)
            return data.take_rows(others), data.take_rows(self.rows)
        left = np.rint(np.asarray(store.mass))
        left[self.rows] -= self.counts
        test = replace(store.take(self.rows), mass=1.0 * self.counts)
        return replace(data, store=replace(store, mass=left)), replace(data, store=test)


def split_folds(
    data: Distribution, folds: int | Iterable[Any], rng: np.random.Generator
) -> Iterator[Split]:
    """The training data and the test data of each of `choose_folds`, one fold at a time."""
    return (fold.split(data) for fold in choose_folds(data, folds, rng))


def random_halves(data: Distribution, design: Design, rng: np.random.Generator) -> Split:
    """Return two disjoint halves of the data, each made of whole units of the design."""
    if design.labels is None:
        return next(split_folds(replace(data, rows="independent", groups=None), 2, rng))
    count = int(design.labels.max()) + 1
    is_first = (rng.permutation(count) < (count + 1) // 2)[design.labels]
    return data.take_rows(is_first), data.take_rows(~is_first)


def choose_folds(
    data: Distribution, folds: int | Iterable[Any], rng: np.random.Generator
) -> list[Fold]:
    """A number of folds gives contiguous stretches of rows, or of whole groups.

    Rows declared independent, and the samples behind counts, are dealt at random. Otherwise `folds`
    lists each fold's test rows, as positions or a mask.
    """
    if isinstance(folds, Iterable):
        listed = [Fold(np.flatnonzero(_mask(len(data.store.rows), test))) for test in folds]
        if not listed:
            raise ValueError("folds is empty. Give a number, or each fold's test rows.")
        return listed
    count = check_integer("folds", folds, 2)
    if data.kind == "counts" and data.groups is None:
        return list(_deal_counts(data, count, rng))
    labels = _fold_labels(data, count, rng)
    return [Fold(np.flatnonzero(labels == fold)) for fold in range(count)]


def _fold_labels(data: Distribution, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, from 0."""
    units, noun = np.arange(len(data.store.rows)), "row"
    if data.groups is not None and data.groups.any():
        units, noun = data.groups, "group"
    elif data.rows is None:
        autocorrelation_times(data)  # asks about rows that look sorted
    available = int(units.max()) + 1
    _check_enough(count, available, noun)
    if data.rows == "independent":
        units = rng.permutation(available)[units]
    return units * count // available


def _check_enough(count: int, available: int, noun: str) -> None:
    if available < count:
        raise ValueError(f"{plural(available, noun)} cannot fill {count:,} folds. Lower folds=.")


def _mask(n_rows: int, test: Any) -> np.ndarray:
    mask = np.zeros(n_rows, bool)
    try:
        mask[test] = np.ndim(test) == 1 or isinstance(test, slice)
    except (IndexError, ValueError):
        mask[:] = False
    if mask.all() or not mask.any():
        raise ValueError(
            f"Each fold must pick some of the {n_rows:,} rows to test, and not all of them, as "
            "positions or a mask."
        )
    return mask


def _deal_counts(data: Distribution, count: int, rng: np.random.Generator) -> Iterator[Fold]:
    rows = data.store.rows
    assert rows.mass is not None
    _check_enough(count, round(rows.total), "sample")
    counts = np.rint(rows.mass).astype(np.int64)
    if not np.allclose(counts, rows.mass, rtol=0, atol=1e-6):
        raise ValueError("Folds need whole counts, and this table with its n= does not give them.")

    left = counts
    for remaining in range(count, 0, -1):
        if left.sum() < 10**9:  # numpy's limit
            test = rng.multivariate_hypergeometric(left, left.sum() // remaining)
        else:
            test = rng.binomial(left, 1 / remaining)
        left = left - test
        yield Fold(np.flatnonzero(test), test[test > 0])
