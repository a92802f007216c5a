"""The spectrum: what passes from a measurement to a theory, and its file."""
