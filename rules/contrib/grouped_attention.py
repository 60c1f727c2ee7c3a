"""The attention layer of onnxruntime's GenAI models."""

from __future__ import annotations

from .. import MICROSOFT, Context, Dim, Op, Tensor, any_of, at_most, equal, findings, maximum, spelled
from ..ops.attention import Heads, cached_length, require_attendable, require_groups
from ..ops.operands import (
    ranked,
    require_count,
    require_given,
    require_same_shape,
    require_together,
    require_vectors,
    size_of,
)
from ..ops.quantization import require_per_tensor
from .attention import require_attention_bias


@spelled(MICROSOFT, "GroupQueryAttention")
class GroupQueryAttention(Op):
    """Attention with grouped heads and rotary positions. The cache grows, or else is a buffer that already has room."""

    query: Tensor
    key: Tensor | None = None
    value: Tensor | None = None
    past_key: Tensor | None = None
    past_value: Tensor | None = None
    last_positions: Tensor
    total_length: Tensor
    cos_cache: Tensor | None = None
    sin_cache: Tensor | None = None
    position_ids: Tensor | None = None
    attention_bias: Tensor | None = None
    head_sink: Tensor | None = None
    num_heads: int
    kv_num_heads: int
    do_rotary: int = 0

    def infer(self, ctx: Context) -> list[Tensor]:
        query, key = self.split_heads(ctx)
        batch, heads, length, width = query.sizes()
        require_per_tensor(ctx, self.total_length)
        require_count(ctx, self.last_positions, query.batch)
        total = self.total_length.dim(1)
        past = cached_length(ctx, self.past_key, self.past_value, key, key)
        self.require_lengths(ctx, query, size_of(key.length), past, total)
        self.require_rotary(ctx, width, total)
        require_attention_bias(ctx, self.attention_bias, batch, heads, query.length, total)
        require_vectors(ctx, heads, self.head_sink)
        present = Tensor((self.past_key or self.query).dtype, (batch, self.kv_num_heads, maximum(past, total), width))
        result = Tensor(self.query.dtype, (batch, length, heads * width))
        return [result, present, present, result.with_shape((batch, heads, length, total))]

    def split_heads(self, ctx: Context) -> tuple[Heads, Heads]:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        ctx.require_at_least("kv_num_heads", self.kv_num_heads, 1)
        require_together(ctx, key=self.key, value=self.value)
        packed = ranked(ctx, self.query, 3)
        if self.key and self.value:
            query = Heads.of(ctx, packed, self.num_heads)
            key, value = (Heads.of(ctx, ranked(ctx, t, 3), self.kv_num_heads) for t in (self.key, self.value))
            require_attendable(ctx, query, key, value)
            return query, key
        require_groups(ctx, self.num_heads, self.kv_num_heads)
        every = Heads.of(ctx, packed, self.num_heads + 2 * self.kv_num_heads)
        return every._replace(count=self.num_heads), every._replace(count=self.kv_num_heads)

    def require_lengths(self, ctx: Context, query: Heads, new: Dim, past: Dim, total: Dim) -> None:
        batch, _, length, _ = query.sizes()
        rule, blamed = findings.DIM_MISMATCH, (self.total_length, query.length)
        ctx.require(
            at_most(new, total), rule, "the total length is {}, but there are {} new tokens", total, new, at=blamed
        )
        if self.past_key:
            template = "the total length is {}, but must be the cache's {} plus the {} new tokens, or fit in the cache"
            fits = any_of(equal(total, past + new), at_most(total, past))
            ctx.require(fits, rule, template, total, past, new, at=(*blamed, self.past_key))
        template = "{} new tokens can continue a past only in a batch of 1, but the batch is {}"
        fits = any_of(equal(batch, 1), equal(length, 1), equal(length, total))
        ctx.require(fits, rule, template, length, batch, at=(query.batch, query.length))

    def require_rotary(self, ctx: Context, width: Dim, total: Dim) -> None:
        require_together(ctx, cos_cache=self.cos_cache, sin_cache=self.sin_cache)
        if self.do_rotary:
            require_given(ctx, "by `do_rotary`", cos_cache=self.cos_cache)
        if self.cos_cache:
            cos = ranked(ctx, self.cos_cache, 2)
            require_same_shape(ctx, self.sin_cache, cos)
            rows, angles = cos.shape
            template = "the total length is {}, but the rotary caches hold {} positions"
            ctx.require(
                at_most(total, rows),
                findings.INDEX_OUT_OF_RANGE,
                template,
                total,
                rows,
                at=(self.total_length, cos.at(0)),
            )
            template = "the rotary caches hold {} angles for each position, but a head is only {} wide"
            ctx.require(at_most(2 * angles, width), findings.DIM_MISMATCH, template, angles, width, at=cos.at(1))
