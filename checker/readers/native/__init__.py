"""gkcheck's own JSON graph."""
