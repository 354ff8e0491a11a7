"""Learning the graph from data, and judging it honestly."""

from .assessment import Assessment, assess_learning
from .graph import learn_graph

__all__ = ["Assessment", "assess_learning", "learn_graph"]
