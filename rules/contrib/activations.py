"""onnxruntime's activations, some with a fused bias."""

from __future__ import annotations

from .. import MICROSOFT, Context, Tensor, spelled
from ..ops.elementwise import Unary
from ..ops.operands import require_vectors

spelled(MICROSOFT, "Gelu QuickGelu")(Unary)


@spelled(MICROSOFT, "BiasGelu FastGelu")
class BiasGelu(Unary):
    """Add a bias along the last axis, then apply Gelu."""

    bias: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=1)
        require_vectors(ctx, self.x.at(-1), self.bias)
