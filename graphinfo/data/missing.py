"""Missing values: refused, dropped row by row, or made a state of their own."""

from collections.abc import Hashable, Sequence

import numpy as np

from .._utils.text import listing
from .counting import Rows
from .encoding import Encoded

POLICIES = ("raise", "drop", "state")
MISSING_STATE = "<missing>"


def with_missing_state(encoded: Encoded) -> Encoded:
    """The code of a missing value already follows each variable's last state: name it."""
    states = [
        (*levels, MISSING_STATE) if highest == len(levels) else levels
        for levels, highest in zip(encoded.states, encoded.codes.max(axis=1), strict=True)
    ]
    return Encoded(encoded.codes, states)


def complete_rows(rows: Rows, names: Sequence[Hashable], policy: str) -> tuple[np.ndarray, str]:
    """The rows with no missing value, and a tally of the others (empty if there are none)."""
    gaps = rows.codes == rows.sizes[:, None]
    incomplete = gaps.any(axis=0)
    kept = np.flatnonzero(~incomplete)
    if len(kept) == len(rows):
        return kept, ""
    counts = zip(names, gaps.sum(axis=1).tolist(), strict=True)
    by_column = listing(f"{name!r}: {count:,}" for name, count in counts if count)
    tally = f"{len(rows) - len(kept):,} of {len(rows):,} rows"
    if policy == "raise":
        raise ValueError(
            f"{tally} have missing values ({by_column}). Choose missing='drop' to leave those rows "
            "out, or missing='state' to count missing as an answer of its own, in "
            "gi.Distribution.from_samples or gi.read."
        )
    if not (len(kept) if rows.mass is None else rows.mass[kept].any()):
        raise ValueError(
            f"No rows are left once missing values are dropped ({by_column}). "
            "Analyse fewer variables, or choose missing='state'."
        )
    return kept, f"Dropped {tally} with missing values ({by_column})."
