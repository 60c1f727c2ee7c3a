"""Operators that draw random numbers, and others that take only a shape from their input."""

from __future__ import annotations

from ... import ONNX, Attr, Context, Op, Tensor, Trait, findings, less, spelled
from ...ops.operands import dtype_attribute


@spelled(ONNX, "RandomNormal RandomUniform")
class Random(Op):
    """Random numbers in the given shape."""

    traits = Trait.RANDOM
    shape: tuple[int, ...]
    dtype: int = 1

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_at_least("shape", self.shape, 0)
        return Tensor(dtype_attribute(ctx, "dtype", self.dtype), self.shape)


@spelled(ONNX, "Bernoulli RandomNormalLike RandomUniformLike")
class RandomLike(Op):
    """Random numbers in the shape of the input."""

    layout = "keeps"
    traits = Trait.RANDOM
    x: Tensor
    dtype: int | None = None

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype(self.x.dtype if self.dtype is None else dtype_attribute(ctx, "dtype", self.dtype))


@spelled(ONNX, "EyeLike")
class EyeLike(RandomLike):
    """A matrix in the shape of the input, with ones on a diagonal."""

    traits = Trait.NONE

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, 2)
        self.x = self.x.ranked_as(2)


@spelled(ONNX, "Multinomial", dtype=Attr("dtype", 6))
class Multinomial(RandomLike):
    """Draw classes for each row of log-probabilities."""

    sample_size: int = 1

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_at_least("sample_size", self.sample_size, 1)
        ctx.require_rank(self.x, 2)
        x = self.x = self.x.ranked_as(2)
        ctx.require(less(0, x.size), findings.INVALID_SIZE, "cannot draw from {}, which is empty", x.shape, at=x)
        return super().infer(ctx).resized(1, self.sample_size)
