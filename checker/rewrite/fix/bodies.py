"""Pairs each graph that was analysed with its message, and keeps the messages tidy as they are edited."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import onnx

from ....rules.authoring.op import ONNX
from ...graph.model import Graph, Model
from ...readers.onnx.binary import IR_WITH_DEFAULTS
from ...repair.site import outputs_of

Body: TypeAlias = "onnx.GraphProto | onnx.FunctionProto"


def paired(model: Model, proto: onnx.ModelProto) -> list[tuple[Graph, Body]]:
    """Inner graphs come first, as putting a node back into its graph copies those that it holds."""
    pairs = list(_paired(model.graph, proto.graph))
    for function in proto.functions:
        pairs += _paired(model.functions[function.domain or ONNX, function.name, function.overload].graph, function)
    return pairs


def _paired(graph: Graph, body: Body) -> Iterator[tuple[Graph, Body]]:
    protos = by_outputs(body)
    for node in graph.nodes:
        for inner, label in node.call.bodies.items():
            for attribute in protos[outputs_of(node)].attribute:
                if attribute.name == label and attribute.HasField("g"):
                    yield from _paired(inner, attribute.g)
    yield graph, body


def by_outputs(body: Body) -> dict[tuple[str, ...], onnx.NodeProto]:
    return {tuple(node.output): node for node in body.node}


def set_nodes(body: Body, nodes: Iterable[onnx.NodeProto]) -> None:
    """Adds the new nodes and sorts all in place, so that no weight in a node is copied."""
    order = {}
    present = by_outputs(body)
    for index, node in enumerate(nodes):
        order[tuple(node.output)] = index
        if tuple(node.output) not in present:
            body.node.append(node)
    body.node.sort(key=lambda node: order[tuple(node.output)])


def roots(proto: onnx.ModelProto) -> list[Body]:
    return [proto.graph, *proto.functions]


def walk(body: Body) -> Iterator[Body]:
    yield body
    for node in body.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from walk(attribute.g)


def defined_names(body: Body) -> Iterator[str]:
    """Of tensors, without those of subgraphs."""
    yield from (name for node in body.node for name in node.output if name)
    if isinstance(body, onnx.FunctionProto):
        yield from body.input
    else:
        yield from {value.name for value in body.input} | {tensor.name for tensor in body.initializer}
        yield from (sparse.values.name for sparse in body.sparse_initializer)


class Names:
    """Hands out names that no tensor and no node of the model has."""

    def __init__(self, proto: onnx.ModelProto) -> None:
        self.counts: Counter[str] = Counter()
        for body in (inner for root in roots(proto) for inner in walk(root)):
            self.counts.update({*defined_names(body), *(node.name for node in body.node)})
        self._suffixes: Counter[str] = Counter()

    def fresh(self, stem: str) -> str:
        name = stem
        while name in self.counts:
            self._suffixes[stem] += 1
            name = f"{stem}_{self._suffixes[stem]}"
        self.counts[name] = 1
        return name


def prune(proto: onnx.ModelProto, released: set[str]) -> None:
    """Removes what only the released tensors needed. What was unused before stays."""
    for root in roots(proto) if released else ():
        bodies = list(walk(root))
        reads = Counter(name for body in bodies for name in _reads(body))
        makers = {name: node for body in bodies for node in body.node for name in node.output}
        unread = set()
        queue = list(released)
        for name in queue:
            if reads[name] or name in unread or not name:
                continue
            unread.add(name)
            if name in makers and not any(reads[output] for output in makers[name].output if output):
                unread.update(filter(None, makers[name].output))
                reads.subtract(makers[name].input)
                queue += makers[name].input
        for body in reversed(bodies):
            _remove_unread(body, unread, body is proto.graph and proto.ir_version < IR_WITH_DEFAULTS)


def _reads(body: Body) -> Iterator[str]:
    yield from (name for node in body.node for name in node.input)
    yield from body.output if isinstance(body, onnx.FunctionProto) else (value.name for value in body.output)


def _remove_unread(body: Body, unread: set[str], lists_constants: bool) -> None:
    remove(body.node, [bool(node.output) and unread.issuperset(filter(None, node.output)) for node in body.node])
    remove(body.value_info, [value.name in unread for value in body.value_info])
    if isinstance(body, onnx.GraphProto):
        stored = unread & {tensor.name for tensor in body.initializer}
        if lists_constants:
            remove(body.input, [value.name in stored for value in body.input])
        stored -= {value.name for value in body.input}
        remove(body.initializer, [tensor.name in stored for tensor in body.initializer])


def remove(items: Any, marks: list[bool]) -> None:
    for index in reversed(range(len(marks))):
        if marks[index]:
            del items[index]
