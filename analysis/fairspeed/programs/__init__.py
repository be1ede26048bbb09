"""Measuring two programs as they are; see docs/programs.md."""
