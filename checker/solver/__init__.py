"""Judges the requirements that rules could not decide on their own."""
