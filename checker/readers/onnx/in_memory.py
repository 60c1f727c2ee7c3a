"""Serialises a `ModelProto` with holes in place of its weights.

Protobuf's own serialiser copies every weight, and stops at 2 GB. A hole is memory that is mapped but never touched, so
it costs nothing, and the binary reader finds each payload as long as it would be in a file.
"""

from __future__ import annotations

import mmap
from math import prod
from struct import pack
from typing import Any, TypeAlias

from onnx import AttributeProto, ModelProto, NodeProto, TensorProto

from ...errors import MAX_NESTING, Unreadable
from ..contents import MAX_INDICES
from ..wire import FIXED32, LENGTH_DELIMITED, VARINT, Buffer, encoded_varint, tag_of
from .fields import TensorField

# Bytes to write, or the length of a hole.
Piece: TypeAlias = "bytes | int"

HOLDERS = ("ModelProto", "TrainingInfoProto", "FunctionProto", "GraphProto", "AttributeProto", "SparseTensorProto")
PLAIN_ATTRIBUTES = (
    *(AttributeProto.FLOAT, AttributeProto.INT, AttributeProto.STRING),
    *(AttributeProto.FLOATS, AttributeProto.INTS, AttributeProto.STRINGS),
)
# The bytes that one item of a tensor's data takes in a hole. As a varint, a zero takes one.
ITEM_WIDTHS = {
    TensorField.RAW_DATA: 1,
    TensorField.FLOAT_DATA: 4,
    TensorField.DOUBLE_DATA: 8,
    TensorField.INT32_DATA: 1,
    TensorField.INT64_DATA: 1,
    TensorField.UINT64_DATA: 1,
}
# A subgraph lies three messages below its parent: in an attribute of a node.
MAX_DEPTH = 3 * (MAX_NESTING + 2)


def without_weights(model: ModelProto) -> Buffer:
    pieces = _encode(model, 0)
    memory = mmap.mmap(-1, _length(pieces) or 1)
    for piece in pieces:
        if isinstance(piece, int):
            memory.seek(memory.tell() + piece)
        else:
            memory.write(piece)
    return memoryview(memory)[: memory.tell()].toreadonly()


def _length(pieces: list[Piece]) -> int:
    return sum(piece if isinstance(piece, int) else len(piece) for piece in pieces)


def _may_hold_weights(message: Any) -> bool:
    if isinstance(message, TensorProto):
        return prod(message.dims) > MAX_INDICES
    if isinstance(message, NodeProto):
        return any(attribute.type not in PLAIN_ATTRIBUTES for attribute in message.attribute)
    return message.DESCRIPTOR.name in HOLDERS


def _encode(message: Any, depth: int) -> list[Piece]:
    if depth > MAX_DEPTH:
        raise Unreadable(f"subgraphs are nested more than {MAX_NESTING} deep")
    if not _may_hold_weights(message):
        return [message.SerializeToString()]
    pieces: list[Piece] = []
    # Protobuf tells the length of raw data only by handing out a copy, which lives until this call returns.
    for field, value in message.ListFields():
        if isinstance(message, TensorProto) and field.number in ITEM_WIDTHS:
            pieces += _delimited(field.number, [len(value) * ITEM_WIDTHS[field.number]])
            continue
        is_single = isinstance(value, (int, float, str, bytes)) or hasattr(value, "ListFields")
        for item in (value,) if is_single else value:
            pieces += _encode_field(field.number, item, depth)
    return pieces


def _encode_field(number: int, value: Any, depth: int) -> list[Piece]:
    if isinstance(value, int):
        return [encoded_varint(tag_of(number, VARINT)) + encoded_varint(value)]
    if isinstance(value, float):
        return [encoded_varint(tag_of(number, FIXED32)) + pack("<f", value)]
    if isinstance(value, str):
        return _delimited(number, [value.encode()])
    if isinstance(value, bytes):
        return _delimited(number, [value])
    return _delimited(number, _encode(value, depth + 1))


def _delimited(number: int, payload: list[Piece]) -> list[Piece]:
    return [encoded_varint(tag_of(number, LENGTH_DELIMITED)) + encoded_varint(_length(payload)), *payload]
