"""Brings the shapes that a copy declares into line with those that it has."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import onnx

from ....rules import Dim, Tensor, equal
from ....rules.algebra.dims import dim_text, is_known
from ....rules.algebra.notation import shape_text
from ...graph.model import Graph, Model, is_placeholder
from ...infer.dim_names import MAX_LENGTH
from ...infer.frames import Frame
from ...infer.inputs import Inputs
from ...infer.trace import Trace
from .bodies import paired
from .request import Dims
from .result import Change


def declare_inputs(proto: onnx.ModelProto, shapes: Mapping[str, Dims]) -> Iterator[Change]:
    for value in proto.graph.input:
        if value.name in shapes and _declare(value, shapes[value.name]):
            yield Change("input", value.name, shape_text(shapes[value.name]))


def refresh(model: Model, proto: onnx.ModelProto, trace: Trace, inputs: Inputs, is_reshaped: bool) -> Iterator[Change]:
    """Unless the model `is_reshaped`, a declaration stays if it may be true."""
    frames: dict[Graph, list[Frame]] = {}
    for frame in trace.frames:
        frames.setdefault(frame.graph.original, []).append(frame)
    for graph, body in paired(model, proto):
        is_main = graph is model.graph
        values = list(body.value_info)
        if isinstance(body, onnx.GraphProto):
            values += [*body.output, *(() if is_main else body.input)]
        for value in values if is_main or is_reshaped else ():
            facts = [frame.facts.get(value.name) for frame in frames.get(graph, ())]
            old = _dims_of(value)
            if is_main:
                new = _true_dims(old, facts[0], inputs, is_reshaped) if facts[0] else old
            else:
                new = old and _confirmed(old, facts)
            if new is not None and _declare(value, new):
                yield Change("declaration", value.name)


def _tensor_type(kind: onnx.TypeProto) -> onnx.TypeProto.Tensor:
    """That of a sequence's or an optional's tensors, too."""
    for wrapper in ("sequence_type", "optional_type"):
        if kind.HasField(wrapper):
            return _tensor_type(getattr(kind, wrapper).elem_type)
    return kind.tensor_type


def _dims_of(value: onnx.ValueInfoProto) -> Dims | None:
    kind = _tensor_type(value.type)
    if not kind.HasField("shape"):
        return None
    sizes = ((dim.dim_value if dim.HasField("dim_value") else -1, dim.dim_param) for dim in kind.shape.dim)
    return tuple(size if size >= 0 else name or None for size, name in sizes)


def _declare(value: onnx.ValueInfoProto, dims: Dims) -> bool:
    """Returns whether that changes it."""
    old, kind = _dims_of(value), _tensor_type(value.type)
    if old == dims or not kind.elem_type:
        return False
    if old is None or len(old) != len(dims):
        kind.shape.CopyFrom(onnx.TensorShapeProto(dim=[{} for _ in dims]))
    for dim, size in zip(kind.shape.dim, dims):
        if isinstance(size, int):
            dim.dim_value = size
        elif size:
            dim.dim_param = size
        else:
            dim.ClearField("value")
    return True


def _true_dims(old: Dims | None, fact: Tensor, inputs: Inputs, is_reshaped: bool) -> Dims | None:
    if not fact.ranked:
        return old and (_confirmed(old, []) if is_reshaped else old)
    if old is None and not is_reshaped:
        return None
    stated = old if old is not None and len(old) == fact.rank else (None,) * fact.rank
    if stated is old and not is_reshaped:
        return tuple(
            _name(size, None, inputs) if _is_stale(dim, size, inputs) else dim for dim, size in zip(old, fact.shape)
        )
    return tuple(_name(size, dim, inputs) for dim, size in zip(stated, fact.shape))


def _is_stale(dim: int | str | None, size: Dim, inputs: Inputs) -> bool:
    if isinstance(dim, int):
        return is_known(size) and dim != size
    meant = inputs.dim(dim) if dim else None
    return meant is not None and not isinstance(size, int) and equal(meant, size) is False


def _name(size: Dim, old: int | str | None, inputs: Inputs) -> int | str | None:
    """A size by the inputs' own names. Failing that, an old name stays unless it means something else."""
    if isinstance(size, int):
        return size
    own = old if isinstance(old, str) and (is_placeholder(old) or inputs.dim(old) in (None, size)) else None
    is_named = is_known(size) and all(symbol.name.isidentifier() for symbol in size.symbols)
    if not is_named or (own and size.atom not in size.symbols):
        return own
    text = dim_text(size)
    return text if len(text) <= MAX_LENGTH else None


def _confirmed(old: Dims, facts: Sequence[Tensor | None]) -> Dims:
    """Only the sizes that every run of a subgraph bears out."""
    shapes = [fact.shape if fact and fact.ranked and fact.rank == len(old) else None for fact in facts]
    return tuple(
        None if isinstance(dim, int) and not (shapes and all(shape and shape[axis] == dim for shape in shapes)) else dim
        for axis, dim in enumerate(old)
    )
