"""Theories of gravity. A new built-in one goes in builtin.py."""
