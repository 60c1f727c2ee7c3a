"""The `ge_onnx_*.pbtxt` dumps, which dress a GE graph as ONNX for the sake of viewers."""

from __future__ import annotations

import re
from typing import Any

import onnx
from google.protobuf import text_format

from ...errors import MAX_NESTING, Unreadable
from ...graph.model import Model
from ..wire import text as decoded
from .model import build_model
from .schema import DTYPE_NUMBERS, Record

PORT_ATTRIBUTE = r"(input|output|value)_desc_([^:]+)(?::([0-9]{1,4})(?:_([0-9]{1,2}))?)?"
RENAMED = {"origin_layout": "origin_format"}


def read_viewer_dump(text: str) -> Model:
    try:
        proto = text_format.Parse(text, onnx.ModelProto(), allow_unknown_field=True)
    except (text_format.ParseError, ValueError, RecursionError) as error:
        raise Unreadable(f"it is not a valid GE viewer dump: {' '.join(str(error).split())[:300]}") from None
    # Attributes of a type that ONNX lacks are left out.
    return build_model({"graph": _graphs(proto.graph, 0)}, may_lack_attributes=True)


def _graphs(graph: Any, depth: int) -> list[Record]:
    if depth > MAX_NESTING:
        raise Unreadable(f"its subgraphs are nested more than {MAX_NESTING} deep")
    ops = [_operator(node) for node in graph.node if node.op_type != "subgraph"]
    inner = [held.g for node in graph.node if node.op_type == "subgraph" for held in node.attribute if held.g.node]
    return [{"name": graph.name, "op": ops}, *(record for body in inner for record in _graphs(body, depth + 1))]


def _operator(node: Any) -> Record:
    attributes: Record = {}
    ports: dict[str, dict[int, Record]] = {"input": {}, "output": {}, "value": {}}
    for held in node.attribute:
        if (value := _value(held)) is None:
            continue
        if match := re.fullmatch(PORT_ATTRIBUTE, held.name):
            side, key, index, axis = match.groups()
            if key != "nums":
                _describe(ports[side].setdefault(int(index or 0), {"attr": {}}), key, value, axis)
        else:
            attributes[held.name] = value
    if ports["value"]:
        data = next((held.s for held in node.attribute if held.name == "value"), b"")
        attributes["value"] = {"desc": ports["value"].get(0, {}), "data": data}
    record = {"name": node.name, "type": node.op_type.removeprefix("ge:"), "input": node.input, "attr": attributes}
    for side in ("input", "output"):
        record[f"{side}_desc"] = [ports[side].get(index, {}) for index in range(max(ports[side], default=-1) + 1)]
    return record


def _describe(port: Record, key: str, value: Any, axis: str | None) -> None:
    is_integers = isinstance(value, tuple) and all(isinstance(item, int) for item in value)
    name = RENAMED.get(key, key.removeprefix("attr_"))
    if key == "dtype":
        port[key] = DTYPE_NUMBERS.get(value, 0)
    elif (key == "shape" and is_integers) or (key == "layout" and isinstance(value, str)):
        port[key] = value
    elif axis is None:
        port["attr"][name] = value
    elif is_integers and isinstance(pairs := port["attr"].get(name, ()), tuple) and len(pairs) == int(axis):
        port["attr"][name] = (*pairs, value)


def _value(held: Any) -> Any:
    """An attribute with a type and no value is zero or empty."""
    kinds = onnx.AttributeProto
    if held.type == kinds.STRING:
        return decoded(held.s)
    if held.type == kinds.STRINGS:
        return tuple(map(decoded, held.strings))
    numbers = {kinds.INT: held.i, kinds.FLOAT: held.f, kinds.INTS: tuple(held.ints), kinds.FLOATS: tuple(held.floats)}
    return numbers.get(held.type)
