"""Indices that count through the batch, as in `x[arange(n), picks]`: each item may read and write its own part."""

from __future__ import annotations

from ...rules import Axis, Dim, Tensor, Trait, at_most
from ...rules.facts.flow import Addressing
from .operands import Operands
from .places import Held, quotient

MOVES = Trait.SAME_ELEMENTS | Trait.REPETITION | Trait.SLICE
POSITION = "computes with each item's position in the batch"


def own_parts(operands: Operands) -> Addressing | None:
    """The node's addressing, if by it each item reaches just what it would reach alone."""
    addressing = operands.op.addressing() if operands.op else None
    if addressing is None or not addressing.axes:
        return None
    batch, data = operands.batch, addressing.axes[0].tensor
    indices, held = operands.held.get(addressing.indices), operands.held.get(data)
    if indices is None or held is None or held.shifts or held.outer not in (1, None):
        return None
    wanted = tuple(batch.alone(axis.size) if operands.on(axis) else 0 for axis in addressing.axes)
    if not any(shift != 0 for shift in wanted) or indices.shifts != wanted:
        return None
    # Alone, a negative index counts from the item's end, but in a batch it reaches the item before.
    span = addressing.entry(addressing.axes.index(data.at(held.axis))).extent()
    return addressing if span and at_most(0, batch.alone(span.lo)) is True else None


def written(operands: Operands, addressing: Addressing, updates: Tensor) -> Held:
    """The result of writing to each item's own part."""
    data = addressing.axes[0].tensor
    indices, new = operands.held[addressing.indices], operands.held.get(updates)
    if new is None or new.shifts or new.axis != indices.axis or new.outer not in (indices.outer, None):
        raise operands.undecided("writes updates that are not in the order of their indices", updates)
    held = operands.held[data]
    return held._replace(outer=1, is_data=held.is_data or new.is_data or indices.is_data)


def shifts_after(operands: Operands, sources: list[Axis], result: Tensor) -> tuple[Dim, ...]:
    """The shifts of a result that has the items from these axes."""
    shifted = [axis.tensor for axis in sources if operands.held[axis.tensor].shifts]
    if not shifted:
        return ()
    first = operands.held[shifted[0]].shifts
    if operands.traits & MOVES and shifted == [operands.first] and (len(first) == 1 or _keeps_last(operands, result)):
        return first
    shifts: tuple[Dim | None, ...] = (None,)
    if Trait.JOIN in operands.traits:
        shifts = _joined(operands, result)
    elif operands.op and all(len(operands.held[fact].shifts) == 1 for fact in shifted):
        shifts = (operands.op.shifted({fact: operands.held[fact].shifts[0] for fact in shifted}),)
    known = tuple(shift for shift in shifts if shift is not None)
    if len(known) < len(shifts) or operands.batch.unsteady(known):
        raise operands.undecided(POSITION, *shifted)
    return known if any(shift != 0 for shift in known) else ()


def _keeps_last(operands: Operands, result: Tensor) -> bool:
    links = operands.visit.step.axis_map(0)
    data = operands.first
    is_alone = len(operands.visit.step.outputs) == 1 and result.shape[-1:] == data.shape[-1:]
    return is_alone and bool(links and links[-1].is_kept and links[-1].sources == (data.at(-1),))


def _joined(operands: Operands, result: Tensor) -> tuple[Dim | None, ...]:
    """Index tuples are made by joining their entries along the last axis."""
    links = operands.visit.step.axis_map(0)
    if not links or links[-1].is_kept or not links[-1].sources or not isinstance(result.shape[-1], int):
        return (None,)
    shifts: list[Dim | None] = []
    for source in links[-1].sources:
        held = operands.held.get(source.tensor)
        own = (held and held.shifts) or (0,)
        count = quotient(source.size, len(own))
        shifts += own * count if isinstance(count, int) and count <= 8 else [None]
    return tuple(shifts)
