"""A protobuf of another framework is named for what it is, and never taken for a graph."""

import onnx
import pytest
from support.ge import as_binary, data, desc, model
from support.models import alarms, parse
from support.wire import message

from gkcheck.checker import check
from gkcheck.checker.rewrite.annotate import annotated

# MindIR keeps its graph where GE does, and its outputs, each with a name and a tensor, where GE has its operators.
MINDIR_VALUE = message((1, "out"), (2, message((1, 2), (2, 1))))
MINDIR_GRAPH = message((1, message((1, "x"), (2, "out"), (4, "REF::ReLU:1"))), (2, "net"), (6, MINDIR_VALUE))
TF_GRAPH = message((1, message((1, "x"), (2, "Placeholder"))), (4, message((1, 27))))
TF_META_GRAPH = message((1, message((4, "serve"))), (2, TF_GRAPH), (7, message((1, message((4, b""))))))
OTHERS = {
    "MindIR": (message((1, "1.1"), (2, "MindSpore"), (7, MINDIR_GRAPH), (10, 1)), "MindIR"),
    "MindIR with functions": (message((1, "1"), (2, "MindSpore"), (7, MINDIR_GRAPH), (8, MINDIR_GRAPH)), "MindIR"),
    "MindIR without a producer": (message((1, "0.1.0"), (7, MINDIR_GRAPH)), "MindIR"),
    "GraphDef": (TF_GRAPH, "TensorFlow GraphDef"),
    "SavedModel": (message((1, 1), (2, TF_META_GRAPH)), "SavedModel"),
    "MetaGraphDef": (TF_META_GRAPH, "holds no graph"),
    "Caffe": (message((1, "net"), (7, 1), (8, message((1, 1))), (100, message((1, "c"), (2, "ReLU")))), "Caffe"),
    "Core ML": (
        message((1, 4), (2, message((1, message((1, "x"))))), (500, message((1, b"")))),
        "Core ML",
    ),
    "Paddle": (message((1, message((1, 0), (2, -1), (4, message((3, "relu"))))), (4, message((1, 0)))), "Paddle"),
    "unknown": (message((7, message((6, message((1, 5), (2, 7)))))), "holds no graph"),
}


@pytest.mark.parametrize("kind", OTHERS)
def test_another_frameworks_protobuf(kind):
    contents, words = OTHERS[kind]
    report = check(contents)
    assert (alarms(report), report.holds_graph) == (["unreadable"], False)
    assert words in report.findings[0].message


def test_an_onnx_model_that_mindspore_wrote_is_onnx():
    exported = parse("float[2] x, float[3] z", "y = Add(x, z)")
    exported.producer_name = "MindSpore"
    assert alarms(check(exported.SerializeToString())) == ["broadcast"]


def test_a_ge_model_whose_name_looks_like_a_version_is_ge():
    contents = message((1, "1.1")) + as_binary({"graph": model(data("x", desc([2])))["graph"]})
    assert check(contents, shapes=True).tensors["x:0"].shape == (2,)


@pytest.mark.parametrize("is_too_large", [False, True])
@pytest.mark.parametrize(("key", "words"), [("[o]y", "the `.air` file beside it"), ("dtype", "TensorFlow GraphDef")])
def test_torchairs_drawing_points_to_the_air_file(monkeypatch, key, words, is_too_large):
    if is_too_large:
        monkeypatch.setattr("gkcheck.checker.readers.detect.text.MAX_TEXT_BYTES", 10)
    attribute = f"""attr {{ key: "{key}" value {{ s: 'name: "y"' }} }}"""
    report = check(f'node {{\n  name: "arg0_1"\n  op: "Data"\n  {attribute}\n}}\n'.encode())
    assert (alarms(report), report.holds_graph) == (["unreadable"], False)
    assert words in report.findings[0].message


@pytest.mark.parametrize("extension", ["onnx", "onnxtxt", "textproto", "json"])
def test_each_form_of_onnx_is_annotated_whatever_its_name(tmp_path, extension):
    original, path = parse("float[2] x", "y = Relu(x)"), tmp_path / f"model.{extension}"
    onnx.save(original, path)
    copy = onnx.ModelProto.FromString(annotated(path.read_bytes(), [], str(tmp_path / "copy.onnx")))
    assert copy.graph.output[0].type == original.graph.input[0].type
