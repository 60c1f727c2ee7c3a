"""The part of GE's model schema that bears on shapes, and its decoding from protobuf and from ATC's JSON.

Both give the same records: dicts by field name, with `attr` as a dict of plain values.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from ....rules.dialects.ge.dtypes import PROTO_NAMES
from ...errors import MAX_NESTING, Unreadable
from ..common.values import as_integer, as_list, as_string, mistyped
from ..wire import Buffer, Malformed, Message, text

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
SCALAR_READERS = {"string": Message.texts, "bytes": Message.payloads, "float": Message.floats}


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


def _finished(kind: str, record: Record) -> Any:
    if kind in WRAPPERS:
        return next((value for value in record.values() if value != ()), ())
    if kind == "Entry":
        return record.get("key", ""), record.get("value", ())
    if "attr" in record:
        record["attr"] = dict(record["attr"])
    return record


def _check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise Unreadable(f"its attributes are nested more than {MAX_NESTING} deep")


def from_wire(message: Message, kind: str = "ModelDef", depth: int = 0) -> Any:
    """A tensor's `data` stays a view of the file, so that weights are never read."""
    _check_depth(depth)
    record: Record = {}
    numbers = {tag >> 3 for tag in message.last}
    for name, (number, inner, is_repeated) in FIELDS[kind].items():
        if number not in numbers:
            continue
        values: Any
        if inner in FIELDS:
            parts = message.messages(number) if is_repeated else [message.message(number)]
            values = [from_wire(part, inner, depth + 1) for part in parts]
        else:
            values = SCALAR_READERS.get(inner, Message.integers)(message, number)
        if values:
            record[name] = tuple(values) if is_repeated else values[-1]
    return _finished(kind, record)


def from_json(value: Any, ports: dict[str, Record], kind: str = "ModelDef", path: str = "", depth: int = 0) -> Any:
    """Most of a file is descriptors, and most of those repeat, so `ports` keeps one record for each."""
    if kind not in FIELDS:
        return _json_scalar(value, kind, path)
    if kind != "TensorDescriptor":
        return _json_message(value, ports, kind, path, depth)
    if (written := repr(value)) not in ports:
        ports[written] = _json_message(value, ports, kind, path, depth)
    return ports[written]


def _json_message(value: Any, ports: dict[str, Record], kind: str, path: str, depth: int) -> Any:
    """ATC writes an empty message as null. Fields that the schema here lacks are passed over."""
    _check_depth(depth)
    if value is not None and not isinstance(value, dict):
        mistyped(path, "an object", value)
    record: Record = {}
    fields = FIELDS[kind]
    for name, given in (value or {}).items():
        if name not in fields or given is None:
            continue
        _, inner, is_repeated = fields[name]
        place = f"{path}.{name}" if path else name
        if is_repeated:
            items = enumerate(as_list(given, place))
            record[name] = tuple([from_json(item, ports, inner, f"{place}[{i}]", depth + 1) for i, item in items])
        else:
            record[name] = from_json(given, ports, inner, place, depth + 1)
    return _finished(kind, record)


def _json_scalar(value: Any, kind: str, path: str) -> Any:
    if kind in ("string", "bytes"):
        # A lone surrogate could not be printed.
        return value if as_string(value, path).isascii() else text(value.encode(errors="surrogatepass"))
    if kind == "float":
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            mistyped(path, "a number", value)
    if kind == "DataType" and isinstance(value, str) and value.startswith("DT_"):
        return DTYPE_NUMBERS.get(value, 0)
    if kind == "bool" and isinstance(value, bool):
        return int(value)
    wanted = {"DataType": 'a name such as "DT_FLOAT"', "bool": "true or false"}.get(kind, "an integer")
    return as_integer(value, path, wanted=wanted)
