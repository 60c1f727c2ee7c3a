"""onnxruntime's attention layers that project their own queries, keys and values."""

from __future__ import annotations

from ... import MICROSOFT, Axis, Context, Dim, Input, Op, Tensor, all_of, any_of, at_most, equal, findings, spelled
from ...ops.operands import (
    ranked,
    require_absent,
    require_count,
    require_given,
    require_per_channel,
    require_per_tensor,
    require_vectors,
    share,
)


def require_attention_bias(
    ctx: Context, bias: Tensor | None, batch: Dim, heads: Dim, length: Axis | Dim, total: Dim
) -> None:
    """The bias is [batch or 1, heads or 1, length, total]."""
    if bias is not None and bias.ranked:
        ctx.require_shape(bias, None, None, length, total)
        if bias.rank == 4:
            ctx.broadcast_to(bias, (batch, heads, *bias.shape[2:]))


class Projection(Op):
    """One matrix that maps the input to queries, keys and values."""

    x: Tensor
    weights: Tensor
    bias: Tensor | None = None
    num_heads: int
    qkv_hidden_sizes: tuple[int, ...] = ()

    def project(self, ctx: Context, features: Axis) -> tuple[Dim, Dim]:
        """The width of a head of the keys, and of the values."""
        ctx.require_at_least("num_heads", self.num_heads, 1)
        weights, sizes = ranked(ctx, self.weights, 2), self.qkv_hidden_sizes
        ctx.require_shape(weights, features, sum(sizes) if sizes else None)
        require_vectors(ctx, weights.at(1), self.bias)
        if not sizes:
            width = share(ctx, weights.at(1), 3 * self.num_heads, "heads of queries, keys and values")
            return width, width
        if len(sizes) != 3 or sizes[0] != sizes[1]:
            template = "`qkv_hidden_sizes` is {}, but must be three sizes of which the first two are equal"
            ctx.fail(findings.ATTRIBUTE_VALUE, template, sizes)
        return share(ctx, sizes[1], self.num_heads), share(ctx, sizes[2], self.num_heads)


@spelled(MICROSOFT, "Attention")
class ProjectedAttention(Projection):
    """Project to queries, keys and values, then attend. One tensor caches both keys and values."""

    mask: Tensor | None = None
    past: Tensor | None = None
    attention_bias: Tensor | None = None
    past_sequence_length: Tensor | None = None
    past_present_share_buffer: int = 0

    def infer(self, ctx: Context) -> list[Tensor]:
        x = ranked(ctx, self.x, 3)
        batch, length, heads = x.at(0), x.at(1), self.num_heads
        width, value_width = self.project(ctx, x.at(2))
        total = capacity = length.size
        if self.past:
            past = ranked(ctx, self.past, 5)
            ctx.require_equal(
                findings.DIM_MISMATCH, width, value_width, "one cache cannot hold keys {} wide and values {} wide"
            )
            ctx.require_shape(past, 2, batch, heads, None, width)
            total = capacity = past.shape[3] + length.size
            if self.past_present_share_buffer:
                require_given(
                    ctx, "when past and present share a buffer", past_sequence_length=self.past_sequence_length
                )
                assert self.past_sequence_length
                total, capacity = self.past_sequence_length.dim() + length.size, past.shape[3]
        self.require_masks(ctx, batch, length, total)
        dtype = self.bias.dtype if self.bias else x.dtype
        return [
            Tensor(dtype, (batch.size, length.size, heads * value_width)),
            Tensor(dtype, (2, batch.size, heads, capacity, width)),
        ]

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


@spelled(MICROSOFT, "DecoderMaskedSelfAttention")
class DecoderMaskedSelfAttention(ProjectedAttention):
    """Attention for one new token, with a cache of fixed size."""

    def require_masks(self, ctx: Context, batch: Axis, length: Axis, total: Dim) -> None:
        require_one_token(ctx, length)
        ctx.require_shape(self.mask, batch, None)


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
        require_per_tensor(ctx, self.input_scale, self.input_zero_point)
        require_per_channel(ctx, ranked(ctx, self.weights, 2).at(1), self.weight_scale, self.weight_zero_point)


@spelled(MICROSOFT, "LongformerAttention")
class LongformerAttention(Projection):
    """Attention within a sliding window, and for some tokens over the whole sequence."""

    mask: Tensor
    global_weights: Tensor
    global_bias: Tensor
    global_flags: Tensor

    def infer(self, ctx: Context) -> Tensor:
        x = ranked(ctx, self.x, 3)
        # The weights have more than one layout, so only the masks are checked.
        for per_token in (self.mask, self.global_flags):
            ctx.require_shape(per_token, x.at(0), x.at(1))
        return x.alike()
