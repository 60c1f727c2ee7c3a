"""Matrix products, convolutions and pools that onnxruntime has fused with their neighbours, or laid out anew."""

from __future__ import annotations

from .. import MICROSOFT, Attr, Context, Tensor, spelled
from ..ops.matmul import MatMul

TRANSPOSES = {"transpose_a": Attr("transA"), "transpose_b": Attr("transB")}


@spelled(MICROSOFT, "FusedMatMul FusedMatMulActivation TransposeMatMul", **TRANSPOSES)
class FusedMatMul(MatMul):
    """MatMul that can transpose each operand, and move its first axis behind the other batch axes."""

    transBatchA: int = 0
    transBatchB: int = 0

    def infer(self, ctx: Context) -> Tensor:
        if self.transBatchA or self.transBatchB:
            ctx.require_rank(self.a, at_least=3)
            ctx.require_rank(self.b, self.a.rank)
            self.a = _batch_transposed(self.a) if self.transBatchA else self.a
            self.b = _batch_transposed(self.b) if self.transBatchB else self.b
        return super().infer(ctx)


def _batch_transposed(x: Tensor) -> Tensor:
    first, *batch, last = x.shape
    return x.with_shape((*batch, first, last))
