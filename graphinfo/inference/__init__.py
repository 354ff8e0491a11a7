"""Resampling, tests, model checks and learning the graph."""
