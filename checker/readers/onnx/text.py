"""ONNX's text forms. onnx parses them, and the binary reader takes it from there."""

from __future__ import annotations

import re
from typing import Any

import onnx
import onnx.parser
from google.protobuf import json_format, text_format

from ...errors import MAX_NESTING, Unreadable
from ...graph.model import Model, Node
from ..common.lines import locate
from ..wire import Message
from .binary import read_model

STRINGS_AND_COMMENTS = r'"(?:[^"\\\n]|\\.)*+"|#[^\n]*'
# Each captures a node's first output.
TEXTPROTO_OUTPUT = r'\boutput\s*:\s*\[?\s*"([^"\n]*)"'
SYNTAX_OUTPUT = r'(?m)^[ \t]*(?:\[[^\]\n]*\][ \t]*)?"?([^\s,="]+)"?(?:,[^=\n]*)?[ \t]*=[ \t]*[A-Za-z_]'


def parse_document(document: dict[str, Any]) -> onnx.ModelProto:
    try:
        return json_format.ParseDict(document, onnx.ModelProto(), ignore_unknown_fields=True)
    except (json_format.ParseError, TypeError, ValueError, RecursionError) as error:
        raise Unreadable(f"it is not valid ONNX JSON: {_one_line(error)}") from None


def parse_textproto(text: str) -> onnx.ModelProto:
    try:
        return text_format.Parse(text, onnx.ModelProto())
    except (text_format.ParseError, RecursionError) as error:
        raise Unreadable(f"it is not a valid ONNX textproto: {_one_line(error)}") from None


def parse_syntax(text: str) -> onnx.ModelProto:
    depth = 0
    # onnx's parser recurses in C++, where running out of stack ends the process.
    for bracket in re.findall(r"[(){}]", re.sub(STRINGS_AND_COMMENTS, "", text)):
        depth += 1 if bracket in "({" else -1
        if depth > MAX_NESTING:
            raise Unreadable(f"brackets are nested more than {MAX_NESTING} deep")
    try:
        return onnx.parser.parse_model(text)
    except (onnx.parser.ParseError, ValueError, IndexError, RuntimeError, TypeError) as error:
        raise Unreadable(f"it is not valid ONNX text syntax: {_one_line(error)}") from None


def read_json(document: dict[str, Any], path: str | None) -> Model:
    return _read(parse_document(document), path)


def read_textproto(text: str, path: str | None) -> Model:
    model = _read(parse_textproto(text), path)
    locate(model, text, TEXTPROTO_OUTPUT, _first_output)
    return model


def read_syntax(text: str, path: str | None) -> Model:
    model = _read(parse_syntax(text), path)
    locate(model, text, SYNTAX_OUTPUT, _first_output)
    return model


def _read(proto: onnx.ModelProto, path: str | None) -> Model:
    return read_model(Message((memoryview(proto.SerializeToString()),)), path)


def _first_output(node: Node) -> str:
    return node.outputs[0] if node.outputs else ""


def _one_line(error: Exception) -> str:
    detail = error.args[0] if error.args else ""
    return " ".join((detail.decode(errors="replace") if isinstance(detail, bytes) else str(error)).split())[:300]
