"""Solves constraints on sizes. It is given conditions and a way to replay sizes, and knows of no graph."""
