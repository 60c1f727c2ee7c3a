"""onnxruntime's gated delta network: linear attention whose heads have axes of their own."""

from __future__ import annotations

from ... import (
    MICROSOFT,
    Axis,
    AxisMap,
    Context,
    Dim,
    Op,
    Shape,
    Tensor,
    Undecided,
    all_of,
    axes,
    divides,
    equal,
    findings,
    less,
    product,
    spelled,
)
from ...algebra.dims import floor_div
from ...facts.tensors import size_of
from ...ops.attention import require_groups
from ...ops.operands import (
    axes_of,
    require_absent,
    require_count,
    require_given,
    require_together,
    require_vectors,
    share,
    tolerate,
)
from ...records import NamedTuple
from ..onnx.kernels import require_filled
from .operands import require_capture, require_given_if, require_offsets


class Layout(NamedTuple):
    """`tokens` is the batch and the sequence, or one axis that holds the tokens of all sequences."""

    tokens: list[Axis]
    key_heads: Axis | Dim
    key_width: Axis
    value_heads: Axis
    value_width: Axis


@spelled(MICROSOFT, "GatedDeltaNet")
class GatedDeltaNet(Op):
    """Carry a matrix of state for each value head over the tokens. Without a key, the query holds all three."""

    query: Tensor
    key: Tensor | None = None
    value: Tensor | None = None
    offsets: Tensor | None = None
    decay: Tensor | None = None
    beta: Tensor | None = None
    initial_state: Tensor | None = None
    decay_scale: Tensor | None = None
    decay_bias: Tensor | None = None
    capture_count: Tensor | None = None
    capture_flag: Tensor | None = None
    update_rule: str = "gated_delta"
    gate_activation: str = "none"
    beta_activation: str = "none"
    chunk_size: int = 64
    state_update_capacity: int = 0

    def sizes(self) -> Layout:
        if self.value:
            *tokens, heads, width = self.query.each_axis()
            return Layout(tokens, heads, width, self.value.at(-2), self.value.at(-1))
        *tokens, features = self.query.each_axis()
        _, value_heads, value_width, width = self.state().each_axis()
        key_heads = floor_div(features.size - value_heads.size * value_width.size, 2 * width.size)
        return Layout(tokens, key_heads, width, value_heads, value_width)

    def state(self) -> Tensor:
        if self.initial_state is None:
            raise Undecided("it has no initial state")
        return self.initial_state

    def batch(self, tokens: list[Axis]) -> Axis | Dim:
        if self.offsets:
            return self.offsets.shape[0] - 1
        return tokens[0] if len(tokens) == 2 else self.state().at(0)

    def verify(self, ctx: Context) -> None:
        self.require_form(ctx)
        sizes = self.sizes()
        self.require_heads(ctx, sizes)
        self.require_sequences(ctx, sizes.tokens)
        batch = self.batch(sizes.tokens)
        ctx.require_shape(self.initial_state, batch, sizes.value_heads, sizes.value_width, sizes.key_width)
        self.require_gates(ctx, sizes)
        require_capture(ctx, self.state_update_capacity, self.capture_count, batch)
        ctx.require_shape(self.capture_flag, 1)

    def require_form(self, ctx: Context) -> None:
        ctx.require_one_of("update_rule", self.update_rule, ("linear", "gated", "delta", "gated_delta"))
        ctx.require_one_of("gate_activation", self.gate_activation, ("none", "softplus", "qwen", "sigmoid", "kda"))
        ctx.require_one_of("beta_activation", self.beta_activation, ("none", "sigmoid"))
        ctx.require_at_least("chunk_size", self.chunk_size, 1)
        reason = f"under the update rule {self.update_rule}"
        require_given_if(ctx, "gated" in self.update_rule, reason, decay=self.decay)
        require_given_if(ctx, "delta" in self.update_rule, reason, beta=self.beta)
        reason = f"when `gate_activation` is {self.gate_activation}"
        require_given_if(
            ctx, self.gate_activation != "none", reason, decay_scale=self.decay_scale, decay_bias=self.decay_bias
        )
        require_together(ctx, key=self.key, value=self.value)
        if self.value:
            ctx.require_rank(self.query, 3, 4)
            ctx.require_rank(self.value, self.query.rank)
        else:
            ctx.require_rank(self.query, 2, 3)
            require_given(ctx, "when the query holds the keys and values", initial_state=self.initial_state)
        ctx.require_rank(self.initial_state, 4)

    def require_heads(self, ctx: Context, sizes: Layout) -> None:
        require_filled(ctx, *self.query.each_axis(), sizes.key_width, sizes.value_heads, sizes.value_width)
        if self.value:
            require_per_token(ctx, self.key, sizes.tokens, sizes.key_heads, sizes.key_width)
            require_per_token(ctx, self.value, sizes.tokens, None, None)
        else:
            features, width = self.query.at(-1), sizes.key_width.size
            values = sizes.value_heads.size * sizes.value_width.size
            fits = all_of(less(values, features.size), divides(2 * width, features.size - values))
            template = (
                "the query has {} features, but must hold {} of values, and equally many query and key heads {} wide"
            )
            ctx.require(fits, findings.NOT_DIVISIBLE, template, features.size, values, width, at=features)
        require_groups(ctx, sizes.value_heads, sizes.key_heads, "value")

    def require_sequences(self, ctx: Context, tokens: list[Axis]) -> None:
        if len(tokens) == 2:
            require_absent(ctx, "when the batch has an axis of its own", self.offsets)
        elif self.offsets:
            require_offsets(ctx, self.offsets)
        else:
            require_given(ctx, "to tell how many sequences there are", initial_state=self.initial_state)
            share(ctx, tokens[0], self.state().shape[0], "sequences")

    def decays_each_feature(self, tokens: list[Axis]) -> bool:
        return self.decay is not None and self.decay.rank == len(tokens) + 2

    def require_gates(self, ctx: Context, sizes: Layout) -> None:
        heads = sizes.value_heads
        decayed = (heads, sizes.key_width) if self.decays_each_feature(sizes.tokens) else (heads,)
        require_per_token(ctx, self.decay, sizes.tokens, *decayed)
        require_per_token(ctx, self.beta, sizes.tokens, heads)
        require_vectors(ctx, heads, self.decay_scale)
        if self.decay_bias and self.decay_bias.rank == 1:
            require_count(ctx, self.decay_bias, heads, product(axis.size for axis in decayed))
        else:
            ctx.require_shape(self.decay_bias, *decayed)

    def infer(self, ctx: Context) -> list[Tensor]:
        tokens, *heads = self.sizes()
        key_heads, key_width, value_heads, value_width = map(size_of, heads)
        batch = size_of(self.batch(tokens))
        decays = value_heads * key_width if self.decays_each_feature(tokens) else value_heads
        captured = self.state_update_capacity * (decays + key_heads * key_width + value_heads * value_width)
        return [
            Tensor(self.query.dtype, (*(axis.size for axis in tokens), value_heads, value_width)),
            Tensor("float32", (batch, value_heads, value_width, key_width)),
            Tensor("float32", (batch, captured)),
        ]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        sizes = self.sizes()
        tokens = [axes.across(axis) for axis in sizes.tokens]
        if len(tokens) == 2:
            per_item = self.query, self.key, self.value, self.decay, self.beta, self.initial_state, self.capture_count
            tokens[0] = axes.kept(*axes_of(0, *per_item))
        values = [axes.across(sizes.value_heads), axes.across(sizes.value_width)]
        if output == 0:
            return [*tokens, *values]
        return [tokens[0], *values, axes.across(sizes.key_width)] if output == 1 else [tokens[0], axes.new()]


def require_per_token(ctx: Context, tensor: Tensor | None, tokens: list[Axis], *entry: Axis | Dim | None) -> None:
    """The kernel counts an operand's tokens, whatever axes they lie along."""
    if tensor is None:
        return
    ctx.require_shape(tensor, *[None] * len(tokens), *entry)
    leading, wanted = tensor.shape[: len(tokens)], tuple(axis.size for axis in tokens)
    template = "{} has {} tokens, but the query has {}"
    counts = product(leading), product(wanted)
    blamed = *tensor.each_axis()[: len(tokens)], *tokens
    if ctx.require(equal(*counts), findings.DIM_MISMATCH, template, ctx.role(tensor), *counts, at=blamed):
        tolerate(ctx, all_of(*map(equal, leading, wanted)), template, ctx.role(tensor), leading, wanted, at=tensor)
