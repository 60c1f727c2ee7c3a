"""Replaces each If that the declared sizes decide by the branch that it takes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import onnx
from onnx import helper

from ....rules.algebra.dims import INT64_MAX
from ....rules.ops.control import If
from ...graph.model import Model
from ...infer.engine import Engine
from ...infer.inputs import Inputs, Promise
from ...infer.trace import Trace
from ...repair.edits import Place
from ...repair.site import place_of
from .bodies import Names, defined_names, paired, prune, remove, set_nodes, walk
from .builder import Builder
from .result import Change


def inline_decided(model: Model, proto: onnx.ModelProto, trace: Trace, inputs: Inputs) -> Iterator[Change]:
    if not _decided(trace):
        return
    # A check takes a dim to be at least 1, but a cache starts empty, and an If may be there for just that.
    from_zero = Inputs(model, {}, {symbol.name: Promise(0, INT64_MAX) for symbol in inputs.axes}, {})
    taken = _decided(Trace(Engine(model, from_zero, is_exact=True).propagate(from_zero.facts)))
    names = Names(proto)
    released: set[str] = set()
    for graph, body in paired(model, proto):
        build = Builder(proto, body, names)
        labels = [taken.get(Place(graph, tuple(node.output))) for node in body.node]
        for node, label in zip(body.node, labels):
            if label is None:
                build.nodes.append(node)
                continue
            yield Change("branch", node.name or node.output[0], node.op_type)
            released.update(node.input)
            _inline(build, next(attribute.g for attribute in node.attribute if attribute.name == label), node)
        if any(labels):
            remove(body.node, list(map(bool, labels)))
            set_nodes(body, build.nodes)
    prune(proto, released)


def _decided(trace: Trace) -> dict[Place, str]:
    """The branch of each If that takes the same one wherever it runs."""
    labels: dict[Place, set[str]] = {}
    for visit in trace.visits:
        if isinstance(visit.step.op, If):
            entered = (entry.label if entry.when is True else "" for entry in visit.step.entries)
            labels.setdefault(place_of(visit.frame, visit.node), set()).update(entered)
    return {place: min(found) for place, found in labels.items() if len(found) == 1 and "" not in found}


def _inline(build: Builder, branch: onnx.GraphProto, node: onnx.NodeProto) -> None:
    """Other subgraphs may use the same names as the branch, which they could not see until now."""
    names = build.names
    own = {*defined_names(branch), *(inner.name for inner in branch.node if inner.name)}
    renamed = {name: names.fresh(name) for name in sorted(own) if names.counts[name] > 1}
    for body in walk(branch):
        assert isinstance(body, onnx.GraphProto)
        for inner in body.node:
            inner.input[:] = [renamed.get(name, name) for name in inner.input]
            inner.output[:] = [renamed.get(name, name) for name in inner.output]
        everything: list[Any] = [*body.node, *body.input, *body.output, *body.initializer, *body.value_info]
        for named in everything:
            if named.name in renamed:
                named.name = renamed[named.name]
    for tensor in branch.initializer:
        build.store(tensor)
    build.nodes += branch.node
    pairs = zip(branch.output, node.output)
    build.nodes += [helper.make_node("Identity", [inner.name], [outer]) for inner, outer in pairs if outer]
