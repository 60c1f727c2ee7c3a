"""onnxruntime's attention over queries, keys and values that are already projected."""

from __future__ import annotations

from ... import MICROSOFT, Axis, AxisMap, Context, Dim, Input, Op, Shape, Tensor, axes, equal, findings, spelled
from ...facts.tensors import size_of
from ...ops.attention import Heads, cached_length, past_length, require_attendable
from ...ops.operands import (
    axes_of,
    ranked,
    require_absent,
    require_count,
    require_given,
    require_vectors,
    share,
    tolerate,
)
from ..onnx.kernels import require_filled
from .attention import attention_map, mask_batch, require_attention_bias, require_beams, require_one_token, require_room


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
    cache_indirection: Tensor | None = None
    num_heads: int

    def heads(self) -> tuple[Heads, Heads, Heads]:
        """The queries, the keys and the values."""
        count = self.num_heads
        if not self.key and self.query.rank == 5:
            return (self.unpacked(self.query),) * 3
        if not self.key:
            return (Heads.read(self.query, 3 * count)._replace(heads=count),) * 3
        query = Heads.read(self.query.ranked_as(3), count)
        if not self.value:
            both = self.unpacked(self.key.ranked_as(5))
            return query, both, both
        return query, Heads.read(self.key, count), Heads.read(self.value.ranked_as(self.key.rank), count)

    def unpacked(self, packed: Tensor) -> Heads:
        return Heads(packed.at(0), self.num_heads, packed.at(1), packed.at(4))

    def lengths(self, new: Dim) -> tuple[Dim, Dim]:
        """How many keys there are, and how many positions the present caches hold."""
        held = past_length(self.past_key)
        if self.past_key and self.past_sequence_length:
            return self.past_sequence_length.dim() + new, held
        return held + new, held + new

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        self.require_layout(ctx)
        query, key, value = self.heads()
        require_attendable(ctx, query, key, value)
        width, value_width, new = size_of(query.width), size_of(value.width), size_of(key.length)
        require_filled(ctx, *axes_of(-1, self.query, self.value))
        require_vectors(ctx, self.num_heads * (2 * width + value_width), self.bias)
        held = cached_length(ctx, self.past_key, self.past_value, key, key)
        if self.past_value:
            template = "the value's heads are {} wide, but those of its cache are {}"
            tolerate(ctx, equal(value_width, width), template, value_width, width, at=(value.width, self.past_value))
        if self.past_key and self.past_sequence_length:
            require_room(ctx, self.past_sequence_length, new, held)
            require_beams(ctx, self.cache_indirection, query.batch, held)
        total, _ = self.lengths(new)
        self.require_masks(ctx, query, total)

    def require_layout(self, ctx: Context) -> None:
        count = self.num_heads
        if not self.key:
            require_absent(ctx, "when there is no key", self.value)
            ctx.require_rank(self.query, 3, 5)
            if self.query.rank == 5:
                ctx.require_shape(self.query, None, None, count, 3, None)
            else:
                share(ctx, self.query.at(2), 3 * count)
            return
        share(ctx, ranked(ctx, self.query, 3).at(2), count)
        if not self.value:
            ctx.require_shape(ranked(ctx, self.key, 5), None, None, count, 2, None)
            return
        ctx.require_rank(self.key, 3, 4)
        key, value = (Heads.of(ctx, ranked(ctx, t, self.key.rank), count) for t in (self.key, self.value))
        ctx.require_equal(findings.DIM_MISMATCH, key.heads, count, "the key has {} heads, but `num_heads` is {}")
        if self.key.rank == 4:
            ctx.require_equal(findings.DIM_MISMATCH, value.width, key.width)

    def infer(self, ctx: Context) -> list[Tensor]:
        query, key, value = self.heads()
        batch, heads, length, width = query.sizes()
        total, capacity = self.lengths(size_of(key.length))
        dtype, value_width = self.query.dtype, size_of(value.width)
        return [
            Tensor(dtype, (batch, length, heads * value_width)),
            Tensor(dtype, (batch, heads, capacity, width)),
            Tensor(dtype, (batch, heads, capacity, value_width)),
            Tensor(None, (batch, heads, length, total)),
        ]

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        masked = mask_batch(self.mask, self.query.at(0))
        if masked is None or self.cache_indirection:
            return None
        projected = self.query, self.key, self.value
        batch = axes.kept(*axes_of(0, *projected, self.attention_bias, self.past_key, self.past_value), *masked)
        _, key, _ = self.heads()
        assert isinstance(key.length, Axis)
        return attention_map(
            output, batch, self.query.at(1), [key.length, *axes_of(2, self.past_key)], axes_of(-1, *projected)
        )

    def require_masks(self, ctx: Context, query: Heads, total: Dim) -> None:
        mask, batch = self.mask, size_of(query.batch)
        require_attention_bias(ctx, self.attention_bias, batch, self.num_heads, query.length, total)
        ctx.require_rank(mask, 1, 2, 3)
        if mask and mask.ranked and mask.rank == 1:
            require_count(ctx, mask, query.batch, 3 * batch + 2)
        elif mask and mask.ranked:
            ctx.require_shape(mask, *(query.batch, query.length)[: mask.rank - 1], total)


@spelled(MICROSOFT, "DecoderMaskedMultiHeadAttention", bias=Input(10), mask=Input(3), cache_indirection=Input(9))
class DecoderMaskedMultiHeadAttention(MultiHeadAttention):
    """MultiHeadAttention for one new token, with a cache of fixed size."""

    past_present_share_buffer: int = 0

    def require_masks(self, ctx: Context, query: Heads, total: Dim) -> None:
        require_one_token(ctx, query.length)
        if self.past_key:
            require_given(ctx, "along with the past", past_sequence_length=self.past_sequence_length)
            ctx.require_at_least("past_present_share_buffer", self.past_present_share_buffer, 1)
        ctx.require_rank(self.mask, 2)
        super().require_masks(ctx, query, total)
