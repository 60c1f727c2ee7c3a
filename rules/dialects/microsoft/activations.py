"""onnxruntime's activations, some with a fused bias."""

from __future__ import annotations

from ... import (
    MICROSOFT,
    AxisMap,
    Context,
    Op,
    Outputs,
    Shape,
    Tensor,
    Trait,
    all_of,
    axes,
    divides,
    findings,
    less,
    product,
    spelled,
)
from ...ops.elementwise import Unary
from ...ops.feed_forward import GatedUnit
from ...ops.operands import ranked, require_same_shape, require_vectors, share
from ..onnx.kernels import require_filled
from .operands import tolerate_elsewhere

spelled(MICROSOFT, "Gelu QuickGelu")(Unary)


@spelled(MICROSOFT, "BiasSoftmax")
class BiasSoftmax(Op):
    """Softmax over all axes from `axis` on, after adding a bias whose rows are repeated to match the input's."""

    x: Tensor
    bias: Tensor
    axis: int = 1

    def verify(self, ctx: Context) -> None:
        row, count = product(self.x.shape[ctx.axis(self.x, self.axis) :]), self.bias.size
        fits = all_of(less(0, count), divides(row, count), divides(count, self.x.size))
        template = "the bias {} must hold whole rows of {} elements, which repeat to fill the input {}"
        ctx.require(fits, findings.BROADCAST, template, self.bias.shape, row, self.x.shape, at=(self.bias, self.x))

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()


@spelled(MICROSOFT, "BiasGelu")
class BiasGelu(Unary):
    """Add a bias along the last axis, then apply Gelu."""

    bias: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=1)
        require_vectors(ctx, self.x.at(-1), self.bias)


@spelled(MICROSOFT, "FastGelu")
class FastGelu(BiasGelu):
    """BiasGelu by the tanh approximation. WebGPU repeats a bias of any shape over the input."""

    def verify(self, ctx: Context) -> None:
        if self.bias and self.bias.rank > 1:
            tolerate_elsewhere(ctx, "the bias should be a vector, but has shape {}", self.bias.shape, at=self.bias)
        else:
            super().verify(ctx)

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        return None if self.bias and self.bias.rank > 1 else super().map_axes(output, shape)


@spelled(MICROSOFT, "BiasSplitGelu")
class BiasSplitGelu(BiasGelu):
    """Add a bias, then multiply one half of the last axis by the Gelu of the other."""

    traits = Trait.NONE

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        share(ctx, self.x.at(-1), 2, "halves")

    def infer(self, ctx: Context) -> Tensor:
        return self.x.resized(-1, self.x.shape[-1] // 2)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, -1)


@spelled(MICROSOFT, "BiasAdd")
class BiasAdd(BiasGelu):
    """Add a bias along the last axis, and a residual."""

    skip: Tensor

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_same_shape(ctx, self.skip, self.x)


@spelled(MICROSOFT, "SwiGLU")
class SwiGLU(Op):
    """Multiply an activated gate by a value. Without the second input, the first holds both along its last axis."""

    gate: Tensor
    value: Tensor | None = None

    @property
    def form(self) -> Op:
        return GatedUnit(gate=self.gate, value=self.value) if self.value else BiasSplitGelu(x=self.gate)

    def verify(self, ctx: Context) -> None:
        self.form.verify(ctx)

    def infer(self, ctx: Context) -> Outputs:
        return self.form.infer(ctx)

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        return self.form.map_axes(output, shape)


@spelled(MICROSOFT, "ScaledSiLU")
class ScaledSiLU(Unary):
    """Scale, then apply SiLU."""

    scale: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_shape(self.scale)


@spelled(MICROSOFT, "GatedAdd")
class GatedAdd(Unary):
    """Add a second tensor, of which each row is scaled by a gate."""

    traits = Trait.NONE
    y: Tensor
    gate: Tensor
    gate_weights: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=1)
        require_filled(ctx, self.x.at(-1))
        require_same_shape(ctx, self.y, self.x)
        ctx.require_shape(self.gate_weights, None, 1)
        features = ranked(ctx, self.gate_weights, 2).at(0) if self.gate_weights else 1
        ctx.require_shape(self.gate, *self.x.each_axis()[:-1], features)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        *rows, features = axes.aligned(self.x, self.y, self.gate)
        return [*rows, axes.across(*features.sources) if self.gate_weights else features]
