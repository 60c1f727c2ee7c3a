"""Builds MindSpore graphs and kernels from types written like `float16[N,3] NHWC`, where float32 may be left out."""

import json
import re

from support.models import alarms, shape

from gkcheck.checker import check


def parsed(text):
    dtype, dims, format = re.fullmatch(r"(\w*)\[(.*)\] ?(\w*)", text).groups()
    sizes = [int(dim) if dim.lstrip("-").isdigit() else dim for dim in dims.replace(" ", "").split(",") if dim]
    return {"dtype": dtype or "float32", "shape": sizes, "format": {"": "ND", "NZ": "FRACTAL_NZ"}.get(format, format)}


def typed(report, name="y"):
    info = report.tensors[name]
    format = {"ND": "", "FRACTAL_NZ": " NZ"}.get(info.format, f" {info.format}")
    return f"{'' if info.dtype == 'float32' else info.dtype or '?'}[{shape(report, name)}]{format}"


def checked(document, **options):
    return check(json.dumps(document).encode(), shapes=True, **options)


def applied(op, *operands, **attributes):
    """The report on one node. An operand is a type, an input's JSON, or the value of an int64 constant."""
    named = {f"x{index}": parsed(x) if isinstance(x, str) else x for index, x in enumerate(operands)}
    inputs = {name: x for name, x in named.items() if isinstance(x, dict) and "value" not in x}
    constants = {
        name: x if isinstance(x, dict) else {"dtype": "int64", "value": x}
        for name, x in named.items()
        if name not in inputs
    }
    node = {"name": "node", "op": op, "inputs": list(named), "outputs": ["y"], "attrs": attributes}
    return checked(
        {"dialect": "mindspore", "inputs": inputs, "constants": constants, "nodes": [node], "outputs": ["y"]}
    )


def outcome(op, *operands, **attributes):
    """The output's type or, if there are any, the alarms."""
    report = applied(op, *operands, **attributes)
    return " ".join(alarms(report)) or typed(report)


def tensor(name, text, **more):
    """A tensor as a graph-kernel file describes it. A named dim is a symbol."""
    dtype, dims, format = parsed(text).values()
    sizes = [-1 if isinstance(dim, str) else dim for dim in dims]
    symbols = {"symbolic_shape": list(map(str, dims))} if sizes != dims else {}
    format = "DefaultFormat" if format == "ND" else format
    return {
        "tensor_name": name,
        "name": "port",
        "data_type": dtype,
        "shape": sizes,
        "format": format,
        **symbols,
        **more,
    }


def operator(name, inputs, output, **attributes):
    return {
        "name": name,
        "input_desc": [[dict(item)] for item in inputs],
        "output_desc": [dict(output)],
        "attr": [{"name": key, "value": value} for key, value in attributes.items()] or None,
    }


def kernel(*operators, **more):
    """A kernel whose inputs are as their first use describes them, and whose output is the last operator's."""
    made = {op["output_desc"][0]["tensor_name"] for op in operators}
    inputs = {}
    for use in (use for op in operators for group in op["input_desc"] for use in group):
        if use["tensor_name"] not in made and "value" not in use:
            inputs.setdefault(use["tensor_name"], [dict(use)])
    return {
        "composite": True,
        "op": "Fused",
        "input_desc": list(inputs.values()) or None,
        "output_desc": [dict(operators[-1]["output_desc"][0])],
        "op_desc": list(operators),
        **more,
    }


def single(op, inputs, output, version=None, **attributes):
    """The report on a kernel of one operator. An input is a type, or a type and its inline value."""
    uses = [
        tensor(f"x{index}", x) if isinstance(x, str) else tensor(f"x{index}", x[0], value=x[1])
        for index, x in enumerate(inputs)
    ]
    return checked(kernel(operator(op, uses, tensor("y", output), **attributes), version=version))
