"""Fourier transforms."""

from __future__ import annotations

from .. import (
    AxisMap,
    Context,
    Dim,
    Element,
    Op,
    Shape,
    Tensor,
    Undecided,
    any_of,
    at_most,
    axes,
    equal,
    findings,
    maximum,
    untracked,
)
from ..algebra.dims import floor_div, simpler
from .operands import axes_of, given_axis


def require_length(ctx: Context, operand: Tensor | None, least: int = 1) -> None:
    """A scalar operand must give a count of `least` or more."""
    if operand:
        ctx.require_single(operand)
        count = operand.dim()
        template = "{} is {}, but must be at least {}"
        ctx.require(
            at_most(least, count), findings.OPERAND_VALUE, template, ctx.role(operand), count, least, at=operand
        )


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

    def frame(self, signal: Tensor) -> Dim:
        """How many samples a frame spans."""
        stated = [axis.size for axis in axes_of(0, self.window and self.window.ranked_as(1))]
        if self.frame_length:
            stated.append(self.frame_length.dim())
        return simpler(*stated) if stated else signal.shape[1]

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.signal, 2, 3)
        ctx.require_rank(self.window, 1)
        signal = self.signal.ranked_as(3)
        if signal.rank == 3:
            _require_parts(ctx, signal, 1, 2)
        require_length(ctx, self.frame_step)
        require_length(ctx, self.frame_length)
        if self.window and self.frame_length:
            template = "the window has {} entries, but a frame has {}"
            ctx.require_equal(findings.DIM_MISMATCH, self.window.ranked_as(1).at(0), self.frame_length.dim(), template)
        frame, samples = self.frame(signal), signal.at(1)
        template = "a frame spans {} samples, but the signal has only {}"
        ctx.require(at_most(frame, samples.size), findings.WINDOW_SIZE, template, frame, samples.size, at=samples)

    def infer(self, ctx: Context) -> Tensor:
        signal = self.signal.ranked_as(3)
        batch, samples = signal.shape[:2]
        frame = self.frame(signal)
        frames = floor_div(samples - frame, self.frame_step.dim()) + 1
        return signal.with_shape((batch, frames, frame // 2 + 1 if self.onesided else frame, 2))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        batch, samples = self.signal.each_axis()[:2]
        frames = axes.across(samples, stated_by=Element(self.frame_step, 0))
        stated = Element(self.frame_length, 0) if self.frame_length else None
        bins = axes.across(samples, *axes_of(0, self.window), stated_by=stated)
        return [axes.kept(batch), frames, bins, axes.new()]


class Fourier(Op):
    """The discrete Fourier transform along an axis, or its inverse. The last axis holds the complex parts."""

    signal: Tensor
    length: Tensor | None = None
    axis_input: Tensor | None = None
    axis: int = -2
    inverse: int = 0
    onesided: int = 0

    def named_axis(self) -> int:
        return given_axis(self.axis_input, self.axis)

    def allowed_parts(self) -> tuple[int, ...]:
        if not self.onesided:
            return 1, 2
        return (2,) if self.inverse else (1,)

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.axis_input)
        ctx.require_rank(self.signal, at_least=2)
        _require_parts(ctx, self.signal, *self.allowed_parts())
        require_length(ctx, self.length)
        named = self.named_axis()
        if ctx.axis(self.signal, named) == self.signal.rank - 1:
            ctx.fail(findings.AXIS_OUT_OF_RANGE, "axis {} holds the complex parts, not samples", named, at=self.signal)

    def transformed(self, size: Dim) -> Dim:
        if self.onesided and self.inverse:
            return self.length.dim() if self.length else maximum(2 * (size - 1), 0)
        length = self.length.dim() if self.length else size
        return length // 2 + 1 if self.onesided else length

    def infer(self, ctx: Context) -> Tensor:
        result = self.signal.resized(-1, 1 if self.onesided and self.inverse else 2)
        try:
            axis = self.named_axis()
        except Undecided:
            if not (self.onesided or self.length):
                return result
            return result.with_shape((*(untracked() for _ in result.shape[:-1]), result.shape[-1]))
        return result.resized(axis, self.transformed(result.shape[axis]))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        axis = self.named_axis()
        links = axes.along(self.signal, -1)
        links[axis] = axes.across(self.signal.at(axis), stated_by=Element(self.length, 0) if self.length else None)
        return links
