"""Mends the target of a node that gives the same elements another shape."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from ...rules import Dim, Shape, Tensor
from ...rules.algebra.dims import is_known
from ...rules.algebra.notation import shape_text
from ...rules.ops.reshape import Reshape
from ...rules.records import NamedTuple
from .edits import Blocked, NewSizes, Size, Swap
from .factors import Placement, placements
from .site import Site


class Fork(NamedTuple):
    """A regrouping that may put a batch of one in several places. Equal layers share one."""

    key: Hashable
    ways: int


def mend_target(site: Site, op: Reshape, choices: Mapping[Hashable, int]) -> Fork | None:
    data, held = op.data, site.held
    meant = site.traced.outputs[0]
    # A size that the data decides has another symbol in each run, so the two cannot be compared.
    if not (held.shapes(data) and meant.ranked and all(map(is_known, (*data.shape, *meant.shape)))):
        return None
    factors = tuple(map(site.factors, data.each_axis()))
    found = [way for way in placements(factors, meant.shape, held) if _keeps_live_entries(site, op, way)]
    if not found:
        _require_own_answer(site, op, meant.shape)
        return None
    found.sort(key=lambda way: _rank(site, data, way))
    fork = Fork((factors, meant.shape, op.target.values), len(found))
    chosen = found[choices.get(fork.key, 0)]
    result = site.step.outputs[0]
    if chosen.swap:
        before, first, second, after = chosen.swap
        swapped = data.with_shape((before, second, first, after))
        site.edits[0] = Swap(_written(site, data, chosen.swap).entries)
        site.replace(0, swapped)
        site.restate(op.target, chosen.shape, _written(site, swapped, chosen.shape))
    elif not result.ranked or result.shape != chosen.shape or any(site.pinning()):
        site.restate(op.target, chosen.shape, _written(site, data, chosen.shape))
    site.layouts[site.frame, site.node.outputs[0]] = dict(enumerate(chosen.axes))
    return fork


def _keeps_live_entries(site: Site, op: Reshape, way: Placement) -> bool:
    """Where the model reads a size from a shape, it has said where that size goes."""
    held = site.held
    copied = () if op.allowzero else op.data.shape
    for position, entry in enumerate(op.target.dims()):
        stated = copied[position] if entry == 0 and position < len(copied) else entry
        if held.has_others(stated) and stated != way.shape[position]:
            return False
        if held.has_batch(stated) and (way.swap or not held.has_batch(way.shape[position])):
            return False
    return True


def _require_own_answer(site: Site, op: Reshape, meant: Shape) -> None:
    """A target may cut through a held size if it computes the pieces itself."""
    is_live = any(site.held.has_others(entry) for entry in op.target.dims())
    if any(site.pinning()) or (any(map(site.held.has_others, op.data.shape)) and not is_live):
        shapes = f"{shape_text(op.data.shape)} into {shape_text(meant)}"
        raise Blocked(f"it regroups {shapes}, and nothing tells which of those sizes are meant to grow")


def _rank(site: Site, data: Tensor, way: Placement) -> tuple[int, ...]:
    """The likeliest place for a batch of one is an axis of its own. Next comes the outer part of an axis."""
    held, shape = site.held, way.shape
    axis = next((axis for axis, size in enumerate(shape) if held.has_batch(size)), None)
    if axis is None:
        return ()
    before = next((axis for axis, size in enumerate(data.shape) if held.has_batch(size)), 0)
    result = site.step.outputs[0]
    is_as_written = result.ranked and result.shape == shape and not any(site.pinning())
    is_shared = len(way.axes[axis]) > 1
    is_among_features = is_shared and axis == len(shape) - 1
    is_inner = not held.has_batch(way.axes[axis][0])
    # An axis of 1 that the data has too, or that comes last, is more likely just that.
    is_far_fetched = bool(way.swap) and (is_shared or 1 in data.shape or axis == len(shape) - 1)
    return (
        is_far_fetched,
        is_shared,
        bool(way.swap),
        is_shared and not is_as_written,
        is_among_features,
        is_inner,
        abs(axis - before),
    )


def _written(site: Site, data: Tensor, shape: Shape) -> NewSizes:
    """The simplest target: 0 for a size that stays, -1 for one more, and live sizes for the rest."""
    entries: list[Size] = []
    has_empty = 0 in shape
    for position, size in enumerate(shape):
        pinned: Dim = site.held.pinned(size)
        if isinstance(pinned, int) or has_empty:
            entries.append(site.live.size(size))
        elif data.shape[position : position + 1] == (size,):
            entries.append(0)
        else:
            entries.append(site.live.size(size) if -1 in entries else -1)
    return NewSizes(tuple(entries), zero_copies=0 in entries and not has_empty)
