"""Published data that ships with graphinfo."""

import numpy as np

from .data import Distribution

__all__ = ["autoworkers"]

# The first variable varies fastest, and each is y then n.
_AUTOWORKER_COUNTS = """
44 40 112 67 129 145 12 23 35 12 80 33 109 67 7 9 23 32 70 66 50 80 7 13 24 25 73 57 51 63 7 16
5 7 21 9 9 17 1 4 4 3 11 8 14 17 5 2 7 3 14 14 9 16 2 3 4 0 13 11 5 14 4 4
"""


def autoworkers() -> Distribution:
    """Return six risk factors for heart disease, each "n" or "y", in 1,841 Czech autoworkers.

    The variables are smoke, mental (strenuous mental work), phys (strenuous physical work),
    systol (systolic blood pressure), protein (ratio of lipoproteins) and family (family history).
    Collected by Reinis et al.; published by Edwards and Havránek, Biometrika 72 (1985).

    Returns
    -------
    Distribution
        The counts.

    Examples
    --------
    >>> autoworkers().n
    1841
    """
    counts = np.array(_AUTOWORKER_COUNTS.split(), dtype=int).reshape((2,) * 6, order="F")
    return Distribution.from_table(
        np.flip(counts),  # "n" first, so that θ reads "y" as 1
        variables=["smoke", "mental", "phys", "systol", "protein", "family"],
        states=[("n", "y")] * 6,
    )
