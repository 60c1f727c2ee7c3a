"""onnxruntime's mixtures of experts."""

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
    Undecided,
    all_of,
    any_of,
    at_most,
    axes,
    ceil_div,
    equal,
    findings,
    product,
    spelled,
)
from ...algebra.dims import floor_div
from ...ops.operands import axes_of, ranked, require_given, require_same_shape
from .blocks import require_block_size


@spelled(MICROSOFT, "MoE")
class MixtureOfExperts(Op):
    """Send each token through the `k` feed-forward blocks that the router ranks highest."""

    x: Tensor
    router_scores: Tensor
    fc1_weights: Tensor
    fc1_bias: Tensor | None = None
    fc2_weights: Tensor
    fc2_bias: Tensor | None = None
    fc3_weights: Tensor | None = None
    fc3_bias: Tensor | None = None
    k: int = 1
    activation_type: str = "relu"
    swiglu_fusion: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("k", self.k, 1)
        ctx.require_one_of(
            "activation_type", self.activation_type, ("relu", "relu2", "gelu", "silu", "swiglu", "geglu", "identity")
        )
        ctx.require_rank(self.x, 2, 3)
        router = ranked(ctx, self.router_scores, 2)
        template = "the router scores {} tokens, but the input has {}"
        ctx.require_equal(findings.DIM_MISMATCH, router.at(0), product(self.x.shape[:-1]), template)
        experts = router.at(1)
        template = "`k` is {}, but there are only {} experts"
        ctx.require(at_most(self.k, experts.size), findings.ATTRIBUTE_VALUE, template, self.k, experts.size, at=experts)
        self.require_layers(ctx, experts, self.x.shape[-1])

    def require_layers(self, ctx: Context, experts: Axis, hidden: Dim) -> None:
        last = ranked(ctx, self.fc2_weights, 3)
        inner = floor_div(last.shape[1] * last.shape[2] * 8, self.bits(2) * hidden)
        is_fused = self.activation_type in ("swiglu", "geglu") and not self.fc3_weights
        self.require_layer(ctx, 1, experts, 2 * inner if is_fused else inner, hidden)
        self.require_layer(ctx, 2, experts, hidden, inner)
        self.require_layer(ctx, 3, experts, inner, hidden)

    def bits(self, layer: int) -> int:
        """Bits of a weight, where 8 stands for one weight in each element."""
        return 8

    def require_layer(self, ctx: Context, layer: int, experts: Axis, outputs: Dim, inputs: Dim) -> None:
        weights, bits = getattr(self, f"fc{layer}_weights"), self.bits(layer)
        ctx.require_shape(getattr(self, f"fc{layer}_bias"), experts, outputs)
        ctx.require_shape(weights, experts, None, None)
        if weights and weights.ranked and weights.rank == 3:
            # Older models declare the two sizes the other way round.
            shapes = (outputs, inputs * bits // 8), (inputs, outputs * bits // 8)
            fits = any_of(*(all_of(*map(equal, weights.shape[1:], shape)) for shape in shapes))
            template = "each expert's {} must have shape {}, but have shape {}"
            ctx.require(
                fits, findings.DIM_MISMATCH, template, ctx.role(weights), shapes[0], weights.shape[1:], at=weights
            )

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        if self.x.rank != 2:  # The router's rows are then aligned with two axes at once.
            return None
        return [axes.kept(*axes_of(0, self.x, *self.routers())), axes.across(self.x.at(1))]

    def routers(self) -> tuple[Tensor | None, ...]:
        return (self.router_scores,)


@spelled(
    MICROSOFT,
    "QMoE",
    fc1_bias=Input(4),
    fc2_bias=Input(7),
    fc3_bias=Input(10),
    fc1_scales=Input(3),
    fc2_scales=Input(6),
    fc3_scales=Input(9),
    fc1_zero_points=Input(11),
)
class QuantizedMixtureOfExperts(MixtureOfExperts):
    """MoE with quantised weights. Their shapes are checked where they are packed integers."""

    fc1_scales: Tensor | None = None
    fc2_scales: Tensor | None = None
    fc3_scales: Tensor | None = None
    fc1_zero_points: Tensor | None = None
    fc2_zero_points: Tensor | None = None
    fc3_zero_points: Tensor | None = None
    router_weights: Tensor | None = None
    quant_type: str = "int"
    block_size: int = 0
    expert_weight_bits: int = 4
    fc1_expert_weight_bits: int = 0
    fc2_expert_weight_bits: int = 0
    fc3_expert_weight_bits: int = 0

    def bits(self, layer: int) -> int:
        return getattr(self, f"fc{layer}_expert_weight_bits") or self.expert_weight_bits

    def routers(self) -> tuple[Tensor | None, ...]:
        return self.router_scores, self.router_weights

    def require_layers(self, ctx: Context, experts: Axis, hidden: Dim) -> None:
        require_same_shape(ctx, self.router_weights, self.router_scores)
        if self.quant_type != "int":
            raise Undecided(f"the layout of {self.quant_type} experts is not known")
        for layer in (1, 2, 3):
            ctx.require_one_of("expert_weight_bits", self.bits(layer), (2, 3, 4, 8))
        require_given(ctx, "for integer weights", fc1_scales=self.fc1_scales, fc2_scales=self.fc2_scales)
        if self.block_size > 0:
            require_block_size(ctx, self.block_size)
        super().require_layers(ctx, experts, hidden)

    def require_layer(self, ctx: Context, layer: int, experts: Axis, outputs: Dim, inputs: Dim) -> None:
        super().require_layer(ctx, layer, experts, outputs, inputs)
        scales, zero_points = getattr(self, f"fc{layer}_scales"), getattr(self, f"fc{layer}_zero_points")
        if scales is None or not scales.ranked:
            return
        if scales.rank == 3:
            blocks = ceil_div(inputs, self.block_size) if self.block_size > 0 else scales.shape[2]
            ctx.require_shape(scales, experts, outputs, blocks)
            ctx.require_shape(zero_points, experts, outputs, ceil_div(blocks * self.bits(layer), 8))
        else:
            ctx.require_shape(scales, experts, outputs)
            ctx.require_shape(zero_points, experts, ceil_div(outputs * self.bits(layer), 8))
