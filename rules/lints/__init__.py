"""Mistakes that run. A lint looks at a node and its neighbours, where a rule sees only facts."""
