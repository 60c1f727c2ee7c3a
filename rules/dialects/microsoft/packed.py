"""onnxruntime's operators on batches whose padding is removed, so that one axis holds all tokens."""

from __future__ import annotations

from ... import MICROSOFT, Context, Input, Op, Tensor, bounds, spelled, unknown
from ...ops.operands import ranked, require_same_shape, require_together, require_vectors, share
from .attention import Projection, require_attention_bias


@spelled(MICROSOFT, "RemovePadding")
class RemovePadding(Op):
    """Drop the padding of each sequence, and give the offsets by which it is restored."""

    x: Tensor
    token_counts: Tensor

    def infer(self, ctx: Context) -> list[Tensor]:
        x = ranked(ctx, self.x, 3)
        ctx.require_shape(self.token_counts, x.at(0))
        batch, length, hidden = x.shape
        offsets = (Tensor("int32", shape) for shape in ((batch, length), (batch + 1,), (1,)))
        return [Tensor(x.dtype, (unknown(0, bounds(batch * length)[1]), hidden)), *offsets]


@spelled(MICROSOFT, "RestorePadding")
class RestorePadding(Op):
    """Put packed tokens back into a padded batch."""

    x: Tensor
    token_offsets: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(self.x.dtype, (*ranked(ctx, self.token_offsets, 2).shape, ranked(ctx, self.x, 2).shape[1]))


class Packed(Op):
    """The inputs that tell attention where each sequence lies."""

    token_offsets: Tensor
    cumulative_lengths: Tensor
    attention_bias: Tensor | None = None
    num_heads: int

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        batch, length = ranked(ctx, self.token_offsets, 2).shape
        ctx.require_shape(self.cumulative_lengths, batch + 1)
        require_attention_bias(ctx, self.attention_bias, batch, self.num_heads, length, length)


@spelled(MICROSOFT, "PackedAttention")
class PackedAttention(Packed, Projection):
    """Project packed tokens to queries, keys and values, then attend."""

    def infer(self, ctx: Context) -> Tensor:
        x = ranked(ctx, self.x, 2)
        return x.resized(1, self.num_heads * self.project(ctx, x.at(1))[1])


@spelled(MICROSOFT, "PackedMultiHeadAttention", token_offsets=Input(4), query=Input(0))
class PackedMultiHeadAttention(Packed):
    """MultiHeadAttention on packed tokens."""

    query: Tensor
    key: Tensor | None = None
    value: Tensor | None = None
    bias: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        require_together(ctx, key=self.key, value=self.value)
        query = ranked(ctx, self.query, 2 if self.value else 4)
        if self.value:
            value = ranked(ctx, self.value, 2)
            require_same_shape(ctx, self.key, query)
            ctx.require_shape(value, query.at(0), None)
            hidden, value_hidden = (self.num_heads * share(ctx, t.at(1), self.num_heads) for t in (query, value))
        else:
            ctx.require_shape(query, None, self.num_heads, 3, None)
            hidden = value_hidden = self.num_heads * query.shape[3]
        require_vectors(ctx, 2 * hidden + value_hidden, self.bias)
        return Tensor(query.dtype, (query.shape[0], value_hidden))
