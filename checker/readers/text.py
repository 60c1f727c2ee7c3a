"""Tells the text formats apart."""

from __future__ import annotations

import json
import re

from ..graph import Model
from .foreign import explain_text

COMMENTS = r"(?:\s|#[^\n]*\n)*+"
ONNX_SYNTAX = COMMENTS + r"<\s*(ir_version|opset_import|producer_name|domain)\s*:"
ONNX_TEXTPROTO = COMMENTS + r"(ir_version|producer_name|opset_import|graph)\s*[:{]"
GE_TEXTPROTO = COMMENTS + r"(name|version|custom_version|graph|attr|op)\s*[:{]"


def read_text(data: bytes, folder: str | None) -> Model:
    text = data.decode(json.detect_encoding(data), "replace")
    if text.lstrip().startswith(("{", "[")):
        return _read_json(text, folder)
    if re.match(ONNX_SYNTAX, text):
        from .onnx_text import read_syntax

        return read_syntax(text, folder)
    if re.match(GE_TEXTPROTO, text) and re.search(r"(?m)(^|\s)op\s*:?\s*\{", text):
        from .ge_proto import read_dump

        return read_dump(text)
    if re.match(ONNX_TEXTPROTO, text):
        from .onnx_text import read_textproto

        return read_textproto(text, folder)
    raise explain_text(text)


def _read_json(text: str, folder: str | None) -> Model:
    from .json_text import parse_json

    document = parse_json(text)
    keys = document if isinstance(document, dict) else {}
    if isinstance(keys.get("graph"), dict):
        from .onnx_text import read_json

        return read_json(document, folder)
    if "op_desc" in keys or ("composite" in keys and "output_desc" in keys):
        from .graph_kernel import read_kernel

        return read_kernel(document)
    if isinstance(keys.get("graph"), list):
        from .ge_json import read_model_json

        return read_model_json(document)
    if isinstance(document, list):
        from .ge_single_ops import read_single_ops

        return read_single_ops(document)
    from .json_graph import read_graph

    return read_graph(document, text)
