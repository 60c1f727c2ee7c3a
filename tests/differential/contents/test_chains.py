"""What the engine says of elements is true in onnxruntime, along random chains of nodes that compute with them."""

import os

from chain_claims import survey

CHAINS = 12 * int(os.environ.get("GKCHECK_EXAMPLES", "25"))


def test_no_fact_and_no_requirement_is_false():
    tally, false_claims = survey(range(CHAINS))
    assert not false_claims, "\n".join(f"seed {seed}, {text}" for seed, text in false_claims.items())
    assert tally["values"] > 50 * CHAINS and tally["spans"] > 20 * CHAINS and tally["refusals"] > CHAINS / 4
