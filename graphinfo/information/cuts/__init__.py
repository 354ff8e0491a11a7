"""Cuts and repairs with data: what they cost in bits."""
