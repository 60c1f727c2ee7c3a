"""Symbolic sizes, questions about them, and their notation."""
