"""The formats that gkcheck reads."""

from __future__ import annotations

from ....rules.records import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Format = Literal[
        "onnx-binary",
        "onnx-json",
        "onnx-syntax",
        "onnx-textproto",
        "ge-air",
        "ge-dump",
        "ge-json",
        "ge-single-ops",
        "ge-viewer-dump",
        "mindspore-kernel",
        "json-graph",
    ]


class Detected(NamedTuple):
    """A file's format, with what was parsed to tell it, so that its reader need not parse that again."""

    format: Format
    parsed: Any = None  # The top-level `Message` of a binary file, or the document of a JSON file.
    text: str = ""
