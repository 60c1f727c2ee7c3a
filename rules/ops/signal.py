"""Fourier transforms, and the windows and filter banks that go with them."""

from __future__ import annotations

from .. import Context, Dim, Op, Tensor, any_of, at_most, equal, findings, maximum, unknown
from .operands import dtype_attribute


def _length(ctx: Context, operand: Tensor, least: int = 1) -> Dim:
    """The count that a scalar operand gives."""
    ctx.require_single(operand)
    count, template = operand.dim(), "{} is {}, but must be at least {}"
    fits = ctx.require(
        at_most(least, count), findings.OPERAND_VALUE, template, ctx.role(operand), count, least, at=operand
    )
    return count if fits else unknown(least)


def _require_parts(ctx: Context, signal: Tensor, *allowed: int) -> None:
    parts, wanted = signal.at(-1), " or ".join({1: "1 (real)", 2: "2 (complex)"}[count] for count in allowed)
    fits = any_of(*(equal(parts.size, count) for count in allowed))
    ctx.require(
        fits, findings.DIM_MISMATCH, "the signal's last axis is {}, but must be {}", parts.size, wanted, at=parts
    )


class ShortTimeFourier(Op):
    """The spectrum of each frame of a signal."""

    signal: Tensor
    frame_step: Tensor
    window: Tensor | None = None
    frame_length: Tensor | None = None
    onesided: int = 1

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.signal, 2, 3)
        ctx.require_rank(self.window, 1)
        self.signal = self.signal.ranked_as(3)
        if self.signal.rank == 3:
            _require_parts(ctx, self.signal, 1, 2)

    def infer(self, ctx: Context) -> Tensor:
        samples, step = self.signal.at(1), _length(ctx, self.frame_step)
        window = self.window and self.window.ranked_as(1).at(0)
        frame = _length(ctx, self.frame_length) if self.frame_length else window.size if window else samples.size
        if window:
            template = "the window has {} entries, but a frame has {}"
            frame = ctx.require_equal(findings.DIM_MISMATCH, window, frame, template)
        template = "a frame spans {} samples, but the signal has only {}"
        fits = ctx.require(
            at_most(frame, samples.size), findings.WINDOW_SIZE, template, frame, samples.size, at=samples
        )
        frames = (samples.size - frame) // step + 1 if fits else unknown()
        return self.signal.with_shape((self.signal.shape[0], frames, frame // 2 + 1 if self.onesided else frame, 2))


class Fourier(Op):
    """The discrete Fourier transform along an axis, or its inverse. The last axis holds the complex parts."""

    signal: Tensor
    length: Tensor | None = None
    axis_input: Tensor | None = None
    axis: int = -2
    inverse: int = 0
    onesided: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.axis_input)
        ctx.require_rank(self.signal, at_least=2)
        _require_parts(ctx, self.signal, *((1, 2) if not self.onesided else (2,) if self.inverse else (1,)))

    def infer(self, ctx: Context) -> Tensor:
        to_real = self.onesided and self.inverse
        result = self.signal.resized(-1, 1 if to_real else 2)
        named = self.axis_input.item() if self.axis_input else self.axis
        if not isinstance(named, int):
            keeps_sizes = not (self.onesided or self.length)
            return (
                result if keeps_sizes else result.with_shape((*(unknown() for _ in result.shape[1:]), result.shape[-1]))
            )
        axis = ctx.axis(self.signal, named)
        if axis == result.rank - 1:
            ctx.fail(findings.AXIS_OUT_OF_RANGE, "axis {} holds the complex parts, not samples", named, at=self.signal)
        size = result.shape[axis]
        length = _length(ctx, self.length) if self.length else 2 * (size - 1) if to_real else size
        return result.resized(axis, length // 2 + 1 if self.onesided and not self.inverse else maximum(length, 0))


class CosineWindow(Op):
    """A window function of the given length."""

    size: Tensor
    output_datatype: int = 1

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(dtype_attribute(ctx, "output_datatype", self.output_datatype), (_length(ctx, self.size, 0),))


class MelWeightMatrix(Op):
    """The matrix that maps a one-sided spectrum to mel bins."""

    bins: Tensor
    dft_length: Tensor
    sample_rate: Tensor
    lower_edge: Tensor
    upper_edge: Tensor
    output_datatype: int = 1

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_single(self.sample_rate, self.lower_edge, self.upper_edge)
        shape = _length(ctx, self.dft_length) // 2 + 1, _length(ctx, self.bins, 0)
        return Tensor(dtype_attribute(ctx, "output_datatype", self.output_datatype), shape)
