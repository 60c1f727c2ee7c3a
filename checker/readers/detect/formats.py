"""The formats that gkcheck reads."""

from __future__ import annotations

from enum import Enum, auto

from ....rules.records import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Format(Enum):
    ONNX_BINARY = auto()
    ONNX_JSON = auto()
    ONNX_SYNTAX = auto()
    ONNX_TEXTPROTO = auto()
    GE_AIR = auto()
    GE_DUMP = auto()
    GE_JSON = auto()
    GE_SINGLE_OPS = auto()
    GE_VIEWER_DUMP = auto()
    MINDSPORE_KERNEL = auto()
    JSON_GRAPH = auto()


class Detected(NamedTuple):
    """A file's format, with what was parsed to tell it, so that its reader need not parse that again."""

    format: Format
    parsed: Any = None  # The top-level `Message` of a binary file, or the document of a JSON file.
    text: str = ""
