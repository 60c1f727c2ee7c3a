"""Builds GE graphs: in gkcheck's own JSON for the rules, and in GE's schema for the readers."""

import json
import re
import struct

import numpy as np
from support.models import alarms, shape

from gkcheck.checker import check


def declaration(text):
    """`float16[N,3,2..8] NCHW`, where the dtype defaults to float32 and `[*]` is an unknown rank."""
    dtype, dims, format = re.fullmatch(r"(\w*)\[(.*)\] ?(\w*)", text).groups()
    dims = [] if not dims else ["-2"] if dims == "*" else dims.split(",")
    ranges = [[int(end or -1) for end in dim.split("..")] if ".." in dim else None for dim in dims]
    sizes = [-1 if pair else dim if dim.isalpha() else int(dim) for dim, pair in zip(dims, ranges)]
    found = {"dtype": dtype or "float32", "shape": sizes, "format": format or "ND"}
    if any(ranges):
        found["range"] = [pair or [size, size] for pair, size in zip(ranges, sizes)]
    return found


def graph_report(tensors, nodes):
    """A tensor is a declaration or a constant's value. A node is its operator, inputs, outputs and attributes."""
    document = {"dialect": "ge", "inputs": {}, "constants": {}, "nodes": [], "outputs": nodes[-1][2].split()}
    for name, tensor in tensors.items():
        if isinstance(tensor, str):
            document["inputs"][name] = declaration(tensor)
        else:
            value = tensor if isinstance(tensor, np.ndarray) else np.array(tensor, "int32")
            document["constants"][name] = {"dtype": value.dtype.name, "value": value.tolist()}
    for op, inputs, outputs, *attrs in nodes:
        attrs = attrs[0] if attrs else {}
        document["nodes"].append({"op": op, "inputs": inputs.split(), "outputs": outputs.split(), "attrs": attrs})
    return check(json.dumps(document).encode(), shapes=True)


def op_report(op, inputs, attrs=None, outputs="y"):
    tensors = {f"x{position}": tensor for position, tensor in enumerate(inputs)}
    return graph_report(tensors, [(op, " ".join(tensors), outputs, attrs or {})])


def outcome(report, name="y"):
    """The alarms if there are any, or else the tensor as `dtype[shape]`, with float32 left out."""
    if found := alarms(report):
        return " ".join(found)
    return f"{report.tensors[name].dtype}[{shape(report, name)}]".removeprefix("float32")


# GE's schema, as ATC's JSON has it.

DTYPES = {"DT_FLOAT": 1, "DT_FLOAT16": 2, "DT_INT8": 3, "DT_INT32": 7, "DT_INT64": 8, "DT_BOOL": 11}


def attr_value(value):
    if isinstance(value, dict):
        return value
    if not isinstance(value, list):
        return {{bool: "b", int: "i", float: "f", str: "s"}[type(value)]: value}
    if value and isinstance(value[0], list):
        return {"list_list_int": {"list_list_i": [{"list_i": row} for row in value]}}
    return {"list": {next(iter(attr_value(value[0]))): value} if value else {}}


def attr_map(attrs):
    return [{"key": key, "value": attr_value(value)} for key, value in attrs.items()]


def desc(dims=(), dtype="DT_FLOAT", layout="ND", **attrs):
    return {"dtype": dtype, "shape": {"dim": list(dims)}, "layout": layout, "attr": attr_map(attrs)}


def blocked(stored, layout, origin, format, dtype="DT_FLOAT16", **attrs):
    return desc(stored, dtype, layout, origin_shape=list(origin), origin_format=format, **attrs)


def op_def(name, type, inputs="", ins=None, outs=None, subgraphs=(), **attrs):
    """Descriptors that are not given are blank, as before shape inference."""
    edges = inputs.split() if isinstance(inputs, str) else inputs
    return {
        "name": name,
        "type": type,
        "input": edges,
        "attr": attr_map(attrs),
        "input_desc": [desc() for edge in edges if not edge.endswith(":-1")] if ins is None else ins,
        "output_desc": [desc()] if outs is None else outs,
        "subgraph_name": list(subgraphs),
    }


def data(name, described, **attrs):
    return op_def(name, "Data", [""], [described], [described], **attrs)


def const(name, values):
    described = desc(np.shape(values), "DT_INT32")
    stored = np.array(values, "<i4").tobytes().decode("latin-1")
    return op_def(name, "Const", outs=[described], value={"t": {"desc": described, "data": stored}})


def net_output(inputs, ins=None):
    return op_def("out", "NetOutput", inputs, ins, [])


def model(*ops, subgraphs=None, **attrs):
    graphs = [{"name": name, "op": list(body)} for name, body in {"main": ops, **(subgraphs or {})}.items()]
    return {"name": "model", "graph": graphs, "attr": attr_map(attrs)}


def compiled(*ops, **more):
    return model(*ops, memory_size=1024, **more)


def model_report(document, **options):
    return check(document if isinstance(document, bytes) else json.dumps(document).encode(), shapes=True, **options)


def _fields(message):
    for name, value in message.items():
        for item in value if isinstance(value, list) else [value]:
            yield name, item


def as_text(message, indent=""):
    """Protobuf's text format."""
    lines = []
    for name, item in _fields(message):
        if isinstance(item, dict):
            lines.append(f"{indent}{name} {{\n{as_text(item, indent + '  ')}{indent}}}\n")
        elif isinstance(item, str) and name not in ("dtype", "val_type"):
            escaped = "".join(c if (c.isalnum() and c.isascii()) or c in ":_" else f"\\{ord(c):03o}" for c in item)
            lines.append(f'{indent}{name}: "{escaped}"\n')
        else:
            lines.append(f"{indent}{name}: {str(item).lower() if isinstance(item, bool) else item}\n")
    return "".join(lines)


NUMBERS = {
    **{"name": 1, "graph": 7, "op": 6, "type": 2, "input": 5, "input_desc": 33, "output_desc": 34, "key": 1},
    **{"subgraph_name": 35, "dtype": 2, "shape": 3, "layout": 4, "dim": 1, "value": 2, "list": 1, "s": 2, "i": 3},
    **{"f": 4, "b": 5, "t": 12, "list_list_int": 14, "list_list_i": 1, "list_i": 1, "desc": 1, "data": 2, "dt": 15},
}


def _varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def as_binary(message):
    """Protobuf's wire format."""
    encoded = b""
    for name, item in _fields(message):
        number = NUMBERS.get(name) or (10 if "type" in message else 5 if "layout" in message else 11)
        if name == "dtype" or isinstance(item, int):
            encoded += _varint(number << 3) + _varint(DTYPES.get(item, item))
        elif isinstance(item, float):
            encoded += _varint(number << 3 | 5) + struct.pack("<f", item)
        else:
            payload = as_binary(item) if isinstance(item, dict) else item.encode("latin-1")
            encoded += _varint(number << 3 | 2) + _varint(len(payload)) + payload
    return encoded
