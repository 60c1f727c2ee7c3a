"""Readers: each turns one file format into the graph type."""
