"""Matrix products, convolutions and pools that onnxruntime has fused with their neighbours, or laid out anew."""

from __future__ import annotations

from ... import MICROSOFT, Attr, Axis, AxisMap, Context, Shape, Tensor, axes, spelled
from ...facts.axes import Link
from ...ops.matmul import BiasedMatMul, Gemm, MatMul
from ...ops.operands import axes_of, require_vectors
from ...ops.windows import Conv, Pool
from ..onnx import windows
from .operands import also_aligned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TRANSPOSES: dict[str, Any] = {"transpose_a": Attr("transA"), "transpose_b": Attr("transB")}

spelled(MICROSOFT, "FusedGemm", **TRANSPOSES)(Gemm)
spelled(MICROSOFT, "NhwcMaxPool", channels_last=True, tolerates_overhang=True)(Pool)


@spelled(MICROSOFT, "FusedMatMul FusedMatMulActivation TransposeMatMul", **TRANSPOSES)
class FusedMatMul(MatMul):
    """MatMul that can transpose each operand, and move its first axis behind the other batch axes."""

    transBatchA: int = 0
    transBatchB: int = 0

    def matrices(self) -> tuple[Tensor, Tensor]:
        a = _batch_transposed(self.a) if self.transBatchA else self.a
        b = _batch_transposed(self.b) if self.transBatchB else self.b
        return a, b

    def require_ranks(self, ctx: Context) -> None:
        super().require_ranks(ctx)
        if self.transBatchA or self.transBatchB:
            ctx.require_rank(self.a, at_least=3)
            ctx.require_rank(self.b, self.a.rank)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        a, b = self.matrices()
        moved: dict[Axis, Axis] = {}
        for operand, matrix in ((self.a, a), (self.b, b)):
            moved.update(zip(matrix.each_axis(), operand.each_axis() if matrix is operand else _batch_order(operand)))
        links = [*axes.aligned(a, b, ignore_last=2), *map(axes.kept, self.outer_axes(a, b))]
        return [axes.kept(*(moved[axis] for axis in link.sources)) for link in links]


def _batch_order(x: Tensor) -> list[Axis]:
    first, *batch, last = x.each_axis()
    return [*batch, first, last]


def _batch_transposed(x: Tensor) -> Tensor:
    return x.with_shape(axis.size for axis in _batch_order(x))


@spelled(MICROSOFT, "GemmFastGelu")
class GemmFastGelu(BiasedMatMul):
    """MatMul, then a bias and Gelu."""

    def require_bias(self, ctx: Context, bias: Tensor) -> None:
        require_vectors(ctx, self.b.at(-1) if self.b.rank > 1 else 1, bias)


@spelled(MICROSOFT, "FusedConv")
@spelled(MICROSOFT, "NhwcFusedConv", channels_last=True)
class FusedConv(windows.Conv):
    """Conv, then a residual and an activation."""

    residual: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        shape = self.infer(ctx).shape
        if self.residual and 0 not in shape:  # The kernel reads no residual for an empty result.
            ctx.require_shape(self.residual, *shape)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return also_aligned(super().map_axes(output, shape), self.residual)


@spelled(MICROSOFT, "NhwcConv", channels_last=True)
class NhwcConv(Conv):
    """Conv with the channels last in the weights too: [out channels, *kernel, in channels / group]."""

    @property
    def filters(self) -> Tensor:
        count, *kernel, channels = super().filters.shape
        return self.weights.with_shape((count, channels, *kernel))

    def channel_link(self) -> Link:
        return axes.kept(*axes_of(0, self.weights, self.bias))
