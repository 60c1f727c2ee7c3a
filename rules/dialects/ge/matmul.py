"""Matrix products."""

from __future__ import annotations

from ... import Attr, Context, Op, Tensor, Undecided, equal, findings, product
from ...ops import matmul
from .dtypes import accumulated_dtype
from .prototype import ge

TRANSPOSES = {"transpose_a": Attr("transpose_x1"), "transpose_b": Attr("transpose_x2")}
ADJOINTS = {"transpose_a": Attr("adj_x1"), "transpose_b": Attr("adj_x2")}


@ge("BatchMatMul", "a:T b:T -> ?", reads_origin=False, **ADJOINTS)
@ge("BatchMatMulV2", "a:T b:T ?bias ?offset_w -> ?", reads_origin=False, **ADJOINTS)
class BatchMatMul(matmul.MatMul):
    """Multiply matrices, whose leading axes broadcast, and add a bias."""

    bias: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        result = super().infer(ctx)
        ctx.broadcast_to(self.bias, result.shape)
        return result.with_dtype(accumulated_dtype(ctx, result.dtype))


@ge("MatMul", "a:T b:T ?bias -> ?", reads_origin=True, **TRANSPOSES)
@ge("MatMulV2", "a:T b:T ?bias ?offset_w -> ?", reads_origin=True, **TRANSPOSES)
class MatMul(matmul.Gemm):
    """Multiply two matrices, and add a bias."""

    def infer(self, ctx: Context) -> Tensor:
        return super().infer(ctx).with_dtype(accumulated_dtype(ctx, self.a.dtype))


@ge("FullyConnection", "x w ?b ?offset_w -> ?")
class FullyConnection(Op):
    """Multiply the axes from `axis` on, taken as one, by weights for `num_output` outputs."""

    x: Tensor
    w: Tensor
    b: Tensor | None = None
    num_output: int
    axis: int = 1

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_at_least("num_output", self.num_output, 1)
        x, axis, count = self.x, ctx.axis(self.x, self.axis), self.num_output
        for operand, each in ((self.w, product(x.shape[axis:])), (self.b, 1)):
            if operand and operand.ranked:
                template = "{} outputs need {} entries in {}, but it has {}"
                shown = count, count * each, ctx.role(operand), operand.size
                ctx.require(equal(operand.size, count * each), findings.DIM_MISMATCH, template, *shown, at=(x, operand))
        shape = (*x.shape[:axis], count)
        if x.rank == 4 and axis == 1:
            shape = (shape[0], 1, 1, count) if x.format == "NHWC" else (*shape, 1, 1)
        elif x.rank == 4 and ctx.declared:
            raise Undecided("releases differ on the 1s that fill such a result out")
        return Tensor(accumulated_dtype(ctx, x.dtype), shape)
