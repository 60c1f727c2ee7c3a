"""Text generation, with its subgraphs, held against onnxruntime."""

import numpy as np
import pytest
from support.models import alarms
from support.runtime import run
from support.searches import GPT, POSITIONS, SHARING_GPT, VOCABULARY, decoder, encoder, search

from gkcheck.checker import check

PROMPT, AUDIO = "int32[2,3] x", "float[2,6,5] x"
GREEDY, BEAMS = "x, longest", "x, longest, shortest, beams, returned, penalty"
DECODER_ONLY = f"decoder={GPT}"
T5 = f"model_type=1, decoder_start_token_id=1, decoder={decoder(False)}"
WHISPER = f"model_type=2, decoder_start_token_id=1, encoder={encoder(True)}, decoder={decoder(True)}"


def model(operator, attributes, inputs, operands, outputs=1, **counts):
    counts = {"longest": 8, "shortest": 1, "beams": 3, "returned": 2, **counts}
    constants = [f"int32[1] {name} = {{{count}}}" for name, count in counts.items() if count is not None]
    return search(operator, attributes, inputs, operands, outputs, ", ".join(["float[1] penalty = {1.0}", *constants]))


def run_on_ones(model):
    feeds = {}
    for value in model.graph.input:
        kind = value.type.tensor_type
        feeds[value.name] = np.ones(
            [dim.dim_value for dim in kind.shape.dim], "float32" if kind.elem_type == 1 else "int32"
        )
    return run(model, feeds)


VALID = {
    "greedy": ("GreedySearch", DECODER_ONLY, PROMPT, GREEDY, 1),
    "empty batch": ("GreedySearch", DECODER_ONLY, "int32[0,3] x", GREEDY, 1),
    "sampling": ("Sampling", DECODER_ONLY, PROMPT, GREEDY, 1),
    "beams": ("BeamSearch", DECODER_ONLY, PROMPT, BEAMS, 3),
    "own first decoder": ("BeamSearch", f"{DECODER_ONLY}, init_decoder={GPT}", PROMPT, BEAMS, 3),
    "padded logits": ("BeamSearch", f"{DECODER_ONLY}, vocab_size=8", PROMPT, BEAMS, 3),
    "masks": (
        "BeamSearch",
        DECODER_ONLY,
        f"{PROMPT}, int32[10] v, int32[2,10] p, int32[2,3] m",
        f"{BEAMS}, penalty, v, p, m",
        3,
    ),
    "encoder takes the first step": ("BeamSearch", f"{T5}, encoder={encoder(False)}", PROMPT, BEAMS, 3),
    "encoder only encodes": ("BeamSearch", f"{T5}, encoder={encoder(False, False)}", PROMPT, BEAMS, 3),
    "whisper": ("WhisperBeamSearch", WHISPER, AUDIO, BEAMS, 3),
    "forced ids": ("WhisperBeamSearch", WHISPER, f"{AUDIO}, int32[2,4] d", f'{BEAMS}, "", "", "", "", d', 3),
    "no speech": ("WhisperBeamSearch", f"{WHISPER}, no_speech_token_id=1", AUDIO, BEAMS, 5),
}
INVALID = {
    "no room": (VALID["greedy"], {"longest": 3}, "operand-value"),
    "too long": (VALID["beams"], {"longest": 4097}, "operand-value"),
    "too many beams": (VALID["beams"], {"beams": 129}, "operand-value"),
    "more results than beams": (VALID["beams"], {"returned": 4}, "operand-value"),
    "no length penalty": (("BeamSearch", DECODER_ONLY, PROMPT, BEAMS.removesuffix(", penalty")), {}, "arity"),
    "prompt outgrows the positions": (
        ("GreedySearch", DECODER_ONLY, "int32[2,13] x", GREEDY),
        {"longest": 14},
        "index-out-of-range",
    ),
    "vocabulary outgrows the logits": (
        ("BeamSearch", f"{DECODER_ONLY}, vocab_size=11", PROMPT, BEAMS),
        {},
        "dim-mismatch",
    ),
    "short vocabulary mask": (
        ("BeamSearch", DECODER_ONLY, f"{PROMPT}, int32[9] v", f"{BEAMS}, penalty, v"),
        {},
        "dim-mismatch",
    ),
    "misnamed input": (("GreedySearch", DECODER_ONLY.replace("position_ids", "p"), PROMPT, GREEDY), {}, "arity"),
    "fault in the decoder": (
        ("GreedySearch", DECODER_ONLY.replace("hidden, head", "hidden, positions"), PROMPT, GREEDY),
        {},
        "dim-mismatch",
    ),
    "greedy with an encoder": (
        ("GreedySearch", f"{T5}, encoder={encoder(False)}", PROMPT, GREEDY),
        {},
        "attribute-value",
    ),
}


@pytest.mark.parametrize("case", VALID)
def test_valid(case):
    built = model(*VALID[case])
    report, results = check(built, shapes=True), run_on_ones(built)
    assert not isinstance(results, str), results
    assert list(report.findings) == []
    for position, array in enumerate(results):
        if array is not None:
            inferred = report.tensors[f"y{position}"]
            assert (tuple(inferred.shape), inferred.dtype) == (array.shape, array.dtype.name)


@pytest.mark.parametrize("case", INVALID)
def test_invalid(case):
    pieces, counts, rule = INVALID[case]
    built = model(*pieces, **counts)
    assert isinstance(run_on_ones(built), str)
    assert {error.rule for error in check(built).errors} == {rule}


def test_a_sequence_that_may_outgrow_the_positions_is_not_proved():
    def report(longest):
        return check(model("GreedySearch", DECODER_ONLY, "int32[N,3] x", GREEDY, longest=longest), dims={"N": (1, 4)})

    # The last token is never fed back.
    assert not isinstance(run_on_ones(model(*VALID["greedy"], longest=POSITIONS + 1)), str)
    assert isinstance(run_on_ones(model(*VALID["greedy"], longest=POSITIONS + 2)), str)
    assert report(POSITIONS + 1).proved
    assert not report(POSITIONS + 2).proved


FED = "int32[N,S] x, int32[1] longest, int32[1] beams"


@pytest.mark.parametrize(
    ("inputs", "returned", "least"), [(FED, 2, "2"), (f"{FED}, int32[1] returned", None, "returned")]
)
def test_counts_that_the_caller_feeds_are_assumptions(inputs, returned, least):
    report = check(model("BeamSearch", DECODER_ONLY, inputs, BEAMS, longest=None, beams=None, returned=returned))
    assert alarms(report) == []
    assert {f"{least} <= beams < 129", f"S + 1 <= longest < {POSITIONS + 2}", f"0 <= x < {VOCABULARY}"} <= {
        *report.assumes
    }
    assert report.coverage.unchecked == 0


@pytest.mark.parametrize(("inputs", "longest"), [("int32[N,S] x", 8), ("int32[N,S] x, int32[1] longest", None)])
def test_a_decoder_whose_past_and_present_share_a_buffer(inputs, longest):
    """Only CUDA runs it."""
    report = check(model("GreedySearch", f"decoder={SHARING_GPT}", inputs, GREEDY, longest=longest))
    assert alarms(report) == []
    assert report.coverage.unchecked == 0
