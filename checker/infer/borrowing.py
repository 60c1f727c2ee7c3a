"""Infers a node through the installed onnx: by the operator's function body, or by onnx's own inference."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ...rules import ONNX, Dim, Tensor
from ...rules.facts.dtypes import ONNX_DTYPES
from ..graph.model import Call
from ..graph.structure import prepare
from ..readers.onnx.binary import read_function
from ..readers.onnx.tensors import TensorReader, declared_type
from ..readers.wire import Message
from .context import NodeContext
from .inputs import fact_of


def borrow(schema: Any, call: Call, ctx: NodeContext) -> list[Tensor] | None:
    if any(fact and fact.dtype not in ONNX_DTYPES[1:] for fact in ctx.inputs) or call.bodies:
        return None
    dims: dict[str, Dim] = {}
    facts = {f"input{position}": fact for position, fact in enumerate(ctx.inputs) if fact}
    types = {name: _type(fact, dims) for name, fact in facts.items()}
    names = [f"input{position}" if fact else "" for position, fact in enumerate(ctx.inputs)]
    node = helper.make_node(call.name, names, [f"output{i}" for i in range(call.output_count)], domain=schema.domain)
    try:
        for name, value in call.attributes.items():
            stored = _stored(value) if isinstance(value, Tensor) else value
            node.attribute.append(helper.make_attribute(name, stored, attr_type=schema.attributes[name].type.value))
        if body := _body(schema, node, [types.get(name, onnx.TypeProto()) for name in names]):
            return _through_body(schema, body, call, ctx)
        data = {name: stored for name, fact in facts.items() if (stored := _stored(fact)) is not None}
        opsets = [helper.make_opsetid(schema.domain, schema.since_version)]
        inferred = onnx.shape_inference.infer_node_outputs(schema, node, types, data, opset_imports=opsets)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, KeyError, TypeError, ValueError):
        return None  # onnx's refusals are no proof: it refuses some nodes that run.
    outputs = [inferred.get(name, onnx.TypeProto()).SerializeToString() for name in node.output]
    if not any(outputs):
        return None
    ctx.leave_open("only onnx's own inference knows the operator, and that states no requirements")
    return [fact_of(declared_type(Message((output,))), dims.get) for output in outputs]


def _body(schema: Any, node: onnx.NodeProto, types: list[onnx.TypeProto]) -> bytes:
    if schema.has_context_dependent_function:
        serialised = [kind.SerializeToString() for kind in types]
        return bytes(schema.get_context_dependent_function(node.SerializeToString(), serialised))
    return bytes(schema.function_body.SerializeToString()) if schema.has_function else b""


def _through_body(schema: Any, body: bytes, call: Call, ctx: NodeContext) -> list[Tensor]:
    proto = onnx.FunctionProto.FromString(body)
    proto.attribute_proto.extend(a.default_value for a in schema.attributes.values() if a.default_value.name)
    opsets = {schema.domain or ONNX: schema.since_version}
    function = read_function(Message((proto.SerializeToString(),)), TensorReader(None, []), opsets)
    prepare(function.graph, [])
    return ctx.call_function(function, may_omit_outputs=True)


def _type(fact: Tensor, dims: dict[str, Dim]) -> onnx.TypeProto:
    shape: list[int | str] | None = None
    if fact.ranked:
        shape = [dim if isinstance(dim, int) else f"dim{id(dim)}" for dim in fact.shape]
        dims.update((name, dim) for name, dim in zip(shape, fact.shape) if isinstance(name, str))
    return helper.make_tensor_type_proto(ONNX_DTYPES.index(fact.dtype), shape)


def _stored(fact: Tensor) -> onnx.TensorProto | None:
    if fact.values is None or not all(isinstance(value, int | float) for value in fact.values):
        return None
    return numpy_helper.from_array(np.array(fact.values, fact.dtype).reshape(fact.shape))  # type: ignore[arg-type]
