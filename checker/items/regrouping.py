"""Follows the batch, as a factor with a place in row-major order, into another shape."""

from __future__ import annotations

from ...rules import Dim, Tensor, product
from ...rules.algebra.notation import value_text
from .operands import Operands, Unfollowed
from .places import SHARED, Batch, Held, Lost, quotient

SCRAMBLE_HINT = "a Reshape never moves data: Transpose first, or give the target the batch where the data has it"


def regrouped(operands: Operands, result: Tensor) -> Held:
    data, batch = operands.first, operands.batch
    held = operands.held[data]
    if len(held.shifts) > 1 and data.shape[-1:] != result.shape[-1:]:
        raise operands.undecided("regroups index tuples that count through the batch", data)
    leading = product(data.shape[: held.axis])
    outers = [1, batch.alone(data.shape[held.axis])] if held.outer is None else [held.outer]
    for outer in outers:
        if place := located(leading * outer, result, batch) or _from_the_end(leading * outer, data, result, batch):
            return held._replace(axis=place.axis, outer=place.outer)
    shapes = f"{value_text(data.shape)} into {value_text(result.shape)}"
    before = leading * outers[0]
    if held.outer is None or held.shifts or data.size != result.size or not _is_plain(before, result, batch):
        raise operands.undecided(f"regroups {shapes}, where the batch has no clear place", data)
    reason = f"regroups {shapes}, which puts elements of one item among those of another"
    loss = operands.broken(reason, operands.batch_axis(data), hint=SCRAMBLE_HINT).loss
    raise Unfollowed(loss._replace(before=before))


def restored(loss: Lost, result: Tensor, batch: Batch) -> Held | Lost:
    """Items that one regrouping spread over several axes are still in order, so the next may set them apart again."""
    place = None if loss.before is None else located(loss.before, result, batch)
    return place._replace(folded_at=loss.visit) if place else loss._replace(suits_output=False)


def still_in_order(operands: Operands, result: Tensor) -> Lost | None:
    """Nor does an elementwise node disturb that order, if its other operands treat all elements alike."""
    spread = [state for state in operands.given if isinstance(state, Lost)]
    if not result.ranked or len({loss.before for loss in spread}) > 1 or spread[0].before is None:
        return None
    for fact, state in operands.states.items():
        if isinstance(state, Lost):
            is_alike = fact.ranked and fact.shape == result.shape
        else:
            is_filled = fact.span is not None and fact.span.is_uniform and not operands.batch.unsteady([fact.span.lo])
            is_alike = is_filled or (state is SHARED and fact.ranked and fact.size == 1)
        if not is_alike:
            return None
    return spread[0]


def located(before: Dim, result: Tensor, batch: Batch) -> Held | None:
    """The place of a batch that recurs so many times in row-major order.

    The model runs at every batch size from 1, and the element count is a multiple of that size. So if only one axis
    grows with the batch, it is a multiple too, however it is written.
    """
    axes = batch.axes_in(result)
    if not axes or not batch.fits(result, axes[0]):
        return None
    outer = quotient(before, product(result.shape[: axes[0]]))
    if outer is None or quotient(batch.alone(result.shape[axes[0]]), outer) is None:
        return None
    return Held(axes[0], outer)


def _from_the_end(before: Dim, data: Tensor, result: Tensor, batch: Batch) -> Held | None:
    """The two shapes may agree only by the model's contract, and then what follows the batch may match instead."""
    after = quotient(batch.alone(data.size), before)
    restated = None if after is None else quotient(batch.alone(result.size), after)
    return None if restated is None else located(restated, result, batch)


def _is_plain(before: Dim, result: Tensor, batch: Batch) -> bool:
    """Whether the sizes are simple enough that a division which is not exact as written is not exact."""
    axes = batch.axes_in(result)
    if len(axes) != 1 or not batch.fits(result, axes[0]) or not batch.is_multiple(result.shape[axes[0]]):
        return False
    return all(isinstance(size, int) or size.depth == 1 for size in (before, *result.shape[: axes[0] + 1]))
