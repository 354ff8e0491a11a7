"""Draw graphs and results for print. Nothing here fits a model or changes a global setting."""

from .charts import activity, checks, differences, moments, spectrum
from .files import FORMATS, save
from .layouts import layout
from .pages import figure
from .panels import decomposition, graph, obstruction, ranking, tree
from .style import PALETTE, STYLES, Style, chart_axes, subplots
from .timelines import timeline

__all__ = [
    "FORMATS",
    "PALETTE",
    "STYLES",
    "Style",
    "activity",
    "chart_axes",
    "checks",
    "decomposition",
    "differences",
    "figure",
    "graph",
    "layout",
    "moments",
    "obstruction",
    "ranking",
    "save",
    "spectrum",
    "subplots",
    "timeline",
    "tree",
]
