"""How ONNX spells the operators of `ops.quantization`."""

from __future__ import annotations

from ... import ONNX, Attr, AxisMap, Context, Op, Shape, Tensor, axes, findings, product, spelled
from ...facts.dtypes import onnx_dtype
from ...ops import quantization
from ...ops.quantization import REQUANTIZED, ZERO_POINTS, positions
from .kernels import require_filled, require_supported_size
from .schemas import require_dtype_code
from .windows import Conv

# Elements and bytes in one block of each GGUF format.
GGUF_BLOCKS = {
    **{"q4_0": (32, 18), "q4_1": (32, 20), "q5_0": (32, 22), "q5_1": (32, 24), "q8_0": (32, 34), "q8_1": (32, 36)},
    **{"q2_k": (256, 84), "q3_k": (256, 110), "q4_k": (256, 144), "q5_k": (256, 176), "q6_k": (256, 210)},
    **{"q8_k": (256, 292), "iq2_xxs": (256, 66), "iq2_xs": (256, 74), "iq3_xxs": (256, 98), "iq1_s": (256, 50)},
    **{"iq4_nl": (32, 18), "iq3_s": (256, 110), "iq2_s": (256, 82), "iq4_xs": (256, 136), "iq1_m": (256, 56)},
    **{"tq1_0": (256, 54), "tq2_0": (256, 66), "mxfp4": (32, 17), "nvfp4": (64, 36), "q1_0": (128, 18)},
    "q2_0": (64, 18),
}

spelled(ONNX, "DynamicQuantizeLinear")(quantization.DynamicQuantizeLinear)


@spelled(ONNX, "QuantizeLinear", since=10, stated_axis=Attr("axis"))
class QuantizeLinear(quantization.QuantizeLinear):
    """Quantise to the type of the zero point, to `output_dtype`, or else to uint8."""

    output_dtype: int = 0

    def verify(self, ctx: Context) -> None:
        if self.output_dtype:
            require_dtype_code(ctx, "output_dtype", self.output_dtype)
            named = onnx_dtype(self.output_dtype)
            if named and self.zero_point and self.zero_point.dtype not in (None, named):
                template = "`output_dtype` is {}, but the zero point is {}"
                ctx.report(findings.DTYPE_MISMATCH, template, named, self.zero_point.dtype, at=self.zero_point)
        super().verify(ctx)

    def infer(self, ctx: Context) -> Tensor:
        if self.output_dtype and not (self.zero_point and self.zero_point.dtype):
            return self.x.with_dtype(onnx_dtype(self.output_dtype))
        return super().infer(ctx)


@spelled(ONNX, "DequantizeLinear", since=10, stated_axis=Attr("axis"))
class DequantizeLinear(quantization.DequantizeLinear):
    """Dequantise to `output_dtype`, or else to the type of the scale."""

    output_dtype: int = 0

    def verify(self, ctx: Context) -> None:
        if self.output_dtype:
            require_dtype_code(ctx, "output_dtype", self.output_dtype)
        super().verify(ctx)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype(onnx_dtype(self.output_dtype)) if self.output_dtype else super().infer(ctx)


@spelled(ONNX, "DequantizePacked")
class DequantizePacked(Op):
    """Decode the bytes of a GGUF tensor into the shape that an attribute gives."""

    x: Tensor
    format: str
    shape: tuple[int, ...]
    output_dtype: int = 1

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("format", self.format, [f"gguf:{name}" for name in GGUF_BLOCKS])
        ctx.require_at_least("shape", self.shape, 0)
        require_dtype_code(ctx, "output_dtype", self.output_dtype)
        if not self.shape:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`shape` is empty")
        elements, size = GGUF_BLOCKS[self.format.removeprefix("gguf:")]
        template = "`shape` ends in {}, but a block of {} holds {} elements"
        whole = self.shape[-1] % elements == 0
        if ctx.require(whole, findings.NOT_DIVISIBLE, template, self.shape[-1], self.format, elements):
            ctx.require_shape(self.x, product(self.shape) // elements * size)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(onnx_dtype(self.output_dtype), self.shape)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.across(*self.x.each_axis()) for _ in shape]


def require_inner_size(ctx: Context, product: quantization.QuantizedMatMul) -> None:
    """The kernel divides by the inner size to find the parameters of each matrix in a batch."""
    if any(parameter and parameter.rank > 1 for parameter in (product.weight_scale, product.weight_zero_point)):
        require_filled(ctx, product.a.at(-1))


@spelled(ONNX, "MatMulInteger", **positions(**ZERO_POINTS))
@spelled(ONNX, "QLinearMatMul", **positions(b=3, **REQUANTIZED))
class QuantizedMatMul(quantization.QuantizedMatMul):
    """MatMul on quantised operands, with a scale and a zero point for each tensor, row of `a` or column of `b`."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        for parameter in (self.input_scale, self.input_zero_point):
            if parameter:
                require_supported_size(ctx, parameter.size, 1, "a scale or a zero point for each row")
        require_inner_size(ctx, self)


@spelled(ONNX, "ConvInteger", bias=None, **positions(**ZERO_POINTS))
@spelled(ONNX, "QLinearConv", **positions(weights=3, bias=8, **REQUANTIZED))
class QuantizedConv(quantization.QuantizedConv, Conv):
    """Conv on quantised operands. The weights may have a scale and a zero point for each filter."""
