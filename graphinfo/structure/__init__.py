"""Graphs with no data: how they split into atoms, and what stops them splitting further."""

from .chordal import chordless_cycle, is_chordal, triangulate
from .cuts import Cut
from .decomposition import Decomposition, decompose
from .hidden import MarkovRule, induced_interactions, marginal_graph, markov_rule
from .obstacles import Obstruction, Obstructions, obstructions
from .repairs import Repair

__all__ = [
    "Cut",
    "Decomposition",
    "MarkovRule",
    "Obstruction",
    "Obstructions",
    "Repair",
    "chordless_cycle",
    "decompose",
    "induced_interactions",
    "is_chordal",
    "marginal_graph",
    "markov_rule",
    "obstructions",
    "triangulate",
]
