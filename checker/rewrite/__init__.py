"""Writes changed copies of a model."""
