"""Past copies of variables: their names, and the rows of a series that have a past."""

import re
from collections.abc import Hashable, Iterable

import numpy as np

from .._utils.errors import InputError, check_integer

_LAGGED_NAME = re.compile(r"(.+)\[t-([1-9][0-9]*)\]", re.DOTALL)


def lagged_name(variable: Hashable, lag: int) -> str:
    """Return the name of a variable's copy from `lag` rows earlier, such as "x[t-1]"."""
    return f"{variable}[t-{lag}]"


def split_lag(name: Hashable) -> tuple[str, int]:
    """Return the text of the variable that a name refers to, and its lag: 0 for the present.

    Examples
    --------
    >>> split_lag("x[t-2]"), split_lag(7)
    (('x', 2), ('7', 0))
    """
    match = _LAGGED_NAME.fullmatch(str(name))
    return (match[1], int(match[2])) if match else (str(name), 0)


def as_lags(lags: int | Iterable[int], longest_run: int) -> list[int]:
    """Return the distinct lags in rising order. A single number k stands for 1 to k."""
    listed = lags if isinstance(lags, Iterable) else [lags]
    chosen = sorted({check_integer("lags", lag, 1) for lag in listed})
    if not chosen:
        raise InputError("must list at least one lag.", option="lags")
    if chosen[-1] >= longest_run:
        raise InputError(
            f"reaches back {chosen[-1]:,} rows, but the longest trial or series has "
            f"{longest_run:,}, so no row has such a past.",
            option="lags",
        )
    return chosen if listed is lags else list(range(1, chosen[0] + 1))


def rows_with_past(groups: np.ndarray, longest_lag: int) -> tuple[np.ndarray, np.ndarray]:
    """Return an order that puts each group's rows together, and the places in it with a past."""
    order = np.argsort(groups, kind="stable")
    ordered = groups[order]
    return order, longest_lag + np.flatnonzero(ordered[longest_lag:] == ordered[:-longest_lag])
