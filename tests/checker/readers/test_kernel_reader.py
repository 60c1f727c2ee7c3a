"""Graph-kernel files: their forms, their descriptors, and mistakes in them."""

import pytest
from support.mindspore import checked, kernel, operator, single, tensor, typed
from support.models import alarms

SOUND = {
    "a scalar is [1]": ("ReduceSum", ["[2,3]"], "[1]", None, {"axis": [0, 1]}),
    "axis of version 2": ("ReduceSum", ["[2,3]", ("int64[2]", [0, 1])], "[1,1]", 2, {"keep_dims": True}),
    "lone axis of version 2": ("ReduceSum", ["[2,3]", ("int64[1]", 1)], "[2]", 2, {}),
    "shape of version 2": ("BroadcastTo", ["[1]", ("int64[2]", [4, 2])], "[4,2]", 2, {}),
    "type id of version 2": ("Cast", ["[2]", ("int64[1]", 42)], "float16[2]", 2, {}),
    "complex id of another release": ("Cast", ["[2]", ("int64[1]", 52)], "complex64[2]", 2, {}),
    "garbage in an empty list": ("Reshape", ["[1]", ("int64[0]", 187666230105952)], "[1]", 2, {}),
    "no target but the output": ("Reshape", ["[6]"], "[1,2,3,1] NHWC", None, {}),
    "infinity written as null": ("Maximum", ["[2]", ("[1]", None)], "[2]", None, {}),
    "mask for a bool": ("Greater", ["float16[2]", "float16[2]"], "float16[2]", None, {}),
    "mask as a condition": ("Select", ["float16[2]", "[2]", "[2]"], "[2]", None, {}),
    "format of a Transpose": ("Transpose", ["[1,3,4,5]"], "[1,4,5,3] NHWC", None, {"perm": [0, 2, 3, 1]}),
    "scalar index": ("Gather", ["[4,8]", "int32[1]"], "[8]", 1, {"axis": 0}),
    "one index": ("Gather", ["[4,8]", "int32[1]"], "[1,8]", 1, {"axis": 0}),
    "scalar to OneHot": ("OneHot", ["int32[1]", ("[1]", 1.0), ("[1]", 0.0)], "[5]", 1, {"depth": 5}),
    "a broadcast that is declared": ("Sub", ["[8,1]", "[8]"], "[8,8]", None, {}),
    "from NZ": ("TransData", ["[2,3,16,16] NZ"], "[40,20]", None, {"src_format": "FRACTAL_NZ", "dst_format": "NCHW"}),
    "symbols": ("Mul", ["[s1,8]", "[s1,1]"], "[s1,8]", 2, {}),
    "hints of any type": ("Abs", ["[2]"], "[2]", None, {"a": {"b": 1}, "c": None, "d": [["x", None]]}),
}
FAULTY = {
    "shape": ("Add", ["[2,3]", "[3]"], "[2,4]", None, {}, "descriptor-mismatch"),
    "rank": ("Abs", ["[2,3]"], "[6]", None, {}, "descriptor-mismatch"),
    "dtype": ("Cast", ["[2]", ("int64[1]", 42)], "int32[2]", 2, {}, "descriptor-mismatch"),
    "format": ("Abs", ["[2,3,16,16] NZ"], "[2,3,16,16]", None, {}, "descriptor-mismatch"),
    "mask of a third dtype": ("Less", ["[2]", "[2]"], "int32[2]", None, {}, "descriptor-mismatch"),
    "mask in version 2": ("Select", ["[2]", "[2]", "[2]"], "[2]", 2, {}, "dtype-unsupported"),
    "the rule's fault alone": ("Add", ["[2,3]", "[4]"], "[2,5]", None, {}, "broadcast"),
    "implied target": ("Reshape", ["[6]"], "[7]", None, {}, "reshape-size"),
    "from NZ": (
        *("TransData", ["[2,3,16,16] NZ"], "[40,40]", None),
        *({"src_format": "FRACTAL_NZ", "dst_format": "NCHW"}, "storage-shape"),
    ),
}


@pytest.mark.parametrize("case", SOUND)
def test_sound_kernel(case):
    op, inputs, output, version, attributes = SOUND[case]
    report = single(op, inputs, output, version, **attributes)
    assert (report.findings, typed(report), report.coverage.checked) == ((), output, 1)


@pytest.mark.parametrize("case", FAULTY)
def test_faulty_kernel(case):
    op, inputs, output, version, attributes, rule = FAULTY[case]
    assert alarms(single(op, inputs, output, version, **attributes)) == [rule]


def chain(x="[2,3]", a="[2,3]", use_of_a="[2,3]"):
    """`a = Abs(x)`, then `b = Neg(a)` and `y = Add(a, b)`."""
    used, b = tensor("a", use_of_a), tensor("b", use_of_a)
    return kernel(
        operator("Abs", [tensor("x", x)], tensor("a", a)),
        operator("Neg", [used], b),
        operator("Add", [used, b], tensor("y", use_of_a)),
    )


def errors(document):
    return [(finding.node, finding.message) for finding in checked(document).errors]


def test_a_stale_output_has_no_echo():
    assert errors(chain(a="[2,4]")) == [
        ("a", "the output is declared as float32[2, 4], but the operator makes float32[2, 3]")
    ]
    assert [node for node, _ in errors(chain(x="[2,4]"))] == ["a"]


@pytest.mark.parametrize("use", ["[3,2]", "[6]", "float16[2,3]", "[2,3] NHWC"])
def test_uses_that_differ_from_the_producer_are_reported_once(use):
    ((node, message),) = errors(chain(use_of_a=use))
    assert (node, message[:28]) == ("b", "input 0 is described here as")


@pytest.mark.parametrize(("made", "used"), [("[]", "[1]"), ("[1]", "[]"), ("[2,3] NCHW", "[2,3]"), ("[2]", "[2] NCHW")])
def test_descriptions_that_mean_the_same(made, used):
    assert checked(chain(made, made, used)).findings == ()


def test_a_fault_hides_no_later_one():
    document = chain(x="[2,4]")
    document["op_desc"].append(operator("ReduceSum", [tensor("y", "[2,3]")], tensor("z", "[2]"), axis=5))
    assert [node for node, _ in errors(document)] == ["a", "z"]


def test_the_kernels_own_descriptors_are_checked():
    document = chain()
    document["output_desc"] = [tensor("y", "[2,9]"), tensor("x", "int32[2,3]")]
    assert sorted(message for _, message in errors(document)) == [
        "`x` enters the kernel as float32[2, 3], but leaves it as int32[2, 3]",
        "the kernel's output is declared as float32[2, 9], but the operator makes float32[2, 3]",
    ]


def test_a_tensor_without_a_producer():
    assert alarms(checked(chain() | {"input_desc": None})) == ["undefined-tensor"]


def test_old_files_have_no_format():
    document = chain()
    del document["input_desc"][0][0]["format"], document["op_desc"][1]["output_desc"][0]["format"]
    assert checked(document).findings == ()


@pytest.mark.parametrize("nothing", [None, [], {}])
def test_no_attributes(nothing):
    document = chain()
    document["op_desc"][0]["attr"] = nothing
    assert checked(document).findings == ()


def test_a_variadic_parameter_is_flattened():
    document = kernel(operator("Concat", [tensor("a", "[2]"), tensor("b", "[3]")], tensor("y", "[5]"), axis=0))
    document["op_desc"][0]["input_desc"] = [[tensor("a", "[2]"), tensor("b", "[3]")]]
    assert checked(document).findings == ()


def test_each_inline_constant_keeps_its_own_value():
    x = tensor("x", "[2,3]")
    sums = [operator("ReduceSum", [x, tensor("k", "int64[1]", value=i)], tensor(f"y{i}", f"[{3 - i}]")) for i in (0, 1)]
    assert checked(kernel(*sums, version=2)).findings == ()


@pytest.mark.parametrize(("output", "expected"), [("[2]", []), ("[3]", ["descriptor-mismatch"])])
def test_a_kernel_that_is_one_operator(output, expected):
    document = operator("Abs", [tensor("x", "[2]")], tensor("y", output)) | {"composite": False, "op": "Abs_1"}
    assert alarms(checked(document)) == expected


def test_custom_is_as_declared_and_its_source_is_only_text(tmp_path):
    source = f"open({str(tmp_path / 'ran')!r}, 'w')"
    report = single("Custom", ["[4]"], "int32[9]", func_source_str=source)
    assert (typed(report), alarms(report), report.coverage.unchecked) == ("int32[9]", [], 1)
    assert not list(tmp_path.iterdir())


def test_an_input_that_a_later_release_added_leaves_the_node_unchecked():
    report = single("Abs", ["[4]", ("int64[1]", 0)], "[4]", 2)
    assert (typed(report), alarms(report), report.coverage.unchecked) == ("[4]", [], 1)


def test_a_dynamic_reshape_writes_minus_one_for_each_unknown_size():
    report = single("Reshape", ["[s1,s2,8]"], "[s1,s2,2,4]", shape=[-1, -1, 2, 4])
    assert (alarms(report), report.tensors["y"].shape[2:]) == ([], (2, 4))


def test_symbols_can_be_pinned_and_are_held_to():
    document = kernel(operator("Transpose", [tensor("x", "[s1,s2]")], tensor("y", "[s1,s2]"), perm=[1, 0]))
    assert checked(document, dims={"s1": 4, "s2": 4}).passed
    assert alarms(checked(document, dims={"s1": 4, "s2": 5})) == ["descriptor-mismatch"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shape": "2x3"}, '.shape` must be a list, but is "2x3"'),
        ({"shape": [2, -3]}, ".shape[1]` must be a size"),
        ({"shape": [2, "n"]}, '.shape[1]` must be a size or -1, but is "n"'),
        ({"shape": [2**40, 2**40]}, ".shape` has more elements than 64 bits can count"),
        ({"shape": [1] * 65}, ".shape` has rank 65, and the limit is 64"),
        ({"tensor_name": None}, ".tensor_name` is missing"),
        ({"data_type": 43}, ".data_type` must be a string, but is 43"),
        ({"symbolic_shape": ["s1"]}, ".symbolic_shape` has 1 entries, but the shape has 2"),
        ({"data_type": "int64", "value": [1, 2]}, ".value` has shape [2], which does not fit the stated [2, 3]"),
    ],
)
def test_a_mistyped_tensor_is_refused_with_its_path(change, message):
    document = chain()
    document["op_desc"][2]["input_desc"][1][0].update(change)
    (finding,) = checked(document).findings
    assert finding.rule == "unreadable"
    assert finding.message.startswith(f"`op_desc[2].input_desc[1][0]{message}")
