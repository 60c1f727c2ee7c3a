"""Operators that reinterpret or pack bits."""

from __future__ import annotations

from ... import ONNX, Attr, AxisMap, Context, Dim, Op, Shape, Tensor, axes, ceil_div, findings, spelled, unknown
from ...algebra.dims import INT64_MAX
from ...facts.dtypes import bit_width
from ...ops.operands import dtype_attribute


@spelled(ONNX, "BitCast", code=Attr("to"))
class BitCast(Op):
    """Read each element's bits as another dtype of the same width."""

    layout = "keeps"
    x: Tensor
    code: int

    def infer(self, ctx: Context) -> Tensor:
        source, target = self.x.dtype, dtype_attribute(ctx, "to", self.code)
        if source and target and (a := bit_width(source)) and (b := bit_width(target)) and a != b:
            ctx.report(findings.DTYPE_MISMATCH, "{} has {} bits, but {} has {}", source, a, target, b, at=self.x)
        return self.x.with_dtype(target)


class Packing(Op):
    """Codes of so many bits, or groups of digits in a radix, laid end to end in words."""

    x: Tensor
    axis: int = -1
    bits: int | None = None
    radix: int | None = None
    group_size: int | None = None

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, self.axis)

    def words(self, ctx: Context, codes: Dim, dtype: str | None) -> Dim:
        """How many words of this dtype hold so many codes."""
        if self.bits is not None and self.radix is None and self.group_size is None:
            ctx.require_one_of("bits", self.bits, range(1, 9))
            used = codes * self.bits
        elif self.bits is None and self.radix is not None and self.group_size is not None:
            if not (2 <= self.radix <= 256 and 0 < self.group_size < 64 and self.radix**self.group_size <= INT64_MAX):
                template = "cannot pack groups of {} in radix {}: the radix is 2 to 256, and a group fits in 63 bits"
                ctx.fail(findings.ATTRIBUTE_VALUE, template, self.group_size, self.radix)
            used = ceil_div(codes, self.group_size) * (self.radix**self.group_size - 1).bit_length()
        else:
            ctx.fail(findings.ATTRIBUTE_VALUE, "takes either `bits`, or both `radix` and `group_size`")
        width = dtype and bit_width(dtype)
        return ceil_div(used, width) if width else unknown()


@spelled(ONNX, "Pack")
class Pack(Packing):
    """Pack small codes into words along an axis."""

    output_type: int = 2

    def infer(self, ctx: Context) -> Tensor:
        packed = self.x.with_dtype(dtype_attribute(ctx, "output_type", self.output_type))
        axis = ctx.axis(self.x, self.axis)
        return packed.resized(axis, self.words(ctx, self.x.shape[axis], packed.dtype))


@spelled(ONNX, "Unpack")
class Unpack(Packing):
    """Take so many codes out of the words along an axis."""

    count: Tensor

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.count, 0)
        along, count = (
            self.x.at(ctx.axis(self.x, self.axis)),
            ctx.require_size(self.count.dim(), "the count", at=self.count),
        )
        template = "there are {0} words, but {2} codes take {1}"
        ctx.require_equal(findings.DIM_MISMATCH, along, self.words(ctx, count, self.x.dtype), template, count)
        return self.x.with_dtype("uint8").resized(along.position, count)
