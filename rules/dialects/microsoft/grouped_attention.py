"""The attention layers of onnxruntime's GenAI models."""

from __future__ import annotations

from ... import (
    MICROSOFT,
    Axis,
    AxisMap,
    Context,
    Dim,
    Input,
    Op,
    Shape,
    Tensor,
    any_of,
    at_most,
    axes,
    ceil_div,
    choose,
    equal,
    findings,
    maximum,
    minimum,
    spelled,
)
from ...algebra.dims import Kind
from ...facts.tensors import size_of
from ...ops.attention import Heads, cached_length, past_length, require_attendable
from ...ops.operands import (
    axes_of,
    ranked,
    require_count,
    require_given,
    require_per_tensor,
    require_same_shape,
    require_together,
    require_vectors,
    share,
)
from ..onnx.kernels import require_filled
from .attention import attention_map, require_attention_bias
from .operands import require_between, require_lengths, require_multiple
from .positions import require_rows


def require_rotary_caches(ctx: Context, cos: Tensor, sin: Tensor | None, width: Dim) -> None:
    angles = ranked(ctx, cos, 2).at(1)
    require_same_shape(ctx, sin, cos)
    require_multiple(ctx, "the number of rotary angles", angles, 8)
    template = "the rotary caches hold {} angles for each position, but a head is only {} wide"
    ctx.require(at_most(2 * angles.size, width), findings.DIM_MISMATCH, template, angles.size, width, at=angles)


def require_cache_scale(ctx: Context, letter: str, kind: str, scale: Tensor | None, channels: Dim) -> None:
    """A quantised cache has one scale, or one for each channel of each head."""
    ctx.require_one_of(f"{letter}_quant_type", kind.upper(), ("NONE", "PER_TENSOR", "PER_CHANNEL"))
    if kind.upper() != "NONE":
        require_given(ctx, "for a quantised cache", **{f"{letter}_scale": scale})
        require_count(ctx, scale, 1 if kind.upper() == "PER_TENSOR" else channels)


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

    @property
    def packed_heads(self) -> int:
        """How many heads the first input holds."""
        return self.num_heads if self.key else self.num_heads + 2 * self.kv_num_heads

    def heads(self) -> tuple[Heads, Heads]:
        """The queries, and the keys or values."""
        query = Heads.read(self.query.ranked_as(3), self.packed_heads)._replace(heads=self.num_heads)
        if self.key:
            return query, Heads.read(self.key.ranked_as(3), self.kv_num_heads)
        return query, query._replace(heads=self.kv_num_heads)

    def require_heads(self, ctx: Context) -> tuple[Heads, Heads]:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        ctx.require_at_least("kv_num_heads", self.kv_num_heads, 1)
        require_together(ctx, key=self.key, value=self.value)
        require_together(ctx, cos_cache=self.cos_cache, sin_cache=self.sin_cache)
        if self.do_rotary == 1:
            require_given(ctx, "by `do_rotary`", cos_cache=self.cos_cache)
        require_per_tensor(ctx, self.total_length)
        share(ctx, ranked(ctx, self.query, 3).at(2), self.packed_heads)
        if self.key:
            share(ctx, ranked(ctx, self.key, 3).at(2), self.kv_num_heads)
            require_same_shape(ctx, self.value, self.key)
        query, key = self.heads()
        require_attendable(ctx, query, key, key)
        require_multiple(ctx, "the width of a head", query.width, 16 if self.cos_cache else 8)
        require_filled(ctx, *self.query.each_axis() if self.query.ranked else ())
        return query, key

    def require_rotary(self, ctx: Context, width: Dim, total: Dim) -> None:
        if self.cos_cache:
            require_rows(ctx, ranked(ctx, self.cos_cache, 2), total, self.total_length)
            require_rotary_caches(ctx, self.cos_cache, self.sin_cache, width)

    def per_item(self) -> tuple[Tensor | None, ...]:
        """The operands whose first axis is the batch."""
        return self.query, self.key, self.value, self.past_key, self.past_value

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        batch = axes.kept(*axes_of(0, *self.per_item()))
        keys = [*axes_of(1, self.key or self.query), *axes_of(2, self.past_key)]
        return attention_map(output, batch, self.query.at(1), keys, axes_of(2, self.query, self.key))


@spelled(
    MICROSOFT,
    "GroupQueryAttention",
    total_length=Input(6),
    position_ids=Input(9),
    last_positions=Input(5),
)
class GroupQueryAttention(GroupedHeads):
    """Attention with grouped heads and rotary positions. The cache grows, or else is a buffer that already has room."""

    last_positions: Tensor
    position_ids: Tensor | None = None
    attention_bias: Tensor | None = None
    head_sink: Tensor | None = None
    key_scale: Tensor | None = None
    value_scale: Tensor | None = None
    query_norm: Tensor | None = None
    key_norm: Tensor | None = None
    query_lengths: Tensor | None = None
    kv_cache_bit_width: int = 0
    sliding_window_cache: int = 0
    local_window_size: int = -1
    k_quant_type: str = "NONE"
    v_quant_type: str = "NONE"

    def stored_width(self, width: Dim) -> Dim:
        return ceil_div(width, 2) if self.kv_cache_bit_width == 4 else width

    def capacity(self) -> Dim:
        """How many positions the present caches hold."""
        past = past_length(self.past_key)
        return past if self.sliding_window_cache == 1 else maximum(past, self.total_length.dim())

    def verify(self, ctx: Context) -> None:
        query, key = self.require_heads(ctx)
        batch, heads, length, width = query.sizes()
        total = self.total_length.dim()
        stored = key._replace(width=self.stored_width(size_of(key.width)))
        past = cached_length(ctx, self.past_key, self.past_value, stored, stored)
        self.require_tokens(ctx, query, key, total)
        self.require_cache(ctx, past, key.length, total)
        self.require_rotary(ctx, width, total)
        self.require_position_ids(ctx, query, total)
        require_attention_bias(ctx, self.attention_bias, batch, heads, query.length, total)
        require_vectors(ctx, heads, self.head_sink)
        require_together(ctx, query_norm=self.query_norm, key_norm=self.key_norm)
        require_vectors(ctx, width, self.query_norm, self.key_norm)
        if self.k_quant_type.upper() != "NONE":
            ctx.require_one_of("kv_cache_bit_width", self.kv_cache_bit_width, (4, 8))
        require_cache_scale(ctx, "k", self.k_quant_type, self.key_scale, self.kv_num_heads * width)
        require_cache_scale(ctx, "v", self.v_quant_type, self.value_scale, self.kv_num_heads * width)
        if not ctx.has_fault:
            self.require_last_positions(ctx, length, total)

    def infer(self, ctx: Context) -> list[Tensor]:
        batch, heads, length, width = self.heads()[0].sizes()
        dtype = (self.past_key or self.query).dtype
        if self.kv_cache_bit_width and not self.past_key:
            dtype = None
        present = Tensor(dtype, (batch, self.kv_num_heads, self.capacity(), self.stored_width(width)))
        result = Tensor(self.query.dtype, (batch, length, heads * width))
        return [result, present, present, result.with_shape((batch, heads, length, self.total_length.dim()))]

    def per_item(self) -> tuple[Tensor | None, ...]:
        return *super().per_item(), self.last_positions, self.position_ids, self.attention_bias, self.query_lengths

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
            require_lengths(ctx, self.query_lengths, "query_seqlens", 0, length)
        else:
            fits = any_of(equal(batch, 1), equal(length, 1), equal(length, total))
            template = "{} new tokens can continue a past only in a batch of 1, but the batch is {}"
            ctx.require(fits, findings.DIM_MISMATCH, template, length, batch, at=(query.batch, query.length))

    def require_cache(self, ctx: Context, past: Dim, tokens: Axis | Dim, total: Dim) -> None:
        rule, new = findings.DIM_MISMATCH, size_of(tokens)
        if self.sliding_window_cache == 1:
            require_given(ctx, "by `sliding_window_cache`", past_key=self.past_key)
            ctx.require_at_least("local_window_size", self.local_window_size, 1)
            template, window = "the cache holds {} positions, but the window spans {}", self.local_window_size
            ctx.require(at_most(window, past), rule, template, past, window, at=self.past_key or ())
            return
        blamed = self.total_length, tokens, self.past_key or 0
        template = "the total length is {}, but there are {} new tokens"
        if ctx.require(at_most(new, total), rule, template, total, new, at=blamed) and not self.query_lengths:
            template = "the total length is {}, but must be the cache's {} plus the {} new tokens, or fit in the cache"
            fits = any_of(equal(total, past + new), at_most(total, past))
            ctx.require(fits, rule, template, total, past, new, at=blamed)

    def require_last_positions(self, ctx: Context, length: Dim, total: Dim) -> None:
        """Each sequence ends within the total. The kernel asks less, which matters only where the values are known."""
        if ctx.decider(self.last_positions) is Kind.DATA or self.sliding_window_cache == 1 or self.query_lengths:
            require_lengths(ctx, self.last_positions, "seqlens_k", 0, total - 1)
            return
        room = self.capacity()
        if self.do_rotary and self.cos_cache:
            room = minimum(room, self.cos_cache.shape[0])
        require_between(ctx, self.last_positions, choose(equal(length, total), 0, length - 1), room - 1)

    def require_position_ids(self, ctx: Context, query: Heads, total: Dim) -> None:
        if self.position_ids is None:
            return
        ids, length = ranked(ctx, self.position_ids, 2), size_of(query.length)
        ctx.require_shape(ids, query.batch, None)
        template, given = "there are {} tokens, but only {} position ids", ids.shape[1]
        ctx.require(
            at_most(length, given), findings.DIM_MISMATCH, template, length, given, at=(query.length, ids.at(1))
        )
        if not (self.do_rotary and self.cos_cache):
            return
        first = ids.values[0] if ids.values else None
        if isinstance(first, int) and first >= 0 and length == total:  # A prompt counts on from its first id.
            require_rows(ctx, self.cos_cache, first + length, ids)
        else:
            ctx.require_indices(ids, self.cos_cache.at(0), negative=False)


@spelled(
    MICROSOFT, "SparseAttention", total_length=Input(7), cos_cache=Input(9), block_rows=Input(5), key_lengths=Input(8)
)
class SparseAttention(GroupedHeads):
    """GroupQueryAttention over the blocks that a sparse layout selects, with a cache of fixed size."""

    block_rows: Tensor
    block_columns: Tensor
    key_lengths: Tensor
    sparse_block_size: int

    def verify(self, ctx: Context) -> None:
        query, key = self.require_heads(ctx)
        ctx.require_equal(findings.DIM_MISMATCH, query.length, key.length)
        total, past = self.total_length.dim(), cached_length(ctx, self.past_key, self.past_value, key, key)
        template = "the total length is {}, but the cache holds {} positions"
        ctx.require(at_most(total, past), findings.DIM_MISMATCH, template, total, past, at=self.total_length)
        layouts, rows = ranked(ctx, self.block_rows, 2).each_axis()
        ctx.require_shape(self.block_columns, layouts, None)
        share(ctx, self.num_heads, layouts.size, "layouts")
        covered = (rows.size - 1) * self.sparse_block_size
        template = "the total length is {}, but the layouts cover {} positions"
        ctx.require(
            at_most(total, covered), findings.DIM_MISMATCH, template, total, covered, at=(self.total_length, rows)
        )
        ctx.require_shape(self.key_lengths, query.batch)
        require_lengths(ctx, self.key_lengths, "key_total_sequence_lengths", 0, past)
        if self.do_rotary:
            self.require_rotary(ctx, size_of(query.width), total)

    def infer(self, ctx: Context) -> list[Tensor]:
        batch, heads, length, width = self.heads()[0].sizes()
        present = Tensor(self.query.dtype, (batch, self.kv_num_heads, past_length(self.past_key), width))
        return [present.with_shape((batch, length, heads * width)), present, present]

    def per_item(self) -> tuple[Tensor | None, ...]:
        return *super().per_item(), self.key_lengths
