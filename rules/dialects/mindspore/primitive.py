"""What all graph-kernel operators share. No schema table states their signatures, so the checks are here."""

from __future__ import annotations

from typing import NoReturn

from ... import Context, Op, Tensor, Undecided, Unranked, findings
from ...facts.dtypes import INTEGER_RANGES
from ...facts.layouts import ND, Ports
from ...facts.tensors import UNKNOWN_RANK

# MindSpore's TypeId numbers. Those of the complex types vary by release.
TYPE_IDS = {
    **{30: "bool", 32: "int8", 33: "int16", 34: "int32", 35: "int64", 37: "uint8", 38: "uint16", 39: "uint32"},
    **{40: "uint64", 42: "float16", 43: "float32", 44: "float64", 45: "bfloat16", 51: "complex64", 52: "complex128"},
}


class Primitive(Op):
    """An operator with one output. A subclass gives its `dtype` and its `result`, which has the shape and format."""

    most_inputs = 1

    def verify(self, ctx: Context) -> None:
        if ctx.op is not self:
            return
        if ctx.output_count != 1:
            ctx.fail(findings.ARITY, "makes 1 output, but has {}", ctx.output_count)
        if len(ctx.inputs) > self.most_inputs and ctx.opset < 2:
            noun = "input" if self.most_inputs == 1 else "inputs"
            ctx.fail(findings.ARITY, "takes at most {} {}, but has {}", self.most_inputs, noun, len(ctx.inputs))
        if _lacks_a_rank(ctx):
            raise Undecided("too little is known of its operands")

    def infer(self, ctx: Context) -> Tensor:
        # Each release that writes version 2 turns more attributes into inputs, whose meaning we cannot guess.
        if ctx.op is self and len(ctx.inputs) > self.most_inputs:
            leave_unchecked(ctx, "it has more inputs than gkcheck knows of")
        dtype = self.dtype(ctx)
        try:
            result = self.result(ctx)
        except Undecided as reason:
            if str(reason) != UNKNOWN_RANK and not _lacks_a_rank(ctx):
                raise
            ctx.leave_open(str(reason))
            return Unranked(dtype)
        return result if result.dtype == dtype else result.with_dtype(dtype)

    def infer_format(self, ports: Ports) -> None:
        """In this dialect the format is part of each result, so nothing is left to propagate."""

    def dtype(self, ctx: Context) -> str | None:
        raise NotImplementedError

    def result(self, ctx: Context) -> Tensor:
        raise NotImplementedError


class OfOneTensor(Primitive):
    """An operator whose output has the dtype of its first input."""

    x: Tensor

    def dtype(self, ctx: Context) -> str | None:
        return self.x.dtype


def _lacks_a_rank(ctx: Context) -> bool:
    return any(tensor is not None and not tensor.ranked for tensor in ctx.inputs)


def leave_unchecked(ctx: Context, reason: str) -> NoReturn:
    raise Undecided(reason)


def declared_output(ctx: Context) -> Tensor | None:
    """The output as a graph-kernel file describes it."""
    return ctx.declared[0] if ctx.declared else None


def declared_format(ctx: Context, otherwise: str = ND) -> str:
    declared = declared_output(ctx)
    return declared.format if declared else otherwise


def format_named(name: str) -> str:
    return ND if name == "DefaultFormat" else name


def is_default(format: str) -> bool:
    """MindSpore writes NCHW and the default format for one and the same tensor."""
    return format in (ND, "NCHW")


def common_dtype(ctx: Context, *operands: Tensor) -> str | None:
    """The dtype that the operands must share, or None if they do not."""
    typed = [operand for operand in operands if operand.dtype]
    for other in typed[1:]:
        if other.dtype != typed[0].dtype:
            template = "operands must have one dtype, but are {} and {}"
            ctx.report(findings.DTYPE_MISMATCH, template, typed[0].dtype, other.dtype, at=(typed[0], other))
            return None
    return typed[0].dtype if typed else None


def common_format(ctx: Context, *operands: Tensor) -> str:
    """The one format, other than the default, that the operands may have. A single element has no layout."""
    laid_out = [x for x in operands if x.format != ND and not (x.ranked and x.shape in ((), (1,)))]
    for other in laid_out[1:]:
        if other.format != laid_out[0].format:
            template = "operands must have one format, but are {} and {}"
            ctx.fail(findings.FORMAT_UNSUPPORTED, template, laid_out[0].format, other.format, at=(laid_out[0], other))
    return laid_out[0].format if laid_out else ND


def require_dtype(ctx: Context, operand: Tensor, *allowed: str) -> bool:
    if operand.dtype is None or operand.dtype in allowed:
        return True
    template, hint = "{} must be {}, but is {}", "Cast the operand"
    shown = ctx.role(operand), " or ".join(allowed), operand.dtype
    ctx.report(findings.DTYPE_UNSUPPORTED, template, *shown, at=operand, hint=hint)
    return False


def require_integers(ctx: Context, name: str, operand: Tensor, signed: bool = False) -> None:
    """End the rule unless the operand, or the attribute that stands for it, holds integers."""
    dtype = operand.dtype or "int64"
    if dtype not in INTEGER_RANGES or (signed and dtype.startswith("u")):
        template = f"`{{}}` must hold {'signed ' if signed else ''}integers, but is {{}}"
        rule = findings.DTYPE_UNSUPPORTED if operand in ctx.inputs else findings.ATTRIBUTE_TYPE
        ctx.fail(rule, template, name, dtype, at=operand, hint="Cast the operand" if operand in ctx.inputs else "")


def integer_list(ctx: Context, name: str, *sources: Tensor | None) -> Tensor:
    """A setting that version 1 holds in an attribute and version 2 in an input, as a vector."""
    given = next((source for source in sources if source is not None), None)
    if given is None:
        ctx.fail(findings.ATTRIBUTE_MISSING, "the required attribute `{}` is missing", name)
    require_integers(ctx, name, given)
    if given.rank > 1:
        template = "`{}` must be a number or a flat list, but has rank {}"
        ctx.fail(findings.RANK_MISMATCH, template, name, given.rank, at=given)
    return given if given.rank else given.viewed((1,))


def one_integer(ctx: Context, name: str, *sources: Tensor | None) -> Tensor:
    given = integer_list(ctx, name, *sources)
    if isinstance(given.size, int) and given.size != 1:
        ctx.fail(findings.OPERAND_VALUE, "`{}` must be one value, not {}", name, given.size, at=given)
    return given


def dtype_setting(ctx: Context, name: str, value: object) -> str | None:
    """The dtype that a name or a TypeId stands for. An id that we lack is merely unknown."""
    if isinstance(value, str):
        return value
    if not isinstance(value, int):
        ctx.fail(findings.ATTRIBUTE_TYPE, "`{}` must be a dtype's name or id, not {}", name, value)
    declared = declared_output(ctx)
    is_complex = value > 45 and declared is not None and (declared.dtype or "").startswith("complex")
    return None if is_complex else TYPE_IDS.get(value)
