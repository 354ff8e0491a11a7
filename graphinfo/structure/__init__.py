"""Graphs with no data: how they split into atoms, and what stops them splitting further."""
