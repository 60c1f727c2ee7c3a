"""Operators that reinterpret or pack bits."""

from __future__ import annotations

from ... import (
    ONNX,
    Attr,
    AxisMap,
    Context,
    Dim,
    Element,
    Op,
    Shape,
    Tensor,
    Trait,
    axes,
    ceil_div,
    findings,
    spelled,
    untracked,
)
from ...algebra.dims import INT64_MAX
from ...facts.dtypes import bit_width, onnx_dtype
from .schemas import require_dtype_code


@spelled(ONNX, "BitCast", code=Attr("to"))
class BitCast(Op):
    """Read each element's bits as another dtype of the same width."""

    layout = "keeps"
    traits = Trait.ELEMENTWISE
    x: Tensor
    code: int

    def verify(self, ctx: Context) -> None:
        require_dtype_code(ctx, "to", self.code)
        source, target = self.x.dtype, onnx_dtype(self.code)
        if source and target and (a := bit_width(source)) and (b := bit_width(target)) and a != b:
            ctx.report(findings.DTYPE_MISMATCH, "{} has {} bits, but {} has {}", source, a, target, b, at=self.x)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype(onnx_dtype(self.code))


class Packing(Op):
    """Codes of so many bits, or groups of digits in a radix, laid end to end in words."""

    x: Tensor
    axis: int = -1
    bits: int | None = None
    radix: int | None = None
    group_size: int | None = None

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, self.axis)

    def verify(self, ctx: Context) -> None:
        if self.bits is not None and self.radix is None and self.group_size is None:
            ctx.require_one_of("bits", self.bits, range(1, 9))
        elif self.bits is None and self.radix is not None and self.group_size is not None:
            if not (2 <= self.radix <= 256 and 0 < self.group_size < 64 and self.radix**self.group_size <= INT64_MAX):
                template = "cannot pack groups of {} in radix {}: the radix is 2 to 256, and a group fits in 63 bits"
                ctx.fail(findings.ATTRIBUTE_VALUE, template, self.group_size, self.radix)
        else:
            ctx.fail(findings.ATTRIBUTE_VALUE, "takes either `bits`, or both `radix` and `group_size`")
        ctx.axis(self.x, self.axis)

    def words(self, codes: Dim, dtype: str | None) -> Dim:
        """How many words of this dtype hold so many codes."""
        width = dtype and bit_width(dtype)
        if width and self.bits:
            return ceil_div(codes * self.bits, width)
        if width and self.radix and self.group_size:
            group_bits = (self.radix**self.group_size - 1).bit_length()
            return ceil_div(ceil_div(codes, self.group_size) * group_bits, width)
        return untracked()


@spelled(ONNX, "Pack")
class Pack(Packing):
    """Pack small codes into words along an axis."""

    output_type: int = 2

    def verify(self, ctx: Context) -> None:
        require_dtype_code(ctx, "output_type", self.output_type)
        super().verify(ctx)

    def infer(self, ctx: Context) -> Tensor:
        packed = self.x.with_dtype(onnx_dtype(self.output_type))
        return packed.resized(self.axis, self.words(self.x.shape[self.axis], packed.dtype))


@spelled(ONNX, "Unpack")
class Unpack(Packing):
    """Take so many codes out of the words along an axis."""

    count: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.count, 0)
        super().verify(ctx)
        count = ctx.require_size(self.count.dim(), "the count", at=self.count)
        template = "there are {0} words, but {2} codes take {1}"
        ctx.require_equal(findings.DIM_MISMATCH, self.x.at(self.axis), self.words(count, self.x.dtype), template, count)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype("uint8").resized(self.axis, self.count.dim())

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x)
        links[self.axis] = axes.across(self.x.at(self.axis), stated_by=Element(self.count, 0))
        return links
