"""Intervals, tests, held-out information, model checks, sweeps and timelines."""

from .bootstrap import Bootstrap, bootstrap
from .comparison import compare
from .comparison_result import Comparison
from .cross_validation import CrossValidation, Search, cross_validate, run_search
from .differences import Difference, compare_conditions
from .intervals import Interval
from .model_checks import ModelCheck, check_model
from .resampling import (
    batch_sizes,
    random_halves,
    sample_of,
    split_folds,
    stacked,
    units_of,
)
from .surrogates import SURROGATES, surrogate_maker
from .sweep import sweep
from .sweep_result import Sweep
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
    "Sweep",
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
    "split_folds",
    "stacked",
    "surrogate_maker",
    "sweep",
    "timeline",
    "units_of",
]
