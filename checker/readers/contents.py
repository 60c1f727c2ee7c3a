"""Which stored tensors are worth reading, and what is kept of them."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from struct import unpack
from typing import Any

from ...rules.facts.dtypes import FLOAT_CODES, STRUCT_CODES
from ...rules.facts.tensors import MAX_VALUES, Span, Tensor
from .wire import Buffer

MAX_FLOATS = 16
MAX_INDICES = 16384


def is_followed(dtype: str | None, count: int) -> bool:
    """Whether the contents can bear on a shape: sizes, scales and index tables can, and weights cannot."""
    if dtype in ("int32", "int64"):
        return count <= MAX_INDICES
    return dtype in STRUCT_CODES and count <= (MAX_VALUES if dtype == "bool" else MAX_FLOATS)


def unpacked(dtype: str, count: int, data: Buffer) -> tuple[Any, ...]:
    return unpack(f"<{count}{STRUCT_CODES[dtype]}", data)


def constant(dtype: str | None, shape: Sequence[int], values: Sequence[Any]) -> Tensor:
    """The fact for a stored tensor with these elements, in row-major order."""
    if not is_followed(dtype, prod(shape)):
        return Tensor(dtype, shape)
    if len(values) <= MAX_VALUES:
        return Tensor(dtype, shape, map(float if dtype in FLOAT_CODES else _bit if dtype == "bool" else int, values))
    lo, hi = min(values), max(values)
    is_ramp = hi - lo + 1 == len(values) and tuple(values) == tuple(range(lo, hi + 1))
    return Tensor(dtype, shape, span=Span(lo, hi, is_ramp))


def _bit(value: int) -> int:
    return int(value != 0)
