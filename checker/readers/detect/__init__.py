"""Tells a file's format by its content, and hands the file to that format's reader."""

from __future__ import annotations

import os
import stat

from ....rules.records import NamedTuple
from ...errors import NoGraph, Unreadable
from ...graph.model import Model
from ..onnx.fields import GraphField, ModelField
from ..wire import Buffer, Malformed, Message
from .formats import Detected

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from onnx import ModelProto

Source: TypeAlias = "str | os.PathLike[str] | bytes | ModelProto | Draft"
# Small files are quicker to read than to map.
MAP_FROM = 1 << 18
HEAD_SIZE = 512
PRINTABLE = b"\t\n\f\r\x1a" + bytes(range(32, 256))
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Draft(NamedTuple):
    """A model that is not saved yet. Its external data lies beside `path`."""

    data: Buffer
    path: str | None


def read(source: Source) -> Model:
    path = None
    if isinstance(source, (str, os.PathLike)):
        path = os.fspath(source)
        data = file_contents(path)
    elif isinstance(source, Draft):
        data, path = source
    elif isinstance(source, bytes):
        data = memoryview(source)
    else:
        from ..onnx.in_memory import without_weights

        data = without_weights(source)
    try:
        return _read_as(detect(data), path)
    except Malformed as error:
        from .foreign import explain_binary

        raise explain_binary(bytes(data[:HEAD_SIZE]), len(data), error) from None


def detect(data: Buffer) -> Detected:
    """Raises `Unreadable` for data in none of the formats."""
    head = bytes(data[:HEAD_SIZE])
    if not head:
        raise NoGraph("the file is empty")
    if head.startswith(UTF16_MARKS) or not head.translate(None, PRINTABLE):
        from .text import detect_text

        return detect_text(data)
    return _detect_binary(data)


def _detect_binary(data: Buffer) -> Detected:
    """Protobuf has no signature, so a message is known by the fields that it has."""
    proto = Message((data,))
    if _is_onnx(proto):
        return Detected("onnx-binary", proto)
    from ..ge.schema import is_model

    if is_model(proto):
        return Detected("ge-air", proto)
    from .foreign import explain_protobuf

    raise explain_protobuf(proto)


def _is_onnx(proto: Message) -> bool:
    if ModelField.GRAPH not in proto:
        return False
    if proto.has_integer(ModelField.IR_VERSION):
        return True
    # GE, MindIR and TensorFlow have a graph in the same field, but text or a message in place of the version.
    if ModelField.IR_VERSION in proto:
        return False
    return ModelField.OPSET_IMPORT in proto or GraphField.OUTPUT in proto.message(ModelField.GRAPH)


def file_contents(path: str) -> Buffer:
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            is_regular = stat.S_ISREG(status.st_mode)
            if not (is_regular or stat.S_ISFIFO(status.st_mode)):
                raise Unreadable("it is a device, not a file")
            if is_regular and status.st_size >= MAP_FROM:
                from ..mapped import MappedFile

                return MappedFile.view(file.fileno())
            return file.read()
    except (OSError, ValueError) as error:
        raise Unreadable(f"cannot open it: {getattr(error, 'strerror', None) or error}") from None


def _read_as(found: Detected, path: str | None) -> Model:
    """Each reader is imported only for its own format, which keeps start-up short."""
    match found.format:
        case "onnx-binary":
            from ..onnx.binary import read_model

            return read_model(found.parsed, path)
        case "onnx-json":
            from ..onnx.text import read_json

            return read_json(found.parsed, path)
        case "onnx-syntax":
            from ..onnx.text import read_syntax

            return read_syntax(found.text, path)
        case "onnx-textproto":
            from ..onnx.text import read_textproto

            return read_textproto(found.text, path)
        case "ge-air":
            from ..ge.proto import read_air

            return read_air(found.parsed)
        case "ge-dump":
            from ..ge.proto import read_dump

            return read_dump(found.text)
        case "ge-json":
            from ..ge.model_json import read_model_json

            return read_model_json(found.parsed)
        case "ge-single-ops":
            from ..ge.single_ops import read_single_ops

            return read_single_ops(found.parsed)
        case "ge-viewer-dump":
            from ..ge.viewer import read_viewer_dump

            return read_viewer_dump(found.text)
        case "mindspore-kernel":
            from ..mindspore.graph_kernel import read_kernel

            return read_kernel(found.parsed)
        case "json-graph":
            from ..native.graph import read_graph

            return read_graph(found.parsed, found.text)
