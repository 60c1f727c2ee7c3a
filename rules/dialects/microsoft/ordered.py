"""onnxruntime's 8-bit operators for cuBLASLt, as its BERT optimizer fuses them."""

from __future__ import annotations

from ... import MICROSOFT, AxisMap, Context, Input, Inputs, Op, Shape, Tensor, spelled
from ...ops.elementwise import Unary
from ...ops.matmul import MatMul
from ...ops.normalization import LayerNormalization
from ...ops.operands import ranked, require_per_channel, require_vectors, share
from .operands import also_aligned


@spelled(MICROSOFT, "QOrderedGelu")
class OrderedGelu(Unary):
    """Gelu of a quantised tensor."""

    input_scale: Tensor
    output_scale: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.input_scale, self.output_scale)


@spelled(MICROSOFT, "QOrderedLayerNormalization", scale=Input(2), input_scale=Input(1), output_scale=Input(4))
class OrderedLayerNormalization(LayerNormalization):
    """LayerNormalization of a quantised tensor."""

    input_scale: Tensor
    output_scale: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.input_scale, self.output_scale)
        super().verify(ctx)

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.x.alike()]


@spelled(MICROSOFT, "QOrderedMatMul", b=Input(2), input_scale=Input(1), weight_scale=Input(3))
class OrderedMatMul(MatMul):
    """MatMul on quantised operands, with a bias and a residual."""

    input_scale: Tensor
    weight_scale: Tensor
    output_scale: Tensor
    bias: Tensor | None = None
    residual: Tensor | None = None
    residual_scale: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.a, at_least=2)
        ctx.require_rank(self.b, at_least=2)
        super().verify(ctx)
        ctx.require_single(self.input_scale, self.output_scale, self.residual_scale)
        require_per_channel(ctx, self.b.at(-1), self.weight_scale)
        require_vectors(ctx, self.b.at(-1), self.bias)
        ctx.broadcast_to(self.residual, self.product_shape())

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return also_aligned(super().map_axes(output, shape), self.weight_scale, self.bias, self.residual)


@spelled(MICROSOFT, "QOrderedAttention", weights=Inputs(5, 8), weight_scales=Inputs(8, 11), biases=Inputs(11, 14))
class OrderedAttention(Op):
    """Attention with a quantised matrix each for queries, keys and values."""

    x: Tensor
    weights: tuple[Tensor, ...]
    weight_scales: tuple[Tensor, ...]
    biases: tuple[Tensor, ...]
    num_heads: int

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        features = ranked(ctx, self.x, 3).at(2)
        for weights, scale, bias in zip(self.weights, self.weight_scales, self.biases):
            ctx.require_rank(weights, 2)
            ctx.require_shape(weights, features, None)
            share(ctx, weights.at(1), self.num_heads)
            require_per_channel(ctx, weights.at(1), scale)
            require_vectors(ctx, weights.at(1), bias)
        ctx.leave_open("the masks and sizes that its CUDA kernel supports are not known")

    def infer(self, ctx: Context) -> Tensor:
        return self.x.ranked_as(3).resized(2, self.weights[2].shape[1])
