"""Spells computations on sizes and constants as ONNX nodes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ...readers.onnx.binary import IR_WITH_DEFAULTS
from ...repair.edits import Live, Size
from .bodies import Body, Names

ARITHMETIC = {"+": "Add", "*": "Mul", "//": "Div"}
PREFIX = "gkcheck"


class Builder:
    """Collects the nodes of one graph in order. It makes each computation once, and returns the name of its result."""

    def __init__(self, proto: onnx.ModelProto, body: Body, names: Names) -> None:
        self.proto, self.body, self.names = proto, body, names
        self.nodes: list[onnx.NodeProto] = []
        self._made: dict[object, str] = {}

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        key = operator, inputs, repr(attributes)
        if key not in self._made:
            name = self._made[key] = self.names.fresh(f"{PREFIX}/{operator}")
            self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return self._made[key]

    def constant(self, array: np.ndarray[Any, Any]) -> str:
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._made:
            name = self._made[key] = self.names.fresh(f"{PREFIX}/constant")
            self.store(numpy_helper.from_array(array, name))
        return self._made[key]

    def store(self, tensor: onnx.TensorProto) -> None:
        """A function has no initializers, and until IR version 4 they had to be inputs too."""
        graph = self.proto.graph
        if self.body is not graph:
            self.nodes.append(helper.make_node("Constant", [], [tensor.name], value=tensor))
            return
        graph.initializer.append(tensor)
        if self.proto.ir_version < IR_WITH_DEFAULTS:
            graph.input.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))

    def sizes(self, entries: Sequence[Size]) -> str:
        """An int64 vector."""
        pieces: list[str] = []
        for is_fixed, group in groupby(entries, lambda entry: isinstance(entry, int)):
            run = list(group)
            pieces += [self.constant(np.array(run, np.int64))] if is_fixed else map(self._size, run)
        if not pieces:
            return self.constant(np.array([], np.int64))
        return pieces[0] if len(pieces) == 1 else self.node("Concat", *pieces, axis=0)

    def scalar(self, size: Size) -> str:
        if isinstance(size, int):
            return self.constant(np.array(size, np.int64))
        return self.node("Gather", self._size(size), self.scalar(0))

    def _size(self, size: Size) -> str:
        if isinstance(size, int):
            return self.sizes([size])
        if isinstance(size, Live):
            return self.node("Gather", self.node("Shape", size.tensor), self.sizes([size.axis]))
        return self.node(ARITHMETIC[size.operator], self._size(size.left), self._size(size.right))

    def cast(self, name: str, dtype: str) -> str:
        """From int64."""
        return (
            name if dtype == "int64" else self.node("Cast", name, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
        )

    def positions(self, size: Size, axis: int, rank: int) -> str:
        """0, 1, 2 and so on, along one axis of a tensor whose other axes are 1."""
        counted = self.node("Range", self.scalar(0), self.scalar(size), self.scalar(1))
        return counted if rank == 1 else self.node("Reshape", counted, self.along({axis: -1}, rank))

    def along(self, sizes: dict[int, Size], rank: int) -> str:
        """A shape with these sizes, and 1 elsewhere."""
        return self.sizes([sizes.get(axis, 1) for axis in range(rank)])

    def last_entries(self, name: str, start: int, end: int) -> str:
        return self.node("Slice", name, self.sizes([start]), self.sizes([end]), self.sizes([-1]))
