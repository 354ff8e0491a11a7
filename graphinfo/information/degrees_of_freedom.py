"""Moved to `deviance`."""

from .deviance import Unknown, degrees_of_freedom

__all__ = ["Unknown", "degrees_of_freedom"]
