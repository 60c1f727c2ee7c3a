"""Requirements that the layers of networks have in common."""

from __future__ import annotations

from .. import Axis, Context, Dim, Tensor, Truth, Undecided, any_of, divides, equal, findings
from ..algebra.dims import floor_div
from ..authoring.context import Blamed
from ..facts.tensors import size_of


def ranked(ctx: Context, tensor: Tensor, rank: int) -> Tensor:
    """The operand, which must have this rank. One of unknown rank is taken to have it."""
    ctx.require_rank(tensor, rank)
    return tensor.ranked_as(rank)


def axes_of(axis: int, *tensors: Tensor | None) -> list[Axis]:
    """This axis of each operand that is given and has it."""
    return [tensor.at(axis) for tensor in tensors if tensor and tensor.ranked and -tensor.rank <= axis < tensor.rank]


def given_axis(operand: Tensor | None, attribute: int | None) -> int:
    """The axis that an input names, or else an attribute."""
    named = operand.item() if operand else attribute
    if not isinstance(named, int):
        raise Undecided("its axis is not known")
    return named


def ranked_operands(*tensors: Tensor | None) -> list[Tensor]:
    return [tensor for tensor in tensors if tensor and tensor.ranked]


def require_same_shape(ctx: Context, tensor: Tensor | None, model: Tensor | None) -> None:
    """If both operands are given and ranked, they must have one shape."""
    if model is not None and model.ranked:
        ctx.require_shape(tensor, *model.each_axis())


def require_vectors(ctx: Context, length: Axis | Dim, *tensors: Tensor | None) -> None:
    """Each operand must have one entry for each channel."""
    for tensor in tensors:
        ctx.require_shape(tensor, length, rule=findings.CHANNEL_MISMATCH)


def require_count(ctx: Context, tensor: Tensor | None, *counts: Axis | Dim, hint: str = "") -> bool:
    """The operand must hold one of these numbers of elements, in any shape."""
    if tensor is None or not tensor.ranked:
        return True
    sizes = dict.fromkeys(map(size_of, counts))
    fits = any_of(*(equal(tensor.size, size) for size in sizes))
    template = "the number of elements of {} is {}, but must be " + " or ".join(["{}"] * len(sizes))
    return ctx.require(
        fits, findings.DIM_MISMATCH, template, ctx.role(tensor), tensor.size, *sizes, at=(tensor, *counts), hint=hint
    )


def require_given(ctx: Context, reason: str, **operands: Tensor | None) -> None:
    """End the rule if one of these optional inputs is left out."""
    for name, tensor in operands.items():
        if tensor is None:
            ctx.fail(findings.ARITY, "the {} input is required {}", name.replace("_", " "), reason)


def require_absent(ctx: Context, reason: str, *tensors: Tensor | None) -> None:
    """End the rule if one of these optional inputs is given."""
    for tensor in tensors:
        if tensor is not None:
            ctx.fail(findings.ARITY, "the {} input must be left out {}", ctx.role(tensor), reason, at=tensor)


def require_together(ctx: Context, **operands: Tensor | None) -> None:
    """End the rule if some of these optional inputs are given, but not all."""
    for tensor in operands.values():
        if tensor is not None:
            require_given(ctx, f"along with the {ctx.role(tensor)}", **operands)


def share(ctx: Context, whole: Axis | Dim, parts: Dim, what: str = "heads") -> Dim:
    """The size of each of the equal parts into which an axis or a count must split."""
    size = size_of(whole)
    subject = f"axis {whole.position} of {ctx.role(whole.tensor)} is" if isinstance(whole, Axis) else "the size is"
    template = "{} {}, which does not split evenly into {} {}"
    ctx.require(divides(parts, size), findings.NOT_DIVISIBLE, template, subject, size, parts, what, at=(whole,))
    return floor_div(size, parts)


def tolerate(ctx: Context, condition: Truth, template: str, *arguments: object, at: Blamed = ()) -> None:
    """Warn if something never holds that the specification demands and onnxruntime does not check."""
    if condition is False:
        ctx.report(findings.SPEC_VIOLATION, template, *arguments, at=at)


def tolerate_shape(ctx: Context, tensor: Tensor | None, *shape: Axis | Dim) -> None:
    """Like `Context.require_shape`, for an operand that onnxruntime does not check."""
    if tensor is not None and tensor.ranked:
        sizes = tuple(map(size_of, shape))
        fits = tensor.rank == len(sizes) and all(equal(a, b) is not False for a, b in zip(tensor.shape, sizes))
        tolerate(
            ctx, fits, "{} should have shape {}, but has shape {}", ctx.role(tensor), sizes, tensor.shape, at=tensor
        )


def require_per_tensor(ctx: Context, *parameters: Tensor | None) -> None:
    """Each scale or zero point must be a scalar, or a vector of one element."""
    for parameter in parameters:
        ctx.require_rank(parameter, 0, 1)
    ctx.require_single(*parameters)


def require_per_channel(ctx: Context, channels: Axis | Dim, *parameters: Tensor | None) -> None:
    """Each scale or zero point must be one value, or a vector with one for each channel."""
    for parameter in parameters:
        ctx.require_rank(parameter, 0, 1)
        require_count(ctx, parameter, 1, channels)
