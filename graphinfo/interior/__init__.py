"""Inside an atom: bits by edge, bits by motif, and the best places to cut."""

from .attribution import attribute
from .best_cuts import best_cuts
from .interactions import Interactions
from .motifs import Motifs, motifs
from .shares import Shares, shares, shares_of

__all__ = [
    "Interactions",
    "Motifs",
    "Shares",
    "attribute",
    "best_cuts",
    "motifs",
    "shares",
    "shares_of",
]
