"""Input that is damaged, foreign or made to explode gets a clear message or a right answer."""

import io
import pickle
import zipfile

import pytest
from onnx import TensorProto, helper
from support.models import alarms, checked, parse, shape

from gkcheck.checker import check

TERA = 10**12
LOCAL = ', "local" : 1'


def archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        file.writestr("model/data.pkl", pickle.dumps({}))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n", "blank"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "git lfs pull"),
        (archive(), "PyTorch"),
        (pickle.dumps({"weights": [1.0]}, 2), "PyTorch"),
        (b'\x3a\0\0\0\0\0\0\0{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}', "safetensors"),
        (b"\x1c\0\0\0TFL3\x14\0\x20\0", "TensorFlow Lite"),
        (b"<!DOCTYPE html>\n<html></html>", "HTML"),
        (parse("float[2] x", "y = Relu(x)").SerializeToString()[:20], "cut short"),
        (b"<ir_version: 8> g (float[2] x) => (y) { y = }", "text syntax"),
        (b"<ir_version: 8> g (" + b"seq(" * 100_000, "nested"),
        (b"ir_version: 8\n" + b"graph { node { attribute { g { node { attribute { g {" * 5000, "textproto"),
        (b'{"graph": {"node": 7}}', "ONNX JSON"),
        (b'{"graph": ' + b"[" * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gets_one_line_with_its_cause(tmp_path, data, cause):
    (tmp_path / "model.onnx").write_bytes(data)
    (finding,) = check(tmp_path / "model.onnx").findings
    assert finding.rule == "unreadable"
    assert cause in finding.message
    assert "\n" not in finding.message


@pytest.mark.parametrize(
    ("text", "is_graph"),
    [
        ('{dialect: "onnx", nodes: []}', True),
        ("{\u201cdialect\u201d: \u201connx\u201d}", True),
        ('{// settings\n"compilerOptions": {"composite": true}}', False),
    ],
)
def test_broken_json_is_passed_over_in_a_folder_only_without_any_sign_of_a_graph(text, is_graph):
    report = check(text.encode())
    assert (alarms(report), report.holds_graph) == (["unreadable"], is_graph)


def test_a_path_that_cannot_be_opened(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    for path, cause in (
        (tmp_path / "absent", "No such file"),
        (tmp_path / "loop", "symbolic links"),
        (tmp_path, "directory"),
    ):
        assert cause in check(path).errors[0].message


@pytest.mark.parametrize(
    "call",
    ["ConstantOfShape(many)", "Range(zero, count, one)", "Tile(single, many)", "Expand(single, many)"],
)
def test_a_huge_tensor_is_only_a_shape(call):
    numbers = f"int64[1] many = {{{TERA}}}, int64 count = {{{TERA}}}, "
    numbers += "int64[1] single = {1}, int64 zero = {0}, int64 one = {1}"
    report = checked("", f"a = {call}\n y = Add(a, a)", numbers)
    assert (shape(report), alarms(report)) == (str(TERA), [])


@pytest.mark.parametrize(
    ("inputs", "body", "rule"),
    [
        ("float[1,1,8] x, float[1,1,3] w", "y = Conv<strides=[0]>(x, w)", "attribute-value"),
        ("float[1,1,8] x", "y = MaxPool<kernel_shape=[2], strides=[0]>(x)", "attribute-value"),
        (f"float[{2**62}] x", "y = Concat<axis=0>(x, x)", "invalid-size"),
        (f"float[{2**40},1] x, float[{2**40}] z", "y = Add(x, z)", "invalid-size"),
    ],
)
def test_impossible_numbers(inputs, body, rule):
    assert [finding.rule for finding in checked(inputs, body).errors] == [rule]


@pytest.mark.parametrize(
    "fields",
    [
        {"dims": [2], "raw_data": bytes(12)},
        {"dims": [2], "int64_data": [6]},
        {"dims": [100_000], "int64_data": [6]},
        {"dims": [-2]},
        {"dims": [2**62, 2**62]},
    ],
)
def test_a_tensor_whose_data_does_not_fit_its_shape(fields):
    model = parse("", "y = Identity(stored)")
    model.graph.initializer.add(name="stored", data_type=TensorProto.INT64, **fields)
    assert alarms(check(model)) == ["invalid-tensor"]


def test_names_that_are_not_utf8_stay_distinct():
    model = parse("float[2] AAAA, float[3] BBBB", "[CCCC] y = Add(AAAA, BBBB)")
    data = (
        model.SerializeToString()
        .replace(b"AAAA", b"\xff\xfeab")
        .replace(b"BBBB", b"\xfe\xffab")
        .replace(b"CCCC", b"\x80ode")
    )
    assert [(f.rule, f.node) for f in check(data).errors] == [("broadcast", "\\x80ode")]


@pytest.mark.parametrize(
    "step",
    [
        "v{next} = Mul(v{i}, v{i})",
        "v{next} = Add(v{i}, v{i})",
        "a{i} = Div(v{i}, three)\n b{i} = Max(a{i}, m)\n c{i} = Mod(v{i}, b{i})\n v{next} = Add(c{i}, a{i})",
        "a{i} = Less(v{i}, m)\n b{i} = Sub(v{i}, three)\n c{i} = Mul(v{i}, m)\n v{next} = Where(a{i}, c{i}, b{i})",
        "a{i} = Sub(m, v{i})\n b{i} = Abs(a{i})\n v{next} = Min(b{i}, v{i})",
    ],
)
def test_shape_expressions_that_double_at_each_node(step):
    steps = "\n".join(step.format(i=i, next=i + 1) for i in range(150))
    body = f"n = Shape(x)\n m = Shape(z)\n v0 = Add(n, m)\n {steps}\n big = ConstantOfShape(v150)\n y = Add(big, x)"
    report = checked("float[N] x, float[M] z", body, "int64[1] three = {3}")
    assert len(report.tensors["y"].shape) == 1
    assert "internal-error" not in alarms(report)


def test_functions_that_double_and_never_repeat_are_refused():
    functions = '<domain: "local", opset_import: ["" : 21]>\nF0 (a) => (b) { b = NonZero(a) }\n'
    for level in range(1, 40):
        calls = f"c = local.F{level - 1}(a)\n b = local.F{level - 1}(a)"
        functions += f'<domain: "local", opset_import: ["" : 21{LOCAL}]>\nF{level} (a) => (b) {{ {calls} }}\n'
    (finding,) = checked("float[N] x", "y = local.F39(x)", functions=functions, imports=LOCAL).findings
    assert (finding.rule, "expand to more than" in finding.message) == ("unreadable", True)


def nested(op, depth):
    model = parse("float[2] x, bool flag, int64 n", "y = Relu(x)")
    graph = model.graph
    for level in range(depth):
        node = graph.node[0]
        node.CopyFrom(helper.make_node(op, ["flag"] if op == "If" else ["n", "flag"], node.output))
        if op == "If":
            node.attribute.append(helper.make_attribute("else_branch", parse("", "z = Relu(x)", outputs="z").graph))
        graph = node.attribute.add(name="then_branch" if op == "If" else "body", type=5).g
        graph.node.append(helper.make_node("Relu", ["x"], [f"y{level}"]))
        for name in [f"i{level}", f"go{level}"] * (op == "Loop"):
            graph.input.add(name=name)
        for name in [f"go{level}"] * (op == "Loop") + [f"y{level}"]:
            graph.output.add(name=name)
    return model


def test_deep_subgraphs():
    assert shape(check(nested("If", 25), shapes=True)) == "2"
    assert "nested more than 32 deep" in check(nested("If", 40)).errors[0].message


def test_loops_nested_past_what_can_be_followed_are_refused():
    assert alarms(check(nested("Loop", 3))) == []
    assert alarms(check(nested("Loop", 20))) == ["unreadable"]


def test_a_rank_past_the_limit_is_refused():
    assert "the limit is 64" in checked(f"float[{','.join('1' * 65)}] x", "y = Relu(x)").errors[0].message
