"""Propagation: from the inputs to a fact for every tensor."""
