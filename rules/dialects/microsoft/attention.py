"""onnxruntime's attention layers that project their own queries, keys and values."""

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
    all_of,
    any_of,
    at_most,
    axes,
    equal,
    findings,
    spelled,
)
from ...algebra.dims import Kind
from ...facts.axes import Link
from ...ops.operands import (
    axes_of,
    ranked,
    require_absent,
    require_count,
    require_given,
    require_per_channel,
    require_per_tensor,
    require_vectors,
    share,
)
from ..onnx.kernels import require_filled
from .operands import MAX_LENGTH, require_between, require_lengths, require_multiple


def require_attention_bias(
    ctx: Context, bias: Tensor | None, batch: Dim, heads: Dim, length: Axis | Dim, total: Dim
) -> None:
    """The bias is [batch or 1, heads or 1, length, total]."""
    if bias is not None and bias.ranked:
        ctx.require_shape(bias, None, None, length, total)
        if bias.rank == 4:
            ctx.broadcast_to(bias, (batch, heads, *bias.shape[2:]))


def require_room(ctx: Context, past_sequence_length: Tensor | None, new: Dim, capacity: Dim) -> None:
    """A cache that past and present share must hold the new tokens behind the old ones."""
    require_given(ctx, "when past and present share a buffer", past_sequence_length=past_sequence_length)
    require_per_tensor(ctx, past_sequence_length)
    require_between(ctx, past_sequence_length, 0, capacity - new)


def require_beams(ctx: Context, indirection: Tensor | None, batch: Axis | Dim, capacity: Dim) -> None:
    """For each beam and position, the indirection names the beam whose cache holds it."""
    if indirection is not None:
        indirection = ranked(ctx, indirection, 3)
        items, beams, _ = indirection.shape
        ctx.require_equal(
            findings.DIM_MISMATCH, items * beams, batch, "the indirection has {} beams in all, but the batch is {}"
        )
        ctx.require_shape(indirection, None, None, capacity)
        ctx.require_indices(indirection, indirection.at(1), negative=False)


def require_ends(ctx: Context, mask: Tensor, batch: Dim) -> None:
    """A vector of offsets starts with where each sequence ends. The kernel clamps all but a negative end."""
    if ctx.decider(mask) is Kind.DATA:
        require_lengths(ctx, mask, "mask_index", 0, MAX_LENGTH)
    elif mask.values and isinstance(batch, int):
        require_between(ctx, Tensor.vector(mask.values[:batch], mask.dtype), 0, MAX_LENGTH)
    else:
        require_between(ctx, mask, 0, MAX_LENGTH)


def mask_batch(mask: Tensor | None, batch: Axis) -> list[Axis] | None:
    """The mask's axis that is aligned with the batch, or None for a vector that packs several lists of offsets."""
    if mask and mask.rank == 1 and mask.shape[0] != batch.size:
        return None
    return axes_of(0, mask)


def attention_map(output: int, batch: Link, queries: Axis, keys: list[Axis], features: list[Axis]) -> AxisMap:
    """Of the result, the two present caches and the scores, in this order."""
    if output == 0:
        return [batch, axes.across(queries), axes.across(*features)]
    if output == 3:
        return [batch, axes.across(*features), axes.across(queries), axes.across(*keys)]
    return [batch, axes.across(*features), axes.across(*keys), axes.across(*features)]


class Projection(Op):
    """One matrix that maps the input to queries, keys and values."""

    x: Tensor
    weights: Tensor
    bias: Tensor | None = None
    num_heads: int
    qkv_hidden_sizes: tuple[int, ...] = ()

    def widths(self) -> tuple[Dim, Dim]:
        """The width of a head of the keys, and of the values."""
        if self.qkv_hidden_sizes:
            return self.qkv_hidden_sizes[1] // self.num_heads, self.qkv_hidden_sizes[2] // self.num_heads
        width = self.weights.ranked_as(2).shape[1] // (3 * self.num_heads)
        return width, width

    def require_projection(self, ctx: Context, features: Axis) -> None:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        weights, sizes = ranked(ctx, self.weights, 2), self.qkv_hidden_sizes
        ctx.require_shape(weights, features, sum(sizes) if sizes else None)
        require_vectors(ctx, weights.at(1), self.bias)
        if not sizes:
            share(ctx, weights.at(1), 3 * self.num_heads, "heads of queries, keys and values")
        elif len(sizes) != 3 or sizes[0] != sizes[1]:
            template = "`qkv_hidden_sizes` is {}, but must be three sizes of which the first two are equal"
            ctx.fail(findings.ATTRIBUTE_VALUE, template, sizes)
        for size in sizes:
            share(ctx, size, self.num_heads)


@spelled(MICROSOFT, "Attention")
class ProjectedAttention(Projection):
    """Project to queries, keys and values, then attend. One tensor caches both keys and values."""

    mask: Tensor | None = None
    past: Tensor | None = None
    attention_bias: Tensor | None = None
    past_sequence_length: Tensor | None = None
    past_present_share_buffer: int = 0

    def lengths(self, new: Dim) -> tuple[Dim, Dim]:
        """How many keys there are, and how many positions the present cache holds."""
        held = self.past.ranked_as(5).shape[3] if self.past else 0
        if self.past and self.past_present_share_buffer and self.past_sequence_length:
            return self.past_sequence_length.dim() + new, held
        return held + new, held + new

    def verify(self, ctx: Context) -> None:
        x = ranked(ctx, self.x, 3)
        batch, length, features = x.each_axis()
        self.require_projection(ctx, features)
        if self.past:
            past = ranked(ctx, self.past, 5)
            width, value_width = self.widths()
            template = "one cache cannot hold keys {} wide and values {} wide"
            ctx.require_equal(findings.DIM_MISMATCH, width, value_width, template)
            ctx.require_shape(past, 2, batch, self.num_heads, None, width)
            if self.past_present_share_buffer:
                require_room(ctx, self.past_sequence_length, length.size, past.shape[3])
        total, _ = self.lengths(length.size)
        self.require_masks(ctx, batch, length, total)

    def infer(self, ctx: Context) -> list[Tensor]:
        batch, length, _ = self.x.ranked_as(3).shape
        width, value_width = self.widths()
        _, capacity = self.lengths(length)
        dtype = (self.bias or self.x).dtype
        return [
            Tensor(dtype, (batch, length, self.num_heads * value_width)),
            Tensor(dtype, (2, batch, self.num_heads, capacity, width)),
        ]

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        masked = mask_batch(self.mask, self.x.at(0))
        if masked is None:
            return None
        batch = axes.kept(*axes_of(0, self.x, self.attention_bias), *axes_of(1, self.past), *masked)
        tokens = axes.across(self.x.at(1), *axes_of(3, self.past))
        features = axes.across(self.weights.at(1))
        return [axes.new(), batch, features, tokens, features] if output else [batch, tokens, features]

    def require_masks(self, ctx: Context, batch: Axis, length: Axis, total: Dim) -> None:
        if self.past:
            require_absent(ctx, "when there is a past", self.attention_bias)
        require_attention_bias(ctx, self.attention_bias, batch.size, self.num_heads, length, total)
        mask = self.mask
        if mask is None or not mask.ranked:
            return
        ctx.require_rank(mask, 1, 2, 3, 4)
        if mask.rank == 1:
            require_count(ctx, mask, batch, 2 * batch.size, 3 * batch.size + 2)
            require_ends(ctx, mask, batch.size)
        elif mask.rank == 2:
            rows, columns = mask.shape
            # A mask of one column hides nothing, and is ignored.
            whole = all_of(equal(rows, batch.size), equal(columns, total))
            ignored = all_of(any_of(equal(rows, batch.size), equal(rows, 1)), equal(columns, 1))
            template = "the mask must have shape {}, but has shape {}"
            ctx.require(
                any_of(whole, ignored),
                findings.DIM_MISMATCH,
                template,
                (batch.size, total),
                mask.shape,
                at=(mask, batch),
            )
        elif mask.rank == 3:
            ctx.require_shape(mask, batch, length, total)
        else:
            ctx.require_shape(mask, batch, 1, None, mask.at(2))
            template = "the mask covers {} positions, but there are {} keys"
            ctx.require(
                at_most(total, mask.shape[2]), findings.DIM_MISMATCH, template, mask.shape[2], total, at=mask.at(2)
            )


@spelled(MICROSOFT, "DecoderMaskedSelfAttention", cache_indirection=Input(8))
class DecoderMaskedSelfAttention(ProjectedAttention):
    """Attention for one new token, with a cache of fixed size."""

    cache_indirection: Tensor | None = None

    def require_masks(self, ctx: Context, batch: Axis, length: Axis, total: Dim) -> None:
        require_one_token(ctx, length)
        ctx.require_shape(self.mask, batch, None)
        require_beams(ctx, self.cache_indirection, batch, self.lengths(1)[1])

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        return None if self.cache_indirection else super().map_axes(output, shape)


def require_one_token(ctx: Context, length: Axis | Dim) -> None:
    ctx.require_equal(
        findings.DIM_MISMATCH, length, 1, "there are {} new tokens, but this operator decodes {} at a time"
    )


@spelled(
    MICROSOFT,
    "QAttention",
    mask=Input(5),
    past=Input(8),
    attention_bias=None,
    past_sequence_length=None,
    input_scale=Input(3),
    input_zero_point=Input(6),
    past_present_share_buffer=0,
)
class QuantizedAttention(ProjectedAttention):
    """Attention whose input and projection weights are quantised."""

    input_scale: Tensor
    weight_scale: Tensor
    input_zero_point: Tensor | None = None
    weight_zero_point: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_filled(ctx, *axes_of(0, self.x))
        require_per_tensor(ctx, self.input_scale, self.input_zero_point)
        require_per_channel(ctx, ranked(ctx, self.weights, 2).at(1), self.weight_scale, self.weight_zero_point)


@spelled(MICROSOFT, "LongformerAttention")
class LongformerAttention(Projection):
    """Attention within a sliding window, and for some tokens over the whole sequence."""

    mask: Tensor
    global_weights: Tensor
    global_bias: Tensor
    global_flags: Tensor
    window: int

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        ctx.require_at_least("window", self.window, 1)
        batch, length, hidden = ranked(ctx, self.x, 3).each_axis()
        require_multiple(ctx, "the number of tokens", length, 2 * self.window)
        share(ctx, hidden, self.num_heads)
        for per_token in (self.mask, self.global_flags):
            ctx.require_shape(per_token, batch, length)
        # Where the three matrices are stacked, the first bias also holds those of the global keys and values.
        is_stacked = self.weights.rank == 3
        for weights in (self.weights, self.global_weights):
            ctx.require_shape(weights, *((3, hidden, hidden) if is_stacked else (hidden, 3 * hidden.size)))
        require_vectors(ctx, (5 if is_stacked else 3) * hidden.size, self.bias)
        require_vectors(ctx, (1 if is_stacked else 3) * hidden.size, self.global_bias)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.ranked_as(3).alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.kept(*axes_of(0, self.x, self.mask, self.global_flags)), *axes.along(self.x, 1, 2)[1:]]
