"""The states that a fact shows by itself, whatever made the tensor."""

from __future__ import annotations

from ...rules import Tensor
from .places import SHARED, SIZES, Batch, Held, State


def by_elements(fact: Tensor, batch: Batch) -> State | None:
    """Of a tensor whose every element is known, such as a shape."""
    if not fact.values or None in fact.values:
        return None
    unsteady = batch.unsteady(fact.values)
    if not unsteady:
        return SHARED
    return SIZES if unsteady == {batch.symbol} else None


def by_span(fact: Tensor, batch: Batch) -> State | None:
    """Of a tensor that is filled with one number, or that counts upward."""
    span = fact.span
    if span is None or not (span.is_uniform or span.is_ramp) or batch.unsteady([span.lo]):
        return None
    if not batch.unsteady(fact.shape):
        return SHARED
    axis = next(iter(batch.axes_in(fact)), None)
    if axis is None or not (batch.fits(fact, axis) and batch.is_multiple(fact.shape[axis])):
        return None
    if span.is_uniform:
        return Held(axis, None, is_data=False)
    if any(size != 1 for size in fact.shape[:axis]):
        return None
    return Held(axis, is_data=False, shifts=(batch.alone(fact.size),))
