"""Matrix products, convolutions and pools that onnxruntime has fused with their neighbours, or laid out anew."""

from __future__ import annotations

from typing import Any

from ... import MICROSOFT, Attr, Context, Tensor, spelled
from ...ops.matmul import Gemm, MatMul
from ...ops.windows import Conv, Pool
from .activations import BiasGelu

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


def _batch_transposed(x: Tensor) -> Tensor:
    first, *batch, last = x.shape
    return x.with_shape((*batch, first, last))


@spelled(MICROSOFT, "GemmFastGelu")
class GemmFastGelu(MatMul):
    """MatMul, then a bias and Gelu."""

    bias: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        return ctx.emit(BiasGelu, x=super().infer(ctx), bias=self.bias)


@spelled(MICROSOFT, "FusedConv")
@spelled(MICROSOFT, "NhwcFusedConv", channels_last=True)
class FusedConv(Conv):
    """Conv, then a residual and an activation."""

    residual: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        result = super().infer(ctx)
        ctx.require_shape(self.residual, *result.shape)
        return result


@spelled(MICROSOFT, "NhwcConv", channels_last=True)
class NhwcConv(Conv):
    """Conv with the channels last in the weights too: [out channels, *kernel, in channels / group]."""

    @property
    def filters(self) -> Tensor:
        count, *kernel, channels = super().filters.shape
        return self.weights.with_shape((count, channels, *kernel))
