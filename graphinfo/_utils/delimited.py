"""The former home of `Names`."""

from .names import Names

__all__ = ["Names"]
