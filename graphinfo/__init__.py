"""Connected information of discrete variables on interaction graphs."""

import importlib
from typing import TYPE_CHECKING, Any

from . import coordinates, datasets, examples, structure
from ._utils.errors import ConvergenceError, InputError, TooLargeError
from .data import Distribution, discretise
from .inference import bootstrap, check_model, compare, compare_conditions, cross_validate, timeline
from .inference.sweep import sweep
from .inference.sweep_result import Sweep
from .information.analysis import connected_information, maxent, plan
from .information.cuts import cut
from .information.model import Model
from .information.planning import Budget
from .information.repairs import repair
from .information.result import ConnectedInformation
from .information.spectrum import spectrum
from .interior import Shares, shares
from .io import bin_spikes, read, read_graph
from .learning import assess_learning, learn_graph
from .loading import load
from .modularity import Modules, ModuleTracks, modules
from .structure import decompose, induced_interactions, obstructions

if TYPE_CHECKING:
    from . import plot
    from .paper import paper_figure
    from .widget import explore

__all__ = [
    "Budget",
    "ConnectedInformation",
    "ConvergenceError",
    "Distribution",
    "InputError",
    "Model",
    "ModuleTracks",
    "Modules",
    "Shares",
    "Sweep",
    "TooLargeError",
    "assess_learning",
    "bin_spikes",
    "bootstrap",
    "check_model",
    "compare",
    "compare_conditions",
    "connected_information",
    "coordinates",
    "cross_validate",
    "cut",
    "datasets",
    "decompose",
    "discretise",
    "examples",
    "explore",
    "induced_interactions",
    "learn_graph",
    "load",
    "maxent",
    "modules",
    "obstructions",
    "paper_figure",
    "plan",
    "plot",
    "read",
    "read_graph",
    "repair",
    "shares",
    "spectrum",
    "structure",
    "sweep",
    "timeline",
]

# These load matplotlib, so they are imported on first use.
_DRAWING = {"paper_figure": "paper", "explore": "widget"}


def __getattr__(name: str) -> Any:
    if name == "plot":
        return importlib.import_module(".plot", __name__)
    if name in _DRAWING:
        return getattr(importlib.import_module(f".{_DRAWING[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__]
