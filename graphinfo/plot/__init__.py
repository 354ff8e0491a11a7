"""Draw graphs and results for print. Nothing here fits a model or changes a global setting."""

from .files import FORMATS, save
from .style import PALETTE, STYLES, Style, subplots
from .timelines import timeline

__all__ = [
    "FORMATS",
    "PALETTE",
    "STYLES",
    "Style",
    "save",
    "subplots",
    "timeline",
]
