"""Which stored tensors are worth reading, and what is kept of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from struct import unpack

from ...rules.facts.dtypes import FLOAT_CODES, STRUCT_CODES
from ...rules.facts.spans import Span
from ...rules.facts.tensors import MAX_VALUES, Tensor
from ..graph.model import Model
from .wire import Buffer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_FLOATS = 16
MAX_INDICES = 16384


def is_followed(dtype: str | None, count: int) -> bool:
    """Whether the contents can bear on a shape: sizes, scales and index tables can, and weights cannot."""
    if dtype in ("int32", "int64"):
        return count <= MAX_INDICES
    return dtype in STRUCT_CODES and count <= (MAX_VALUES if dtype == "bool" else MAX_FLOATS)


def as_size_table(dtype: str | None, shape: Sequence[int], pieces: Sequence[Buffer]) -> Tensor:
    """A longer float vector keeps its elements if they are whole and differ, as sizes do and weights do not."""
    if dtype in FLOAT_CODES and len(shape) == 1 and shape[0] <= MAX_VALUES:
        values = unpacked(dtype, shape[0], b"".join(pieces))
        if values[0] >= 1 and all(map(float.is_integer, values)) and len(set(values)) > 1:
            return Tensor(dtype, shape, values)
    return Tensor(dtype, shape)


def unpacked(dtype: str, count: int, data: Buffer) -> tuple[Any, ...]:
    return unpack(f"<{count}{STRUCT_CODES[dtype]}", data)


def constant(dtype: str | None, shape: Sequence[int], values: Sequence[Any]) -> Tensor:
    """The fact for a stored tensor with these elements, in row-major order."""
    if not is_followed(dtype, prod(shape)):
        return Tensor(dtype, shape)
    if len(values) <= MAX_VALUES:
        return Tensor(dtype, shape, map(_element_type(dtype), values))
    lo, hi = min(values), max(values)
    is_ramp = hi - lo + 1 == len(values) and tuple(values) == tuple(range(lo, hi + 1))
    return Tensor(dtype, shape, span=Span(lo, hi, is_ramp))


def _element_type(dtype: str | None) -> Callable[[Any], Any]:
    if dtype in FLOAT_CODES:
        return float
    return _bit if dtype == "bool" else int


def _bit(value: int) -> int:
    return int(value != 0)


def left_out(tensor: Tensor) -> str | None:
    """The reason for a constant that can bear on a shape, but of which the file gives only the type."""
    if not tensor.ranked or tensor.values is not None or tensor.span is not None:
        return None
    count = tensor.size
    is_wanted = isinstance(count, int) and count > 0 and is_followed(tensor.dtype, count)
    return "the file holds no data for it" if is_wanted else None


def record_unread(model: Model, reason_for: Callable[[Tensor], str | None]) -> None:
    """Fills `model.unread` for the graphs' constants, and for the outputs of nodes that only hold a tensor."""
    for graph in model.graphs():
        stored = list(graph.constants.items())
        for node in graph.nodes:
            if node.outputs and not node.inputs:
                stored += [(node.outputs[0], held) for held in node.call.attributes.values() if type(held) is Tensor]
        for name, tensor in stored:
            if reason := reason_for(tensor):
                model.unread[name] = reason
