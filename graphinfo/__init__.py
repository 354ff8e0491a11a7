"""Connected information of discrete variables on interaction graphs."""

from . import datasets
from .base.errors import ConvergenceError, TooLargeError
from .data.distribution import Distribution

__all__ = ["ConvergenceError", "Distribution", "TooLargeError", "datasets"]
