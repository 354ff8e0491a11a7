"""Learning the graph from data, judging it honestly, and following its modules in time."""

from .assessment import Assessment, assess_learning
from .course import Timeline
from .graph import learn_graph
from .windows import timeline

__all__ = ["Assessment", "Timeline", "assess_learning", "learn_graph", "timeline"]
