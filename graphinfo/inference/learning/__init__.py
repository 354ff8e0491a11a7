"""Learning the graph from data, judging it honestly, and following its modules in time."""

from .graph import learn_graph

__all__ = ["learn_graph"]
