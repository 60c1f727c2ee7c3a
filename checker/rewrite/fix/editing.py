"""Carries a plan out on the messages of a model."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ...graph.model import Graph, Model
from ...readers.onnx.external import DataFiles, Misfit, Unavailable
from ...repair.edits import Blocked, Edit, EqualParts, Mend, NamedAxes, NewSizes, Obstacle, Place, Stretch, Swap
from ...repair.planning import Plan
from ...repair.site import outputs_of
from .bodies import Body, Names, by_outputs, paired, prune, remove, roots, set_nodes, walk
from .builder import Builder
from .patterns import Array
from .result import Change, Kind
from .stretching import stretched

AXES_ARE_OPERANDS = 13
PARTS_ARE_COUNTED = 18


class Editor:
    """`model` is `proto` as it was analysed. Its external data lies beside `path`."""

    def __init__(self, model: Model, proto: onnx.ModelProto, path: str | None) -> None:
        self.model, self.proto, self.files = model, proto, DataFiles(path)
        self.names = Names(proto)
        self.changes: list[Change] = []
        self.obstacles: list[Obstacle] = []
        self._released: set[str] = set()

    def carry_out(self, plan: Plan) -> None:
        for graph, body in paired(self.model, self.proto):
            self._edit(graph, body, plan)
        prune(self.proto, self._released)

    def _edit(self, graph: Graph, body: Body, plan: Plan) -> None:
        protos = by_outputs(body)
        if len(protos) < len(body.node):
            self.obstacles.append(Obstacle(f"graph `{graph.name}` has several nodes without any output"))
            return
        if list(protos) != [outputs_of(node) for node in graph.nodes]:
            self.changes.append(Change("order", graph.name))
        elif not any(place.graph is graph for place in plan.mends):
            return
        build = Builder(self.proto, body, self.names)
        for node in graph.nodes:
            proto = protos[outputs_of(node)]
            if mend := plan.mends.get(Place(graph, outputs_of(node))):
                self._mend(build, proto, mend)
            build.nodes.append(proto)
        set_nodes(body, build.nodes)

    def _mend(self, build: Builder, node: onnx.NodeProto, mend: Mend) -> None:
        self._released.update(node.input)
        for position, edit in mend.edits.items():
            try:
                self._apply(build, node, position, edit, mend.node.call.opset)
            except Blocked as reason:
                self.obstacles.append(
                    Obstacle(f"its constant `{node.input[position]}` {reason}", mend.node, mend.scope)
                )
            if not isinstance(edit, Swap):
                kind: Kind = "axes" if isinstance(edit, NamedAxes) else "constant"
                self.changes.append(Change(kind, mend.node.label, mend.node.call.name))

    def _apply(self, build: Builder, node: onnx.NodeProto, position: int, edit: Edit, opset: int) -> None:
        match edit:
            case NewSizes():
                sizes = build.scalar(edit.entries[0]) if edit.is_scalar else build.sizes(edit.entries)
                node.input[position] = build.cast(sizes, edit.dtype)
                if edit.zero_copies:
                    _drop_attribute(node, "allowzero")
            case Stretch():
                name = node.input[position]
                node.input[position] = stretched(build, name, edit, partial(self._contents, build.body, name))
            case Swap():
                blocks = build.node("Reshape", node.input[position], build.sizes(edit.sizes))
                node.input[position] = build.node("Transpose", blocks, perm=[0, 2, 1, 3])
            case NamedAxes():
                del node.input[1:]
                _drop_attribute(node, "axes")
                if not edit.axes:
                    node.op_type = "Identity"
                elif opset < AXES_ARE_OPERANDS:
                    node.attribute.append(helper.make_attribute("axes", edit.axes))
                else:
                    node.input.append(build.sizes(edit.axes))
            case EqualParts():
                del node.input[1:]
                _drop_attribute(node, "split")
                if opset >= PARTS_ARE_COUNTED:
                    node.attribute.append(helper.make_attribute("num_outputs", edit.parts))

    def _contents(self, body: Body, name: str) -> Array:
        for root in roots(self.proto):
            bodies = list(walk(root))
            found = (
                [stored for inner in bodies for stored in _stored(inner, name)]
                if any(inner is body for inner in bodies)
                else []
            )
            if len(found) == 1:
                return self._array(found[0])
        raise Blocked("is not stored where it is used, so it cannot be read")

    def _array(self, stored: onnx.TensorProto | Array) -> Array:
        if isinstance(stored, np.ndarray):
            return stored
        if stored.data_location != onnx.TensorProto.EXTERNAL:
            return numpy_helper.to_array(stored)
        dtype = helper.tensor_dtype_to_np_dtype(stored.data_type)
        entries = {entry.key: entry.value for entry in stored.external_data}
        try:
            data = self.files.extent(entries, dtype.itemsize * int(np.prod(stored.dims))).read()
        except (Misfit, Unavailable) as reason:
            raise Blocked(f"cannot be read: {reason}") from None
        return np.frombuffer(data, dtype).reshape(stored.dims)


def _stored(body: Body, name: str) -> Iterator[onnx.TensorProto | Array]:
    if isinstance(body, onnx.GraphProto):
        yield from (tensor for tensor in body.initializer if tensor.name == name)
    for node in body.node:
        for attribute in node.attribute if node.op_type == "Constant" and name in node.output else ():
            if attribute.HasField("t"):
                yield attribute.t
            elif attribute.ints or attribute.floats:
                yield np.array(attribute.ints or attribute.floats, np.int64 if attribute.ints else np.float32)


def _drop_attribute(node: onnx.NodeProto, name: str) -> None:
    remove(node.attribute, [attribute.name == name for attribute in node.attribute])
