"""Conversions to and from quantised types, and products of quantised operands."""

from __future__ import annotations

from typing import Any

from .. import Context, Input, Op, Tensor, ceil_div, findings, product
from .matmul import MatMul
from .operands import dtype_attribute, require_count, require_per_channel, require_per_tensor, require_same_shape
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


def require_per_line(ctx: Context, matrix: Tensor, inner: int, *parameters: Tensor | None) -> None:
    """Each scale or zero point must be one value, or one for each line of a matrix along its `inner` axis."""
    for parameter in parameters:
        if parameter is None or not parameter.ranked or parameter.size == 1:
            continue
        if parameter.rank == 1:
            require_count(ctx, parameter, 1, matrix.at(-3 - inner) if matrix.rank == 2 else 1)
        else:
            ctx.require_shape(parameter, *(1 if a.position == matrix.rank + inner else a for a in matrix.each_axis()))


class LinearConversion(Op):
    """Applies a scale and a zero point to a whole tensor, along an axis, or in blocks along an axis."""

    layout = "keeps"
    x: Tensor
    scale: Tensor
    zero_point: Tensor | None = None
    axis: int = 1
    block_size: int = 0
    output_dtype: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("block_size", self.block_size, 0)
        x, scale = self.x, self.scale
        if scale.rank < 2 and scale.size == 1:
            require_per_tensor(ctx, self.zero_point)
            return
        if self.block_size:
            blocked = x.at(ctx.axis(x, self.axis))
            blocks = ceil_div(blocked.size, self.block_size)
            ctx.require_shape(scale, *(blocks if axis == blocked else axis for axis in x.each_axis()))
        elif -x.rank <= self.axis < x.rank:
            require_per_channel(ctx, x.at(self.axis), scale)
        elif isinstance(scale.size, int):
            ctx.axis(x, self.axis)
        else:
            require_per_tensor(ctx, scale)
        if self.zero_point and self.zero_point.ranked and not self.zero_point.rank:
            ctx.require_single(scale)
        elif all(stated.condition is not False for stated in ctx.requirements):  # Else the scale is at fault.
            require_same_shape(ctx, self.zero_point, scale)

    def named_dtype(self, ctx: Context) -> str | None:
        return dtype_attribute(ctx, "output_dtype", self.output_dtype)


class QuantizeLinear(LinearConversion):
    """Quantise to the type of the zero point, to `output_dtype`, or else to uint8."""

    def infer(self, ctx: Context) -> Tensor:
        dtype = self.zero_point.dtype if self.zero_point else None if self.output_dtype else "uint8"
        named = self.named_dtype(ctx) if self.output_dtype else None
        if dtype and named and dtype != named:
            template = "`output_dtype` is {}, but the zero point is {}"
            ctx.report(findings.DTYPE_MISMATCH, template, named, dtype, at=self.zero_point or ())
        return self.x.with_dtype(dtype or named)


class DequantizeLinear(LinearConversion):
    """Dequantise to `output_dtype`, or else to the type of the scale."""

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype(self.named_dtype(ctx) if self.output_dtype else self.scale.dtype)


class DynamicQuantizeLinear(Op):
    """Quantise to uint8 over the input's own range, and give the scale and the zero point."""

    layout = "keeps"
    x: Tensor

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.x.with_dtype("uint8"), Tensor("float32", ()), Tensor("uint8", ())]


class DequantizePacked(Op):
    """Decode the bytes of a GGUF tensor into the shape that an attribute gives."""

    x: Tensor
    format: str
    shape: tuple[int, ...]
    output_dtype: int = 1

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_one_of("format", self.format, [f"gguf:{name}" for name in GGUF_BLOCKS])
        ctx.require_at_least("shape", self.shape, 0)
        if not self.shape:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`shape` is empty")
        elements, size = GGUF_BLOCKS[self.format.removeprefix("gguf:")]
        template = "`shape` ends in {}, but a block of {} holds {} elements"
        whole = self.shape[-1] % elements == 0
        if ctx.require(whole, findings.NOT_DIVISIBLE, template, self.shape[-1], self.format, elements):
            ctx.require_shape(self.x, product(self.shape) // elements * size)
        return Tensor(dtype_attribute(ctx, "output_dtype", self.output_dtype), self.shape)


class QuantizedProduct(Op):
    """The scales and zero points of a product's two operands and of its result. Without the last, it is int32."""

    input_scale: Tensor | None = None
    input_zero_point: Tensor | None = None
    weight_scale: Tensor | None = None
    weight_zero_point: Tensor | None = None
    output_scale: Tensor | None = None
    output_zero_point: Tensor | None = None

    def quantized(self, ctx: Context, result: Tensor, otherwise: str | None = "int32") -> Tensor:
        require_per_tensor(ctx, self.output_scale, self.output_zero_point)
        return result.with_dtype(self.output_zero_point.dtype if self.output_zero_point else otherwise)


def positions(**given: int) -> dict[str, Any]:
    """Bindings for a `QuantizedProduct`: the input position of each field, and nothing for the parameters left out."""
    return dict.fromkeys(QuantizedProduct.__annotations__) | {name: Input(index) for name, index in given.items()}


ZERO_POINTS = {"input_zero_point": 2, "weight_zero_point": 3}
QLINEAR = {"input_scale": 1, "input_zero_point": 2, "weight_scale": 4, "weight_zero_point": 5}
REQUANTIZED = {**QLINEAR, "output_scale": 6, "output_zero_point": 7}


class QuantizedConv(QuantizedProduct, Conv):
    """Conv on quantised operands. The weights may have a scale and a zero point for each filter."""

    def infer(self, ctx: Context) -> Tensor:
        result = super().infer(ctx)
        require_per_tensor(ctx, self.input_scale, self.input_zero_point)
        require_per_channel(ctx, self.weights.at(0), self.weight_scale, self.weight_zero_point)
        return self.quantized(ctx, result)


class QuantizedMatMul(QuantizedProduct, MatMul):
    """MatMul on quantised operands, with a scale and a zero point for each tensor, row of `a` or column of `b`."""

    def infer(self, ctx: Context) -> Tensor:
        result = super().infer(ctx)
        require_per_line(ctx, self.a, -1, self.input_zero_point)
        require_per_line(ctx, self.b, -2, self.weight_zero_point)
        return self.scaled(ctx, result)

    def scaled(self, ctx: Context, result: Tensor) -> Tensor:
        require_per_line(ctx, self.a, -1, self.input_scale)
        require_per_line(ctx, self.b, -2, self.weight_scale)
        return self.quantized(ctx, result)
