"""Matrix products."""

from __future__ import annotations

from ... import AxisMap, Context, Op, Shape, Tensor, Trait, Undecided, axes, equal, findings, product
from ...ops import matmul
from .notation import ge

TRANSPOSED = "transpose_a=transpose_x1 transpose_b=transpose_x2 -> accumulated(a)"
ADJOINT = "transpose_a=adj_x1 transpose_b=adj_x2 -> accumulated(a)"

ge("MatMul", f"a:T b:T ?bias; {TRANSPOSED}", reads_origin=True)(matmul.Gemm)
ge("MatMulV2", f"a:T b:T ?bias ?offset_w; {TRANSPOSED}", reads_origin=True)(matmul.Gemm)
ge("BatchMatMul", f"a:T b:T; {ADJOINT}")(matmul.MatMul)
ge("BatchMatMulV2", f"a:T b:T ?bias ?offset_w; {ADJOINT}")(matmul.BiasedMatMul)


@ge("FullyConnection", "x w ?b ?offset_w -> accumulated(x)")
class FullyConnection(Op):
    """Multiply the axes from `axis` on, taken as one, by weights for `num_output` outputs."""

    traits = Trait.PRODUCT
    x: Tensor
    w: Tensor
    b: Tensor | None = None
    num_output: int
    axis: int = 1

    def verify(self, ctx: Context) -> None:
        x, count = self.x, self.num_output
        ctx.require_at_least("num_output", count, 1)
        axis = ctx.axis(x, self.axis)
        for operand, each in ((self.w, product(x.shape[axis:])), (self.b, 1)):
            if operand and operand.ranked:
                template = "{} outputs need {} entries in {}, but it has {}"
                shown = count, count * each, ctx.role(operand), operand.size
                ctx.require(equal(operand.size, count * each), findings.DIM_MISMATCH, template, *shown, at=(x, operand))

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        rows = x.shape[: self.axis]
        if x.rank == 4 and len(rows) == 1:
            image = (1, 1, self.num_output) if x.format == "NHWC" else (self.num_output, 1, 1)
            return Tensor(x.dtype, (*rows, *image))
        if x.rank == 4 and ctx.declared:
            raise Undecided("releases differ on the 1s that fill such a result out")
        return Tensor(x.dtype, (*rows, self.num_output))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        rows = axes.along(self.x)[: self.axis]
        return [*rows, *(axes.new() for _ in shape[len(rows) :])]
