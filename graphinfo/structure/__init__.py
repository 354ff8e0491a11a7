"""Graphs with no data: how they split into atoms, and what stops them splitting further."""

from .adjacency import collector_paused as collector_paused
from .adjacency import components as components
from .adjacency import sweep_order as sweep_order
from .atoms import AtomTree as AtomTree
from .atoms import split as split
from .chordal import chordless_cycle, is_chordal, triangulate
from .conditional import Conditional as Conditional
from .cuts import Cut
from .cuts import judge_cut as judge_cut
from .cycles import cycles_through as cycles_through
from .cycles import find_motifs as find_motifs
from .decomposition import Decomposition, decompose
from .decomposition import describe_order as describe_order
from .decomposition import latex_identity as latex_identity
from .family import Family as Family
from .family import GraphLike as GraphLike
from .family import LearnedGraph as LearnedGraph
from .family import Order as Order
from .family import as_family as as_family
from .family import variable_set as variable_set
from .marginalisation import MarkovRule, induced_interactions, marginal_graph, markov_rule
from .marginalisation import induced_by as induced_by
from .obstructions import Obstruction, Obstructions, Repair, obstructions
from .obstructions import balanced_cuts as balanced_cuts
from .obstructions import plan_repair as plan_repair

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
