"""gkcheck's own JSON graph: what it reads, what it refuses, and its schema."""

import json
from pathlib import Path

import jsonschema
import pytest
from support.models import alarms, shape

from gkcheck.checker import check
from gkcheck.checker.readers.detect import read
from gkcheck.checker.readers.native import graph as json_graph
from gkcheck.checker.readers.native import tensors as json_tensors

SCHEMA = json.loads((Path(__file__).parents[3] / "docs" / "graph.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
X = {"dtype": "float32", "shape": ["N", 6]}
# A graph as the first release documented it. It must never need an edit.
STORED = """{"dialect": "ge",
 "inputs": {"x": {"dtype": "float16", "shape": [-1, 3, 8, 8], "format": "NCHW",
                  "range": [[1, 8], [3, 3], [8, 8], [8, 8]]}},
 "constants": {"target": {"dtype": "int64", "value": [-1, 192]}},
 "nodes": [{"name": "flatten", "op": "Reshape", "inputs": ["x", "target"], "outputs": ["y"], "attrs": {}}],
 "outputs": ["y"]}"""


def node(op="Relu", inputs=("x",), outputs=("y",), **attributes):
    return {"op": op, "inputs": inputs, "outputs": outputs, "attrs": attributes}


def graph(*nodes, x=X, k=None, **more):
    document = {"dialect": "onnx", "opset": 21, "inputs": {"x": x}, "nodes": nodes or [node()], "outputs": ["y"]}
    document |= ({"constants": {"k": k}} if k else {}) | more
    return json.loads(json.dumps({key: value for key, value in document.items() if value is not ...}))


def checked(document):
    return check((document if isinstance(document, str) else json.dumps(document)).encode(), shapes=True)


def refusal(document):
    (finding,) = checked(document).findings
    assert finding.rule == "unreadable"
    return finding.message


def branch(op):
    return {"nodes": [node(op, outputs=["inner"])], "outputs": ["inner"]}


LOOP_BODY = {"inputs": ["i", "go", "v"], "nodes": [node("Neg", ["v"], ["w"])], "outputs": ["go", "w"]}
SOUND = {
    "header": (graph(**{"$schema": "graph.schema.json", "version": 1, "name": "g"}), "N,6"),
    "each kind of dim": (graph(x=X | {"shape": [0, 2.0, "3", "n", -1, None]}), "0,2,3,n,x[4],x[5]"),
    "scalar": (graph(x=X | {"shape": []}), ""),
    "unknown rank": (graph(x=X | {"shape": [-2]}), "*"),
    "lone names": (graph(node(inputs="x", outputs="y")), "N,6"),
    "omitted input": (graph(node("Clip", ["x", None, "k"]), k={"dtype": "float32", "value": 6}), "N,6"),
    "int for a float": (graph(node("LeakyRelu", alpha=1)), "N,6"),
    "whole float for an int": (graph(node("Flatten", axis=0.0)), "1,6*N"),
    "bool for an int, and one for a list": (graph(node("ReduceMax", axes=1, keepdims=False), opset=13), "N"),
    "whole float without a schema": (graph(node("ReduceSum", axis=[1.0]), dialect="mindspore", opset=...), "N"),
    "weight": (graph(node("MatMul", ["x", "k"]), k={"dtype": "float32", "shape": [6, 4]}), "N,4"),
    "nested value": (graph(node("Gather", ["x", "k"], axis=1), k={"dtype": "int32", "value": [[0], [5]]}), "N,2,1"),
    "flat value": (graph(node("Identity", ["k"]), k={"dtype": "bool", "shape": [2, 1], "value": [True, 0]}), "2,1"),
    "strings": (graph(node("Identity", ["k"]), k={"dtype": "string", "value": ["a", "b"]}), "2"),
    "tensor attribute": (
        graph(node("Constant", [], ["s"], value={"dtype": "int64", "value": [-1, 2]}), node("Reshape", ["x", "s"])),
        "3*N,2",
    ),
    "declared output": (graph(outputs={"y": X}), "N,6"),
    "custom operator": (graph(node("Mine") | {"domain": "my.ops"}, outputs={"y": {"shape": ["N", 9]}}), "N,9"),
    "another domain": (
        graph(node("FastGelu") | {"domain": "com.microsoft"}, opset={"ai.onnx": 17, "com.microsoft": 1}),
        "N,6",
    ),
    "subgraphs": (
        graph(node("If", ["k"], then_branch=branch("Abs"), else_branch=branch("Neg")), k={"dtype": "bool", "value": 1}),
        "N,6",
    ),
    "subgraph inputs": (graph(node("Loop", ["k", "", "x"], body=LOOP_BODY), k={"dtype": "int64", "value": 3}), "N,6"),
    "[] is [1] to MindSpore": (
        graph(node("ReduceSum"), dialect="mindspore", opset=..., outputs={"y": {"shape": [1]}}),
        "",
    ),
}
# The schema refuses these too.
MISSHAPEN = {
    "`version` is 2, but this release of gkcheck reads version 1": graph(version=2),
    '`dialect` is "onxx": did you mean `onnx`?': graph(dialect="onxx"),
    "`dialect` is missing": graph(dialect=...),
    "`opset` is missing": graph(opset=...),
    "`opset` belongs to the onnx dialect": graph(dialect="ge"),
    "`nodes[0].domain` belongs to the onnx dialect": graph(node() | {"domain": "a"}, dialect="ge", opset=...),
    "`outputs` is missing": graph(outputs=...),
    'the top level has an unknown key "constant": did you mean `constants`?': graph(constant={}),
    "`inputs` must be an object such as": graph(inputs=["x"]),
    "`inputs.x.shape` is missing": graph(x={"dtype": "float32"}),
    '`inputs.x` has an unknown key "ranges": did you mean `range`?': graph(x=X | {"ranges": []}),
    '`inputs.x.dtype` is "flaot32", which is no dtype: did you mean `float32`?': graph(x=X | {"dtype": "flaot32"}),
    '`inputs.x.dtype` is "int", which is no dtype: write one such as': graph(x=X | {"dtype": "int"}),
    '`inputs.x.format` is "NHCW", which is no format': graph(x=X | {"format": "NHCW"}),
    "`inputs.x.shape[1]` must be a size, a name or -1, but is -2": graph(x=X | {"shape": [1, -2]}),
    "`inputs.x.shape[0]` must be a size, a name or -1, but is true": graph(x=X | {"shape": [True]}),
    "`inputs.x.shape` has rank 65, and the limit is 64": graph(x=X | {"shape": [1] * 65}),
    "`inputs.x.range[0]` must be a pair": graph(x=X | {"range": [1, 8]}),
    '`inputs."a/b"` must be an object, but is a list': graph(inputs={"a/b": [1]}),
    '`constants.k` needs a "value", or a "shape"': graph(k={"dtype": "int64"}),
    "`constants.k.dtype` is missing": graph(k={"value": 1}),
    "`constants.k.shape` must hold sizes only": graph(k={"dtype": "int64", "shape": [-1]}),
    "`nodes[0].op` is missing": graph({"inputs": ["x"], "outputs": ["y"]}),
    '`nodes[1]` has an unknown key "attr": did you mean `attrs`?': graph(node(), node() | {"attr": {}}),
    "`nodes[2].inputs[0]` must be a tensor's name, but is 7": graph(node(), node(), node(inputs=[7])),
    "`nodes[1].attrs` must be an object, but is a list": graph(node(), node() | {"attrs": []}),
    "`nodes[0].attrs.body.nodes[0]` must be an object": graph(node("Loop", body={"nodes": [1], "outputs": []})),
}
# These have the right form, so only the reader can refuse them.
CONTRADICTORY = {
    "`inputs.x.range` needs one [low, high] pair for each dim": graph(x=X | {"range": [[1, 8]]}),
    "`inputs.x.range[0]` runs downward": graph(x=X | {"range": [[8, 1], [6, 6]]}),
    "`inputs.x.range[1]` is [1, 5], but the dim is 6": graph(x=X | {"range": [[1, 8], [1, 5]]}),
    "`inputs.x.range[1]` has no size in common": graph(x=X | {"shape": ["N", "N"], "range": [[1, 2], [3, 4]]}),
    "`inputs.x.format` is NCHW, which has 4 axes": graph(x=X | {"format": "NCHW"}),
    "`inputs.x.shape` has more elements than 64 bits": graph(x=X | {"shape": [2**40] * 2}),
    "`constants.k.value[1]` must be a list of 2": graph(k={"dtype": "int64", "value": [[1, 2], [3]]}),
    "`constants.k.value[1]` is a list, which int64": graph(k={"dtype": "int64", "value": [1, [2]]}),
    "`constants.k.value[0][1]` is 1.5, which int64 cannot hold": graph(k={"dtype": "int64", "value": [[1, 1.5]]}),
    "`constants.k.value` is 300, which uint8 cannot hold": graph(k={"dtype": "uint8", "value": 300}),
    "`constants.k.value` has shape [2], which does not fit": graph(k={"dtype": "int8", "shape": [3], "value": [1, 2]}),
    '`nodes[0].attrs.to` is "float61", which is no dtype': graph(node("Cast", to="float61")),
    "`opset` has no version for ai.onnx": graph(opset={"com.microsoft": 1}),
}


@pytest.mark.parametrize("case", SOUND)
def test_sound_graph(case):
    document, expected = SOUND[case]
    report = checked(document)
    assert (alarms(report), shape(report)) == ([], expected)
    VALIDATOR.validate(document)


@pytest.mark.parametrize("message", [*MISSHAPEN, *CONTRADICTORY])
def test_a_mistake_is_refused_with_its_path(message):
    document = (MISSHAPEN | CONTRADICTORY)[message]
    assert refusal(document).startswith(message)
    assert VALIDATOR.is_valid(document) == (message in CONTRADICTORY)


def test_the_schema_has_the_readers_keys_and_names():
    VALIDATOR.check_schema(SCHEMA)
    parts = SCHEMA["$defs"]
    assert set(SCHEMA["properties"]) == set(json_graph.DOCUMENT_KEYS)
    assert set(parts["subgraph"]["properties"]) == set(json_graph.GRAPH_KEYS)
    assert set(parts["node"]["properties"]) == set(json_graph.NODE_KEYS)
    assert set(parts["type"]["properties"]) == set(json_tensors.TYPE_KEYS)
    assert set(parts["constant"]["properties"]) == set(json_tensors.CONSTANT_KEYS)
    assert set(parts["elementType"]["enum"]) == set(json_tensors.DTYPES)
    assert set(parts["format"]["enum"]) == set(json_tensors.FORMATS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stored_graph_opens(encoding):
    report = check(STORED.replace("\n", "\r\n").encode(encoding), shapes=True)
    assert (report.findings, report.tensors["y"].range) == ((), ((1, 8), (192, 192)))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *[(name, "float32") for name in ("float", "FLOAT", "tensor(float)", "DT_FLOAT", "Float32", "fp32")],
        *[("DOUBLE", "float64"), ("half", "float16"), ("DT_BF16", "bfloat16"), ("FLOAT8E4M3FN", "float8_e4m3fn")],
    ],
)
def test_dtype_names(name, dtype):
    tensors = checked(graph(node("Cast", to=name), x=X | {"dtype": name})).tensors
    assert tensors["x"].dtype == tensors["y"].dtype == dtype


def test_ge_takes_a_dtype_by_name():
    assert checked(graph(node("Cast", dst_type="DT_INT8"), dialect="ge", opset=...)).tensors["y"].dtype == "int8"


def test_a_scale_is_rounded_as_its_dtype_stores_it():
    scales = {"dtype": "float32", "value": [1, 0.1]}
    text = json.dumps(graph(k=scales)).encode()
    assert read(text).graph.constants["k"].values == (1.0, 0.10000000149011612)


def test_a_named_dim_has_its_range_everywhere():
    report = checked(graph(inputs={"x": X, "z": X | {"range": [[2, 8], [6, 6]]}}))
    assert report.tensors["y"].range[0] == (2, 8)


@pytest.mark.parametrize(
    ("document", "rule", "hint"),
    [
        (graph(node("Reul")), "unknown-operator", "did you mean `Relu`?"),
        (graph(node("Softmax", axes=1)), "attribute-unknown", "did you mean `axis`?"),
        (graph(node("Reshap"), dialect="ge", opset=...), "unchecked-operator", "did you mean `Reshape`?"),
        (graph(outputs={"y": {"shape": ["N", 7]}}), "stale-shape", ""),
        (graph(opset=999), "unknown-opset", ""),
    ],
)
def test_findings(document, rule, hint):
    (finding,) = checked(document).findings
    assert finding.rule == rule
    assert hint in finding.hint


def test_equal_calls_are_one_object():
    settings = [{"axis": 1, "keepdims": 0}, {"keepdims": 0, "axis": 1}, {"axis": 1, "keepdims": 0}, {"axis": 0}]
    text = json.dumps(graph(*(node("ArgMax", **attributes) for attributes in settings)))
    first, *others = (item.call for item in read(text.encode()).graph.nodes)
    assert [call is first for call in others] == [True, True, False]


@pytest.mark.parametrize("sort_keys", [False, True])
def test_each_node_has_the_line_of_its_operator(sort_keys):
    branching = node("If", then_branch=branch("Abs"), else_branch=branch("Neg"))
    text = json.dumps(graph(node(), branching, node(), node("Exp")), indent=1, sort_keys=sort_keys)
    nodes = [item for part in read(text.encode()).graphs() for item in part.nodes]
    assert len({item.line for item in nodes}) == 6
    assert all(f'"{item.call.name}"' in text.splitlines()[item.line - 1] for item in nodes)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"dtype": "int64"', '"dtype": "int64", "dtype": "int32"', '`constants.target` has the key "dtype" twice'),
        ('"attrs": {}', '"attrs": {"a": 1, "a": 1}', '`nodes[0].attrs` has the key "a" twice'),
        ("192]", "192,]", "line 4, column 62: JSON allows no comma before a closing bracket"),
        ('"ge",', '"ge", // Ascend', "line 1, column 19: JSON has no comments"),
        ('{"dialect"', '/* A graph. */ {"dialect"', "line 1, column 1: JSON has no comments"),
        ('"ge"', "'ge'", "JSON takes only straight double quotes"),
        ('"nodes"', "nodes", "a key needs double quotes"),
        ("{}", '{"a": True}', "as true, false and null"),
        (' "outputs": ["y"]}', "", "the JSON is cut short"),
        ("192", "9" * 5000, "thousands of digits"),
        ("192", "[" * 100_000 + "]" * 100_000, "nested too deeply"),
        ("[-1, 192]", "[" * 70 + "]" * 70, "`constants.target.value` is nested more than 64 deep"),
        ("{}", '{"a": ' + "[" * 70 + "]" * 70 + "}", "`nodes[0].attrs.a` is nested more than 32 deep"),
    ],
    ids=lambda text: text[:20],
)
def test_faulty_text(old, new, message):
    report = checked(STORED.replace(old, new))
    assert report.holds_graph
    assert message in report.findings[0].message


def test_deep_subgraphs_are_refused():
    body = branch("Abs")
    for _ in range(40):
        body = {"nodes": [node("Loop", body=body)], "outputs": []}
    assert refusal(graph(node("Loop", body=body))) == "`nodes[0]` has subgraphs nested more than 32 deep"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('{"name": "app", "version": "1.0.0", "dependencies": {}}', "a package manifest"),
        ('{"blockDim": 1, "kernelName": "Fused_Add"}', "a compiled kernel"),
        ('{"session_and_graph_id_0_0": {"graph_fusion": {}}}', "fusion passes"),
        ('{"dump": {"dump_path": "."}}', "an AscendCL configuration"),
        ('{"nodes": [{"op": "null", "inputs": []}], "arg_nodes": [0]}', "MXNet"),
        (json.dumps(SCHEMA), "a JSON Schema"),
        ('{"dialect": "postgres"}', "JSON, but no graph"),
        ('{"nodes": [{"id": 1}], "links": []}', "JSON, but no graph"),
        ("{}", "JSON, but no graph"),
        ('{\n// Strict.\n"compilerOptions": {}}', "JSON has no comments"),
    ],
    ids=lambda text: text[:20],
)
def test_other_json_holds_no_graph(text, kind):
    report = checked(text)
    assert not report.holds_graph
    assert kind in report.findings[0].message
