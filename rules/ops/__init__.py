"""The shape logic of every operator, by family, in no dialect's words."""
