"""The attention layers of onnxruntime's GenAI models."""

from __future__ import annotations

from ... import (
    MICROSOFT,
    Axis,
    Context,
    Dim,
    Input,
    Op,
    Tensor,
    any_of,
    at_most,
    ceil_div,
    divides,
    equal,
    findings,
    maximum,
    spelled,
)
from ...facts.tensors import size_of
from ...ops.attention import Heads, cached_length, require_attendable, require_groups
from ...ops.operands import (
    ranked,
    require_count,
    require_given,
    require_per_tensor,
    require_same_shape,
    require_together,
    require_vectors,
    share,
)
from .attention import require_attention_bias
from .positions import require_rows


def require_multiple(ctx: Context, what: str, size: Axis | Dim, step: int) -> None:
    template = "{} is {}, but must be a multiple of {}"
    ctx.require(divides(step, size_of(size)), findings.NOT_DIVISIBLE, template, what, size_of(size), step, at=(size,))


class GroupedHeads(Op):
    """Queries with fewer heads of keys and values, all three packed into the first input or else given apart."""

    query: Tensor
    key: Tensor | None = None
    value: Tensor | None = None
    past_key: Tensor | None = None
    past_value: Tensor | None = None
    total_length: Tensor
    cos_cache: Tensor | None = None
    sin_cache: Tensor | None = None
    num_heads: int
    kv_num_heads: int
    do_rotary: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        ctx.require_at_least("kv_num_heads", self.kv_num_heads, 1)
        require_together(ctx, key=self.key, value=self.value)
        require_together(ctx, cos_cache=self.cos_cache, sin_cache=self.sin_cache)
        if self.do_rotary == 1:
            require_given(ctx, "by `do_rotary`", cos_cache=self.cos_cache)
        require_per_tensor(ctx, self.total_length)

    def split_heads(self, ctx: Context) -> tuple[Heads, Heads]:
        """The queries, and the keys or values."""
        count = self.num_heads if self.key else self.num_heads + 2 * self.kv_num_heads
        query = Heads.of(ctx, ranked(ctx, self.query, 3), count)._replace(heads=self.num_heads)
        key = query._replace(heads=self.kv_num_heads)
        if self.key:
            given = ranked(ctx, self.key, 3)
            key = Heads.of(ctx, given, self.kv_num_heads)
            require_same_shape(ctx, self.value, given)
        require_attendable(ctx, query, key, key)
        require_multiple(ctx, "the width of a head", query.width, 16 if self.cos_cache else 8)
        return query, key

    def require_rotary(self, ctx: Context, width: Dim, total: Dim) -> None:
        if self.cos_cache:
            cos = ranked(ctx, self.cos_cache, 2)
            require_same_shape(ctx, self.sin_cache, cos)
            require_rows(ctx, cos, total, self.total_length)
            angles = cos.at(1)
            require_multiple(ctx, "the number of rotary angles", angles, 8)
            template = "the rotary caches hold {} angles for each position, but a head is only {} wide"
            ctx.require(at_most(2 * angles.size, width), findings.DIM_MISMATCH, template, angles.size, width, at=angles)


@spelled(
    MICROSOFT,
    "GroupQueryAttention",
    total_length=Input(6),
    position_ids=Input(9),
    last_positions=Input(5),
    query_norm=Input(14),
)
class GroupQueryAttention(GroupedHeads):
    """Attention with grouped heads and rotary positions. The cache grows, or else is a buffer that already has room."""

    last_positions: Tensor
    position_ids: Tensor | None = None
    attention_bias: Tensor | None = None
    head_sink: Tensor | None = None
    query_norm: Tensor | None = None
    key_norm: Tensor | None = None
    query_lengths: Tensor | None = None
    kv_cache_bit_width: int = 0
    sliding_window_cache: int = 0
    local_window_size: int = -1

    def infer(self, ctx: Context) -> list[Tensor]:
        query, key = self.split_heads(ctx)
        batch, heads, length, width = query.sizes()
        total = self.total_length.dim()
        stored = key._replace(width=ceil_div(width, 2)) if self.kv_cache_bit_width == 4 else key
        past = cached_length(ctx, self.past_key, self.past_value, stored, stored)
        self.require_tokens(ctx, query, key, total)
        capacity = self.capacity(ctx, past, key.length, total)
        self.require_rotary(ctx, width, total)
        self.require_position_ids(ctx, query)
        require_attention_bias(ctx, self.attention_bias, batch, heads, query.length, total)
        require_vectors(ctx, heads, self.head_sink)
        require_vectors(ctx, width, self.query_norm, self.key_norm)
        dtype = self.past_key.dtype if self.past_key else None if self.kv_cache_bit_width else self.query.dtype
        present = Tensor(dtype, (batch, self.kv_num_heads, capacity, size_of(stored.width)))
        result = Tensor(self.query.dtype, (batch, length, heads * width))
        return [result, present, present, result.with_shape((batch, heads, length, total))]

    def require_tokens(self, ctx: Context, query: Heads, key: Heads, total: Dim) -> None:
        (batch, _, length, _), new = query.sizes(), size_of(key.length)
        ctx.require_rank(self.last_positions, at_least=1)
        require_count(ctx, self.last_positions, query.batch)
        # A layer that shares another's cache has no keys of its own.
        fits = any_of(equal(new, length), equal(new, 0) if self.past_key else False)
        template = "the query has {} tokens, but the key has {}"
        ctx.require(fits, findings.DIM_MISMATCH, template, length, new, at=(query.length, key.length))
        if self.query_lengths:
            require_count(ctx, self.query_lengths, query.batch)
        else:
            fits = any_of(equal(batch, 1), equal(length, 1), equal(length, total))
            template = "{} new tokens can continue a past only in a batch of 1, but the batch is {}"
            ctx.require(fits, findings.DIM_MISMATCH, template, length, batch, at=(query.batch, query.length))

    def capacity(self, ctx: Context, past: Dim, tokens: Axis | Dim, total: Dim) -> Dim:
        """How many positions the present caches hold."""
        rule, new = findings.DIM_MISMATCH, size_of(tokens)
        if self.sliding_window_cache == 1:
            require_given(ctx, "by `sliding_window_cache`", past_key=self.past_key)
            ctx.require_at_least("local_window_size", self.local_window_size, 1)
            template, window = "the cache holds {} positions, but the window spans {}", self.local_window_size
            ctx.require(at_most(window, past), rule, template, past, window, at=self.past_key or ())
            return past
        blamed = self.total_length, tokens, self.past_key or 0
        template = "the total length is {}, but there are {} new tokens"
        if ctx.require(at_most(new, total), rule, template, total, new, at=blamed) and not self.query_lengths:
            template = "the total length is {}, but must be the cache's {} plus the {} new tokens, or fit in the cache"
            fits = any_of(equal(total, past + new), at_most(total, past))
            ctx.require(fits, rule, template, total, past, new, at=blamed, matched=(total, past + new))
        return maximum(past, total)

    def require_position_ids(self, ctx: Context, query: Heads) -> None:
        if self.position_ids and self.position_ids.ranked:
            ids, length = ranked(ctx, self.position_ids, 2), size_of(query.length)
            ctx.require_shape(ids, query.batch, None)
            template, given = "there are {} tokens, but only {} position ids", ids.shape[1]
            ctx.require(
                at_most(length, given), findings.DIM_MISMATCH, template, length, given, at=(query.length, ids.at(1))
            )


@spelled(
    MICROSOFT, "SparseAttention", total_length=Input(7), cos_cache=Input(9), block_rows=Input(5), key_lengths=Input(8)
)
class SparseAttention(GroupedHeads):
    """GroupQueryAttention over the blocks that a sparse layout selects, with a cache of fixed size."""

    block_rows: Tensor
    block_columns: Tensor
    key_lengths: Tensor

    def infer(self, ctx: Context) -> list[Tensor]:
        query, key = self.split_heads(ctx)
        batch, heads, length, width = query.sizes()
        ctx.require_equal(findings.DIM_MISMATCH, query.length, key.length)
        total, past = self.total_length.dim(), cached_length(ctx, self.past_key, self.past_value, key, key)
        template = "the total length is {}, but the cache holds {} positions"
        ctx.require(at_most(total, past), findings.DIM_MISMATCH, template, total, past, at=self.total_length)
        layouts = ranked(ctx, self.block_rows, 2).at(0)
        ctx.require_shape(self.block_columns, layouts, None)
        share(ctx, heads, layouts.size, "layouts")
        ctx.require_shape(self.key_lengths, query.batch)
        if self.do_rotary:
            self.require_rotary(ctx, width, total)
        present = Tensor(self.query.dtype, (batch, self.kv_num_heads, past, width))
        return [present.with_shape((batch, length, heads * width)), present, present]


@spelled(MICROSOFT, "PagedAttention")
class PagedAttention(Op):
    """Attention of packed tokens over a cache of pages. Only the widths of its operands are checked."""

    query: Tensor
    key: Tensor | None = None
    value: Tensor | None = None
    key_cache: Tensor
    value_cache: Tensor | None = None
    num_heads: int
    kv_num_heads: int
    v_head_size: int = 0

    def infer(self, ctx: Context) -> list[Tensor]:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        ctx.require_at_least("kv_num_heads", self.kv_num_heads, 1)
        require_groups(ctx, self.num_heads, self.kv_num_heads)
        query = ranked(ctx, self.query, 2)
        width = share(ctx, query.at(1), self.num_heads + (0 if self.key else 2 * self.kv_num_heads))
        for tensor in (self.key, self.value):
            ctx.require_shape(tensor, query.at(0), self.kv_num_heads * width)
        caches = (cache.alike() for cache in (self.key_cache, self.value_cache) if cache)
        return [query.resized(1, self.num_heads * (self.v_head_size or width)), *caches]
