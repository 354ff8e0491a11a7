"""Draw graphs and results for print, with ordinary matplotlib artists."""

from .bars import differences, ranking, spectrum
from .curves import sweep, timeline
from .cuts import obstruction
from .equations import Term, equation
from .figures import Row, checks, compose, figure
from .files import FORMATS, save
from .galleries import gallery
from .graphs import graph
from .identities import decomposition, motifs
from .layouts import layout
from .matrices import matrix
from .model_checks import activity, moments, patterns
from .module_maps import modules
from .panels import Options, caption, legend_handles, letter
from .styles import PALETTE, STYLES, Style, chart_axes, style, subplots
from .subject import colours
from .trees import tree

__all__ = [
    "FORMATS",
    "PALETTE",
    "STYLES",
    "Options",
    "Row",
    "Style",
    "Term",
    "activity",
    "caption",
    "chart_axes",
    "checks",
    "colours",
    "compose",
    "decomposition",
    "differences",
    "equation",
    "figure",
    "gallery",
    "graph",
    "layout",
    "legend_handles",
    "letter",
    "matrix",
    "modules",
    "moments",
    "motifs",
    "obstruction",
    "patterns",
    "ranking",
    "save",
    "spectrum",
    "style",
    "subplots",
    "sweep",
    "timeline",
    "tree",
]
