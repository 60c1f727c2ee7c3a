"""Operators that draw random numbers, and others that take only a shape from their input."""

from __future__ import annotations

from ... import ONNX, Attr, AxisMap, Context, Op, Shape, Tensor, Trait, axes, findings, less, spelled
from ...facts.dtypes import onnx_dtype
from ...ops.operands import ranked
from .schemas import require_dtype_code


@spelled(ONNX, "RandomNormal RandomUniform")
class Random(Op):
    """Random numbers in the given shape."""

    traits = Trait.RANDOM
    shape: tuple[int, ...]
    dtype: int = 1

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("shape", self.shape, 0)
        require_dtype_code(ctx, "dtype", self.dtype)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(onnx_dtype(self.dtype), self.shape)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.new() for _ in shape]


@spelled(ONNX, "Bernoulli RandomNormalLike RandomUniformLike")
class RandomLike(Op):
    """Random numbers in the shape of the input."""

    layout = "keeps"
    traits = Trait.RANDOM
    x: Tensor
    dtype: int | None = None

    def verify(self, ctx: Context) -> None:
        if self.dtype is not None:
            require_dtype_code(ctx, "dtype", self.dtype)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype(self.x.dtype if self.dtype is None else onnx_dtype(self.dtype))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x)


@spelled(ONNX, "EyeLike")
class EyeLike(RandomLike):
    """A matrix in the shape of the input, with ones on a diagonal."""

    traits = Trait.NONE

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        ctx.require_rank(self.x, 2)

    def infer(self, ctx: Context) -> Tensor:
        return super().infer(ctx).ranked_as(2)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, 0, 1)


@spelled(ONNX, "Multinomial", dtype=Attr("dtype", 6))
class Multinomial(RandomLike):
    """Draw classes for each row of log-probabilities."""

    sample_size: int = 1

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        ctx.require_at_least("sample_size", self.sample_size, 1)
        x = ranked(ctx, self.x, 2)
        ctx.require(less(0, x.size), findings.INVALID_SIZE, "cannot draw from {}, which is empty", x.shape, at=x)

    def infer(self, ctx: Context) -> Tensor:
        return super().infer(ctx).ranked_as(2).resized(1, self.sample_size)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, 1)
