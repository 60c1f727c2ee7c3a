"""Declares a model's inputs anew, in a dialect whose compiler takes the user's shapes in place of the file's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache

from .model import Call, Declared, Model


def replace_input_shapes(model: Model, shapes: Mapping[str, Sequence[int | str]], is_forced: bool = False) -> None:
    """Replace each static size that a shape contradicts, and drop the shapes that the file states further on."""
    inputs = model.graph.inputs
    replaced = {name: _redeclared(inputs[name], shape) for name, shape in shapes.items() if name in inputs}
    if all(kind == inputs[name] for name, kind in replaced.items()):
        return
    nodes = [node for graph in model.graphs() for node in graph.nodes if node.call.descriptors]
    if not is_forced and not model.dialect.replaces_input_shapes(node.call.descriptors for node in nodes):
        return
    inputs.update(replaced)

    @cache
    def without_shapes(call: Call) -> Call:
        twin = copy(call)
        twin.descriptors = model.dialect.without_shapes(call.descriptors)
        return twin

    for node in nodes:
        if any(node.inputs):  # A weight keeps its shape.
            node.call = without_shapes(node.call)
    for graph in model.graphs():
        graph.declared = {name: kind._replace(dims=None, ranges=None) for name, kind in graph.declared.items()}


def _redeclared(kind: Declared, shape: Sequence[int | str]) -> Declared:
    if kind.dims is None:
        return kind
    if len(kind.dims) != len(shape):
        return Declared(kind.dtype, tuple(None if size == -1 else size for size in shape))
    changed = [size not in (-1, dim) and isinstance(dim, int) for dim, size in zip(kind.dims, shape)]
    dims = tuple(size if is_changed else dim for dim, size, is_changed in zip(kind.dims, shape, changed))
    ranges = kind.ranges and tuple((0, None) if is_changed else pair for pair, is_changed in zip(kind.ranges, changed))
    return kind._replace(dims=dims, ranges=ranges)
