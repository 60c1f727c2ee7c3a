"""IR versions, opsets and functions: a model has an error exactly if onnxruntime refuses to load it."""

import onnx.parser
import pytest
from support.models import alarms
from support.runtime import loads

from gkcheck.checker import check

UNSQUEEZE_11 = "b = Unsqueeze<axes=[0]>(a)"
UNSQUEEZE_13 = "axes = Constant<value=int64[1] {0}>()\n b = Unsqueeze(a, axes)"


def function(imports, body, name="F"):
    return f'<domain: "local", opset_import: [{imports}]>\n{name} (a) => (b) {{ {body} }}\n'


def model(functions="", opset=21, body="y = local.F(x)"):
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>'
    return onnx.parser.parse_model(f"{header}\ng (float[2,4] x) => (y) {{ {body} }}\n{functions}")


def verdict(proto):
    report = check(proto)
    assert bool(report.errors) != loads(proto.SerializeToString())
    return alarms(report)


@pytest.mark.parametrize("ir_version", [None, 0, 2, 10])
@pytest.mark.parametrize("has_opset", [True, False])
def test_the_ir_version_and_an_opset_must_be_there(ir_version, has_opset):
    proto = model(body="y = Relu(x)")
    proto.ClearField("ir_version")
    if ir_version is not None:
        proto.ir_version = ir_version
    if not has_opset:
        proto.ClearField("opset_import")
    assert verdict(proto) == ([] if has_opset and ir_version is not None else ["unreadable"])


@pytest.mark.parametrize("body", ["y = local.F(x)", "y = Relu(x)"])
@pytest.mark.parametrize("overload", ["", "other"])
def test_two_functions_of_one_name_need_overloads(body, overload):
    proto = model(function('"" : 21', "b = Relu(a)") * 2, body=body)
    proto.functions[1].overload = overload
    assert verdict(proto) == ([] if overload else ["redefined-tensor"])


@pytest.mark.parametrize(
    ("own", "opset", "body", "expected"),
    [
        (11, 21, "b = Relu(a)", []),
        (21, 11, "b = Relu(a)", []),
        (13, 21, UNSQUEEZE_13, []),
        (13, 21, "b = ReduceMean(a)", []),
        (11, 21, UNSQUEEZE_11, ["arity", "spec-violation"]),
        (21, 11, UNSQUEEZE_13, ["arity", "spec-violation"]),
        (11, 21, UNSQUEEZE_13, ["arity"]),
        (13, 21, "b = ReduceMean<axes=[0]>(a)", ["attribute-unknown", "spec-violation"]),
        (21, 13, "b = Gelu(a)", ["undefined-operator", "spec-violation"]),
        (21, 13, "c = Cast<to=6>(a)\n b = Relu(c)", ["dtype-unsupported"]),
    ],
)
def test_a_function_runs_at_the_models_opset(own, opset, body, expected):
    assert verdict(model(function(f'"" : {own}', body), opset)) == expected


def test_an_incompatible_function_that_is_never_called_is_a_warning():
    assert verdict(model(function('"" : 11', UNSQUEEZE_11), body="y = Relu(x)")) == ["spec-violation"]


@pytest.mark.parametrize("body", ["y = local.F(x)", "y = Relu(x)"])
def test_a_function_imports_each_domain_that_it_uses(body):
    functions = function('"" : 21', "b = local.G(a)") + function('"" : 21', "b = Relu(a)", "G")
    assert verdict(model(functions, body=body)) == ["undefined-operator"]
