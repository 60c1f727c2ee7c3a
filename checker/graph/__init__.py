"""The graph type, and what its wiring alone tells."""
