"""`--annotate`."""

import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from support.command_line import ROOT, broken, healthy, put
from support.models import parse

WEIGHTS = np.arange(2048, dtype=np.float32).reshape(4, 512)
BODY = "product = MatMul (x, w)\nboth = Concat <axis = 0> (product, product)\nfound = NonZero (x)\ny = Relu (both)"


def weighted():
    model = parse("float[batch, 4] x", BODY)
    model.graph.initializer.append(numpy_helper.from_array(WEIGHTS, "w"))
    return model


def declared(graph):
    return {
        value.name: [dim.dim_value or dim.dim_param or None for dim in value.type.tensor_type.shape.dim]
        for value in (*graph.value_info, *graph.output)
    }


@pytest.mark.parametrize("is_external", [False, True])
def test_the_copy_has_shapes_and_runs_at_other_sizes(gkcheck, is_external):
    onnx.save(weighted(), "m.onnx", save_as_external_data=is_external, location="m.data")
    before = Path("m.onnx").read_bytes()
    assert gkcheck("m.onnx", "--annotate=out.onnx", "--input-shape=x:2,4").code == 0
    assert Path("m.onnx").read_bytes() == before
    shapes = {"product": ["batch", 512], "both": ["2*batch", 512], "found": [2, None], "y": ["2*batch", 512]}
    assert declared(onnx.load("out.onnx").graph) == shapes
    x = np.ones((3, 4), np.float32)
    (y,) = onnxruntime.InferenceSession("out.onnx").run(None, {"x": x})
    np.testing.assert_allclose(y, np.vstack([x @ WEIGHTS] * 2))
    assert gkcheck("out.onnx").code == 0


def test_findings_join_the_description_once(gkcheck):
    model = broken()
    model.graph.node[0].doc_string = "the exporter's words"
    assert gkcheck(put("m.onnx", model), "--annotate=a.onnx").code == 1
    gkcheck("a.onnx", "--annotate=b.onnx")
    own, added = onnx.load("b.onnx").graph.node[0].doc_string.splitlines()
    assert own == "the exporter's words" and added.startswith("gkcheck: error[broadcast]")


def test_subgraphs_and_functions(gkcheck):
    branches = "then_branch = t () => (a) { r = Relu (x)\n a = Add (r, b) }, else_branch = e () => (z) { z = Relu (x) }"
    function = '<domain: "local", opset_import: ["" : 21]> F (p, q) => (s) { s = Mul (p, q) }'
    body = f"y = If (c) <{branches}>\nv = local.F (x, b)"
    put("m.onnx", parse("float[2] x, float[3] b, bool c", body, functions=function, imports=', "local" : 1'))
    gkcheck("m.onnx", "--annotate=out.onnx")
    choice, call = onnx.load("out.onnx").graph.node
    branch = choice.attribute[0].g
    assert declared(branch)["r"] == [2]
    assert "cannot broadcast" in branch.node[1].doc_string and "cannot broadcast" in call.doc_string


def test_a_text_model_becomes_binary(gkcheck):
    gkcheck(ROOT / "docs/examples/detector.onnxtxt", "--annotate=out.onnx")
    assert declared(onnx.load("out.onnx").graph)["features"] == ["batch", 32, 16, 16]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("m.onnx --annotate m.onnx", "not written over"),
        ("m.onnx --annotate link.onnx", "not written over"),
        ("m.onnx --annotate m.data", "not written over"),
        ("m.onnx --annotate elsewhere/out.onnx", "same folder"),
        ("m.onnx ge.json --annotate out.onnx", "exactly one model"),
        ("ge.json --annotate out.onnx", "only ONNX models"),
    ],
)
def test_refusals_change_no_file(gkcheck, arguments, words):
    onnx.save(weighted(), "m.onnx", save_as_external_data=True, location="m.data")
    os.symlink("m.onnx", "link.onnx")
    put(
        "ge.json",
        '{"dialect": "ge", "inputs": {"x": {"dtype": "float16", "shape": [1]}}, "nodes": [], "outputs": ["x"]}',
    )
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = gkcheck(*arguments.split())
    assert result.code == 2 and words in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_place_of_missing_weights_is_left_free(gkcheck):
    onnx.save(weighted(), "m.onnx", save_as_external_data=True, location="m.data")
    os.remove("m.data")
    result = gkcheck("m.onnx", "--annotate=m.data")
    assert (result.code, os.listdir()) == (2, ["m.onnx"]) and "holds its weights" in result.err


def test_a_copy_of_a_copy_is_a_valid_model_with_its_own_metadata(gkcheck):
    model = healthy()
    onnx.helper.set_model_props(model, {"author": "me"})
    gkcheck(put("m.onnx", model), "--annotate=a.onnx")
    gkcheck("a.onnx", "--annotate=b.onnx")
    onnx.checker.check_model("b.onnx")
    metadata = {entry.key: entry.value for entry in onnx.load("b.onnx").metadata_props}
    assert (metadata["author"], metadata["gkcheck.annotated_from"]) == ("me", "a.onnx")
