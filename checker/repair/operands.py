"""Mends the operands in which a node repeats a size that its own data has."""

from __future__ import annotations

from ...rules import Axis, Dim, Tensor, divides
from ...rules.algebra.dims import INT64_MAX, is_known
from ...rules.facts.axes import How
from ...rules.ops.gather import Gather, GatherND
from ...rules.ops.resize import Resize
from ...rules.ops.slicing import FAR, Slice, Split
from ...rules.ops.views import Expand, Squeeze
from .edits import EqualParts, NamedAxes, Offset
from .site import Site

# The parts that each joined size is made of.
Joins = dict[Dim, tuple[Dim, ...]]


def mend_operands(site: Site, joins: Joins) -> None:
    match op := site.step.op:
        case Slice():
            _mend_bounds(site, op)
        case Split():
            _mend_parts(site, op, joins)
        case Gather():
            _address_items(site, op.data.at(op.axis), op.indices, 0)
        case GatherND() if not op.batch_dims and isinstance(length := op.indices.shape[-1], int):
            _address_items(site, op.data.at(0), op.indices, length)
        case _:
            _mend_stated_sizes(site)


def _mend_stated_sizes(site: Site) -> None:
    """An entry that states the size of an axis which the node only passes on."""
    held, op = site.held, site.step.op
    operand = None
    entries: list[Dim] = []
    for link in site.links():
        if link.stated_by is None or len(link.sources) != 1 or not held.moves(size := link.sources[0].size):
            continue
        stated, index = link.stated_by
        # An image that is resized to the size that it had may be meant to get that size always.
        is_passed_on = link.how is How.KEPT or (isinstance(op, Resize) and op.is_by_sizes and held.has_batch(size))
        is_neutral = isinstance(op, Expand) and stated.dims()[index] == 1
        if is_passed_on and not is_neutral and stated.dims()[index] == held.traced(size):
            operand, entries = stated, entries or list(stated.dims())
            entries[index] = 1 if isinstance(op, Expand) else size
    if operand:
        site.restate(operand, entries)


def _in_batches(site: Site, axis: Axis, count: Dim) -> Dim:
    """A number of positions of an axis along which whole batches follow each other."""
    held = site.held
    is_innermost = held.batch and site.factors(axis)[-1:] == (held.batch.dim,)
    if held.batch and is_innermost and isinstance(count, int) and abs(count) < FAR and not count % held.traced_batch:
        return count // held.traced_batch * held.batch.dim
    return count


def _mend_bounds(site: Site, op: Slice) -> None:
    held = site.held
    old_starts, old_ends = list(op.starts.dims()), list(op.ends.dims())
    starts, ends = old_starts.copy(), old_ends.copy()
    steps = op.steps.dims() if op.steps else (1,) * len(starts)
    for index, (axis, step) in enumerate(zip(map(op.x.at, op.named_axes()), steps)):
        if not held.moves(axis.size) or not isinstance(step, int) or step < 0:
            continue
        if ends[index] == held.traced(axis.size):
            ends[index] = FAR if op.ends.dtype == "int32" else INT64_MAX
        if held.traced(axis.size) != held.traced_batch:
            starts[index] = _in_batches(site, axis, starts[index])
            ends[index] = _in_batches(site, axis, ends[index])
    if starts != old_starts:
        site.restate(op.starts, starts)
    if ends != old_ends:
        site.restate(op.ends, ends)


def _mend_parts(site: Site, op: Split, joins: Joins) -> None:
    held, axis = site.held, op.x.at(op.axis)
    if op.sizes is None or op.is_even or not any(site.pinning()):
        return
    sizes = op.sizes.dims()
    count = len(sizes)
    joined = joins.get(axis.size, ())
    if len(set(sizes)) == 1 and divides(count, axis.size) is True:
        site.become(Split(x=op.x, axis=op.axis), EqualParts(count))
    elif tuple(map(held.traced, joined)) == sizes:
        site.restate(op.sizes, joined)
    else:
        site.restate(op.sizes, [_in_batches(site, axis, size) for size in sizes])


def _address_items(site: Site, axis: Axis, indices: Tensor, tuple_length: int) -> None:
    """Indices into the whole batch, in which the export folded the position of each item to a constant."""
    held = site.held
    if held.batch is None or site.factors(axis)[:1] != (held.batch.dim,) or indices.rank < (2 if tuple_length else 1):
        return
    batch = held.batch.dim
    span = indices.parts_along(-1)[0] if tuple_length and indices.parts_along(-1) else indices.extent()
    is_live = span is not None and held.has_batch(span.hi)
    stride = axis.size // batch
    traced_stride = held.traced(stride)
    if is_live or indices.shape[0] not in (batch, held.traced_batch) or not isinstance(traced_stride, int):
        return
    position = site.position_of(indices)
    offset = Offset(site.live.size(batch), held.traced_batch, site.live.size(stride), traced_stride, tuple_length)
    site.edits[position] = site.stretch_of(position)._replace(offset=offset)
    site.replace(position, indices.resized(0, batch))


def name_axes(site: Site, op: Squeeze) -> None:
    """Without axes, it would also drop each dynamic axis that happens to be 1."""
    if op.axes or not op.x.ranked:
        return
    doubtful = [op.x.shape[axis] for axis in op.doubtful_axes()]
    if doubtful and all(map(is_known, doubtful)):
        axes = tuple(sorted(op.dropped()))
        site.become(_SqueezeOf(x=op.x, axes=axes), NamedAxes(axes))


class _SqueezeOf(Squeeze):
    """Drops the named axes, even if those are none."""

    def doubtful_axes(self) -> list[int]:
        return []
