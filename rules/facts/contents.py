"""Moves and combines the elements of small tensors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod

from ..algebra.dims import Dim
from .scalars import Fold, Value, convert
from .tensors import MAX_VALUES, Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def small(shape: Sequence[Dim]) -> Any:
    """The shape as plain ints, if a tensor of that shape can carry its elements. Otherwise None."""
    count = 1
    for dim in shape:
        if type(dim) is not int or dim > MAX_VALUES:
            return None
        count *= dim or 1
    return tuple(shape) if count <= MAX_VALUES else None


def pick(tensor: Tensor, indices: Sequence[Iterable[int]], order: Iterable[int] | None = None) -> list[Value]:
    """The elements at each combination of per-axis indices, with the axes nested in this order."""
    shape: Any = tensor.shape
    elements = tensor.elements()
    if len(shape) == 1:
        return [elements[index] for index in indices[0]]
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    offsets = [0]
    for axis in range(len(shape)) if order is None else order:
        steps = [index * strides[axis] for index in indices[axis]]
        offsets = [offset + step for offset in offsets for step in steps]
    return [elements[offset] for offset in offsets]


def repeated(tensor: Tensor, shape: Sequence[int]) -> Sequence[Value]:
    """The elements, broadcast or tiled to a small shape."""
    if tensor.shape == shape:
        return tensor.elements()
    if tensor.size == 1:
        return tensor.elements() * prod(shape)
    padded: Any = tensor.viewed((1,) * (len(shape) - tensor.rank) + tensor.shape)
    return pick(padded, [[index % own for index in range(size)] for own, size in zip(padded.shape, shape)])


def mapped(fold: Fold, dtype: str | None, shape: Sequence[Dim], operands: Sequence[Tensor]) -> list[Value] | None:
    """`fold` of the broadcast operands, element by element, if any of them carries its elements."""
    if not any(operand.values for operand in operands) or (sizes := small(shape)) is None or 0 in sizes:
        return None
    if any(small(operand.shape) is None or 0 in operand.shape for operand in operands):
        return None
    return [convert(value, dtype) for value in map(fold, *(repeated(operand, sizes) for operand in operands))]
