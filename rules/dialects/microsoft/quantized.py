"""onnxruntime's operators on 8-bit operands, as its static and dynamic quantizers write them."""

from __future__ import annotations

from collections.abc import Collection

from ... import MICROSOFT, Attr, Axis, AxisMap, Context, Dim, Input, Inputs, Op, Shape, Tensor, Trait, findings, spelled
from ...ops.elementwise import Binary, Unary, Where
from ...ops.matmul import Gemm, MatMul
from ...ops.operands import (
    axes_of,
    require_count,
    require_per_channel,
    require_per_tensor,
    require_same_shape,
    tolerate_shape,
)
from ...ops.quantization import (
    QLINEAR,
    REQUANTIZED,
    DequantizeLinear,
    QuantizedMatMul,
    QuantizedProduct,
    QuantizeLinear,
    positions,
)
from ...ops.recurrent import Recurrent
from ...ops.reductions import Reduce, Softmax
from ...ops.slicing import Concat
from ...ops.windows import GlobalPool, Pool
from ..onnx.kernels import require_filled
from ..onnx.quantization import QuantizedConv, require_inner_size
from .fused import TRANSPOSES
from .operands import also_aligned

spelled(MICROSOFT, "QuantizeLinear")(QuantizeLinear)
spelled(MICROSOFT, "DequantizeLinear")(DequantizeLinear)
spelled(MICROSOFT, "QLinearConv", **positions(weights=3, bias=8, **REQUANTIZED))(QuantizedConv)
spelled(MICROSOFT, "MatMulInteger16", **positions())(QuantizedMatMul)


@spelled(
    MICROSOFT,
    "MatMulIntegerToFloat",
    **positions(input_scale=2, weight_scale=3, input_zero_point=4, weight_zero_point=5, bias=6),
)
class MatMulToFloat(QuantizedMatMul):
    """MatMul with quantised weights and a bias, whose result is not quantised."""

    bias: Tensor | None = None

    def verify_scales(self, ctx: Context) -> None:
        require_inner_size(ctx, self)
        result = Tensor(None, self.product_shape())
        ctx.broadcast(result, *(scale for scale in (self.input_scale, self.weight_scale) if scale and scale.ranked))
        require_count(ctx, self.bias, self.b.at(-1) if self.b.rank > 1 else 1)

    def infer(self, ctx: Context) -> Tensor:
        return super().infer(ctx).with_dtype(self.weight_scale.dtype if self.weight_scale else None)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        parameters = self.input_scale, self.input_zero_point, self.weight_scale, self.weight_zero_point, self.bias
        return also_aligned(MatMul.map_axes(self, output, shape), *parameters)


@spelled(MICROSOFT, "DynamicQuantizeMatMul", **positions(weight_scale=2, weight_zero_point=3, bias=4))
class DynamicQuantizeMatMul(MatMulToFloat):
    """Quantise the input over its whole range, so that each row bears on all others, then multiply."""

    traits = Trait.PRODUCT | Trait.OWN_SCALE


@spelled(MICROSOFT, "QGemm", **TRANSPOSES, **positions(b=3, bias=6, output_scale=7, output_zero_point=8, **QLINEAR))
class QuantizedGemm(QuantizedProduct, Gemm):
    """Gemm on quantised operands. The result is float32 unless it has a zero point."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_per_tensor(ctx, self.input_scale, self.input_zero_point)
        require_per_channel(ctx, self.b.at(0 if self.transpose_b else 1), self.weight_scale)
        require_same_shape(ctx, self.weight_zero_point, self.weight_scale)

    def infer(self, ctx: Context) -> Tensor:
        return self.quantized(super().infer(ctx), "float32")

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return also_aligned(super().map_axes(output, shape), self.weight_scale, self.weight_zero_point)


class Requantized(Op):
    """Makes a rule's quantised twin: each input that the rule does not take is a scale or a zero point."""

    def verify(self, ctx: Context) -> None:
        for tensor in ctx.inputs:
            if tensor is not None and tensor not in self.operands():
                self.require_parameter(ctx, tensor)
        super().verify(ctx)

    def operands(self) -> Collection[object]:
        return vars(self).values()

    def require_parameter(self, ctx: Context, parameter: Tensor) -> None:
        require_per_tensor(ctx, parameter)


class StrictlyRequantized(Requantized):
    """Takes no vector of one element for a scalar."""

    def require_parameter(self, ctx: Context, parameter: Tensor) -> None:
        ctx.require_shape(parameter)


class LooselyRequantized(Requantized):
    """Reads the first element of a parameter of any shape."""

    def require_parameter(self, ctx: Context, parameter: Tensor) -> None:
        if parameter.ranked and parameter.size != 1:
            tolerate_shape(ctx, parameter)

    def infer(self, ctx: Context) -> Tensor:
        result = super().infer(ctx)
        assert isinstance(result, Tensor)
        return result.alike()


@spelled(MICROSOFT, "QLinearLeakyRelu QLinearSigmoid")
class QLinearUnary(Requantized, Unary):
    """Map each element of a quantised tensor."""


@spelled(MICROSOFT, "QLinearAdd QLinearMul", b=Input(3))
class QLinearBinary(StrictlyRequantized, Binary):
    """Combine two quantised operands that broadcast together."""


@spelled(MICROSOFT, "QLinearWhere", y=Input(4))
class QLinearWhere(LooselyRequantized, Where):
    """Choose each element from one of two quantised operands."""


@spelled(MICROSOFT, "QLinearSoftmax")
class QLinearSoftmax(Requantized, Softmax):
    """Softmax of a quantised tensor, as ONNX defines it at the `opset` that is named."""

    opset: int

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return Softmax(x=self.x, axis=self.axis, flattens=self.opset < 13).map_axes(output, shape)


@spelled(MICROSOFT, "QLinearReduceMean", axes=Attr("axes"))
class QLinearReduce(Requantized, Reduce):
    """Average a quantised tensor over the named axes."""


@spelled(MICROSOFT, "QLinearAveragePool", tolerates_overhang=True)
class QLinearPool(StrictlyRequantized, Pool):
    """Average each window of a quantised tensor."""


@spelled(MICROSOFT, "QLinearGlobalAveragePool")
class QLinearGlobalPool(Requantized, GlobalPool):
    """Average each channel of a quantised tensor."""


@spelled(MICROSOFT, "QLinearConcat", parts=Inputs(2, None, 3))
class QLinearConcat(LooselyRequantized, Concat):
    """Join quantised tensors, each of which is followed by its scale and its zero point."""

    def verify(self, ctx: Context) -> None:
        count = sum(tensor is not None for tensor in ctx.inputs)
        if count % 3 != 2 or count < len(ctx.inputs):
            template = "takes a scale and a zero point, then three inputs for each part, but has {} inputs"
            ctx.fail(findings.ARITY, template, count)
        super().verify(ctx)

    def operands(self) -> Collection[object]:
        return self.parts


@spelled(MICROSOFT, "DynamicQuantizeLSTM")
class DynamicQuantizeLSTM(Recurrent):
    """LSTM with quantised weights, which are stored transposed."""

    traits = Trait.OWN_SCALE
    weight_scale: Tensor
    weight_zero_point: Tensor
    recurrence_scale: Tensor
    recurrence_zero_point: Tensor

    def stored_hidden_size(self, recurrence_weights: Tensor) -> Dim:
        return recurrence_weights.shape[1]

    def require_matrix(self, ctx: Context, weights: Tensor, outputs: Dim, inputs: Axis | Dim) -> None:
        ctx.require_shape(weights, self.directions, inputs, outputs)

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_filled(ctx, *axes_of(1, self.x))
        shape = self.directions, self.gates * self.hidden
        for parameter in (self.weight_scale, self.weight_zero_point, self.recurrence_scale, self.recurrence_zero_point):
            ctx.require_shape(parameter, *shape[: max(parameter.rank, 1)])
