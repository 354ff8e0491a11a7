"""Inside an atom: bits by edge, and by motif."""

from .attribution import Interactions, attribute
from .shares import Shares, shares, shares_of

__all__ = ["Interactions", "Shares", "attribute", "shares", "shares_of"]
