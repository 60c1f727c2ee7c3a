"""A Triton config beside a version folder."""

import json

import numpy as np
import pytest
from support.command_line import fenced, healthy, put, traced
from support.models import parse
from support.runtime import run

MODEL = "repo/net/1/model.onnx"
CONFIG = """\
name: "net"
platform: "onnxruntime_onnx"
max_batch_size: 8  # input { name: "in a comment" }
input [
  {
    name: "ids"
    data_type: TYPE_INT64
    dims: [ -1 ]
  },
  { name: "scale" data_type: TYPE_FP32 dims: 1 reshape: { shape: [ ] } }
]
output {
  name: "y"
  data_type: TYPE_FP32
  dims: [ -1, 4 ]
  label_filename: "labels}.txt"
}
instance_group [ { count: 2, kind: KIND_GPU, gpus: [ 0, 1 ] } ]
dynamic_batching { preferred_batch_size: [ 4, 8 ] }
optimization { execution_accelerators { gpu_execution_accelerator : [ {
  name : "tensorrt" parameters { key: "precision_mode" value: "FP16" } }, { name: "other" } ] } }
parameters: { key: "a" value: { string_value: "b" } }
model_warmup [ { name: "w" batch_size: 1 inputs: { key: "ids" value: { dims: [ -1 ] zero_data: true } } } ]
"""


def encoder():
    """Takes up to 16 positions."""
    body = """
        length = Shape <start = 1> (ids)
        positions = Slice (table, zero, length)
        column = Unsqueeze (ids, last)
        floats = Cast <to = 1> (column)
        [add] sums = Add (floats, positions)
        factor = Unsqueeze (scale, inner)
        y = Mul (sums, factor)
    """
    table = f"float[16, 4] table = {{{', '.join(['1'] * 64)}}}"
    constants = f"{table}, int64[1] zero = {{0}}, int64[1] last = {{2}}, int64[2] inner = {{1, 2}}"
    return parse("int64[n, seq] ids, float[m] scale", body, constants, "float[n, seq, 4] y")


def serve(model, config):
    put(MODEL, model)
    put("repo/net/config.pbtxt", config)
    return "repo"


def alarms(gkcheck, *arguments):
    result = gkcheck(*arguments, "--output-format=json")
    found = [f for entry in result.files.values() for f in entry["findings"] if f["severity"] != "note"]
    assert bool(found) == bool(result.code)
    return found


@pytest.mark.parametrize(
    "config",
    [
        CONFIG,
        CONFIG.replace("\n", "\r\n"),
        "\ufeff" + CONFIG,
        CONFIG.replace("dims: [ -1 ]\n", "dims: [ 16 ]\n"),
        CONFIG.replace("dims: [ -1 ]\n", "dims: [ 2, 4 ] reshape < shape: 8 >\n"),
        "max_batch_size: 8",
    ],
)
def test_a_config_that_fits(gkcheck, config):
    result = gkcheck(serve(encoder(), config))
    assert (result.code, result.rules) == (0, [])
    assert "proved  n=1..8, and each item gives what it gives alone" in result.out
    assert "the inputs and outputs fit repo/net/config.pbtxt" in result.out


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('"net"', '"encoder"', 1, "its folder `net`"),
        ('name: "ids"', 'name: "input_ids"', 6, "did you mean `ids`?"),
        ("TYPE_INT64", "TYPE_INT32", 7, "write data_type: TYPE_INT64"),
        ("dims: [ -1 ]\n", "dims: [ -1, -1 ]\n", 8, "dims leave the batch axis out"),
        (" reshape: { shape: [ ] }", "", 10, "reshape: { shape: [] }"),
        ('"scale"', '"scale" optional: true', 10, "has no default"),
        (',\n  { name: "scale" data_type: TYPE_FP32 dims: 1 reshape: { shape: [ ] } }', "", 4, "needs `scale`"),
        ('name: "y"', 'name: "logits"', 13, "no output `logits`"),
        ("TYPE_FP32\n", "TYPE_FP16\n", 14, "write data_type: TYPE_FP32"),
        ("[ -1, 4 ]", "[ -1, 5 ]", 15, "write dims: [-1, 4]"),
        ("[ -1, 4 ]", "[ -1, -1 ]", 15, "write dims: [-1, 4]"),
        ("[ -1, 4 ]", "[ 16, 4 ]", 15, "wants -1 for each dynamic axis"),
    ],
)
def test_one_mistake_is_one_error_at_its_line(gkcheck, old, new, line, words):
    (finding,) = alarms(gkcheck, serve(encoder(), CONFIG.replace(old, new)))
    assert (finding["rule"], finding["config"]) == ("triton-config", {"path": "repo/net/config.pbtxt", "line": line})
    assert words in json.dumps(finding)


def test_dims_at_which_the_model_fails(gkcheck):
    (finding,) = alarms(gkcheck, serve(encoder(), CONFIG.replace("dims: [ -1 ]\n", "dims: [ 17 ]\n")))
    assert finding["node"] == "add" and "at the sizes in repo/net/config.pbtxt" in finding["notes"][-1]
    assert "add" in run(encoder(), {"ids": np.ones((2, 17), np.int64), "scale": np.ones(2, np.float32)})
    assert run(encoder(), {"ids": np.ones((8, 16), np.int64), "scale": np.ones(8, np.float32)})[0].shape == (8, 16, 4)


def test_a_batch_at_which_the_model_fails(gkcheck):
    broken, _ = alarms(gkcheck, serve(traced(), "\nmax_batch_size: 4"))
    assert broken["rule"] == "broken-promise" and "config.pbtxt:2 sets max_batch_size" in broken["notes"][-1]
    assert "Reshape" in run(traced(), {"x": np.ones(broken["fails"]["x"], np.float32)})


def test_a_model_that_mixes_clients_fails_whatever_the_flags(gkcheck):
    model = parse("float[batch, 4] x", "y = Softmax <axis = 0> (x)\nz = Relu (x)", outputs="y, z")
    x = np.ones((2, 4), np.float32)
    assert not np.allclose(run(model, {"x": x})[0][:1], run(model, {"x": x[:1]})[0])
    for flags in ([], ["--input-shape=x:1,4"], ["--dim=batch=1"]):
        assert [f["rule"] for f in alarms(gkcheck, serve(model, "max_batch_size: 2"), *flags)] == ["broken-promise"]
    assert alarms(gkcheck, serve(model, "max_batch_size: 0")) == []
    only_z = 'max_batch_size: 2 output { name: "z" data_type: TYPE_FP32 dims: 4 }'
    assert alarms(gkcheck, serve(model, only_z)) == []


def test_the_batch_has_to_be_axis_0(gkcheck):
    model = parse("float[batch, seq] x", "y = Transpose (x)")
    assert "along axis 0, but it is float32[seq, batch]" in gkcheck(serve(model, "max_batch_size: 2")).out
    time_major = parse("float[seq, batch] x", "y = Softmax <axis = 0> (x)")
    assert gkcheck(serve(time_major, "max_batch_size: 2")).rules == ["broken-promise"]


def test_a_static_model_is_served_without_batching(gkcheck):
    config = 'input { name: "x" data_type: TYPE_FP32 dims: [%s] }'
    assert "fixed axis 0 for `x`" in gkcheck(serve(healthy(1), "max_batch_size: 1 " + config % "4")).out
    assert gkcheck(serve(healthy(1), config % "1, 4")).code == 0
    assert "write dims: [1, 4]" in gkcheck(serve(healthy(1), config % "-1, 4")).out
    assert "invalid dimensions" in run(healthy(1), {"x": np.ones((2, 4), np.float32)})


def test_inputs_that_triton_feeds_and_scalars(gkcheck):
    model = parse("float[b, 4] x, float[b, 4] h, float gain", "s = Add (x, h)\ny = Mul (s, gain)", outputs="y, s")
    config = """max_batch_size: 4
        input [{ name: "x" data_type: TYPE_FP32 dims: 4 }, { name: "gain" data_type: TYPE_FP32 dims: 1 }]
        sequence_batching { state [{ input_name: "h" output_name: "s" data_type: TYPE_FP32 dims: 4 }] }"""
    assert alarms(gkcheck, serve(model, config)) == []


@pytest.mark.parametrize(
    ("policy", "failing"),
    [("", "10"), ("all {}", "1 2 10"), ("latest { num_versions: 2 }", "2 10"), ("specific { versions: [1] }", "1")],
)
def test_only_the_versions_that_triton_loads(gkcheck, policy, failing):
    for version in ("1", "2", "10"):
        put(f"net/{version}/model.onnx", healthy())
    put("net/config.pbtxt", 'name: "other"\n' + (policy and f"version_policy {{ {policy} }}"))
    files = gkcheck("net", "--output-format=json").files
    assert {path.split("/")[1] for path, entry in files.items() if not entry["passed"]} == set(failing.split())


@pytest.mark.parametrize(
    ("path", "config", "code"),
    [
        ("net/1/model.onnx/model.onnx", "", 1),
        ("net/1/own.onnx", 'default_model_filename: "own.onnx"', 1),
        ("net/1/own.onnx", "", 0),
        ("net/1/model.onnx", 'backend: "python"', 0),
        ("net/old/model.onnx", "", 0),
    ],
)
def test_which_model_a_config_is_for(gkcheck, path, config, code):
    put("net/config.pbtxt", f'name: "other" {config}')
    assert gkcheck(put(path, healthy())).code == code


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("TYPE_INT64", "TYPE_LONG", "TYPE_LONG"),
        ("size: 8", "size: ${MAX}", "integer"),
        ("size: 8", "size: -1", "0 or more"),
        ("\n]\noutput", "\noutput", "Expected"),
        ("dims: [ -1 ]\n", "dims: [ 0 ]\n", "must be -1, or 1 or more"),
        ("dims: [ -1 ]\n", "\n", "has no dims"),
        ("shape: [ ]", "shape: [ 2 ]", "cannot be reshaped"),
        ('"scale"', '"ids"', "listed twice"),
        ("dynamic_batching", "a { " * 5000, "nested too deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_config_is_one_line(gkcheck, old, new, cause):
    serve(encoder(), CONFIG.replace(old, new))
    result = gkcheck(MODEL)
    (line,) = result.out.splitlines()
    assert result.code == 2 and line.startswith("repo/net/config.pbtxt") and cause in line


def test_ci_formats_point_at_the_config(gkcheck):
    serve(encoder(), CONFIG.replace("TYPE_INT64", "TYPE_INT32"))
    assert "file=repo/net/config.pbtxt,line=7::" in gkcheck("repo", "--output-format=github").out
    assert gkcheck("repo", "--output-format=concise").out.startswith("repo/net/config.pbtxt:7: error")
    (result,) = json.loads(gkcheck("repo", "--output-format=sarif").out)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 7}


@pytest.mark.parametrize("path", ["repository", "repository/encoder/config.pbtxt"])
def test_the_recipe(gkcheck, path):
    put("repository/encoder/config.pbtxt", *fenced("recipes.md", "pbtxt"))
    put("repository/encoder/1/model.onnx", healthy())
    assert f"$ gkcheck repository\n{gkcheck(path).out}" in fenced("recipes.md", "console")
