"""The distribution behind each figure: ours, or the user's under the paper's numbering."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .._utils.errors import TooLargeError
from .._utils.text import plural
from ..coordinates import from_theta
from ..data import Distribution, inputs
from ..information.model import Model
from ..information.source import as_source
from ..structure import variable_set


def _theta(terms: str) -> dict[str, float]:
    return {term.split(":")[0]: float(term.split(":")[1]) for term in terms.split()}


# θ by the digits of its variables. None of these is Markov to its figure's graphs, since the
# identities hold for any data. The values make every term and gap show at three decimals.
THETA: dict[int, dict[str, float]] = {
    1: _theta("1:-3.5 2:-3 3:-3 4:-2 5:-1 6:-1 12:3 13:2 23:2 14:3 25:2 34:-1 46:2 56:1 26:-1"),
    2: _theta("1:-2 2:-3 3:-2 12:3 13:1 23:2"),
    3: _theta("1:-3 2:-2 3:-4 4:-3 5:-2 6:-3 12:2 13:3 16:1 24:2 34:2 35:2 46:2 56:2"),
    4: _theta("1:-2 2:-5 3:-5.5 4:-5 5:-2 12:-3 13:3 14:3 15:-3 23:3 24:4 25:2 34:4 35:2 45:3"),
}
_NEEDED = {1: 3, 2: 3, 3: 6, 4: 5}
_USED = _NEEDED | {1: 6}  # Figure 1d has six variables, and gets values if there are that many
_MOST_CELLS = 1 << 22


def stated(figure: int) -> Distribution:
    """The distribution that the caption states."""
    return from_theta({tuple(map(int, digits)): value for digits, value in THETA[figure].items()})


def numbered(
    figure: int, data: Any, variables: Iterable[Hashable] | None
) -> tuple[Distribution, tuple[Hashable, ...]]:
    """The joint table of the user's variables, renamed 1, 2, …, and their own names."""
    if variables is not None:
        names = variable_set(variables, "variables")
    else:
        ready = isinstance(data, Distribution | Model)
        names = data.variables if ready else inputs.column_names(inputs.as_samples(data), None)
        if set(names) == set(range(1, len(names) + 1)):
            names = tuple(range(1, len(names) + 1))
    if len(names) < _NEEDED[figure] or (variables is not None and len(names) > _USED[figure]):
        wanted = " or ".join(map(str, dict.fromkeys([_NEEDED[figure], _USED[figure]])))
        raise ValueError(
            f"Figure {figure} takes {wanted} variables, but got {plural(len(names), 'variable')}."
        )
    names = tuple(names[: _USED[figure] if len(names) >= _USED[figure] else _NEEDED[figure]])
    source = as_source(data, names)
    if math.prod(source.sizes) > _MOST_CELLS:
        raise TooLargeError(
            f"The joint table of these variables has over {_MOST_CELLS:,} cells. "
            "Choose others with variables=, or merge some of their states."
        )
    table = source.probabilities(np.arange(len(names))[None]).reshape(source.sizes)
    table = table.transpose([source.variables.index(name) for name in names])
    return Distribution.from_table(table, variables=list(range(1, len(names) + 1))), names
