"""onnxruntime's layers for models that keep a recurrent state instead of a growing cache."""

from __future__ import annotations

from itertools import pairwise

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
    Undecided,
    all_of,
    at_most,
    axes,
    divides,
    equal,
    findings,
    product,
    spelled,
)
from ...ops.attention import Heads, require_groups
from ...ops.operands import (
    axes_of,
    ranked,
    require_count,
    require_given,
    require_same_shape,
    require_together,
    require_vectors,
    share,
)
from ...ops.stateful import CausalConvWithState, LinearAttention, window_axis
from ..onnx.kernels import require_filled
from .operands import also_aligned, require_capture, require_lengths, require_multiple, require_offsets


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
        require_filled(ctx, *axes_of(2, self.query))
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
        require_filled(ctx, self.decay.at(-1))
        for per_head in (self.decay_bias, self.decay_scale):
            require_count(ctx, per_head, self.decay.at(-1))
        require_same_shape(ctx, self.beta, self.decay)

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.decay.alike()] * 2

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return also_aligned(axes.along(self.decay, -1), self.beta)


@spelled(MICROSOFT, "CausalConvWithState")
class FlexibleCausalConv(CausalConvWithState):
    """CausalConvWithState, also with the channels last, where they may lie along several axes."""

    ndim: int = 1
    channels_last: int = 0
    state_channels_last: int = -1
    state_length: int = 0
    state_update_capacity: int = 0
    input_channels: int = 0
    input_channel_offset: int = 0

    def is_channels_last(self) -> bool:
        """Raises `Undecided` for the forms that only CUDA has."""
        extensions = self.state_length, self.state_update_capacity, self.input_channels, self.input_channel_offset
        if self.ndim > 1 or any(extensions) or self.state_channels_last not in (-1, self.channels_last):
            raise Undecided("it has several spatial axes, or one of CUDA's own layouts")
        return bool(self.channels_last)

    def last_state(self) -> Shape:
        batch, _, *channels = self.x.shape
        return (*window_axis(self.state_window), batch, self.history(self.weights), *channels)

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("channels_last", self.channels_last, (0, 1))
        if not self.is_channels_last():
            super().verify(ctx)
            return
        ctx.require_rank(self.x, at_least=3)
        require_kernel(ctx, self, product(self.x.shape[2:]))
        ctx.require_shape(self.past_state, *self.last_state())

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.x.alike(), self.x.with_shape(self.last_state())] if self.is_channels_last() else super().infer(ctx)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        if not self.is_channels_last():
            return super().map_axes(output, shape)
        links = also_aligned(axes.along(self.x, *range(1, self.x.rank)), self.past_state)
        window = window_axis(self.state_window) if output else ()
        return [*(links[1] for _ in window), *links]


def require_kernel(ctx: Context, conv: CausalConvWithState, channels: Axis | Dim) -> None:
    ctx.require_one_of("activation", conv.activation, ("none", "silu", "swish"))
    ctx.require_at_least("dilation", conv.dilation, 1)
    ctx.require_at_least("state_window", conv.state_window, 0)
    weights = ranked(ctx, conv.weights, 3)
    ctx.require_shape(weights, channels, 1, None, rule=findings.CHANNEL_MISMATCH)
    require_vectors(ctx, channels, conv.bias)
    ctx.require_size(conv.history(weights), "the length of the state", at=weights.at(2))


@spelled(MICROSOFT, "VarlenCausalConvWithState", bias=Input(3), offsets=Input(2), capture_count=Input(5))
class PackedCausalConv(CausalConvWithState):
    """CausalConvWithState over [tokens, channels], where the sequences of a batch lie end to end."""

    offsets: Tensor
    capture_count: Tensor | None = None
    kernel_delta: Tensor | None = None
    previous_mask: Tensor | None = None
    state_update_capacity: int = 0
    group_size: int = 1
    delta_offset: int = 0

    def verify(self, ctx: Context) -> None:
        tokens, channels = ranked(ctx, self.x, 2).each_axis()
        require_kernel(ctx, self, channels)
        require_filled(ctx, channels)
        require_offsets(ctx, self.offsets)
        batch = self.offsets.shape[0] - 1
        ctx.require_shape(self.past_state, batch, channels, self.history(self.weights))
        template = "each of the {} sequences needs a token, but there are {}"
        ctx.require(at_most(batch, tokens.size), findings.DIM_MISMATCH, template, batch, tokens.size, at=tokens)
        require_lengths(ctx, self.offsets, "cumulative_sequence_length", 0, tokens.size)
        if self.offsets.values and all(isinstance(offset, int) for offset in self.offsets.values):
            self.require_cover(ctx, self.offsets.ints(), tokens)
        require_capture(ctx, self.state_update_capacity, self.capture_count, batch)
        require_together(ctx, kernel_delta=self.kernel_delta, previous_mask=self.previous_mask)
        if self.kernel_delta:
            self.require_deltas(ctx, ranked(ctx, self.kernel_delta, 3))

    def require_cover(self, ctx: Context, offsets: tuple[int, ...], tokens: Axis) -> None:
        is_rising = offsets[0] == 0 and all(a < b for a, b in pairwise(offsets))
        fits = is_rising and equal(offsets[-1], tokens.size)
        template = "the offsets {} must rise from 0 to the number of tokens, which is {}"
        ctx.require(fits, findings.OPERAND_VALUE, template, offsets, tokens.size, at=(self.offsets, tokens))

    def require_deltas(self, ctx: Context, deltas: Tensor) -> None:
        """Each token adds its own amounts to the two taps of each group of channels."""
        ctx.require_at_least("group_size", self.group_size, 1)
        ctx.require_at_least("delta_offset", self.delta_offset, 0)
        tokens, channels = self.x.each_axis()
        require_multiple(ctx, "the number of channels", channels, self.group_size)
        ctx.require_shape(self.weights, None, None, 2)
        ctx.require_shape(deltas, tokens, None, channels.size // self.group_size)
        ctx.require_shape(self.previous_mask, tokens, 1)
        template = "`delta_offset` is {}, but there are deltas for {} taps"
        fits = at_most(self.delta_offset + 2, deltas.shape[1])
        ctx.require(fits, findings.INDEX_OUT_OF_RANGE, template, self.delta_offset, deltas.shape[1], at=deltas.at(1))

    def infer(self, ctx: Context) -> list[Tensor]:
        x = self.x.ranked_as(2)
        batch, channels = self.offsets.shape[0] - 1, x.shape[1]
        state = x.with_shape((batch, channels, self.history(self.weights)))
        return [x.alike(), state, x.with_shape((batch, self.state_update_capacity, channels))]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        tokens = axes.across(self.x.at(0), self.offsets.at(0))
        channels = axes.kept(*axes_of(1, self.x, self.past_state), *axes_of(0, self.weights, self.bias))
        if output == 0:
            return [tokens, channels]
        return [tokens, channels, axes.across(self.weights.at(2))] if output == 1 else [tokens, axes.new(), channels]
