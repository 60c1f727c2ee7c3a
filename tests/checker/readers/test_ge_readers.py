"""GE models as JSON, as a text dump and as .air, and what their descriptors are held to."""

import json
import tracemalloc

import pytest
from support.ge import (
    as_binary,
    as_text,
    blocked,
    compiled,
    const,
    data,
    desc,
    model,
    model_report,
    net_output,
    op_def,
    outcome,
)
from support.ge_samples import AXIS, CONV, DYNAMIC, FIVE_D, OMITTED, branch, single, small_model, tensor
from support.models import alarms

from gkcheck.checker import check


def three_forms(document):
    escaped = json.dumps(document).replace("\\u00ff", "\\\\377").replace("\\u0000", "\\\\000")
    return [escaped.encode(), as_text(document).encode(), as_binary(document)]


@pytest.mark.parametrize(("target", "expected"), [((-1, 96), "float16[x[0],96]"), ((7, 7), "reshape-size")])
def test_the_three_forms_give_one_report(target, expected):
    reports = [model_report(form) for form in three_forms(small_model(target))]
    summaries = [(r.tensors, r.coverage, [finding._replace(line=None) for finding in r.findings]) for r in reports]
    assert summaries[0] == summaries[1] == summaries[2]
    assert outcome(reports[0], "cast:0") == expected
    assert reports[0].tensors["conv:0"].range[0] == (1, 8)


def test_a_dump_gives_the_line_of_a_fault():
    text = as_text(small_model((7, 7)))
    assert 'name: "flat"' in text.splitlines()[model_report(text.encode()).findings[0].line]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_dump_as_windows_saves_it(encoding):
    text = as_text(small_model()).replace("\n", "\r\n")
    assert outcome(model_report(text.encode(encoding)), "conv:0") == "[x[0],6,4,4]"


def test_a_bare_graph_with_fields_and_dtypes_of_a_later_release():
    graph = small_model()["graph"][0]
    graph["op"].append(data("new", {**desc([2], "DT_FLOAT3"), "attr_groups": {"size": 1}}))
    report = model_report(as_text(graph).encode())
    assert (outcome(report, "conv:0"), outcome(report, "new:0")) == ("[x[0],6,4,4]", "None[2]")


def test_an_input_shape_goes_by_the_name_of_its_data_node():
    report = model_report(as_binary(small_model()), input_shapes={"x": [2, 3, 4, 4]})
    assert outcome(report, "cast:0") == "float16[2,96]"


def test_an_empty_shape_that_torchair_describes_is_a_scalar():
    report = model_report(model(data("blank", desc()), data("scale", desc(_meta="Tensor(shape=torch.Size([])"))))
    assert (report.tensors["blank:0"].shape, outcome(report, "scale:0")) == (None, "[]")


def inferred_product(build=model):
    """Every descriptor has its shape at a batch of 1."""
    row, weights, result = desc([1, 4]), desc([4, 3]), desc([1, 3])
    return build(
        data("x", row),
        op_def("w", "Const", outs=[weights]),
        op_def("y", "BatchMatMul", "x:0 w:0", [row, weights], [result]),
        op_def("sizes", "Shape", "y:0", [result], [desc([2], "DT_INT32")]),
        op_def("z", "Fill", "sizes:0 one:0", [desc([2], "DT_INT32"), desc()], [desc([1, 3], "DT_INT32")]),
        const("one", 1),
        net_output("z:0", [desc([1, 3], "DT_INT32")]),
    )


@pytest.mark.parametrize(
    ("shape", "expected"),
    [([8, 4], "int32[8,3]"), (["n", -1], "int32[n,3]"), ([2, 8, 4], "int32[2,8,3]"), ([1, 5], "dim-mismatch")],
)
def test_an_input_shape_replaces_the_declared_one(shape, expected):
    assert outcome(model_report(inferred_product(), input_shapes={"x": shape}), "z:0") == expected


def test_a_replaced_size_is_not_said_to_be_dynamic():
    (finding,) = model_report(inferred_product(), input_shapes={"x": [1, 5]}).errors
    assert "dynamic" not in repr(finding)


def test_a_compiled_model_keeps_its_input_shapes():
    assert "input-shape" in alarms(model_report(inferred_product(compiled), input_shapes={"x": [8, 4]}))


def test_weights_are_not_read(tmp_path):
    weights = op_def("w", "Const", value={"t": {"desc": desc([4 << 20]), "data": "\0" * (16 << 20)}})
    (path := tmp_path / "big.air").write_bytes(as_binary(model(weights)))
    tracemalloc.start()
    report = check(path, shapes=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome(report, "w:0") == "[4194304]"
    assert peak < 8 << 20


def one_node(type, ins, outs, build=model, **attrs):
    sources = [data(f"x{i}", port) for i, port in enumerate(ins)]
    return model_report(build(*sources, op_def("y", type, [f"x{i}:0" for i in range(len(ins))], ins, outs, **attrs)))


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        (desc([2, 3]), "[2,3]"),
        (desc([-1, 3]), "[2,3]"),
        (desc([-2]), "[2,3]"),
        (desc(dtype="DT_INT8"), "[2,3]"),
        (desc([2, 4]), "descriptor-mismatch"),
        (desc([6]), "descriptor-mismatch"),
        (desc([2, 3], "DT_INT8"), "descriptor-mismatch"),
        (desc([2, -4]), "invalid-size"),
        (desc([2**40, 2**40]), "invalid-size"),
    ],
)
def test_a_declared_output(declared, expected):
    assert outcome(one_node("Relu", [desc([2, 3])], [declared]), "y:0") == expected


def test_a_wrong_output_has_no_echo():
    ops = op_def("a", "Relu", "x:0", outs=[desc([9])]), op_def("b", "Relu", "a:0", [desc([2])], [desc([2])])
    assert alarms(model_report(model(data("x", desc([2])), *ops))) == ["descriptor-mismatch"]


def test_a_stale_input_is_one_warning_and_the_producer_decides():
    ops = [op_def(name, "Relu", f"{source}:0", [desc([4])], [desc([4])]) for source, name in ("xa", "ab")]
    report = model_report(model(data("x", desc([2])), *ops))
    assert (alarms(report), report.tensors["b:0"].shape) == (["stale-shape"], (2,))


def test_a_custom_operator_keeps_its_declared_outputs():
    report = one_node("MyOp", [desc([2])], [desc([5, -1], "DT_INT8", shape_range=[[5, 5], [2, 9]])])
    assert (outcome(report, "y:0"), report.tensors["y:0"].range[1]) == ("int8[5,?]", (2, 9))
    assert report.coverage.unchecked == 1


def test_value_ranges_bound_a_target():
    report = one_node("Empty", [desc([2], "DT_INT32", value_range=[[1, 8], [3, 3]])], [desc()])
    assert report.tensors["y:0"].range == ((1, 8), (3, 3))


@pytest.mark.parametrize(
    ("described", "fits"),
    [
        (FIVE_D, True),
        (blocked([1, 3, 8, 8, 16], "NC1HWC0", [1, 20, 8, 8], "NCHW"), False),
        (blocked([1, 3, 8, 8, 8], "NC1HWC0", [1, 8, 8, 20], "NHWC"), True),
        (blocked([-1, 2, 8, 8, 16], "NC1HWC0", [-1, 20, 8, 8], "NCHW"), True),
        (blocked([5, 2, 1, 1, 16], "NC1HWC0", [5, 20], "NCHW", _infer_reshape_type="NC"), True),
        (blocked([18, 1, 16, 16], "FRACTAL_Z", [32, 1, 3, 3], "NCHW"), True),
        (blocked([18, 1, 16, 16], "FRACTAL_Z", [32, 1, 3, 3], "NCHW", format_for_int=4 | 32 << 8), True),
        (blocked([18, 1, 16, 16], "FRACTAL_Z", [32, 1, 3, 3], "NCHW", format_for_int=4 | 2 << 8), False),
        (blocked([2, 1, 16, 16], "FRACTAL_NZ", [20, 16], "ND"), False),
        (blocked([7, 1, 16, 16], "FRACTAL_NZ", [100], "ND"), True),
        (blocked([1, 7, 16, 16], "FRACTAL_NZ", [100], "ND"), True),
        (blocked([6, 1, 16, 16], "FRACTAL_NZ", [100], "ND"), False),
        (blocked([1, 8, 8, 3], "NHWC", [1, 3, 8, 8], "NCHW"), True),
        (blocked([1, 8, 8, 4], "NHWC", [1, 3, 8, 8], "NCHW"), False),
        (blocked([7, 7], "FRACTAL_ZN_LSTM", [3], "ND"), True),
        (desc([1, 2, 8, 8, 16], layout="NC1HWC0"), True),
    ],
)
def test_a_storage_shape(described, fits):
    assert alarms(one_node("Relu", [described], [described], compiled)) == ([] if fits else ["storage-shape"])


def test_a_compiled_convolution_is_held_to_its_attributes():
    ins = [FIVE_D, blocked([18, 2, 16, 16], "FRACTAL_Z", [20, 20, 3, 3], "NCHW")]
    assert one_node("Conv2D", ins, [FIVE_D], compiled, **CONV).coverage.unchecked == 0
    strided = one_node("Conv2D", ins, [FIVE_D], compiled, **CONV | {"strides": [1, 1, 2, 2]})
    assert alarms(strided) == ["descriptor-mismatch"]


@pytest.mark.parametrize(
    ("type", "ins", "attrs"),
    [
        ("Conv2D", [FIVE_D] * 2, {}),
        ("Conv2D", [FIVE_D] * 5, CONV),
        ("Relu", [desc([7])], {"fusion_scope": 3}),
        ("Relu", [desc([20, 64])], {}),
        ("ReduceSumD", [FIVE_D], {"axes": [1, 4]}),
    ],
)
def test_what_the_compiler_rewrote_is_unchecked(type, ins, attrs):
    report = one_node(type, ins, [FIVE_D], compiled, **attrs)
    assert (outcome(report, "y:0"), report.coverage.unchecked) == ("float16[1,20,8,8]", 1)


@pytest.mark.parametrize(("seen", "expected"), [([6], "[6]"), ([7], "stale-shape")])
def test_a_compiled_edge_may_stand_for_a_reshape(seen, expected):
    ops = data("x", desc([2, 3])), op_def("y", "Relu", "x:0", [desc(seen)], [desc(seen)])
    assert outcome(model_report(compiled(*ops)), "y:0") == expected


def test_a_port_without_a_name_of_its_own_is_no_sign_of_fusion():
    report = one_node("Relu", [FIVE_D], [FIVE_D], compiled, _input_name_key=["__input0"])
    assert (alarms(report), report.coverage.unchecked) == ([], 0)


def test_a_dump_without_descriptors_is_unchecked():
    ops = op_def("x", "Data", outs=[]), op_def("y", "Cast", "x:0", [], [])
    report = model_report(model(*ops))
    assert (alarms(report), report.coverage.checked) == ([], 0)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [("z:0", "undefined-tensor"), ("x:1", "undefined-tensor"), ("x:0 z:-1", "undefined-tensor"), ("y:0", "cycle")],
)
def test_wiring(inputs, expected):
    assert alarms(model_report(model(data("x", desc([2])), op_def("y", "Relu", inputs)))) == [expected]


def test_a_loop_of_merge_and_switch_is_no_cycle():
    ops = op_def("merge", "Merge", "x:0 next:0"), op_def("next", "NextIteration", "merge:0")
    assert outcome(model_report(model(data("x", desc([2])), *ops)), "merge:0") == "[*]"


@pytest.mark.parametrize(
    ("type", "inputs", "subgraphs", "expected"),
    [
        ("PartitionedCall", "x:0", [branch(0, "TileD", multiples=[2, 1])], "[4,3]"),
        ("PartitionedCall", "x:0", [branch(0, "Squeeze", axis=[0])], "squeeze-not-one"),
        ("Case", "flag:0 x:0", [branch(1), branch(1), branch(1)], "[2,3]"),
        ("Case", "zero:0 x:0", [branch(1, "TileD", multiples=[2, 1]), branch(1)], "[4,3]"),
        ("While", "x:0", [branch(0, "Size"), branch(0, "TileD", multiples=[2, 1])], "[?,3]"),
        ("While", "x:0", [branch(0, "Size"), branch(0)], "[2,3]"),
    ],
)
def test_subgraphs(type, inputs, subgraphs, expected):
    bodies = {f"g{index}": body for index, body in enumerate(subgraphs)}
    ops = data("x", desc([2, 3])), data("flag", desc([1], "DT_INT32")), const("zero", 0)
    for form in three_forms(model(*ops, op_def("y", type, inputs, subgraphs=bodies), subgraphs=bodies)):
        assert outcome(model_report(form), "y:0") == expected


def test_a_storage_shape_alone_is_unchecked():
    ports = [tensor([1, 1, 16, 16], format="FRACTAL_NZ")]
    report = model_report(single("MatMul", ports * 2, ports))
    assert (alarms(report), report.coverage.unchecked) == ([], 1)


def test_a_viewer_dump():
    def node(name, type, inputs, **attrs):
        held = [
            {"name": key, "type": 7, "ints": value} if isinstance(value, list) else {"name": key, "type": 3, "s": value}
            for key, value in attrs.items()
        ]
        return {"name": name, "op_type": f"ge:{type}", "input": inputs, "output": [f"{name}:0"], "attribute": held}

    def report(declared):
        port = {"output_desc_dtype:0": "DT_FLOAT16", "output_desc_layout:0": "ND"}
        ranges = {"output_desc_attr_shape_range:0_0": [1, 8], "output_desc_attr_shape_range:0_1": [3, 3]}
        x = node("x", "Data", [""], **port, **ranges, **{"output_desc_shape:0": [-1, 3]})
        y = node("y", "TransposeD", ["x:0"], perm=[1, 0], **port, **{"output_desc_shape:0": declared})
        return model_report(as_text({"producer_name": "GE", "graph": {"node": [x, y]}}).encode())

    assert report([3, -1]).tensors["y:0"].range == ((3, 3), (1, 8))
    assert alarms(report([4, -1])) == ["descriptor-mismatch"]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (single("Add", [tensor([2, 1], "HALF", "nd"), tensor([1, 3], "fp16")], [tensor([2, 3])]), "float16[2,3]"),
        (single("Add", [tensor([2]), tensor([3])], [tensor([3])]), "broadcast"),
        (single("Add", [tensor([2]), tensor([2])], [tensor([3])]), "descriptor-mismatch"),
        (single("Cast", [tensor([2])], [tensor([2], "int8")], dst_type=("data_type", "int8")), "int8[2]"),
        (single("Cast", [tensor([2])], [tensor([2], "int8")], dst_type=("int", 0)), "descriptor-mismatch"),
        (single("ArgMaxV2", [tensor([9]), AXIS], [tensor([1], "int32")]), "int32[]"),
        (single("MatMulV2", [DYNAMIC, tensor([8, 4]), OMITTED], [tensor([-1, 4])]), "float16[?,4]"),
        (single("MatMul", [tensor([4, -1]), tensor([8, 4])], [tensor([4, 4])]), "float16[4,4]"),
        (single("PadD", [tensor([2])], [tensor([5])], paddings=("list_list_int", [[1, 2]])), "float16[5]"),
        (single("Relu", [tensor([-1, 8], shape_range=[[1, 2], [8, 8]])], [DYNAMIC]), "invalid-size"),
        (single("Relu", [tensor([-2], shape_range=[[1, 2]])], [tensor([-2])]), "invalid-size"),
        (single("Relu", [tensor([-1], shape_range=[[5, 2]])], [tensor([-1])]), "invalid-size"),
        (single("Mine", [], [tensor([1, 9, 16, 16], format="FRACTAL_NZ", origin_shape=[16, 16])]), "storage-shape"),
        (single("Mine", [tensor([2])], [tensor([7])]), "float16[7]"),
    ],
)
def test_a_single_operator(document, expected):
    assert outcome(model_report(document), f"{document[0]['op']}_0:0") == expected


def test_a_list_may_start_with_a_compile_flag():
    flag = {"compile_flag": 1}
    assert alarms(model_report([flag, *single("Relu", [tensor([2])], [tensor([2])])])) == []
    assert alarms(model_report([flag, *single("Add", [tensor([2]), tensor([3])], [tensor([3])])])) == ["broadcast"]


def test_a_range_may_be_open_at_both_ends():
    ports = [tensor([-1, -1], shape_range=[[-1, -1], [2, 9]])]
    report = model_report(single("Relu", ports, ports))
    assert (alarms(report), report.tensors["Relu_0:0"].range[1]) == ([], (2, 9))


def test_an_excused_requirement_stays_open_with_its_reason():
    report = one_node("Squeeze", [desc([2, 1])], [desc([2], "DT_FLOAT16")], compiled, axis=[5])
    (note,) = report.findings
    assert (note.severity, outcome(report, "y:0")) == ("note", "float16[2]")
    assert note.message.startswith("the compiler may have rewritten it")


def test_an_excuse_covers_only_its_own_kinds_of_requirement():
    assert alarms(one_node("Squeeze", [desc([2, 3])], [desc([2])], compiled, axis=[1])) == ["squeeze-not-one"]
