"""How Python asks the C++ harness to measure."""
