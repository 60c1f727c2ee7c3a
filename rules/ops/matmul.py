"""Matrix products."""

from __future__ import annotations

from .. import Context, Op, Tensor, findings


class MatMul(Op):
    """Multiply matrices as numpy does: leading axes broadcast, and a vector counts as a row or a column."""

    a: Tensor
    b: Tensor
    transpose_a: bool = False
    transpose_b: bool = False

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.a, at_least=1)
        ctx.require_rank(self.b, at_least=1)

    def infer(self, ctx: Context) -> Tensor:
        a, b = self.a, self.b
        row, inner_a = (-1, -2) if self.transpose_a and a.rank > 1 else (-2, -1)
        inner_b, column = (-1, -2) if self.transpose_b or b.rank == 1 else (-2, -1)
        template = "cannot multiply {2} by {3}: the inner sizes are {0} and {1}"
        ctx.require_equal(findings.DIM_MISMATCH, a.at(inner_a), b.at(inner_b), template, a.shape, b.shape)
        rows = (a.shape[row],) if a.rank > 1 else ()
        columns = (b.shape[column],) if b.rank > 1 else ()
        return Tensor(a.dtype, (*ctx.broadcast(a, b, ignore_last=2), *rows, *columns))


class Gemm(MatMul):
    """Multiply two matrices, and add a bias that broadcasts to the result. From opset 29, `a` has any rank."""

    bias: Tensor | None = None
    is_batched: bool = False

    def verify(self, ctx: Context) -> None:
        if self.is_batched:
            super().verify(ctx)
        else:
            ctx.require_rank(self.a, 2)
        ctx.require_rank(self.b, 2)

    def infer(self, ctx: Context) -> Tensor:
        self.a, self.b = self.a if self.is_batched else self.a.ranked_as(2), self.b.ranked_as(2)
        result = super().infer(ctx)
        ctx.broadcast_to(self.bias, result.shape)
        return result


class Determinant(Op):
    """The determinant of each square matrix."""

    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.x, at_least=2)
        template = "the matrices are {} by {}, but must be square"
        ctx.require_equal(findings.DIM_MISMATCH, self.x.at(-2), self.x.at(-1), template)
        return self.x.with_shape(self.x.shape[:-2])
