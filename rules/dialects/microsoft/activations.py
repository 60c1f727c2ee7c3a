"""onnxruntime's activations, some with a fused bias."""

from __future__ import annotations

from ... import MICROSOFT, Context, Op, Tensor, spelled
from ...ops.elementwise import Unary
from ...ops.feed_forward import GatedUnit
from ...ops.operands import ranked, require_same_shape, require_vectors, share

spelled(MICROSOFT, "BiasSoftmax Gelu QuickGelu")(Unary)


@spelled(MICROSOFT, "BiasGelu FastGelu")
class BiasGelu(Unary):
    """Add a bias along the last axis, then apply Gelu."""

    bias: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=1)
        require_vectors(ctx, self.x.at(-1), self.bias)


@spelled(MICROSOFT, "BiasSplitGelu")
class BiasSplitGelu(BiasGelu):
    """Add a bias, then multiply one half of the last axis by the Gelu of the other."""

    def infer(self, ctx: Context) -> Tensor:
        return self.x.resized(-1, share(ctx, self.x.at(-1), 2, "halves"))


@spelled(MICROSOFT, "BiasAdd")
class BiasAdd(BiasGelu):
    """Add a bias along the last axis, and a residual."""

    skip: Tensor

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_same_shape(ctx, self.skip, self.x)


@spelled(MICROSOFT, "SwiGLU")
class SwiGLU(Op):
    """Multiply an activated gate by a value. Without the second input, the first holds both along its last axis."""

    gate: Tensor
    value: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        if self.value:
            return ctx.emit(GatedUnit, gate=self.gate, value=self.value)
        return ctx.emit(BiasSplitGelu, x=self.gate)


@spelled(MICROSOFT, "ScaledSiLU")
class ScaledSiLU(Unary):
    """Scale, then apply SiLU."""

    scale: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_shape(self.scale)


@spelled(MICROSOFT, "GatedAdd")
class GatedAdd(Unary):
    """Add a second tensor, of which each row is scaled by a gate."""

    y: Tensor
    gate: Tensor
    gate_weights: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=1)
        require_same_shape(ctx, self.y, self.x)
        ctx.require_shape(self.gate_weights, None, 1)
        features = ranked(ctx, self.gate_weights, 2).at(0) if self.gate_weights else 1
        ctx.require_shape(self.gate, *self.x.each_axis()[:-1], features)
