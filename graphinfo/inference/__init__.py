"""Resampling, tests, model checks and learning the graph."""

from .checks import ModelCheck, check_model
from .comparison import compare
from .comparison_result import Comparison
from .conditions import Difference, compare_conditions
from .intervals import Interval
from .uncertainty import Bootstrap, bootstrap
from .validation import CrossValidation, cross_validate

__all__ = [
    "Bootstrap",
    "Comparison",
    "CrossValidation",
    "Difference",
    "Interval",
    "ModelCheck",
    "bootstrap",
    "check_model",
    "compare",
    "compare_conditions",
    "cross_validate",
]
