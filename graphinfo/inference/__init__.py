"""Resampling, tests, model checks, timelines and learning the graph."""

from .bootstrap import Bootstrap, bootstrap
from .comparison import compare
from .comparison_result import Comparison
from .conditions import Difference, compare_conditions
from .cross_validation import CrossValidation, cross_validate
from .folds import split_folds
from .intervals import Interval
from .model_checks import ModelCheck, check_model
from .resampling import sample_of, seconds_a_replicate
from .surrogates import SURROGATES, surrogate_maker
from .timeline import timeline
from .timeline_result import Timeline

__all__ = [
    "SURROGATES",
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
    "sample_of",
    "seconds_a_replicate",
    "split_folds",
    "surrogate_maker",
    "timeline",
]
