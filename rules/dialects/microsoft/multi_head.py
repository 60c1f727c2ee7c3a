"""onnxruntime's attention over queries, keys and values that are already projected."""

from __future__ import annotations

from ... import MICROSOFT, Context, Dim, Input, Op, Tensor, equal, findings, spelled
from ...facts.tensors import size_of
from ...ops.attention import Heads, cached_length, require_attendable
from ...ops.operands import (
    ranked,
    require_absent,
    require_count,
    require_given,
    require_per_tensor,
    require_vectors,
    tolerate,
)
from .attention import require_attention_bias, require_one_token


@spelled(MICROSOFT, "MultiHeadAttention")
class MultiHeadAttention(Op):
    """Attend with queries, keys and values that come apart, packed together, or already split into heads."""

    query: Tensor
    key: Tensor | None = None
    value: Tensor | None = None
    bias: Tensor | None = None
    mask: Tensor | None = None
    attention_bias: Tensor | None = None
    past_key: Tensor | None = None
    past_value: Tensor | None = None
    past_sequence_length: Tensor | None = None
    num_heads: int

    def infer(self, ctx: Context) -> list[Tensor]:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        query, key, value = self.split_heads(ctx)
        require_attendable(ctx, query, key, value)
        batch, heads, length, width = query.sizes()
        new, value_width = size_of(key.length), size_of(value.width)
        require_vectors(ctx, heads * (2 * width + value_width), self.bias)
        past = cached_length(ctx, self.past_key, self.past_value, key, key)
        if self.past_value:
            template = "the value's heads are {} wide, but those of its cache are {}"
            tolerate(ctx, equal(value_width, width), template, value_width, width, at=(value.width, self.past_value))
        total = capacity = past + new
        if self.past_key and self.past_sequence_length:
            total, capacity = self.past_sequence_length.dim() + new, past
        self.require_masks(ctx, query, total)
        shapes = (
            (batch, length, heads * value_width),
            (batch, heads, capacity, width),
            (batch, heads, capacity, value_width),
        )
        return [*(Tensor(self.query.dtype, shape) for shape in shapes), Tensor(None, (batch, heads, length, total))]

    def split_heads(self, ctx: Context) -> tuple[Heads, Heads, Heads]:
        if not self.key:
            require_absent(ctx, "when there is no key", self.value)
            ctx.require_rank(self.query, 3, 5)
            if self.query.rank == 5:
                return (self.unpacked(ctx, self.query, 3),) * 3
            return (Heads.of(ctx, self.query, 3 * self.num_heads)._replace(heads=self.num_heads),) * 3
        query = Heads.of(ctx, ranked(ctx, self.query, 3), self.num_heads)
        if not self.value:
            both = self.unpacked(ctx, ranked(ctx, self.key, 5), 2)
            return query, both, both
        ctx.require_rank(self.key, 3, 4)
        key, value = (Heads.of(ctx, ranked(ctx, t, self.key.rank), self.num_heads) for t in (self.key, self.value))
        template = "the key has {} heads, but `num_heads` is {}"
        ctx.require_equal(findings.DIM_MISMATCH, key.heads, self.num_heads, template)
        if self.key.rank == 4:
            ctx.require_equal(findings.DIM_MISMATCH, value.width, key.width)
        return query, key, value

    def unpacked(self, ctx: Context, packed: Tensor, parts: int) -> Heads:
        ctx.require_shape(packed, None, None, self.num_heads, parts, None)
        return Heads(packed.at(0), self.num_heads, packed.at(1), packed.at(4))

    def require_masks(self, ctx: Context, query: Heads, total: Dim) -> None:
        mask, batch = self.mask, size_of(query.batch)
        require_attention_bias(ctx, self.attention_bias, batch, self.num_heads, query.length, total)
        ctx.require_rank(mask, 1, 2, 3)
        if mask and mask.ranked and mask.rank == 1:
            require_count(ctx, mask, query.batch, 3 * batch + 2)
        elif mask and mask.ranked:
            ctx.require_shape(mask, *(query.batch, query.length)[: mask.rank - 1], total)


@spelled(MICROSOFT, "DecoderMaskedMultiHeadAttention", bias=Input(10), mask=Input(3))
class DecoderMaskedMultiHeadAttention(MultiHeadAttention):
    """MultiHeadAttention for one new token, with a cache of fixed size."""

    past_present_share_buffer: int = 0

    def require_masks(self, ctx: Context, query: Heads, total: Dim) -> None:
        require_one_token(ctx, query.length)
        if self.past_key:
            require_given(ctx, "along with the past", past_sequence_length=self.past_sequence_length)
            require_per_tensor(ctx, self.past_sequence_length)
            ctx.require_at_least("past_present_share_buffer", self.past_present_share_buffer, 1)
        ctx.require_rank(self.mask, 2)
        super().require_masks(ctx, query, total)
