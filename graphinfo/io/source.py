"""What a file holds, before anything is decided about what its columns mean."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import check_choice, check_integer, check_known
from .._utils.text import listing


@dataclass(frozen=True)
class Format:
    """The options of `read` that say how a file is laid out. None means: work it out."""

    header: bool | None = None
    skip: int | Sequence[int] | None = None
    sep: str | None = None
    decimal: str = "."
    encoding: str = "utf-8"
    key: str | None = None
    unit_axis: int | None = None
    trial_axis: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.header, bool | None):
            raise ValueError(
                f"header must be True or False, not {self.header!r}. "
                "To pass over lines above it, use skip=."
            )
        check_choice("decimal", self.decimal, (".", ","))
        check_choice("unit_axis", self.unit_axis, (None, 0, 1, 2))
        check_choice("trial_axis", self.trial_axis, (None, 0, 1, 2))

    def skipped_lines(self) -> Sequence[int]:
        if isinstance(self.skip, Sequence) and not isinstance(self.skip, str):
            return [check_integer("Each line of skip", line, 1) for line in self.skip]
        return range(1, check_integer("skip", self.skip or 0, 0) + 1)

    def choose(self, keys: Sequence[str], described: Sequence[str], noun: str) -> str:
        """The sheet or array that `key` names, or else the only one."""
        if self.key is not None:
            check_known([self.key], keys, f"the file's {noun}s")
            return self.key
        if len(keys) > 1:
            raise ValueError(
                f"The file has several {noun}s: {listing(described)}. "
                f"Pick one, as in key={keys[0]!r}."
            )
        if not keys:
            raise ValueError(f"The file has no {noun} of data.")
        return keys[0]


@dataclass(frozen=True, eq=False)
class Source:
    """Samples × variables: an array, a sparse matrix, or a DataFrame indexed by line or row.

    `skipped` is the lines that the user left out; empty, it says that every line is data.
    """

    samples: Any
    notes: tuple[str, ...] = ()
    trials: np.ndarray | None = None
    skipped: Sequence[int] | None = None

    @property
    def names(self) -> list[Hashable]:
        if isinstance(self.samples, pd.DataFrame):
            return self.samples.columns.tolist()
        return list(range(self.samples.shape[1]))


def check_upright(n_rows: int, n_columns: int) -> None:
    """Refuse to guess at a matrix, without names, that has more variables than samples."""
    if n_columns > n_rows:
        raise ValueError(
            f"This matrix looks transposed: it has {n_rows:,} rows and {n_columns:,} columns, "
            "and a row is taken as one sample. Give unit_axis=0 if each row is a variable, "
            "or unit_axis=1 if each column is."
        )
