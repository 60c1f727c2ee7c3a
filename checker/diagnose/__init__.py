"""From what propagation found to findings and verdicts."""
