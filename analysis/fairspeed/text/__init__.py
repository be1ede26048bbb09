"""Wording, tables and markup, and the text files that users write."""
