"""onnxruntime's layers for models that keep a recurrent state instead of a growing cache."""

from __future__ import annotations

from ... import MICROSOFT, Context, Dim, Op, Tensor, Undecided, all_of, divides, findings, spelled
from ...ops.attention import Heads, require_groups
from ...ops.operands import ranked, require_count, require_given, require_same_shape, share
from ...ops.stateful import CausalConvWithState, LinearAttention


@spelled(MICROSOFT, "LinearAttention")
class FlexibleLinearAttention(LinearAttention):
    """LinearAttention in which state heads may also share queries and keys."""

    def require_unused(self, ctx: Context, reason: str, gate: Tensor | None) -> None:
        """A gate that the update rule has no use for is ignored."""

    def require_heads(self, ctx: Context, query: Heads, width: Dim) -> None:
        if self.q_num_heads < self.kv_num_heads:
            share(ctx, self.kv_num_heads, self.q_num_heads, "query heads")
        else:
            require_groups(ctx, self.q_num_heads, self.kv_num_heads)
        key = ranked(ctx, self.key, 3)
        ctx.require_shape(key, query.batch, query.length, None)
        features, heads = key.at(2), self.kv_num_heads
        fits = all_of(divides(width, features.size), divides(features.size, heads * width))
        template = "the key has {} features, but must hold heads {} wide that {} state heads can share"
        ctx.require(fits, findings.NOT_DIVISIBLE, template, features.size, width, heads, at=features)


@spelled(MICROSOFT, "LinearAttentionGate")
class LinearAttentionGate(Op):
    """Compute LinearAttention's decay and update rate from their projections."""

    decay: Tensor
    decay_bias: Tensor
    decay_scale: Tensor
    beta: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        if ctx.output_count > 1:
            require_given(ctx, "for the second output", beta=self.beta)
        ctx.require_rank(self.decay, at_least=1)
        for per_head in (self.decay_bias, self.decay_scale):
            require_count(ctx, per_head, self.decay.at(-1))
        require_same_shape(ctx, self.beta, self.decay)

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.decay.alike()] * 2


@spelled(MICROSOFT, "CausalConvWithState")
class FlexibleCausalConv(CausalConvWithState):
    """CausalConvWithState. Layouts other than [batch, channels, length] go unchecked."""

    ndim: int = 1
    channels_last: int = 0
    state_channels_last: int = -1
    state_length: int = 0
    input_channels: int = 0

    def verify(self, ctx: Context) -> None:
        self.refuse_other_layouts()
        super().verify(ctx)

    def infer(self, ctx: Context) -> list[Tensor]:
        self.refuse_other_layouts()
        return super().infer(ctx)

    def refuse_other_layouts(self) -> None:
        if (
            self.ndim > 1
            or self.state_channels_last > 0
            or self.channels_last
            or self.state_length
            or self.input_channels
        ):
            raise Undecided("too little is known of its operands")
