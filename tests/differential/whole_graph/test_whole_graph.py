"""Every claim in a report holds in onnxruntime, on random graphs of many nodes."""

import pytest
from graph_survey import Survey, explain

# For each graph, on average. Without them, a checker that claims nothing would pass, as would graphs that never run.
FLOORS = {"proved": 1, "refuted": 0.5, "examples": 0.5, "accepted sizes": 10, "shapes": 500}


@pytest.fixture(scope="module")
def survey():
    return Survey()


def test_no_claim_is_false(survey):
    if survey.false_claims:
        seed, claims = next(iter(survey.false_claims.items()))
        shrunk = explain(seed, next(iter(claims)))
        pytest.fail(f"{survey.summary()}\n{survey.listing()}\n\n{shrunk}", pytrace=False)


def test_enough_claims_are_held_against_runs(survey):
    too_few = [what for what, floor in FLOORS.items() if survey.tally[what] < floor * len(survey.seeds)]
    assert not too_few, survey.tally
    assert survey.tally["true, proved"] > 2 * survey.tally["true, undecided"]
