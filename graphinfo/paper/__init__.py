"""Figures 1–4 of Miyagawa, Teramoto, Li and Komatsuzaki (2011), redrawn with computed values."""

from .publish import paper_figure, paper_numbers, write_figures

__all__ = ["paper_figure", "paper_numbers", "write_figures"]
