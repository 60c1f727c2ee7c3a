"""`--fix`: what it prints, and which files it writes."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, numpy_helper
from support.command_line import ROOT, put
from support.models import parse
from support.repairs import assert_batches

EXAMPLE = ROOT / "docs/examples/shuffle.onnxtxt"
WEIGHTS = np.arange(4096, dtype=np.float32).reshape(4, 1024)


def mixing():
    return parse("float[1,4] x", "[mix] y = Softmax <axis = 0> (x)")


def with_external_weights(path):
    """The target and the token lie in the data file too."""
    model = parse("float[2,4] x", "a = MatMul (x, w) b = Reshape (a, t) y = Concat <axis = 1> (token, b)")
    stored = {"w": WEIGHTS, "t": np.array([2, 512, 2]), "token": np.ones((2, 1, 2), np.float32)}
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in stored.items())
    os.makedirs(os.path.dirname(path), exist_ok=True)
    onnx.save(model, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    return path


def test_the_example(gkcheck):
    result = gkcheck(EXAMPLE, "--batch", "1..64", "--fix", "served.onnx")
    assert result.code == 0
    assert "served.onnx: 4 constants now follow the input sizes (3 Reshape, 1 Concat)\n" in result.out
    assert "proved  batch=1..64, and each item gives what it gives alone" in result.out
    assert_batches(onnx.load("served.onnx"), onnx.parser.parse_model(EXAMPLE.read_text()))
    assert gkcheck("served.onnx", "--batch=1..64").code == 0


def test_a_report_for_a_machine_stays_whole(gkcheck):
    result = gkcheck(EXAMPLE, "--batch=4", "--fix=four.onnx", "--output-format=json")
    (entry,) = json.loads(result.out)["files"]
    assert (entry["path"], entry["outputs"][0]["shape"]) == ("four.onnx", [4, 2])
    assert "four.onnx: input images is now [4, 4, 6, 6]\n" in result.err


@pytest.mark.parametrize("options", [[], ["--ignore=not-fixable"], ["--select=broadcast"]])
def test_a_refusal_writes_nothing_and_fails(gkcheck, options):
    result = gkcheck(put("m.onnx", mixing()), "--batch=1..8", "--fix=copy.onnx", *options)
    assert (result.code, os.listdir()) == (1, ["m.onnx"])
    assert "copy.onnx: not written" in result.out


def test_only_an_earlier_copy_is_written_over(gkcheck):
    put("other.onnx", mixing())
    assert gkcheck("other.onnx", "--annotate=noted.onnx").code == 0
    for path in ("other.onnx", "noted.onnx"):
        before = Path(path).read_bytes()
        assert gkcheck(EXAMPLE, "--fix", path).code == gkcheck(path, "--fix", path).code == 2
        assert Path(path).read_bytes() == before
    assert [gkcheck(EXAMPLE, "--fix=copy.onnx", f"--batch={size}").code for size in (2, 3)] == [0, 0]
    assert gkcheck("other.onnx", "--annotate=copy.onnx").code == 2
    edited = onnx.load("copy.onnx")
    edited.doc_string = "mine"
    onnx.save(edited, "copy.onnx")
    assert gkcheck(EXAMPLE, "--fix=copy.onnx").code == 2


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("m.onnx m.onnx n.onnx --fix=c.onnx", "exactly one model"),
        ("m.onnx --fix=c.onnx --annotate=d.onnx", "each write a copy"),
        ("m.onnx --fix=c.onnx --input-shape=z:1,4", "no input `z`"),
        ("m.onnx --fix=c.onnx --dim=time=1..4", "no dynamic dim `time`"),
        ("gone.onnx --fix=c.onnx", "gone.onnx"),
    ],
)
def test_what_cannot_be_asked(gkcheck, arguments, complaint):
    put("m.onnx", mixing())
    put("n.onnx", mixing())
    result = gkcheck(*arguments.split())
    assert (result.code, sorted(os.listdir())) == (2, ["m.onnx", "n.onnx"])
    assert complaint in result.out + result.err


@pytest.mark.parametrize("copy", ["vendor/copy.onnx", "served/copy.onnx"])
def test_external_weights_are_shared_or_go_along(gkcheck, copy):
    original = with_external_weights("vendor/m.onnx")
    for _ in range(2):
        assert gkcheck(original, "--batch=1..8", "--fix", copy).code == 0
    assert os.path.getsize(copy) < WEIGHTS.nbytes
    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    (y,) = onnxruntime.InferenceSession(copy).run(None, {"x": x})
    np.testing.assert_allclose(y, np.concatenate([np.ones((3, 1, 2)), (x @ WEIGHTS).reshape(3, 512, 2)], 1))


def test_no_weights_are_written_over(gkcheck):
    original = with_external_weights("vendor/m.onnx")
    os.mkdir("served")
    Path("served/weights.bin").write_bytes(b"of another model")
    for copy in ("served/copy.onnx", "vendor/weights.bin", "elsewhere/weights.bin"):
        assert gkcheck(original, "--batch=1..8", "--fix", copy).code == 2
    assert (os.listdir("served"), Path("served/weights.bin").read_bytes()) == (["weights.bin"], b"of another model")


def test_a_model_over_2_gb_is_repaired_without_its_weights(gkcheck):
    model = parse("int64[1,4] x", "a = Gather (table, x) y = Reshape (a, t)", "int64[2] t = {1,4096}")
    table = model.graph.initializer.add(name="table", data_type=TensorProto.FLOAT, dims=[600_000, 1024])
    table.data_location = TensorProto.EXTERNAL
    table.external_data.add(key="location", value="table.bin")
    with open("table.bin", "wb") as holes:
        holes.truncate(4 * 600_000 * 1024)
    result = gkcheck(put("m.onnx", model), "--batch=1..8", "--fix=copy.onnx")
    assert (result.code, "shares the weights in table.bin" in result.out) == (0, True)
    assert onnx.load("copy.onnx", load_external_data=False).graph.initializer[0] == table
