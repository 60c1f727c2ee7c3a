"""Broadcasts that run, but that nobody meant."""

from __future__ import annotations

from functools import partial

from .. import Context, Shape, Tensor, Trait, findings
from ..facts import scalars

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..authoring.site import Site

REACH = 8
ORDERINGS = (scalars.is_less, scalars.is_greater, scalars.is_at_most, scalars.is_at_least)


def suspect_broadcast(ctx: Context, a: Tensor, b: Tensor) -> None:
    for big, small in ((a, b), (b, a)):
        # Inside a composite, the operands are not the node's own, and the mistake would be the rule's.
        if not any(big is given for given in ctx.inputs) or not any(small is given for given in ctx.inputs):
            return
        positions = ctx.inputs.index(big), ctx.inputs.index(small)
        if _has_stray_axis(big.shape, small.shape):
            ctx.suspect(partial(_outer_product, *positions))
        elif big.rank == 4 and small.shape in ((big.shape[3], 1, 1), (1, big.shape[3], 1, 1)) and big.shape[3] != 1:
            ctx.suspect(partial(_misplaced_scale, *positions, "NHWC"))
        elif big.rank > 1 and small.shape == big.shape[1:] == big.shape[:-1] and 1 not in small.shape:
            ctx.suspect(partial(_dropped_axis, *positions))
        elif big.rank == 4 and small.shape == (big.shape[1],) == (big.shape[3],) and big.shape[1] != 1:
            ctx.suspect(partial(_misplaced_scale, *positions, "NCHW"))


def _has_stray_axis(big: Shape, small: Shape) -> bool:
    """Whether the two differ only by an axis of 1, which shifts the axes before it out of line."""
    return any(
        size == 1 and big[:axis] + big[axis + 1 :] == small and small[axis - 1] != 1
        for axis, size in enumerate(big)
        if axis
    )


def _outer_product(column: int, vector: int, site: Site) -> None:
    big, small, result = site.inputs[column], site.inputs[vector], site.outputs[0]
    assert big and small
    is_mask = big.dtype == "bool" or (getattr(site.op, "fold", None) in ORDERINGS and big.dtype in ("int32", "int64"))
    if is_mask or not result.ranked or site.is_constant(column) or site.is_constant(vector):
        return
    (first, is_inserted), (second, _) = _origins(site, column), _origins(site, vector)
    if not (is_inserted or first & second or _is_used_whole(site, result.shape)):
        template = "{} and {} broadcast to {}, which pairs every row with every other"
        hint = "squeeze the axis of 1, or add it to the other operand too"
        site.report(findings.ACCIDENTAL_BROADCAST, template, big.shape, small.shape, result.shape, hint=hint)


def _origins(site: Site, position: int) -> tuple[set[object], bool]:
    """The tensors that an operand is made from element by element, and whether a view inserted an axis on the way."""
    sources: set[object] = set()
    for _ in range(REACH):
        sources.add(site.source(position))
        fact, producer = site.inputs[position], site.producer(position)
        if producer is None or producer.op is None or fact is None:
            break
        given = [(index, operand) for index, operand in enumerate(producer.inputs) if operand and operand.ranked]
        same = [index for index, operand in given if operand.shape == fact.shape]
        if same and producer.op.layout == "keeps":
            site, position = producer, same[0]
            continue
        # A view keeps the count. A reduction or a projection to one feature leaves its 1 behind unasked.
        is_view = any(operand.size == fact.size and operand.shape != fact.shape for _, operand in given[:1])
        return sources, is_view or fact.values is not None or fact.span is not None
    return sources, False


def _is_used_whole(site: Site, shape: Shape) -> bool:
    """Whether the result goes on to meet another tensor of all pairs, as in a table of distances."""
    for _ in range(REACH):
        onward = None
        for consumer in site.consumers():
            operands = [index for index, fact in enumerate(consumer.inputs) if fact and fact.ranked]
            others = [index for index in operands if consumer.source(index) != site.result]
            if any(consumer.inputs[index].shape[-2:] == shape[-2:] for index in others):  # type: ignore[union-attr]
                return True
            if consumer.op and consumer.op.layout == "keeps" and repr(consumer.outputs[0]) == repr(site.outputs[0]):
                onward = consumer
        if onward is None:
            break
        site = onward
    return False


def _dropped_axis(whole: int, reduced: int, site: Site) -> None:
    """`x / x.sum(-1)` on a square `x` divides each column by the sum of a row."""
    producer, x = site.producer(reduced), site.inputs[whole]
    if not (x and producer and Trait.REDUCTION in producer.traits and producer.source(0) == site.source(whole)):
        return
    if _source_positions(producer) == list(range(x.rank - 1)):
        template = "the last axis of {} was reduced away, so the result lines up with its columns and not its rows"
        site.report(findings.ACCIDENTAL_BROADCAST, template, x.shape, hint="keep the axis: keepdim=True")


def _source_positions(site: Site) -> list[int | None]:
    """For each axis of the result, the one axis that it comes from."""
    return [link.sources[0].position if len(link.sources) == 1 else None for link in site.axis_map()]


def _looks_channels_last(site: Site, image: int) -> bool:
    """Without a convolution to say so: it is pooled to [N, 1, 1, C], or a Transpose moves its channels."""
    x, producer = site.inputs[image], site.producer(image)
    assert x is not None
    moves = [(producer, 3, 1), *((consumer, 1, 3) for consumer in site.consumers())]
    return x.shape[1:3] == (1, 1) or any(
        other and _source_positions(other)[to : to + 1] == [start] for other, to, start in moves
    )


def _misplaced_scale(image: int, scale: int, layout: str, site: Site) -> None:
    """One value for each channel, shaped for the other layout, on a tensor whose sizes happen to allow that."""
    x, factors = site.inputs[image], site.inputs[scale]
    assert x and factors
    format = site.format(image)
    is_laid_out = format == layout or (format == "ND" and layout == "NHWC" and _looks_channels_last(site, image))
    if is_laid_out and factors.dtype not in ("int32", "int64", "bool"):
        axis, right = ("height", f"[{x.shape[3]}]") if layout == "NHWC" else ("width", f"[{x.shape[1]}, 1, 1]")
        template = "{} lines up with the {} of this {} tensor {}, not with its channels"
        hint = f"in {layout}, a value for each channel has shape {right}"
        site.report(findings.ACCIDENTAL_BROADCAST, template, factors.shape, axis, layout, x.shape, hint=hint)
