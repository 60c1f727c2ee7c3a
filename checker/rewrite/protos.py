"""Loads an ONNX model as protobuf messages, in order to write a copy of it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import onnx
from google.protobuf import message

from ..errors import Unreadable
from ..readers.detect import detect
from ..readers.onnx.in_memory import PLAIN_ATTRIBUTES
from ..readers.onnx.text import parse_document, parse_syntax, parse_textproto
from ..readers.wire import Buffer


class CannotCopy(Exception):
    """The message is one line, and names the cause."""


@contextmanager
def explaining_size() -> Iterator[None]:
    """Protobuf raises one error both for a message of over 2 GB and for want of memory."""
    try:
        yield
    except (MemoryError, message.EncodeError):
        step = "save its weights as external data, and give its path"
        raise CannotCopy(f"it holds more than 2 GB, or more than the memory has room to copy: {step}") from None


def parse_model(data: Buffer) -> onnx.ModelProto:
    try:
        found = detect(data)
        match found.format:
            case "onnx-binary":
                return onnx.ModelProto.FromString(cast(bytes, data))  # A view spares a copy, and is taken too.
            case "onnx-json":
                return parse_document(found.parsed)
            case "onnx-syntax":
                return parse_syntax(found.text)
            case "onnx-textproto":
                return parse_textproto(found.text)
    except (Unreadable, message.Error) as error:
        raise CannotCopy(f"onnx cannot load it: {error}") from None
    raise CannotCopy("only ONNX models can be, and this graph is in another format")


def external_files(proto: Any) -> Iterator[str]:
    if isinstance(proto, onnx.TensorProto):
        if proto.data_location == onnx.TensorProto.EXTERNAL:
            yield from (os.fsdecode(entry.value) for entry in proto.external_data if entry.key == "location")
        return
    if isinstance(proto, onnx.NodeProto) and all(attribute.type in PLAIN_ATTRIBUTES for attribute in proto.attribute):
        return
    for field, value in proto.ListFields():
        if field.message_type and field.message_type.name != "ValueInfoProto":
            for inner in (value,) if isinstance(value, message.Message) else value:
                yield from external_files(inner)
