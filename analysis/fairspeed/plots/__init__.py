"""Figures from results files. docs/plots.md describes them."""
