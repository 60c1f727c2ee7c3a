"""Damaged GE files get one line that names the cause, and odd ones never make a rule raise."""

import copy
import json
import random

import pytest
from support.ge import as_binary, as_text, const, data, desc, model, model_report, op_def
from support.ge_samples import AXIS, DYNAMIC, FIVE_D, branch, single, small_model, tensor
from support.models import alarms


def nested_tensor(depth):
    described = desc()
    for _ in range(depth):
        described = desc(inner={"t": {"desc": described}})
    return model(data("x", described))


def nested_calls(depth):
    calls = [[op_def("call", "PartitionedCall", subgraphs=[f"g{level}"])] for level in range(depth)]
    return model(*calls[0], subgraphs={f"g{level}": body for level, body in enumerate(calls[1:])})


def ops(*given):
    return {"graph": [{"op": list(given)}]}


RELU = {"name": "y", "type": "Relu"}
RECURSIVE = [op_def("call", "PartitionedCall", subgraphs=["f"])]
UNREADABLE = {
    "`graph[0].op` must be a list, but is 3": {"graph": [{"op": 3}]},
    "`graph[0].op[0].name` must be a string, but is 1": ops({"name": 1}),
    "`graph[0].op[0].output_desc[0].shape.dim[1]` must be an integer": ops(RELU | {"output_desc": [desc([1, "2"])]}),
    # Python holds true equal to 1, so this port must not pass as a repeat of the first.
    "`graph[0].op[0].output_desc[1].shape.dim[0]` must be": ops(RELU | {"output_desc": [desc([1]), desc([True])]}),
    "`[0].output_desc[0].shape[0]` must be an integer": single("Relu", [tensor([1])], [tensor([True])]),
    '`[0].output_desc[0]` has the key "shape" twice': (
        b'[{"op": "Relu", "input_desc": [{"shape": [1]}], "output_desc": [{"shape": [2], "shape": [1]}]}]'
    ),
    "does not fit in 64 bits": ops(RELU | {"output_desc": [desc([2**70])]}),
    "has no type": ops({"name": "y"}),
    "no `producer:index`": ops(RELU | {"input": ["x"]}),
    "has no operators": ops(),
    "rank 65": model(data("x", desc([1] * 65))),
    "attributes are nested": as_binary(nested_tensor(40)),
    "subgraphs are nested": nested_calls(40),
    "or to itself": model(*RECURSIVE, subgraphs={"f": RECURSIVE}),
    "not a valid GE dump": as_text(small_model()).encode()[:-40],
    "nested too deeply": b"graph { op { " + b"a { " * 5000,
    "`[0].input_desc[0].shape` must be a list": single("Relu", [tensor(3)], []),
    "`[0].attr[0].value[0]` must be an integer": single("Relu", [tensor([1])], [], axes=("list_int", ["1"])),
    "`[1].op` is missing": [*single("Relu", [tensor([1])], []), {}],
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_unreadable(cause):
    report = model_report(UNREADABLE[cause])
    (finding,) = report.findings
    assert (finding.rule, report.holds_graph) == ("unreadable", True)
    assert cause in finding.message
    assert "\n" not in finding.message


@pytest.mark.parametrize(
    ("document", "seems"),
    [
        ([], "a JSON list"),
        ([1, "two"], "a JSON list"),
        ([{"op": "Add", "input_desc": [{"name": "x", "type": ["fp16"], "format": ["ND"]}]}], "operator definitions"),
        (single("Add", [tensor([2], ["float16", "int32"])], []), "test cases"),
        ({"graph": [{"id": 1}]}, "`graph` list"),
    ],
)
def test_a_look_alike_holds_no_graph(document, seems):
    report = model_report(document)
    assert not report.holds_graph
    assert seems in report.findings[0].message


def test_data_shorter_than_its_shape():
    short = op_def("c", "Const", value={"t": {"desc": desc([3], "DT_INT32"), "data": "\1\0\0\0"}})
    assert alarms(model_report(as_binary(model(short)))) == ["invalid-tensor"]


@pytest.mark.parametrize("encode", [lambda document: document, as_binary])
def test_operators_that_are_written_alike_are_each_held_to_their_own_producer(encode):
    ports = {"type": "Relu", "input_desc": [desc([2])], "output_desc": [desc([2])]}
    readers = [ports | {"name": f"after_{name}", "input": [f"{name}:0"]} for name in "ab"]
    report = model_report(encode(model(data("a", desc([2])), data("b", desc([3])), *readers)))
    assert [(finding.rule, finding.node) for finding in report.findings] == [("stale-shape", "after_b")]


def test_a_name_that_is_no_utf8():
    assert "\\xff:0" in model_report(as_binary(model(const("\xff", 1)))).tensors


def test_a_truncated_air_file_never_passes():
    whole = as_binary(small_model())
    for end in range(10, len(whole), 37):
        assert alarms(model_report(whole[:end])) == ["unreadable"]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def assert_no_rule_raised(report):
    assert [finding.message for finding in report.findings if finding.rule == "internal-error"] == []


ODD = [
    None,
    True,
    -3,
    -2,
    -1,
    0,
    1,
    5,
    2**62,
    1.5,
    "",
    "x:0",
    "NCHW",
    "FRACTAL_Z",
    "\ud800",
    [],
    [0],
    [[]],
    {},
    {"i": 1},
]
ROUNDS = 250


def test_mutated_json():
    rng = random.Random(0)
    control = model(data("x", FIVE_D), op_def("y", "If", "x:0 x:0", subgraphs="ab"), memory_size=1)
    control["graph"] += [{"name": name, "op": branch(1)} for name in "ab"]
    listed = single("ReduceSum", [DYNAMIC, AXIS], [tensor([8])], keep_dims=("bool", False))
    for original in (small_model(), control, listed) * ROUNDS:
        document = json.loads(json.dumps(original))
        for holder, key in rng.sample(list(places(document)), 2):
            holder[key] = copy.deepcopy(rng.choice(ODD))
        assert_no_rule_raised(model_report(document))


def test_mutated_air():
    rng, whole = random.Random(0), as_binary(small_model())
    for _ in range(ROUNDS):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        assert_no_rule_raised(model_report(bytes(damaged)))
