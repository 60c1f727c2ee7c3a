"""Whatever onnx can parse, the weight-skipping reader reads alike."""

import random
import struct

import numpy as np
import onnx
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper
from support.models import alarms, parse, shape
from support.runtime import differential
from support.wire import delimited, varint

from gkcheck.checker import check
from gkcheck.checker.readers.onnx import fields
from gkcheck.checker.readers.onnx.binary import ATTRIBUTE_FIELDS

MESSAGES = ("Model", "Function", "Graph", "Node", "Attribute", "ValueInfo", "Tensor", "SparseTensor", "Type")
fuzz = settings(differential, max_examples=differential.max_examples * 6)


def sample():
    """Subgraphs, a function, a fault, and tensors stored in each way."""
    body = """
        scales = Constant<value = float[3] {1, 1, 2}>()
        up = Resize<mode="nearest">(x, "", scales)
        [view] flat = Reshape(up, target)
        [choice] z = If(flag) <then_branch = t () => (a) { a = local.Twice<axis=1>(flat) },
                               else_branch = e () => (b) { b = LeakyRelu<alpha=0.5>(flat) }>
        [product] y = MatMul(flat, weights)
        [bad] w = Transpose<perm=[0, 0]>(flat)
    """
    twice = (
        '<domain: "local", opset_import: ["" : 21]>\nTwice <axis> (a) => (b) { b = Concat<axis: int = @axis>(a, a) }'
    )
    inputs = "float[N,3,8] x, bool flag"
    model = parse(inputs, body, "int64[2] target = {0, -1}", "float[N,40] y", functions=twice, imports=', "local" : 1')
    model.graph.initializer.append(numpy_helper.from_array(np.zeros((48, 40), np.float32), "weights"))
    return model


def reencoded(message, rng):
    """The message with its fields interleaved, packed or not, split in two, and strewn with unknown ones."""
    queues = []
    for field, value in message.ListFields():
        items = list(value) if field.is_repeated else [value]
        if field.message_type:
            pieces = [delimited(field.number, reencoded(item, rng)) for item in items]
            pieces += [delimited(field.number, b"")] * (not field.is_repeated and rng.random() < 0.2)
        elif isinstance(items[0], str | bytes):
            pieces = [delimited(field.number, item.encode() if isinstance(item, str) else item) for item in items]
        else:
            kind, raw = (
                (5, [struct.pack("<f", x) for x in items])
                if isinstance(items[0], float)
                else (0, list(map(varint, items)))
            )
            cut = rng.randint(0, len(raw)) if field.is_repeated else 0
            pieces = [delimited(field.number, b"".join(raw[:cut]))] * bool(cut)
            pieces += [varint(field.number << 3 | kind) + item for item in raw[cut:]]
        queues.append(pieces)
    unknown = [
        delimited(900, b"\xff\x00"),
        varint(901 << 3) + b"\x05",
        varint(902 << 3 | 1) + bytes(8),
        b"\xfb\x07\x08\x01\xfc\x07",
    ]
    queues.append(rng.sample(unknown, rng.randint(0, 2)))
    data = b""
    while queues := [queue for queue in queues if queue]:
        data += rng.choice(queues).pop(0)
    return data


@fuzz
@given(st.integers())
def test_any_encoding_reads_alike(seed):
    model = sample()
    data = reencoded(model, random.Random(seed))
    parsed = onnx.ModelProto.FromString(data)
    parsed.DiscardUnknownFields()
    assert parsed == model
    assert check(data, shapes=True) == check(model, shapes=True)


@fuzz
@given(st.lists(st.tuples(st.integers(0, 2**16), st.integers(0, 255)), min_size=1, max_size=3))
def test_damaged_bytes_read_as_onnx_reads_them(edits):
    model = sample()
    model.graph.initializer[1].CopyFrom(numpy_helper.from_array(np.zeros((48, 1), np.int8), "weights"))
    data = bytearray(model.SerializeToString())
    for position, byte in edits:
        data[position % len(data)] = byte
    report = check(bytes(data), shapes=True)
    assert "internal-error" not in alarms(report)
    try:
        parsed = onnx.ModelProto.FromString(bytes(data))
    except DecodeError:
        return
    parsed.DiscardUnknownFields()
    if "unreadable" not in alarms(canonical := check(parsed, shapes=True)):
        assert (alarms(report), report.tensors) == (alarms(canonical), canonical.tensors)


def test_every_truncation_is_refused():
    model = parse("float[2] x", "y = Relu(x)")
    del model.opset_import[1:]
    data = model.SerializeToString()
    assert all(alarms(check(data[:end])) == ["unreadable"] for end in range(len(data)))


@pytest.mark.parametrize("extension", ["onnxtxt", "textproto", "json"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_forms_read_like_the_binary_whatever_their_name(tmp_path, extension, encoding):
    model, path = sample(), tmp_path / f"model.{extension}"
    onnx.save(model, path)
    (tmp_path / "renamed.bin").write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    report, expected = check(tmp_path / "renamed.bin", shapes=True), check(model, shapes=True)
    assert (alarms(report), report.tensors) == (alarms(expected), expected.tensors)
    if extension != "json":
        line = path.read_text().splitlines()[report.errors[0].line - 1]
        assert "Transpose" in line or 'output: "w"' in line


@pytest.mark.parametrize("dtype", ["int32", "int64", "float16", "float32", "float64", "uint8", "int8", "uint64"])
@pytest.mark.parametrize("raw", [True, False])
def test_small_constants_are_read_in_each_storage(dtype, raw):
    values = np.array([3, 2], dtype)
    code = helper.np_dtype_to_tensor_dtype(values.dtype)
    model = parse("float[6] x", "target = Cast<to=7>(stored)\n y = Reshape(x, target)")
    model.graph.initializer.append(helper.make_tensor("stored", code, [2], values.tobytes() if raw else values, raw))
    assert shape(check(model, shapes=True)) == "3,2"


def test_weights_of_many_gigabytes_are_stepped_over(tmp_path):
    model = parse("float[N,65536] x", "y = MatMul(x, w)")
    size = 65536 * 32768 * 4
    head = (
        TensorProto(name="w", data_type=1, dims=[65536, 32768]).SerializeToString() + varint(9 << 3 | 2) + varint(size)
    )
    initializer = varint(5 << 3 | 2) + varint(len(head) + size) + head
    with open(tmp_path / "huge.onnx", "wb") as file:
        file.write(model.SerializeToString() + varint(7 << 3 | 2) + varint(len(initializer) + size) + initializer)
        file.truncate(file.tell() + size)  # A sparse file: it takes no room.
    assert shape(check(tmp_path / "huge.onnx", shapes=True)) == "N,32768"


def test_a_sparse_initializer_has_its_dense_shape():
    model = parse("float[N,3] x", "y = MatMul(x, w)")
    values, indices = numpy_helper.from_array(np.ones(1, np.float32), "w"), numpy_helper.from_array(np.array([4]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [3, 7]))
    assert shape(check(model, shapes=True)) == "N,7"


def test_an_initializer_that_is_an_input_is_only_a_default():
    assert (
        shape(check(parse("float[N,2] x, float[2,K] w", "y = MatMul(x, w)", "float[2,1] w = {1, 1}"), shapes=True))
        == "N,K"
    )


@pytest.mark.parametrize(
    ("dims", "expected"),
    [
        ("-1,-1", "x[0],x[1]"),
        ("None,None", "x[0],x[1]"),
        ('"?",N', "x[0],N"),
        ('"N + 1",N', "N + 1,N"),
        ('"a.b","a-b"', "a.b,a-b"),
    ],
)
def test_untidy_dim_names(dims, expected):
    report = check(parse(f"float[{dims}] x", "y = Relu(x)"), shapes=True)
    assert shape(report) == expected
    assert all(name.isidentifier() for name in report.symbols)


@pytest.mark.parametrize(
    ("numbers", "message"),
    [
        *((getattr(fields, f"{name}Field"), getattr(onnx, f"{name}Proto")) for name in MESSAGES),
        (fields.OpsetField, onnx.OperatorSetIdProto),
        (fields.EntryField, onnx.StringStringEntryProto),
        (fields.TensorTypeField, onnx.TypeProto.Tensor),
        (fields.TensorTypeField, onnx.TypeProto.SparseTensor),
        (fields.SequenceTypeField, onnx.TypeProto.Sequence),
        (fields.SequenceTypeField, onnx.TypeProto.Optional),
        (fields.MapTypeField, onnx.TypeProto.Map),
        (fields.ShapeField, onnx.TensorShapeProto),
        (fields.DimensionField, onnx.TensorShapeProto.Dimension),
    ],
)
def test_field_numbers_are_those_of_onnx(numbers, message):
    ours = {name.lower(): number for name, number in vars(numbers).items() if name.isupper()}
    assert ours == {name: message.DESCRIPTOR.fields_by_name[name].number for name in ours}


def test_each_attribute_type_names_the_field_that_onnx_fills():
    tensor, kind = TensorProto(name="t"), helper.make_tensor_type_proto(1, [])
    for item in (1.0, 1, "s", tensor, onnx.GraphProto(name="g"), onnx.SparseTensorProto(dims=[1]), kind):
        for attribute in (helper.make_attribute("a", item), helper.make_attribute("a", [item])):
            (filled,) = (field.number for field, _ in attribute.ListFields() if field.name not in ("name", "type"))
            assert ATTRIBUTE_FIELDS[attribute.type] == filled


@pytest.mark.parametrize("length", [1, 126, 127, 128, 300, 5000])
def test_nodes_that_end_alike_keep_their_own_names(length):
    model = parse("float[2] x", "a = Relu(x) b = Relu(a) y = Relu(b)")
    names = [letter * length for letter in "pq"] + ["y"]
    for node, source, name in zip(model.graph.node, ["x", *names], names):
        node.input[0], node.output[0] = source, name
    report = check(model.SerializeToString(), shapes=True)
    assert (alarms(report), list(report.tensors)) == ([], ["x", *names])
