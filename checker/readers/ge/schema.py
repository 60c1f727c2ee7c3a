"""The part of GE's model schema that bears on shapes.

Protobuf and ATC's JSON decode to the same records: dicts by field name, with `attr` as a dict of plain values.
Parts that are written alike may be one object, so nothing may change a record.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from ....rules.dialects.ge.dtypes import PROTO_NAMES
from ...errors import MAX_NESTING, Unreadable
from ..wire import Buffer, Malformed, Message

Record: TypeAlias = "dict[str, Any]"

# Each field's name, number and type. `*` marks a repeated one. A model may also be a bare graph.
MESSAGES = {
    "ModelDef": "name 1 string, op 6 *OpDef, graph 7 *GraphDef, attr 11 *Entry",
    "GraphDef": "name 1 string, op 6 *OpDef",
    "OpDef": "name 1 string, type 2 string, input 5 *string, attr 10 *Entry, output_i 29 *int, "
    "input_desc 33 *TensorDescriptor, output_desc 34 *TensorDescriptor, subgraph_name 35 *string",
    "TensorDescriptor": "dtype 2 DataType, shape 3 ShapeDef, layout 4 string, attr 5 *Entry",
    "ShapeDef": "dim 1 *int",
    "TensorDef": "desc 1 TensorDescriptor, data 2 bytes",
    "Entry": "key 1 string, value 2 AttrDef",
    "AttrDef": "list 1 ListValue, s 2 string, i 3 int, f 4 float, b 5 bool, t 12 TensorDef, "
    "list_list_int 14 ListListInt, dt 15 int",
    "ListValue": "s 2 *string, i 3 *int, f 4 *float, b 5 *bool, dt 12 *int",
    "ListListInt": "list_list_i 1 *ListInt",
    "ListInt": "list_i 1 *int",
}
FIELDS = {
    message: {
        name: (int(number), kind.lstrip("*"), kind.startswith("*"))
        for name, number, kind in map(str.split, listed.split(", "))
    }
    for message, listed in MESSAGES.items()
}
MODEL_VERSION = 2
DTYPE_NUMBERS = {f"DT_{name}": number for number, name in enumerate(PROTO_NAMES)}
# Messages that only wrap one value. An empty one is an empty list.
WRAPPERS = ("AttrDef", "ListValue", "ListListInt", "ListInt", "ShapeDef")
# Most of a file is these, and most of them repeat, so each is decoded once.
REPEATING = ("TensorDescriptor", "Entry")


def is_model(message: Message) -> bool:
    """Whether a message is a ModelDef. Other schemas use its field numbers too, but not for the same things."""
    if MODEL_VERSION in message:
        return False  # GE has a number there, where this message has text.
    root = Message(message.payloads(_number("ModelDef", "graph"))[:1])
    has_one_name = len(root.payloads(_number("GraphDef", "name"))) <= 1
    return has_one_name and any(map(_is_operator, root.payloads(_number("GraphDef", "op"))))


def _is_operator(payload: Buffer) -> bool:
    try:
        op = Message((payload,))
    except Malformed:
        return False
    return _number("OpDef", "name") in op and op.text(_number("OpDef", "type")).isidentifier()


def _number(kind: str, name: str) -> int:
    return FIELDS[kind][name][0]


def finished(kind: str, record: Record) -> Any:
    """What a message with these fields stands for."""
    if kind in WRAPPERS:
        for value in record.values():
            if value != ():
                return value
        return ()
    if kind == "Entry":
        return record.get("key", ""), record.get("value", ())
    return record


def check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise Unreadable(f"its attributes are nested more than {MAX_NESTING} deep")
