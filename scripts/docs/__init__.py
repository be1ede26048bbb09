"""What paper-data/regenerate runs to write the generated parts of this checkout. It is not installed."""
