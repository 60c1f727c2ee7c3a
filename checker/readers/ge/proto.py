"""A GE model as protobuf: an `.air` file, or a `ge_proto_*.txt` dump."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from ...errors import Unreadable
from ...graph.model import Model
from ..common.lines import locate
from ..wire import Buffer, Malformed, Message
from .model import build_model
from .schema import DTYPE_NUMBERS, FIELDS, REPEATING, Record, check_depth, finished

OP_START = r'\bop\s*:?\s*\{\s*name\s*:\s*"([^"\n]*)"'
SCALAR_READERS = {"string": Message.texts, "bytes": Message.payloads, "float": Message.floats}


def read_air(proto: Message) -> Model:
    try:
        return build_model(Decoder().message("ModelDef", proto, 0))
    except Malformed as error:
        raise Unreadable(f"the GE model is cut short or damaged: {error}") from None


class Decoder:
    def __init__(self) -> None:
        self.shared_list = cache(self.repeated)
        self.shared_item = cache(self.item)

    def message(self, kind: str, message: Message, depth: int) -> Any:
        """A tensor's `data` stays a view of the file, so that weights are never read."""
        check_depth(depth)
        record: Record = {}
        numbers = {tag >> 3 for tag in message.last}
        for name, (number, inner, is_repeated) in FIELDS[kind].items():
            if number not in numbers:
                continue
            if inner not in FIELDS:
                values: Any = SCALAR_READERS.get(inner, Message.integers)(message, number)
                if values:
                    record[name] = tuple(values) if is_repeated else values[-1]
            elif not is_repeated:
                record[name] = self.message(inner, message.message(number), depth + 1)
            elif payloads := tuple(message.payloads(number)):
                decode = self.shared_list if _may_repeat(inner, *payloads) else self.repeated
                record[name] = decode(inner, payloads, depth + 1)
        return finished(kind, record)

    def repeated(self, kind: str, payloads: tuple[Buffer, ...], depth: int) -> Any:
        items = []
        for payload in payloads:
            decode = self.shared_item if _may_repeat(kind, payload) else self.item
            items.append(decode(kind, payload, depth))
        return dict(items) if kind == "Entry" else tuple(items)

    def item(self, kind: str, payload: Buffer, depth: int) -> Any:
        return self.message(kind, Message((payload,)), depth)


def _may_repeat(kind: str, *payloads: Buffer) -> bool:
    """A payload that stays a view of the file holds weights, which comparing would read."""
    return kind in REPEATING and memoryview not in map(type, payloads)


def read_dump(text: str) -> Model:
    from google.protobuf import text_format

    proto = model_class(set(re.findall(r"\bdtype\s*:\s*(DT_\w+)", text, re.ASCII)))()
    try:
        text_format.Parse(text, proto, allow_unknown_field=True)
    except RecursionError:
        raise Unreadable("the GE dump is nested too deeply") from None
    except (text_format.ParseError, ValueError) as error:
        raise Unreadable(f"it is not a valid GE dump: {' '.join(str(error).split())[:300]}") from None
    model = read_air(Message((memoryview(proto.SerializeToString()),)))
    locate(model, text, OP_START, lambda node: node.name)
    return model


def model_class(dtype_names: set[str]) -> Any:
    """The schema as protobuf's text parser needs it. A dtype that is newer than our table gets a spare number."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    field_type = descriptor_pb2.FieldDescriptorProto
    scalars = {
        "string": "BYTES",
        "bytes": "BYTES",
        "int": "INT64",
        "float": "FLOAT",
        "bool": "BOOL",
        "DataType": "ENUM",
    }
    file = descriptor_pb2.FileDescriptorProto(name="ge.proto", package="ge")
    dtypes = file.enum_type.add(name="DataType")
    for number, name in enumerate([*DTYPE_NUMBERS, *sorted(dtype_names - DTYPE_NUMBERS.keys())[:256]]):
        dtypes.value.add(name=name, number=number)
    for message, fields in FIELDS.items():
        described = file.message_type.add(name=message)
        for name, (number, kind, is_repeated) in fields.items():
            field = described.field.add(name=name, number=number)
            field.label = field_type.LABEL_REPEATED if is_repeated else field_type.LABEL_OPTIONAL
            field.type = getattr(field_type, f"TYPE_{scalars.get(kind, 'MESSAGE')}")
            if kind in FIELDS or kind == "DataType":
                field.type_name = f".ge.{kind}"
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("ge.ModelDef"))
