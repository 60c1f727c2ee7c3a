"""Which external data is read, and what is said of the rest."""

import json
import os

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import ge
from support.models import alarms, parse, shape
from support.runtime import loads

from gkcheck.checker import check
from gkcheck.checker.readers.detect import read

TARGET = np.array([0, 3, 2], np.int64).tobytes()


def external(name, dtype, dims, **entries):
    tensor = TensorProto(name=name, data_type=dtype, dims=dims, data_location=TensorProto.EXTERNAL)
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def reshaping(location="data.bin"):
    model = parse("float[6] x", "y = Reshape(x, target)")
    model.graph.initializer.append(external("target", TensorProto.INT64, [2], location=location, offset=8))
    return model


def put(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents if isinstance(contents, bytes) else contents.SerializeToString())
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))
    return path


@pytest.mark.parametrize("location", ["data.bin", "weights/data.bin"])
def test_a_constant_in_or_below_the_folder_is_read(tmp_path, location):
    put(tmp_path / location, TARGET)
    path = put(tmp_path / "model.onnx", reshaping(location))
    assert (shape(check(path, shapes=True)), read(path).unread) == ("3,2", {})


def test_a_hugging_face_cache(tmp_path):
    snapshot = tmp_path / "snapshots" / "4d7a" / "onnx"
    link(snapshot / "data.bin", put(tmp_path / "blobs" / "0f3c", TARGET))
    path = link(snapshot / "model.onnx", put(tmp_path / "blobs" / "9be1", reshaping()))
    assert shape(check(path, shapes=True)) == "3,2"


@pytest.mark.parametrize("folder", ["served", "store"])
def test_data_beside_a_linked_model_or_its_target(tmp_path, folder):
    put(tmp_path / folder / "data.bin", TARGET)
    path = link(tmp_path / "served" / "model.onnx", put(tmp_path / "store" / "model.onnx", reshaping()))
    assert shape(check(path, shapes=True)) == "3,2"


@pytest.mark.parametrize("is_linked", [False, True])
@pytest.mark.parametrize(
    ("location", "reason"),
    [
        ("absent.bin", "its data in `absent.bin` is missing"),
        ("../model-secret/data.bin", "outside the model's folder"),
        ("{root}/model-secret/data.bin", "outside the model's folder"),
        ("link.bin", "outside the model's folder"),
        ("pointer.bin", "Git LFS pointer"),
        (".", "no regular file"),
        ("nul\0", "cannot be opened"),
    ],
)
def test_data_that_cannot_be_had_is_no_error_but_is_recorded(tmp_path, location, reason, is_linked):
    folder = tmp_path / "model"
    link(folder / "link.bin", put(tmp_path / "model-secret" / "data.bin", TARGET))
    put(folder / "pointer.bin", b"version https://git-lfs.github.com/spec/v1\n")
    path = put(tmp_path / ("blobs" if is_linked else "model") / "m.onnx", reshaping(location.format(root=tmp_path)))
    if is_linked:
        path = link(folder / "m.onnx", path)
    report = check(path, shapes=True)
    assert (shape(report), alarms(report)) == ("?,?", [])
    assert reason in read(path).unread["target"]


def test_a_model_without_a_path_has_no_external_data():
    assert "not given by its path" in read(reshaping()).unread["target"]


def test_only_constants_that_can_bear_on_a_shape_are_recorded():
    model = parse("float[6] x", "y = Relu(x)")
    held = external("", TensorProto.INT64, [2], location="a.bin")
    model.graph.node.extend(helper.make_node("Constant", [], [name], value=held) for name in ("first", "second"))
    model.graph.initializer.append(external("weights", TensorProto.FLOAT, [64, 64], location="a.bin"))
    model.graph.initializer.append(external("empty", TensorProto.INT64, [0], location="a.bin"))
    values, indices = numpy_helper.from_array(np.array([6]), "sparse"), numpy_helper.from_array(np.array([0]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [1]))
    assert set(read(model).unread) == {"first", "second", "sparse"}


def test_a_constant_that_a_json_graph_or_a_ge_model_leaves_out_is_recorded():
    constants = {"k": {"dtype": "int64", "shape": [2]}, "w": {"dtype": "float32", "shape": [64]}}
    graph = {"dialect": "onnx", "opset": 21, "constants": constants, "nodes": [], "outputs": []}
    assert set(read(json.dumps(graph).encode()).unread) == {"k"}
    bare = ge.op_def("k", "Const", value={"t": {"desc": ge.desc([2], "DT_INT32")}})
    assert set(read(ge.as_binary(ge.model(bare, ge.const("full", (2, 3))))).unread) == {"k:0"}


@pytest.mark.parametrize("count", [4, 1000], ids=["constant", "weight"])
@pytest.mark.parametrize(
    ("spare", "entries"),
    [
        (0, {}),
        (8, {}),
        (-1, {}),
        (8, {"offset": 8}),
        (8, {"offset": 9}),
        (8, {"offset": -4}),
        (8, {"offset": "4.0"}),
        (8, {"offset": 10**25}),
        (8, {"length": 0}),
        (8, {"length": "{needed}"}),
        (8, {"length": 12}),
        (8, {"length": ""}),
    ],
)
def test_an_extent_is_an_error_exactly_where_onnxruntime_refuses_it(tmp_path, count, spare, entries):
    entries = {key: str(value).format(needed=4 * count) for key, value in entries.items()}
    model = parse(f"float[{count}] x", "y = Add(x, w)")
    model.graph.initializer.append(external("w", TensorProto.FLOAT, [count], location="w.bin", **entries))
    put(tmp_path / "w.bin", bytes(4 * count + spare))
    path = put(tmp_path / "model.onnx", model)
    assert alarms(check(path)) == ([] if loads(path) else ["invalid-tensor"])


def test_a_file_that_is_cut_short_is_one_error_and_is_never_opened(tmp_path, monkeypatch):
    model = parse("float[2] x", "y = Relu(x)")
    for index in range(50):
        model.graph.initializer.append(external(f"w{index}", 1, [1000], location="w.bin", offset=4000 * index))
    put(tmp_path / "w.bin", bytes(41_000))
    path, opened, real_open = put(tmp_path / "model.onnx", model), [], open
    monkeypatch.setattr("builtins.open", lambda name, *a, **k: opened.append(str(name)) or real_open(name, *a, **k))
    (error,) = check(path).errors
    assert "`w10` ends at byte 44,000 of `w.bin`, which has only 41,000; 40 external tensors" in error.message
    assert str(path) in opened and not any(name.endswith("w.bin") for name in opened)
