"""Results as dataclasses, and what follows from them. Every other package builds on this one."""
