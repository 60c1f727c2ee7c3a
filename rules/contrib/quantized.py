"""onnxruntime's operators on 8-bit operands, as its static and dynamic quantizers write them."""

from __future__ import annotations

from .. import MICROSOFT, Axis, Context, Dim, Tensor, spelled
from ..ops.elementwise import Binary
from ..ops.matmul import Gemm
from ..ops.quantization import QLINEAR, QuantizedProduct, positions, require_per_channel, require_per_tensor
from ..ops.recurrent import Recurrent
from ..ops.windows import GlobalPool
from .fused import TRANSPOSES


@spelled(MICROSOFT, "QGemm", **TRANSPOSES, **positions(b=3, bias=6, output_scale=7, output_zero_point=8, **QLINEAR))
class QuantizedGemm(QuantizedProduct, Gemm):
    """Gemm on quantised operands. The result is float32 unless it has a zero point."""

    def infer(self, ctx: Context) -> Tensor:
        result = super().infer(ctx)
        require_per_tensor(ctx, self.input_scale, self.input_zero_point)
        require_per_channel(ctx, self.b.at(0 if self.transpose_b else 1), self.weight_scale, self.weight_zero_point)
        return self.quantized(ctx, result, "float32")


@spelled(MICROSOFT, "QLinearAdd QLinearMul", **positions(b=3, output_scale=6, output_zero_point=7, **QLINEAR))
class QLinearBinary(QuantizedProduct, Binary):
    """Combine two quantised operands that broadcast together."""

    def verify(self, ctx: Context) -> None:
        require_per_tensor(ctx, *ctx.inputs[1:3], *ctx.inputs[4:])


@spelled(MICROSOFT, "QLinearGlobalAveragePool")
class QLinearGlobalPool(GlobalPool):
    """Average each channel of a quantised tensor."""

    def verify(self, ctx: Context) -> None:
        require_per_tensor(ctx, *ctx.inputs[1:])


@spelled(MICROSOFT, "DynamicQuantizeLSTM")
class DynamicQuantizeLSTM(Recurrent):
    """LSTM with quantised weights, which are stored transposed."""

    weight_scale: Tensor
    weight_zero_point: Tensor
    recurrence_scale: Tensor
    recurrence_zero_point: Tensor

    def stored_hidden_size(self, recurrence_weights: Tensor) -> Dim:
        return recurrence_weights.shape[1]

    def require_matrix(self, ctx: Context, weights: Tensor, outputs: Dim, inputs: Axis | Dim) -> None:
        ctx.require_shape(weights, self.directions, inputs, outputs)

    def infer(self, ctx: Context) -> list[Tensor]:
        results = super().infer(ctx)
        shape = self.directions, self.gates * results[0].shape[-1]
        for parameter in (self.weight_scale, self.weight_zero_point, self.recurrence_scale, self.recurrence_zero_point):
            if parameter.ranked:
                ctx.require_shape(parameter, *shape[: max(parameter.rank, 1)])
        return results
