"""Tells the text formats apart."""

from __future__ import annotations

import json
import re

from ..errors import MAX_TEXT_BYTES, NoGraph, Unreadable
from ..graph.model import Model
from .foreign import explain_text
from .wire import Buffer

JSON = r"(?s)(?:\s|//[^\n]*\n|/\*.*?\*/)*+[{\[]"
GRAPH_WORDS = (
    r"""(?m)["'\u201c\u2018](dialect|op_desc|input_desc|graph|nodes)["'\u201d\u2019]"""
    r"|^\s*(ir_version|graph)\s*[:{]|[{,]\s*(dialect|op_desc|input_desc)\s*:"
)
COMMENTS = r"(?:\s|#[^\n]*\n)*+"
ONNX_SYNTAX = COMMENTS + r"<\s*(ir_version|opset_import|producer_name|domain)\s*:"
ONNX_TEXTPROTO = COMMENTS + r"(ir_version|producer_name|opset_import|graph)\s*[:{]"
GE_TEXTPROTO = COMMENTS + r"(name|version|custom_version|graph|attr|op)\s*[:{]"


def read_text(data: Buffer, folder: str | None) -> Model:
    if len(data) > MAX_TEXT_BYTES:
        message = f"it is {len(data) >> 20} MB of text, and the limit is {MAX_TEXT_BYTES >> 20} MB"
        raise _refusal(message, bytes(data[:65536]).decode(errors="replace"))
    text = str(data, json.detect_encoding(bytes(data[:4])), "replace")
    if re.match(JSON, text):
        return _read_json(text, folder)
    if re.match(ONNX_TEXTPROTO, text) and re.search(r'\bop_type\s*:\s*"ge:', text):
        from .ge.viewer import read_viewer_dump

        return read_viewer_dump(text)
    if re.match(ONNX_SYNTAX, text):
        from .onnx.text import read_syntax

        return read_syntax(text, folder)
    if re.match(GE_TEXTPROTO, text) and re.search(r"(?m)(^|\s)op\s*:?\s*\{", text):
        from .ge.proto import read_dump

        return read_dump(text)
    if re.match(ONNX_TEXTPROTO, text):
        from .onnx.text import read_textproto

        return read_textproto(text, folder)
    raise explain_text(text)


def _refusal(message: str, text: str) -> Unreadable:
    """Text that cannot be parsed counts as a broken graph only if it gives some sign of being one."""
    return Unreadable(message) if re.search(GRAPH_WORDS, text) else NoGraph(message)


def _read_json(text: str, folder: str | None) -> Model:
    from .json_text import parse_json

    try:
        document = parse_json(text)
    except Unreadable as error:
        raise _refusal(str(error), text) from None
    keys = document if isinstance(document, dict) else {}
    if isinstance(keys.get("graph"), dict):
        from .onnx.text import read_json

        return read_json(document, folder)
    if "op_desc" in keys or ("composite" in keys and "output_desc" in keys):
        from .mindspore.graph_kernel import read_kernel

        return read_kernel(document)
    if isinstance(keys.get("graph"), list):
        from .ge.model_json import read_model_json

        return read_model_json(document)
    if isinstance(document, list):
        from .ge.single_ops import read_single_ops

        return read_single_ops(document)
    from .native.graph import read_graph

    return read_graph(document, text)
