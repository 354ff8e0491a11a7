"""Data with no graphs: samples, tables and their marginals."""
