"""The proof that each item of a batch gives what it gives alone."""
