"""What the rules of several of onnxruntime's kernels have in common."""

from __future__ import annotations

from ... import Axis, AxisMap, Context, Dim, Tensor, all_of, at_most, divides, findings
from ...algebra.dims import Kind, is_known
from ...authoring.context import Blamed
from ...facts.tensors import size_of
from ...findings import Assumption
from ...ops.operands import axes_of, require_absent, require_given

# How many steps of a recurrent state a kernel can record for speculative decoding.
MAX_CAPTURED_STEPS = 8
# Lengths are int32, so this is no limit at all.
MAX_LENGTH = 2**31 - 1


def tolerate_elsewhere(ctx: Context, template: str, *arguments: object, at: Blamed = ()) -> None:
    """Warn of a form that the schema forbids, and that only some of onnxruntime's providers run."""
    hint = "onnxruntime runs this on WebGPU, but its CPU kernel refuses it"
    ctx.report(findings.SPEC_VIOLATION, template, *arguments, at=at, hint=hint)


def also_aligned(links: AxisMap, *operands: Tensor | None) -> AxisMap:
    """The same map, with further operands that broadcast to the output."""
    pairs = enumerate(links, -len(links))
    return [link._replace(sources=(*link.sources, *axes_of(back, *operands))) for back, link in pairs]


def require_multiple(ctx: Context, what: str, size: Axis | Dim, step: int) -> None:
    template = "{} is {}, but must be a multiple of {}"
    ctx.require(divides(step, size_of(size)), findings.NOT_DIVISIBLE, template, what, size_of(size), step, at=(size,))


def require_between(ctx: Context, tensor: Tensor | None, least: Dim, most: Dim) -> None:
    """Each element of a count or a length must lie within these limits."""
    if tensor is not None and tensor.ranked:
        template = "{1} is {0}, but must be from {2} to {3}"
        ctx.require_elements(tensor, (least, most), findings.OPERAND_VALUE, template, ctx.role(tensor), least, most)


def require_lengths(ctx: Context, lengths: Tensor, name: str, least: Dim, most: Dim) -> None:
    """Like `require_between`, for counts that a model may take from a mask that it is fed.

    What the mask holds is the caller's business, so the limits are assumed, under the name that the schema uses.
    """
    span = lengths.extent()
    is_judged = span is not None and (span.is_fed or all_of(at_most(least, span.lo), at_most(span.hi, most)) is True)
    if is_judged or not is_known(most) or ctx.decider(lengths) is not Kind.DATA:
        require_between(ctx, lengths, least, most)
    else:
        ctx.assumptions.append(Assumption(name, least, None if most == MAX_LENGTH else most + 1))


def require_given_if(ctx: Context, is_needed: bool, reason: str, **operands: Tensor | None) -> None:
    """These optional inputs must be given if they are needed, and else be left out."""
    if is_needed:
        require_given(ctx, reason, **operands)
    else:
        require_absent(ctx, reason, *operands.values())


def require_offsets(ctx: Context, offsets: Tensor) -> None:
    """The vector that says where each packed sequence starts, and where the last one ends."""
    ctx.require_rank(offsets, 1)
    template = "{} needs an entry more than there are sequences, but has {}"
    fits = at_most(2, offsets.shape[0])
    ctx.require(fits, findings.DIM_MISMATCH, template, ctx.role(offsets), offsets.shape[0], at=offsets.at(0))


def require_capture(ctx: Context, capacity: int, counts: Tensor | None, batch: Axis | Dim) -> None:
    """A kernel that records the steps of its state is told how many to record for each sequence."""
    ctx.require_one_of("state_update_capacity", capacity, range(MAX_CAPTURED_STEPS + 1))
    require_given_if(ctx, capacity > 0, f"when `state_update_capacity` is {capacity}", capture_count=counts)
    ctx.require_shape(counts, batch)
