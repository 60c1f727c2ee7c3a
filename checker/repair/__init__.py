"""Finds where a model holds the sizes that it was traced at, and plans the edits that free them. It writes nothing."""
