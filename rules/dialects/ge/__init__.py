"""Rules for GraphEngine (GE) operators, by family."""
