"""Conversions to and from quantised types, and products of quantised operands."""

from __future__ import annotations

from .. import AxisMap, Context, Input, Op, Shape, Tensor, Trait, axes, ceil_div
from .matmul import MatMul
from .operands import (
    axes_of,
    ranked_operands,
    require_count,
    require_per_channel,
    require_per_tensor,
    require_same_shape,
)
from .windows import Conv

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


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
    stated_axis: int | None = None  # None where the node leaves `axis` to its default.
    block_size: int = 0

    @property
    def is_per_tensor(self) -> bool:
        return self.scale.rank < 2 and self.scale.size == 1

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("block_size", self.block_size, 0)
        x, scale = self.x, self.scale
        if self.is_per_tensor:
            require_per_tensor(ctx, self.zero_point)
            return
        if self.block_size:
            blocked = x.at(ctx.axis(x, self.axis))
            blocks = ceil_div(blocked.size, self.block_size)
            ctx.require_shape(scale, *(blocks if axis == blocked else axis for axis in x.each_axis()))
        elif -x.rank <= self.axis < x.rank:
            self.verify_per_axis(ctx)
        elif isinstance(scale.size, int):
            ctx.axis(x, self.axis)
        else:
            require_per_tensor(ctx, scale)
        if self.zero_point and self.zero_point.ranked and not self.zero_point.rank:
            ctx.require_single(scale)
        elif not ctx.has_fault:  # Else the scale is at fault.
            require_same_shape(ctx, self.zero_point, scale)

    def verify_per_axis(self, ctx: Context) -> None:
        ctx.require_rank(self.scale, 0, 1)
        require_count(ctx, self.scale, 1, self.x.at(self.axis), hint=self.axis_hint())

    def axis_hint(self) -> str:
        """Name the other axes that the scale would fit."""
        fitting = [str(axis.position) for axis in self.x.each_axis() if axis.size == self.scale.size]
        if not fitting or self.x.shape[self.axis] == self.scale.size:
            return ""
        state = "defaults to" if self.stated_axis is None else "is"
        return f"`axis` {state} {self.axis}; the scale would fit with `axis` set to {' or '.join(fitting)}"

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        parameters = ranked_operands(self.scale, self.zero_point)
        if self.is_per_tensor:
            return axes.along(self.x)
        if self.block_size:
            links = axes.aligned(self.x, *parameters)
            links[self.axis] = axes.across(*links[self.axis].sources)
        else:
            links = axes.along(self.x)
            links[self.axis] = axes.kept(self.x.at(self.axis), *axes_of(0, *parameters))
        return links


class QuantizeLinear(LinearConversion):
    """Quantise to the type of the zero point, or else to uint8."""

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype(self.zero_point.dtype if self.zero_point else "uint8")


class DequantizeLinear(LinearConversion):
    """Dequantise to the type of the scale."""

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype(self.scale.dtype)


class DynamicQuantizeLinear(Op):
    """Quantise to uint8 over the input's own range, and give the scale and the zero point."""

    layout = "keeps"
    traits = Trait.OWN_SCALE
    x: Tensor

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.x.with_dtype("uint8"), Tensor("float32", ()), Tensor("uint8", ())]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [] if output else axes.along(self.x)


class QuantizedProduct(Op):
    """The scales and zero points of a product's two operands and of its result. Without the last, it is int32."""

    input_scale: Tensor | None = None
    input_zero_point: Tensor | None = None
    weight_scale: Tensor | None = None
    weight_zero_point: Tensor | None = None
    output_scale: Tensor | None = None
    output_zero_point: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_per_tensor(ctx, self.output_scale, self.output_zero_point)

    def quantized(self, result: Tensor, otherwise: str | None = "int32") -> Tensor:
        return result.with_dtype(self.output_zero_point.dtype if self.output_zero_point else otherwise)


def positions(**given: int) -> dict[str, Any]:
    """Bindings for a `QuantizedProduct`: the input position of each field, and nothing for the parameters left out."""
    return dict.fromkeys(QuantizedProduct.__annotations__) | {name: Input(index) for name, index in given.items()}


ZERO_POINTS = {"input_zero_point": 2, "weight_zero_point": 3}
QLINEAR = {"input_scale": 1, "input_zero_point": 2, "weight_scale": 4, "weight_zero_point": 5}
REQUANTIZED = {**QLINEAR, "output_scale": 6, "output_zero_point": 7}


class QuantizedConv(QuantizedProduct, Conv):
    """Conv on quantised operands. The weights may have a scale and a zero point for each filter."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_per_tensor(ctx, self.input_scale, self.input_zero_point)
        require_per_channel(ctx, self.filters.at(0), self.weight_scale, self.weight_zero_point)

    def infer(self, ctx: Context) -> Tensor:
        return self.quantized(super().infer(ctx))

    def channel_link(self) -> axes.Link:
        return axes.kept(*super().channel_link().sources, *axes_of(0, self.weight_scale, self.weight_zero_point))


class QuantizedMatMul(QuantizedProduct, MatMul):
    """MatMul on quantised operands, with a scale and a zero point for each tensor, row of `a` or column of `b`."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_per_line(ctx, self.a, -1, self.input_zero_point)
        require_per_line(ctx, self.b, -2, self.weight_zero_point)
        self.verify_scales(ctx)

    def verify_scales(self, ctx: Context) -> None:
        require_per_line(ctx, self.a, -1, self.input_scale)
        require_per_line(ctx, self.b, -2, self.weight_scale)

    def infer(self, ctx: Context) -> Tensor:
        return self.quantized(super().infer(ctx))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        per_row = ranked_operands(self.input_scale, self.input_zero_point)
        per_column = ranked_operands(self.weight_scale, self.weight_zero_point)
        # Whatever a parameter has of an operand's axes is aligned with them.
        twins = {axis: [axis] for axis in (*self.a.each_axis(), *self.b.each_axis())}
        for matrix, parameters, line in ((self.a, per_row, -2), (self.b, per_column, -1)):
            for parameter in parameters:
                lines = axes_of(line, matrix) if parameter.rank == 1 else matrix.each_axis()
                for axis, twin in zip(lines, parameter.each_axis()):
                    twins[axis].append(twin)
        links = super().map_axes(output, shape)
        return [axes.kept(*(twin for axis in link.sources for twin in twins[axis])) for link in links]
