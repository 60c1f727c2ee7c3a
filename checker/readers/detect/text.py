"""Tells the text formats apart."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any

from ...errors import MAX_TEXT_BYTES, NoGraph, Unreadable
from ..common.json_text import parse_json
from ..wire import Buffer
from .foreign import explain_text
from .formats import Detected

if TYPE_CHECKING:
    from .formats import Format

JSON = r"(?s)(?:\s|//[^\n]*\n|/\*.*?\*/)*+[{\[]"
GRAPH_WORDS = (
    r"""(?m)["'\u201c\u2018](dialect|op_desc|input_desc|graph|nodes)["'\u201d\u2019]"""
    r"|^\s*(ir_version|graph)\s*[:{]|[{,]\s*(dialect|op_desc|input_desc)\s*:"
)
COMMENTS = r"(?:\s|#[^\n]*\n)*+"
ONNX_SYNTAX = COMMENTS + r"<\s*(ir_version|opset_import|producer_name|domain)\s*:"
ONNX_TEXTPROTO = COMMENTS + r"(ir_version|producer_name|opset_import|graph)\s*[:{]"
GE_TEXTPROTO = COMMENTS + r"(name|version|custom_version|graph|attr|op)\s*[:{]"
GE_OPERATOR = r"(?m)(^|\s)op\s*:?\s*\{"
GE_VIEWER_OPERATOR = r'\bop_type\s*:\s*"ge:'
# How much of a text that is too large is searched for signs of what it is.
GLIMPSE = 1 << 16


def detect_text(data: Buffer) -> Detected:
    if len(data) > MAX_TEXT_BYTES:
        message = f"it is {len(data) >> 20} MB of text, and the limit is {MAX_TEXT_BYTES >> 20} MB"
        start = bytes(data[:GLIMPSE]).decode(errors="replace")
        raise explain_text(start) or _refusal(message, start)
    text = str(data, json.detect_encoding(bytes(data[:4])), "replace")
    if not re.match(JSON, text):
        return Detected(_text_format(text), text=text)
    try:
        document = parse_json(text)
    except Unreadable as error:
        raise _refusal(str(error), text) from None
    return Detected(_json_format(document), document, text)


def _text_format(text: str) -> Format:
    if re.match(ONNX_TEXTPROTO, text) and re.search(GE_VIEWER_OPERATOR, text):
        return "ge-viewer-dump"
    if re.match(ONNX_SYNTAX, text):
        return "onnx-syntax"
    if re.match(GE_TEXTPROTO, text) and re.search(GE_OPERATOR, text):
        return "ge-dump"
    if re.match(ONNX_TEXTPROTO, text):
        return "onnx-textproto"
    if not text.strip():
        raise NoGraph("the file is blank")
    raise explain_text(text) or NoGraph("it is text, but in none of the graph formats")


def _json_format(document: Any) -> Format:
    if isinstance(document, list):
        return "ge-single-ops"
    if isinstance(document.get("graph"), dict):
        return "onnx-json"
    if "op_desc" in document or ("composite" in document and "output_desc" in document):
        return "mindspore-kernel"
    if isinstance(document.get("graph"), list):
        return "ge-json"
    return "json-graph"


def _refusal(message: str, text: str) -> Unreadable:
    """Text that cannot be parsed counts as a broken graph only if it gives some sign of being one."""
    return Unreadable(message) if re.search(GRAPH_WORDS, text) else NoGraph(message)
