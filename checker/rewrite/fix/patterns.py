"""Reads how a stored constant goes on beyond its traced size."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ....rules.records import NamedTuple
from ...repair.edits import Blocked, Extension, Offset

Array: TypeAlias = "np.ndarray[Any, Any]"
# Fewer positions than this show no pattern.
LEAST_POSITIONS = 3
# Where positions are counted from. A ramp that starts elsewhere may be centred, or count from the far end.
RAMP_STARTS = (0, 1, 2, 0.5, -0.5)


class Triangle(NamedTuple):
    """`lower` where the column is less than the row plus `reach`, and `upper` elsewhere."""

    rows: Extension
    columns: Extension
    reach: int
    lower: Array
    upper: Array


def first_item(indices: Array, offset: Offset) -> Array:
    """Of indices that rise by the stride from each item to the next."""
    step = np.zeros(indices.shape[1:], indices.dtype)
    step[(..., 0) if offset.tuple_length else ...] = offset.traced_stride
    if not (np.diff(indices, axis=0) == step).all():
        raise Blocked("holds other indices for each item")
    return indices[:1]


def first_period(array: Array, extension: Extension) -> Array | None:
    """The part that the constant repeats along an axis, if it does."""
    first, *others = np.split(array, extension.traced_times, extension.axis)
    if not extension.is_batch and not others:
        return None
    return first if all(np.array_equal(first, other) for other in others) else None


def ramp(array: Array, extension: Extension) -> tuple[Array, Array] | None:
    """The first position and the step, if each element either stays or counts upward."""
    if array.dtype.kind not in "if" or extension.period != 1:
        return None
    if extension.traced_times < LEAST_POSITIONS and not extension.is_batch:
        return None
    steps = np.diff(array, axis=extension.axis)
    first, step = np.take(array, [0], extension.axis), np.take(steps, [0], extension.axis)
    is_counting = (steps == step).all() and np.isin(step, (0, 1)).all()
    return (first, step) if is_counting and np.isin(first[step == 1], RAMP_STARTS).all() else None


def triangle(array: Array, first: Extension, second: Extension) -> Triangle | None:
    """A causal mask, with or without its diagonal."""
    rows, columns = sorted((first, second))
    size = rows.traced_times
    if size != columns.traced_times or size < LEAST_POSITIONS or rows.is_batch or columns.is_batch:
        return None
    lower = array.take([-1], rows.axis).take([0], columns.axis)
    upper = array.take([0], rows.axis).take([-1], columns.axis)
    shape = [size if axis in (rows.axis, columns.axis) else 1 for axis in range(array.ndim)]
    for reach in (0, 1):
        if np.array_equal(array, np.where(np.tri(size, k=reach - 1, dtype=bool).reshape(shape), lower, upper)):
            return Triangle(rows, columns, reach, lower, upper)
    return None
