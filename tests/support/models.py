"""Builds small models, and reads reports."""

import re
from typing import NamedTuple

import onnx.parser

from gkcheck.checker import check


def parse(inputs, body, constants="", outputs="y", opset=21, functions="", imports=""):
    """A model from pieces of ONNX's text syntax. An output without a type is left undeclared."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1, "ai.onnx.ml" : 3{imports}]>'
    stored = f"<{constants}>" if constants else ""
    return onnx.parser.parse_model(f"{header}\ng ({inputs}) => ({outputs}) {stored} {{\n{body}\n}}\n{functions}")


def checked(inputs, body, constants="", outputs="y", opset=21, functions="", imports="", **options):
    return check(parse(inputs, body, constants, outputs, opset, functions, imports), shapes=True, **options)


def shape(report, name="y"):
    """A tensor's shape as `N,3`, with `?` for a size that depends on the data, and `*` for an unknown rank."""
    info = report.tensors[name]
    if info.shape is None:
        return "*"
    by_data = {identifier for identifier, symbol in report.symbols.items() if symbol.input is None}
    texts = re.split(r", (?![^(]*\))", info.text[1:-1]) if by_data else None
    if texts is None or len(texts) != len(info.shape):
        return info.text[1:-1].replace(", ", ",")
    words = [set(re.findall(r"\w+", str(dim))) for dim in info.shape]
    return ",".join("?" if named & by_data else text.replace(", ", ",") for text, named in zip(texts, words))


def alarms(report):
    """The rules of the errors and warnings."""
    return [finding.rule for finding in report.findings if finding.severity != "note"]


class Result(NamedTuple):
    shape: str
    findings: list[str]


def result(*pieces, **options):
    """The shape of `y` and the alarms, for table tests."""
    report = checked(*pieces, **options)
    return Result(shape(report), alarms(report))
