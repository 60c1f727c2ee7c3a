"""Makes a copy of an ONNX model that holds its inferred shapes and its findings, to look at in Netron."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from keyword import iskeyword
from typing import Any

import onnx

from ...rules.facts.dtypes import ONNX_DTYPES
from ..pipeline import check
from ..readable.full import Report
from ..report import Finding, TensorInfo
from .protos import CannotCopy, explaining_size, external_files, parse_model
from .seal import ANNOTATED, seal_for, unseal

MARK = "gkcheck: "
CODES = {ONNX_DTYPES[code]: code for code in onnx.TensorProto.DataType.values() if code and code < len(ONNX_DTYPES)}
Scope = tuple[str, ...]


@explaining_size()
def annotated(source: str | bytes, findings: Sequence[Finding], destination: str) -> bytes:
    """The copy, to be saved at `destination`.

    Its shapes are those of the inputs as declared, whatever sizes the findings are about, so that it runs wherever
    the model does.
    """
    if isinstance(source, str):
        with open(source, "rb") as file:
            model = parse_model(file.read())
    else:
        model = parse_model(source)
    _require_weights(model, source, destination)
    report = check(source, shapes=True)
    nodes: dict[Scope, onnx.NodeProto] = {}
    for scope, graph in _graphs(model.graph, ()):
        _declare(graph, scope, report)
        for node in graph.node:
            nodes.setdefault((*scope, _label(node)), node)
    everything: list[Any] = [model, *nodes.values()]
    for described in everything:
        if isinstance(described.doc_string, str) and MARK in described.doc_string:
            described.doc_string = "\n".join(s for s in described.doc_string.split("\n") if not s.startswith(MARK))
    for finding in findings:
        _attach(finding, model, nodes)
    unseal(model)
    body: bytes = model.SerializeToString()
    return body + seal_for(body, ANNOTATED, source, destination)


def _require_weights(model: onnx.ModelProto, source: str | bytes, destination: str) -> None:
    """A runtime looks for external weights only beside the model, so the copy has to stay there."""
    folder = os.path.dirname(source) if isinstance(source, str) else None
    for name in sorted(set(external_files(model))):
        if folder is None:
            raise CannotCopy(f"its weights are in `{name}`, so give the model's path, not its bytes")
        if os.path.realpath(os.path.dirname(destination)) != os.path.realpath(folder):
            raise CannotCopy(f"its weights are in `{name}`, so write the copy into the same folder as the model")
        if os.path.realpath(os.path.join(folder, name)) == os.path.realpath(destination):
            raise CannotCopy(f"`{name}` holds its weights, so it is not written over")


def _label(node: onnx.NodeProto) -> str:
    return str(node.name or next(filter(None, node.output), node.op_type))


def _graphs(graph: onnx.GraphProto, scope: Scope) -> Iterator[tuple[Scope, onnx.GraphProto]]:
    yield scope, graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from _graphs(attribute.g, (*scope, _label(node), str(attribute.name)))


def _declare(graph: onnx.GraphProto, scope: Scope, report: Report) -> None:
    """Inner declarations are replaced. An output's is the model's interface, and keeps what is not known better."""
    outputs = {value.name: value for value in graph.output}
    inner = {value.name: value for value in graph.value_info}
    names = {identifier: symbol.name for identifier, symbol in report.symbols.items() if symbol.input}
    for name in (name for node in graph.node for name in node.output):
        info = report.tensors.get("/".join((*scope, str(name))))
        if info is None or info.dtype not in CODES:
            continue
        if name in outputs:
            if not scope:
                _refine(outputs[name], info, names)
        elif name not in inner:
            _set_type(graph.value_info.add(name=name), info, names)
        elif info.shape is not None:
            _set_type(inner[name], info, names)


def _refine(output: onnx.ValueInfoProto, info: TensorInfo, names: dict[str, str]) -> None:
    kind = output.type.tensor_type
    if not kind.HasField("shape"):
        _set_type(output, info, names)
    elif info.shape is not None:
        stated = [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None for dim in kind.shape.dim]
        sizes = [_dim(dim, names) for dim in info.shape]
        if len(stated) == len(sizes):
            sizes = [old if size is None else size for old, size in zip(stated, sizes)]
        output.type.CopyFrom(onnx.helper.make_tensor_type_proto(kind.elem_type, sizes))


def _set_type(value: onnx.ValueInfoProto, info: TensorInfo, names: dict[str, str]) -> None:
    shape = None if info.shape is None else [_dim(dim, names) for dim in info.shape]
    value.type.CopyFrom(onnx.helper.make_tensor_type_proto(CODES[info.dtype or ""], shape))


def _dim(dim: int | str | None, names: dict[str, str]) -> int | str | None:
    """A size that depends on the data gets no name, as a runtime takes equal names for equal sizes."""
    if not isinstance(dim, str):
        return dim
    words = set(re.findall(r"[A-Za-z_]\w*", dim)) - {"min", "max"}
    return names.get(dim, dim) if all(word in names or iskeyword(word) for word in words) else None


def _attach(finding: Finding, model: onnx.ModelProto, nodes: dict[Scope, onnx.NodeProto]) -> None:
    """A finding inside a function goes on the call, and one without a node on the model."""
    parts = [f"{finding.severity}[{finding.rule}]: {finding.message}"]
    if finding.works:
        parts.append(f"works at {finding.works}")
    if finding.fails:
        parts.append(f"fails at {finding.fails}")
    if finding.hint:
        parts.append(finding.hint)
    text = "; ".join(parts)
    path = (*finding.scope, finding.node or "")
    while path and path not in nodes:
        path = path[:-1]
    _describe(nodes[path] if path else model, text)
    for name in finding.similar:
        if (*finding.scope, name) in nodes:
            _describe(nodes[*finding.scope, name], f"like {finding.node}: {text}")


def _describe(described: onnx.ModelProto | onnx.NodeProto, text: str) -> None:
    line = " ".join(text.split())
    described.doc_string = f"{described.doc_string}\n{MARK}{line}".lstrip("\n")
