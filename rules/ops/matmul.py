"""Matrix products."""

from __future__ import annotations

from .. import Axis, AxisMap, Context, Op, Shape, Tensor, Trait, axes, findings
from ..facts.broadcasting import broadcast_shape


class MatMul(Op):
    """Multiply matrices as numpy does: leading axes broadcast, and a vector counts as a row or a column."""

    traits = Trait.PRODUCT
    a: Tensor
    b: Tensor
    transpose_a: bool = False
    transpose_b: bool = False

    def matrices(self) -> tuple[Tensor, Tensor]:
        return self.a, self.b

    def require_ranks(self, ctx: Context) -> None:
        ctx.require_rank(self.a, at_least=1)
        ctx.require_rank(self.b, at_least=1)

    def verify(self, ctx: Context) -> None:
        self.require_ranks(ctx)
        a, b = self.matrices()
        inner_a = a.at(-2 if self.transpose_a else -1)
        inner_b = b.at(-1 if self.transpose_b else -2)
        template = "cannot multiply {2} by {3}: the inner sizes are {0} and {1}"
        ctx.require_equal(findings.DIM_MISMATCH, inner_a, inner_b, template, a.shape, b.shape)
        ctx.broadcast(a, b, ignore_last=2)

    def outer_axes(self, a: Tensor, b: Tensor) -> list[Axis]:
        """The rows and the columns of the product. A vector has none."""
        rows = [a.at(-1 if self.transpose_a else -2)] if a.rank > 1 else []
        columns = [b.at(-2 if self.transpose_b else -1)] if b.rank > 1 else []
        return rows + columns

    def product_shape(self) -> Shape:
        a, b = self.matrices()
        return (*broadcast_shape(a.shape[:-2], b.shape[:-2]), *(axis.size for axis in self.outer_axes(a, b)))

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(self.a.dtype, self.product_shape())

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        a, b = self.matrices()
        return [*axes.aligned(a, b, ignore_last=2), *map(axes.kept, self.outer_axes(a, b))]


class BiasedMatMul(MatMul):
    """Multiply matrices, whose leading axes broadcast, and add a bias."""

    bias: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        if self.bias:
            self.require_bias(ctx, self.bias)

    def require_bias(self, ctx: Context, bias: Tensor) -> None:
        ctx.broadcast_to(bias, self.product_shape())

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = super().map_axes(output, shape)
        bias = self.bias.each_axis() if self.bias else []
        for back in range(-min(len(bias), len(links)), 0):
            links[back] = axes.kept(*links[back].sources, bias[back])
        return links


class Gemm(BiasedMatMul):
    """Multiply two matrices, and add a bias that broadcasts to the result. From opset 29, `a` has any rank."""

    is_batched: bool = False

    def matrices(self) -> tuple[Tensor, Tensor]:
        return self.a if self.is_batched else self.a.ranked_as(2), self.b.ranked_as(2)

    def require_ranks(self, ctx: Context) -> None:
        ctx.require_rank(self.a, 2, at_least=1 if self.is_batched else None)
        ctx.require_rank(self.b, 2)


class Determinant(Op):
    """The determinant of each square matrix."""

    x: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=2)
        template = "the matrices are {} by {}, but must be square"
        ctx.require_equal(findings.DIM_MISMATCH, self.x.at(-2), self.x.at(-1), template)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_shape(self.x.shape[:-2])

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x)[:-2]
