"""Builds an operand that follows the live sizes, from the constant that has the traced ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import isclose

import numpy as np

from ...repair.edits import Blocked, Extension, Offset, Stretch
from .builder import Builder
from .patterns import Array, Triangle, first_item, first_period, ramp, triangle

SINGLE_PRECISION = 1e-3


def stretched(build: Builder, name: str, stretch: Stretch, contents: Callable[[], Array]) -> str:
    """`contents` reads the constant, which only a size other than 1 calls for."""
    if stretch.needs_contents:
        name = _continued(build, contents(), stretch)
    else:
        name = _repeated(build, name, stretch.extensions, stretch.rank)
    return _with_offset(build, name, stretch.offset, stretch) if stretch.offset else name


def _continued(build: Builder, array: Array, stretch: Stretch) -> str:
    if stretch.offset and stretch.offset.traced_batch > 1:
        array = first_item(array, stretch.offset)
    repeats, uneven = [], []
    for extension in stretch.extensions:
        if (period := first_period(array, extension)) is not None:
            array = period
            repeats.append(extension)
        else:
            uneven.append(extension)
    _require_unrelated(array, repeats)
    if len(uneven) == 2 and (mask := triangle(array, *uneven)):
        return _repeated(build, _masked(build, mask, array.ndim), repeats, array.ndim)
    return _repeated(build, _counted(build, array, uneven), repeats, array.ndim)


def _require_unrelated(array: Array, repeats: Sequence[Extension]) -> None:
    """The weights of a mean are uniform too, but change with the size."""
    if array.dtype.kind not in "iuf" or array.min() != array.max():
        return
    value = abs(float(array.flat[0]))
    for size in (extension.traced_times for extension in repeats if not extension.is_batch):
        if any(isclose(value, form, rel_tol=SINGLE_PRECISION) for form in (size, 1 / size, size**0.5, size**-0.5)):
            raise Blocked(f"is filled with {value:g}, which may come from the traced size {size}")


def _repeated(build: Builder, name: str, extensions: Sequence[Extension], rank: int) -> str:
    for operator, is_single in (("Expand", True), ("Tile", False)):
        if times := {along.axis: along.times for along in extensions if (along.period == 1) == is_single}:
            name = build.node(operator, name, build.along(times, rank))
    return name


def _counted(build: Builder, array: Array, extensions: Sequence[Extension]) -> str:
    steps = []
    for extension in extensions:
        found = ramp(array, extension)
        if found is None:
            kinds = "the same for each item" if extension.is_batch else "uniform, a ramp or a triangle"
            raise Blocked(f"is not {kinds} along axis {extension.axis}, so nothing tells how it goes on")
        array, step = found
        steps.append(step)
    terms = [build.constant(array)] if array.any() or not extensions or array.size > 1 else []
    for extension, step in zip(extensions, steps):
        for other in (other for other in extensions if step.shape[other.axis] > 1):
            period = first_period(step, other)
            if period is None:
                raise Blocked(f"rises unevenly along axis {extension.axis}, so nothing tells how it goes on")
            step = period
        term = build.cast(build.positions(extension.times, extension.axis, array.ndim), array.dtype.name)
        terms.append(term if step.all() else build.node("Mul", term, build.constant(step)))
    total, *others = terms
    for term in others:
        total = build.node("Add", total, term)
    return total


def _masked(build: Builder, mask: Triangle, rank: int) -> str:
    rows = build.positions(mask.rows.times, mask.rows.axis, rank)
    columns = build.positions(mask.columns.times, mask.columns.axis, rank)
    is_lower = build.node("Less", columns, build.node("Add", rows, build.scalar(mask.reach)))
    if mask.lower.dtype != np.bool_:
        return build.node("Where", is_lower, build.constant(mask.lower), build.constant(mask.upper))
    # onnxruntime has no Where for truth values.
    differs = build.node("And", is_lower, build.constant(mask.lower ^ mask.upper))
    return build.node("Xor", differs, build.constant(mask.upper))


def _with_offset(build: Builder, name: str, offset: Offset, stretch: Stretch) -> str:
    starts = build.positions(offset.batch, 0, stretch.rank)
    if offset.stride != 1:
        starts = build.node("Mul", starts, build.scalar(offset.stride))
    starts = build.cast(starts, stretch.dtype)
    if offset.tuple_length <= 1:
        return build.node("Add", name, starts)
    name = build.node("Expand", name, build.along({0: offset.batch}, stretch.rank))
    first = build.node("Add", build.last_entries(name, 0, 1), starts)
    return build.node("Concat", first, build.last_entries(name, 1, offset.tuple_length), axis=-1)
