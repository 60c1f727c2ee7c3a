"""onnxruntime's attention over a cache that is kept in pages."""

from __future__ import annotations

from ... import MICROSOFT, AxisMap, Context, Dim, Op, Shape, Tensor, axes, ceil_div, findings, spelled
from ...ops.attention import require_groups
from ...ops.operands import (
    ranked,
    require_absent,
    require_count,
    require_given,
    require_together,
    require_vectors,
    share,
)
from .blocks import is_block_size
from .grouped_attention import require_cache_scale, require_rotary_caches
from .operands import require_multiple, require_offsets

PACKED_CACHES = ("int4", "float4e2m1")


@spelled(MICROSOFT, "PagedAttention")
class PagedAttention(Op):
    """Attention of packed tokens over a cache of pages. A latent cache holds the values within its keys."""

    query: Tensor
    key: Tensor | None = None
    value: Tensor | None = None
    key_cache: Tensor
    value_cache: Tensor | None = None
    cumulative_lengths: Tensor
    past_lengths: Tensor
    block_table: Tensor
    cos_cache: Tensor | None = None
    sin_cache: Tensor | None = None
    slot_mapping: Tensor | None = None
    head_sink: Tensor | None = None
    query_norm: Tensor | None = None
    key_norm: Tensor | None = None
    key_scale: Tensor | None = None
    value_scale: Tensor | None = None
    metadata: Tensor | None = None
    num_heads: int
    kv_num_heads: int
    v_head_size: int = 0
    rotary_offset: int = 0
    kv_cache_layout: str = "SEPARATE"
    k_cache_dtype: str = ""
    v_cache_dtype: str = ""
    k_quant_type: str = "NONE"
    v_quant_type: str = "NONE"

    @property
    def packed_heads(self) -> int:
        """How many heads the first input holds."""
        return self.num_heads if self.key else self.num_heads + 2 * self.kv_num_heads

    def verify(self, ctx: Context) -> None:
        self.require_form(ctx)
        tokens, features = ranked(ctx, self.query, 2).each_axis()
        width = share(ctx, features, self.packed_heads)
        require_multiple(ctx, "the width of a head", width, 8)
        for projected in (self.key, self.value):
            ctx.require_shape(projected, tokens, self.kv_num_heads * width)
        self.require_pages(ctx, width)
        require_offsets(ctx, self.cumulative_lengths)
        batch = self.cumulative_lengths.shape[0] - 1
        ctx.require_shape(self.past_lengths, batch)
        ctx.require_shape(self.block_table, batch, None)
        ctx.require_shape(self.slot_mapping, tokens)
        if self.cos_cache:
            require_rotary_caches(ctx, self.cos_cache, self.sin_cache, width - self.rotary_offset)
        require_vectors(ctx, self.num_heads, self.head_sink)
        require_vectors(ctx, width, self.query_norm, self.key_norm)
        require_count(ctx, self.metadata, 2, 3)
        ctx.leave_open("whether the sequences fit their pages depends on the lengths and the block table that are fed")

    def require_form(self, ctx: Context) -> None:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        ctx.require_at_least("kv_num_heads", self.kv_num_heads, 1)
        require_groups(ctx, self.num_heads, self.kv_num_heads)
        ctx.require_one_of("kv_cache_layout", self.kv_cache_layout, ("SEPARATE", "LATENT"))
        reason = f"when `kv_cache_layout` is {self.kv_cache_layout}"
        if self.kv_cache_layout == "LATENT":
            require_given(ctx, reason, key=self.key)
            require_absent(ctx, reason, self.value, self.value_cache)
            ctx.require_one_of("kv_num_heads", self.kv_num_heads, (1,))
        else:
            require_together(ctx, key=self.key, value=self.value)
            require_given(ctx, reason, value_cache=self.value_cache)
        require_together(ctx, cos_cache=self.cos_cache, sin_cache=self.sin_cache)
        require_together(ctx, query_norm=self.query_norm, key_norm=self.key_norm)

    def require_pages(self, ctx: Context, width: Dim) -> None:
        pages, slots, *_ = ranked(ctx, self.key_cache, 4).each_axis()
        if isinstance(slots.size, int):
            template = "a page holds {} positions, but must hold a power of two from 16 up"
            ctx.require(is_block_size(slots.size), findings.DIM_MISMATCH, template, slots.size, at=slots)
        else:
            require_multiple(ctx, "the size of a page", slots, 16)
        for cache, dtype in ((self.key_cache, self.k_cache_dtype), (self.value_cache, self.v_cache_dtype)):
            stored = ceil_div(width, 2) if dtype in PACKED_CACHES else width
            ctx.require_shape(cache, pages, slots, self.kv_num_heads, stored)
        require_cache_scale(ctx, "k", self.k_quant_type, self.key_scale, self.kv_num_heads * width)
        require_cache_scale(ctx, "v", self.v_quant_type, self.value_scale, self.kv_num_heads * width)

    def infer(self, ctx: Context) -> list[Tensor]:
        query = self.query.ranked_as(2)
        width = self.v_head_size or query.shape[1] // self.packed_heads
        caches = (cache.alike() for cache in (self.key_cache, self.value_cache) if cache)
        return [query.resized(1, self.num_heads * width), *caches]

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        return None if output else axes.along(self.query, 0, 1)
