"""Reads the parts of a Triton `config.pbtxt` that bear on the model, each with its line."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache
from math import prod
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from ...rules.algebra.notation import shape_text
from ...rules.records import NamedTuple
from ..errors import MAX_TEXT_BYTES

# In the order of their numbers in Triton's `DataType`.
DTYPES = {
    "TYPE_INVALID": "",
    "TYPE_BOOL": "bool",
    **{f"TYPE_{sign.upper()}{bits}": f"{sign}{bits}" for sign in ("uint", "int") for bits in (8, 16, 32, 64)},
    **{f"TYPE_FP{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "TYPE_STRING": "string",
    "TYPE_BF16": "bfloat16",
}
# Each field's type. A list of one type is a repeated field.
MESSAGES: dict[str, dict[str, str | list[str]]] = {
    "ModelConfig": {
        "name": "string",
        "platform": "string",
        "backend": "string",
        "default_model_filename": "string",
        "max_batch_size": "int32",
        "version_policy": "VersionPolicy",
        "input": ["Tensor"],
        "output": ["Tensor"],
        "batch_input": ["BatchTensor"],
        "batch_output": ["BatchTensor"],
        "sequence_batching": "SequenceBatching",
    },
    "Tensor": {
        "name": "string",
        "data_type": "DataType",
        "dims": ["int64"],
        "reshape": "TensorReshape",
        "optional": "bool",
        "allow_ragged_batch": "bool",
    },
    "TensorReshape": {"shape": ["int64"]},
    "BatchTensor": {"target_name": ["string"]},
    "SequenceBatching": {"control_input": ["Control"], "state": ["State"]},
    "Control": {"name": "string"},
    "State": {"input_name": "string", "output_name": "string"},
    "VersionPolicy": {"latest": "Latest", "all": "All", "specific": "Specific"},
    "Latest": {"num_versions": "uint32"},
    "All": {},
    "Specific": {"versions": ["int64"]},
}
STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
TOKENS = re.compile(rf"{STRING}|\w+|[{{}}<>]")


class BrokenConfig(Exception):
    """Triton would refuse the config, whatever the model. The message is one line."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Entry(NamedTuple):
    """An input or an output. `shape` is what the model sees, less the batch. `lines` are by field."""

    role: str
    name: str
    data_type: str
    shape: tuple[int, ...]
    is_optional: bool
    is_ragged: bool
    lines: dict[str, int]

    def line(self, *fields: str) -> int:
        """The line of the first of these fields that the entry has, or else its own."""
        return next((self.lines[field] for field in fields if field in self.lines), self.lines[""])


class Config(NamedTuple):
    path: str
    fields: Any  # The parsed message.
    inputs: list[Entry]
    outputs: list[Entry]
    lines: dict[str, int]

    @property
    def is_for_onnx(self) -> bool:
        return self.fields.platform in ("", "onnxruntime_onnx") and self.fields.backend in ("", "onnxruntime")

    @property
    def supplied(self) -> list[str]:
        """The inputs that Triton feeds by itself."""
        sequences = self.fields.sequence_batching
        return [
            *(control.name for control in sequences.control_input),
            *(state.input_name for state in sequences.state),
            *(name for entry in self.fields.batch_input for name in entry.target_name),
        ]

    @property
    def scattered(self) -> list[str]:
        """The outputs that Triton splits among the requests in another way than along axis 0."""
        return [name for entry in self.fields.batch_output for name in entry.target_name]

    def loaded_versions(self, present: list[int]) -> list[int]:
        policy = self.fields.version_policy
        if policy.HasField("all"):
            return present
        if policy.HasField("specific"):
            return list(policy.specific.versions)
        count = policy.latest.num_versions if policy.HasField("latest") else 1
        return sorted(present, reverse=True)[:count]


def read_config(path: str) -> Config:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_TEXT_BYTES)
        text = _skippable(data.decode("utf-8-sig", errors="replace"))
        fields = text_format.Parse(text, _message_class()(), allow_unknown_field=True)
    except OSError as error:
        raise BrokenConfig(f"it cannot be read: {error.strerror}") from None
    except text_format.ParseError as error:
        cause = re.sub(r"^\d+:\d+ : ('.*': )?", "", " ".join(str(error).split()))
        raise BrokenConfig(cause[:200].rstrip("."), error.GetLine()) from None
    except RecursionError:
        raise BrokenConfig("its brackets are nested too deep") from None
    lines, inner_lines = _locate(text)
    if fields.max_batch_size < 0:
        raise BrokenConfig("max_batch_size must be 0 or more", lines["max_batch_size"])
    inputs = _entries("input", fields.input, inner_lines.get("input", []))
    outputs = _entries("output", fields.output, inner_lines.get("output", []))
    return Config(path, fields, inputs, outputs, lines)


def _skippable(text: str) -> str:
    """Without comments, and with the colon in `instance_group: [`, which Python's parser needs to pass over a list."""
    text = re.sub(rf"({STRING})|#.*", r"\1", text)
    return re.sub(rf"({STRING})|(?<=\w)(?=\s*+\[)", lambda match: match[1] or ":", text)


def _entries(role: str, tensors: Any, lines: list[dict[str, int]]) -> list[Entry]:
    entries = []
    seen: Counter[str] = Counter()
    for tensor, own_lines in zip(tensors, lines, strict=True):
        shape = tuple(tensor.reshape.shape if tensor.HasField("reshape") else tensor.dims)
        data_type = list(DTYPES)[tensor.data_type]
        entry = Entry(role, tensor.name, data_type, shape, tensor.optional, tensor.allow_ragged_batch, own_lines)
        seen[entry.name] += 1
        if seen[entry.name] > 1:
            raise BrokenConfig(f"{role} `{entry.name}` is listed twice", entry.line("name"))
        _validate(entry, tuple(tensor.dims))
        entries.append(entry)
    return entries


def _validate(entry: Entry, dims: tuple[int, ...]) -> None:
    if not entry.name:
        raise BrokenConfig(f"an {entry.role} has no name", entry.line())
    title = f"{entry.role} `{entry.name}`"
    if not DTYPES[entry.data_type]:
        raise BrokenConfig(f"{title} has no data_type", entry.line("name"))
    if not dims:
        advice = "for one number an item, write dims: [1] and reshape: { shape: [] }"
        raise BrokenConfig(f"{title} has no dims: {advice}", entry.line("dims", "name"))
    for field, sizes in (("dims", dims), ("reshape", entry.shape)):
        if any(size < 1 and size != -1 for size in sizes):
            raise BrokenConfig(f"each size in the {field} of {title} must be -1, or 1 or more", entry.line(field))
    if prod(dims) != prod(entry.shape) or dims.count(-1) != entry.shape.count(-1):
        message = f"the dims {shape_text(dims)} of {title} cannot be reshaped to {shape_text(entry.shape)}"
        raise BrokenConfig(message, entry.line("reshape"))


def _locate(text: str) -> tuple[dict[str, int], dict[str, list[dict[str, int]]]]:
    """Protobuf keeps no positions. These are the first line of each top field, and of the fields of its messages."""
    lines: dict[str, int] = {}
    inner: dict[str, list[dict[str, int]]] = {}
    field = ""
    depth = 0
    for number, line in enumerate(text.split("\n"), 1):
        for token in TOKENS.findall(line):
            if token in ("{", "<"):
                if depth == 0:
                    inner.setdefault(field, []).append({"": number})
                depth += 1
            elif token in ("}", ">"):
                depth -= 1
            elif token.isidentifier() and depth == 0:
                field = token
                lines.setdefault(field, number)
            elif token.isidentifier() and depth == 1:
                inner[field][-1].setdefault(token, number)
    return lines, inner


@cache
def _message_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="triton.proto")
    data_type = file.enum_type.add(name="DataType")
    for number, name in enumerate(DTYPES):
        data_type.value.add(name=name, number=number)
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, (field_name, kind) in enumerate(fields.items(), 1):
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if isinstance(kind, list) else field.LABEL_OPTIONAL
            kind = kind[0] if isinstance(kind, list) else kind
            if kind.islower():
                field.type = getattr(field, f"TYPE_{kind.upper()}")
            else:
                field.type = field.TYPE_MESSAGE if kind in MESSAGES else field.TYPE_ENUM
                field.type_name = f".{kind}"
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("ModelConfig"))
