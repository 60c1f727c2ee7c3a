"""Says what a file that is no graph seems to be."""

from __future__ import annotations

import re
from contextlib import suppress

from ...errors import NoGraph, Unreadable
from ..onnx.fields import ModelField
from ..wire import VARINT, Malformed, Message, Truncated, tag_of

EXPORT = "export it to ONNX first"
SIGNATURES = (
    (0, b"PK\x03\x04", f"a zip archive, such as a PyTorch checkpoint or a Keras model: {EXPORT}"),
    *(
        (0, bytes([0x80, protocol]), f"a Python pickle, such as a PyTorch checkpoint: {EXPORT}")
        for protocol in range(2, 6)
    ),
    (8, b'{"', "a safetensors file, which holds weights but no graph"),
    (4, b"TFL3", f"a TensorFlow Lite model: {EXPORT}"),
    (4, b"ORTM", "a model in onnxruntime's own format: check the .onnx file that it was made from"),
    (0, b"\x89HDF", f"an HDF5 file, such as a Keras model: {EXPORT}"),
    (0, b"GGUF", "a GGUF file, which holds weights but no graph"),
    (0, b"\x93NUMPY", "a NumPy array"),
    (0, b"IMOD", "a compiled Ascend model (.om): turn it into JSON with `atc --mode=1`"),
    *(
        (0, magic, "a compressed file: unpack it first")
        for magic in (b"\x1f\x8b", b"\xfd7zXZ", b"BZh", b"\x28\xb5\x2f\xfd")
    ),
    *((0, magic, "an image") for magic in (b"\x89PNG", b"\xff\xd8\xff", b"GIF8")),
)
MAX_IR_VERSION = 64
# TorchAir draws a graph in TensorFlow's text format, with each port as an attribute named `[i]x` or `[o]y`.
TENSORFLOW_NODE = r'\s*node\s*\{\s*name\s*:\s*"[^"\n]*"\s*op\s*:'
TORCHAIR_PORT = r'key\s*:\s*"\[[io]\]'
# Fields that give other frameworks' protobufs away.
MINDIR_VERSION = 1
MINDIR_PRODUCER = 2
MINDIR_GRAPH = 7
CAFFE_LAYER = 100
CORE_ML_VERSION = 1
CORE_ML_FIRST_MODEL_KIND = 200
SAVED_MODEL_VERSION = 1
SAVED_MODEL_META_GRAPH = 2
META_GRAPH_GRAPH = 2
GRAPH_DEF_NODE = 1
NODE_DEF_OP = 2
PADDLE_BLOCK = 1
BLOCK_PARENT = 2


def explain_protobuf(proto: Message) -> Unreadable:
    with suppress(Malformed):
        if what := _other_framework(proto):
            return NoGraph(f"it seems to be {what}")
    return NoGraph("it is a protobuf message, but holds no graph: a tensor, perhaps, or a model that is cut short")


def _other_framework(proto: Message) -> str | None:
    is_versioned = proto.text(MINDIR_VERSION).replace(".", "").isdigit()
    if MINDIR_GRAPH in proto and (is_versioned or proto.text(MINDIR_PRODUCER) == "MindSpore"):
        return "a MindSpore MindIR model, which gkcheck does not read: export it as AIR or ONNX"
    if CAFFE_LAYER in proto:
        return f"a Caffe model: {EXPORT}"
    if proto.has_integer(CORE_ML_VERSION) and max(proto.last) >= tag_of(CORE_ML_FIRST_MODEL_KIND, VARINT):
        return f"a Core ML model: {EXPORT}"
    if proto.integer(SAVED_MODEL_VERSION) == 1 and META_GRAPH_GRAPH in proto.message(SAVED_MODEL_META_GRAPH):
        return f"a TensorFlow SavedModel: {EXPORT}"
    if _first(proto, GRAPH_DEF_NODE).text(NODE_DEF_OP).isidentifier():
        return f"a TensorFlow GraphDef: {EXPORT}"
    if _first(proto, PADDLE_BLOCK).integer(BLOCK_PARENT) == -1:
        return f"a PaddlePaddle program: {EXPORT}"
    return None


def _first(proto: Message, number: int) -> Message:
    return Message(proto.payloads(number)[:1])


def explain_binary(head: bytes, size: int, error: Malformed) -> Unreadable:
    for offset, magic, what in SIGNATURES:
        if head.startswith(magic, offset):
            return NoGraph(f"it seems to be {what}")
    # A model starts with its IR version, a small number.
    if head[0] == tag_of(ModelField.IR_VERSION, VARINT) and size > 1 and 0 < head[1] < MAX_IR_VERSION:
        if isinstance(error, Truncated):
            return Unreadable(f"the ONNX model is cut short or damaged: {error}, after {size:,} bytes")
        return Unreadable(f"it is no sound ONNX model: {error}")
    return NoGraph("it is binary data, but no ONNX or GE model")


def explain_text(text: str) -> Unreadable | None:
    start = text.lstrip()[:200].lower()
    if start.startswith("version https://git-lfs"):
        return NoGraph("it is a Git LFS pointer, not the model: fetch it with `git lfs pull`")
    if start.startswith(("<!doctype html", "<html", "<head", "<body")):
        return NoGraph("it is an HTML page, probably saved in place of a download: fetch the raw file")
    if start.startswith("<?xml"):
        return NoGraph("it is an XML document")
    if not re.match(TENSORFLOW_NODE, text):
        return None
    if re.search(TORCHAIR_PORT, text):
        return NoGraph("it is TorchAir's drawing of a graph, for viewers: check the `.air` file beside it")
    return NoGraph(f"it seems to be a TensorFlow GraphDef: {EXPORT}")
