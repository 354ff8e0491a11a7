"""Resampling, tests, model checks, timelines and learning the graph."""

from .checks import ModelCheck, check_model
from .comparison import compare
from .comparison_result import Comparison
from .conditions import Difference, compare_conditions
from .intervals import Interval
from .uncertainty import Bootstrap, bootstrap
from .validation import CrossValidation, cross_validate
from .windows import timeline
from .windows_result import Timeline

__all__ = [
    "Bootstrap",
    "Comparison",
    "CrossValidation",
    "Difference",
    "Interval",
    "ModelCheck",
    "Timeline",
    "bootstrap",
    "check_model",
    "compare",
    "compare_conditions",
    "cross_validate",
    "timeline",
]
