"""What a model takes and gives: in the text, in JSON, and in an annotated copy."""

import numpy as np
import onnx
import pytest
from support.command_line import healthy, put, traced
from support.models import parse
from support.runtime import run

from gkcheck.checker.readable.folding import folded


def resized():
    """Its output is declared as large as its input, but is not."""
    body = 'y = Slice (x, starts, ends, axes)\nz = Pad <mode = "edge"> (y, pads)'
    constants = "int64[1] starts = {0}, int64[1] ends = {1}, int64[1] axes = {1}, int64[4] pads = {0, 0, 0, 31}"
    return parse("float[batch, width] x", body, constants, "float[batch, width] z")


def cached(layers, length="past"):
    names = [f"{layer}_{part}" for layer in range(layers) for part in ("key", "value")]
    inputs = ", ".join(f"float[batch, {length.format(index)}] past_{name}" for index, name in enumerate(names))
    body = "\n".join(f"now_{name} = Relu (past_{name})" for name in names)
    return parse(inputs, body, outputs=", ".join(f"now_{name}" for name in names))


def test_the_outputs_are_inferred_and_not_as_declared(gkcheck):
    (z,) = run(resized(), {"x": np.ones((3, 5), np.float32)})
    assert z.shape == (3, 32)
    text = gkcheck(put("m.onnx", resized()), "--annotate=copy.onnx").out
    assert text.endswith("  takes   x float32[batch, width]\n  gives   z float32[batch, 32]\n")
    copy = onnx.load("copy.onnx")
    assert [dim.dim_param or dim.dim_value for dim in copy.graph.output[0].type.tensor_type.shape.dim] == ["batch", 32]
    assert run(copy, {"x": np.ones((2, 9), np.float32)})[0].shape == (2, 32)


def test_a_cache_is_folded(gkcheck):
    assert gkcheck(put("m.onnx", cached(32))).out.splitlines()[1:] == [
        "  takes   past_{0..31}_key   float32[batch, past]",
        "          past_{0..31}_value float32[batch, past]",
        "  gives   now_{0..31}_key    float32[batch, past]",
        "          now_{0..31}_value  float32[batch, past]",
    ]
    assert "past_{0..31}_key   float32[batch, s0] and alike" in gkcheck(put("m.onnx", cached(32, "s{}"))).out


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("a0 b a1 a2", "a{0..2} b"),
        ("a0 a1", "a0 a1"),
        ("a0 a2 a10", "a{0,2,10}"),
        ("fc1.0 fc1.1 fc1.2", "fc1.{0..2}"),
        ("a0.0 a0.1 a1.0", "a0.0 a0.1 a1.0"),
    ],
)
def test_a_label_names_exactly_its_run(names, labels):
    assert [label for label, _ in folded((name, None) for name in names.split())] == labels.split()


def test_many_files_show_no_signature(gkcheck):
    assert "takes" not in gkcheck(put("a.onnx", healthy()), put("b.onnx", healthy()), "--dim=batch=1..4").out


def test_json_has_the_signature_and_the_contract(gkcheck):
    body = "folded = SpaceToDepth <blocksize = 2> (x)\ny = Mul (folded, scale)\nfound = NonZero (y)"
    model = parse("float[1, 4, height, 8] x, float scale", body, "float scale = {2}", "y, found")
    entry = gkcheck(put("m.onnx", model), "--output-format=json").files["m.onnx"]
    assert [(port["name"], port["dtype"], port["shape"], port["required"]) for port in entry["inputs"]] == [
        ("x", "float32", [1, 4, "height", 8], True),
        ("scale", "float32", [], False),
    ]
    assert [port["shape"] for port in entry["outputs"]] == [[1, 16, "height//2", 4], [4, None]]
    (term,) = entry["contract"]
    assert (term["kind"], term["axes"], term["numbers"], entry["complete"]) == ("remainder", [["x", 2]], [2, 0], True)
    assert "scale float32[], optional" in gkcheck("m.onnx").out


def test_a_traced_size_is_in_the_contract_which_is_then_not_complete(gkcheck):
    entry = gkcheck(put("m.onnx", traced()), "--output-format=json").files["m.onnx"]
    assert ([term["text"] for term in entry["contract"]], entry["complete"]) == (["batch == 2"], False)
