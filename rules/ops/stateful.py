"""Layers that carry a state of fixed size from one run to the next."""

from __future__ import annotations

from .. import AxisMap, Context, Dim, Op, Shape, Tensor, any_of, at_most, axes, equal, findings
from ..algebra.dims import INT64_MAX
from .attention import Heads, require_groups
from .operands import axes_of, ranked, require_absent, require_given, require_vectors, share


class LinearAttention(Op):
    """Attention as a recurrence, with one [key width, value width] matrix of state for each head."""

    query: Tensor
    key: Tensor
    value: Tensor
    past_state: Tensor | None = None
    decay: Tensor | None = None
    beta: Tensor | None = None
    q_num_heads: int
    kv_num_heads: int
    v_num_heads: int = 0
    update_rule: str = "gated_delta"
    state_window: int = 0

    @property
    def state_heads(self) -> int:
        return self.v_num_heads or self.kv_num_heads

    def verify(self, ctx: Context) -> None:
        self.verify_attributes(ctx)
        query = Heads.of(ctx, ranked(ctx, self.query, 3), self.q_num_heads)
        batch, _, _, width = query.sizes()
        heads = self.state_heads
        self.require_heads(ctx, query, width)
        value = ranked(ctx, self.value, 3)
        value_width = share(ctx, value.at(2), heads)
        for tensor in (value, self.decay, self.beta):
            ctx.require_shape(tensor, query.batch, query.length, None)
        for gate, other in ((self.decay, heads * width), (self.beta, 1)):
            if gate and gate.ranked and gate.rank == 3:
                size, template = gate.shape[2], "{} has {} features, but must have {} or {}"
                fits = any_of(equal(size, heads), equal(size, other))
                ctx.require(fits, findings.DIM_MISMATCH, template, ctx.role(gate), size, heads, other, at=gate.at(2))
        ctx.require_shape(self.past_state, *window_axis(self.state_window), batch, heads, width, value_width)

    def verify_attributes(self, ctx: Context) -> None:
        ctx.require_one_of("update_rule", self.update_rule, ("linear", "gated", "delta", "gated_delta"))
        for name, least in (("q_num_heads", 1), ("kv_num_heads", 1), ("v_num_heads", 0), ("state_window", 0)):
            ctx.require_at_least(name, getattr(self, name), least)
        reason = f"under the update rule {self.update_rule}"
        for word, name, gate in (("gated", "decay", self.decay), ("delta", "beta", self.beta)):
            if word in self.update_rule:
                require_given(ctx, reason, **{name: gate})
            else:
                self.require_unused(ctx, reason, gate)

    def require_unused(self, ctx: Context, reason: str, gate: Tensor | None) -> None:
        require_absent(ctx, reason, gate)

    def require_heads(self, ctx: Context, query: Heads, width: Dim) -> None:
        if self.v_num_heads:
            template = "with `v_num_heads` set, `q_num_heads` is {}, but must equal `kv_num_heads`, which is {}"
            ctx.require_equal(findings.ATTRIBUTE_VALUE, self.q_num_heads, self.kv_num_heads, template)
            require_groups(ctx, self.v_num_heads, self.kv_num_heads, "value")
        else:
            require_groups(ctx, self.q_num_heads, self.kv_num_heads)
        ctx.require_shape(self.key, query.batch, query.length, self.kv_num_heads * width)

    def infer(self, ctx: Context) -> list[Tensor]:
        batch, _, length, width = Heads.read(self.query.ranked_as(3), self.q_num_heads).sizes()
        heads = self.state_heads
        value_width = self.value.ranked_as(3).shape[2] // heads
        state = (*window_axis(self.state_window), batch, heads, width, value_width)
        dtype = (self.past_state or self.query).dtype
        return [
            Tensor(self.query.dtype, (batch, length, max(self.q_num_heads, heads) * value_width)),
            Tensor(dtype, state),
            Tensor(dtype, (batch, length, heads, width, value_width)),
        ]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        query, value = self.query, self.value
        batch = axes.kept(*axes_of(0, query, self.key, value, self.decay, self.beta), *axes_of(-4, self.past_state))
        steps = axes.across(query.at(1))
        if output == 0:
            return [batch, steps, axes.across(query.at(2), value.at(2))]
        matrices = [axes.new(), axes.across(query.at(2)), axes.across(value.at(2))]
        if output == 1:
            return [*(steps for _ in window_axis(self.state_window)), batch, *matrices]
        return [batch, steps, *matrices]


def window_axis(window: int) -> tuple[int, ...]:
    """onnxruntime can keep the states after the last few tokens, along a new first axis."""
    return (window,) if window else ()


class CausalConvWithState(Op):
    """Convolve each channel with its own kernel over past and new samples, and keep those that the next run needs."""

    x: Tensor
    weights: Tensor
    bias: Tensor | None = None
    past_state: Tensor | None = None
    activation: str = "none"
    dilation: int = 1
    state_window: int = 0

    def history(self, weights: Tensor) -> Dim:
        return (weights.shape[2] - 1) * self.dilation

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("activation", self.activation, ("none", "silu", "swish"))
        ctx.require_at_least("dilation", self.dilation, 1)
        ctx.require_at_least("state_window", self.state_window, 0)
        x, weights = ranked(ctx, self.x, 3), ranked(ctx, self.weights, 3)
        ctx.require_shape(weights, x.at(1), 1, None, rule=findings.CHANNEL_MISMATCH)
        require_vectors(ctx, x.at(1), self.bias)
        history = ctx.require_size(self.history(weights), "the length of the state", at=weights.at(2))
        ctx.require_shape(self.past_state, *window_axis(self.state_window), x.at(0), x.at(1), history)

    def infer(self, ctx: Context) -> list[Tensor]:
        x = self.x.ranked_as(3)
        history = self.history(self.weights.ranked_as(3))
        return [x.alike(), Tensor(x.dtype, (*window_axis(self.state_window), *x.shape[:2], history))]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        x = self.x
        batch = axes.kept(x.at(0), *axes_of(-3, self.past_state))
        channels = axes.kept(x.at(1), *axes_of(0, self.weights, self.bias), *axes_of(-2, self.past_state))
        if output == 0:
            return [batch, channels, axes.across(x.at(2))]
        window = [axes.across(x.at(2)) for _ in window_axis(self.state_window)]
        return [*window, batch, channels, axes.across(x.at(2), self.weights.at(2))]


class TensorScatter(Op):
    """Write new positions into a cache, at an offset for each sample."""

    cache: Tensor
    update: Tensor
    write_indices: Tensor | None = None
    axis: int = -2
    mode: str = "linear"

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("mode", self.mode, ("linear", "circular"))
        room = self.cache.at(ctx.axis(self.cache, self.axis))
        if not room.position:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`axis` is {}, which is the batch", self.axis)
        update = ranked(ctx, self.update, self.cache.rank)
        ctx.require_shape(update, *(None if axis == room else axis for axis in self.cache.each_axis()))
        ctx.require_shape(self.write_indices, self.cache.at(0))
        new = update.at(room.position)
        template = "the update needs {} positions, but the cache has {}"
        fits = at_most(new.size, room.size)
        ctx.require(fits, findings.INDEX_OUT_OF_RANGE, template, new.size, room.size, at=(new, room))
        if self.write_indices:
            last = room.size - new.size if self.mode == "linear" else INT64_MAX
            template = "cannot write {1} positions from index {0} on, in a cache of {2}"
            rule = findings.INDEX_OUT_OF_RANGE
            ctx.require_elements(self.write_indices, (0, last), rule, template, new.size, room.size, at=room)

    def infer(self, ctx: Context) -> Tensor:
        return self.cache.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.aligned(self.cache, self.update)
        links[0] = axes.kept(*axes_of(0, self.cache, self.update, self.write_indices))
        links[self.axis] = axes.across(*links[self.axis].sources)
        return links
