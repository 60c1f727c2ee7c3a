"""Tells the binary formats apart. Protobuf has no signature, so a message is known by the fields that it has."""

from __future__ import annotations

from ..onnx.fields import GraphField, ModelField
from ..wire import Buffer, Message
from .formats import Detected, Format


def detect_binary(data: Buffer) -> Detected:
    proto = Message((data,))
    if _is_onnx(proto):
        return Detected(Format.ONNX_BINARY, proto)
    from ..ge.schema import is_model

    if is_model(proto):
        return Detected(Format.GE_AIR, proto)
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
