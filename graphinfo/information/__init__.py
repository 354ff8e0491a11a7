"""Graphs, data and the solver together: plans, models and connected information."""
