"""Resampling, tests, model checks, timelines and learning the graph."""

from .bootstrap import Bootstrap, bootstrap
from .comparison import compare
from .comparison_result import Comparison
from .conditions import Difference, compare_conditions
from .cross_validation import CrossValidation, Search, cross_validate, run_search
from .folds import random_halves, split_folds
from .intervals import Interval
from .model_checks import ModelCheck, check_model
from .resampling import batch_sizes, sample_of, seconds_a_replicate, stacked, units_of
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
    "Search",
    "Timeline",
    "batch_sizes",
    "bootstrap",
    "check_model",
    "compare",
    "compare_conditions",
    "cross_validate",
    "random_halves",
    "run_search",
    "sample_of",
    "seconds_a_replicate",
    "split_folds",
    "stacked",
    "surrogate_maker",
    "timeline",
    "units_of",
]
