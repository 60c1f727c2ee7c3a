"""What a rule is written with, and how it is found and bound to a node."""
