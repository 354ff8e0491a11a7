"""The model that a fit gives."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..solver import Joined
from .model import Model

if TYPE_CHECKING:
    from .solving import Solution


def fitted_model(solution: "Solution", assemble: Callable[[], Joined]) -> Model:
    """Return the MED of a solution's first replicate. `assemble` joins its atoms when needed."""
    source, errors = solution.source, solution.errors[0]
    return Model(
        {name: source.data.states[name] for name in source.variables},
        solution.plan,
        entropy=float(solution.singles[0].sum() - solution.total[0]),
        monte_carlo_error=math.hypot(*errors[errors > 0]),
        residual=solution.residual,
        assemble=assemble,
    )
