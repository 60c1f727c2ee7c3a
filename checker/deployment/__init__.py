"""Holds a model against what it has to fit: the config of its server, or the model that it replaces."""
