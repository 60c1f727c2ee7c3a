"""Fourier transforms, and the windows and filter banks that go with them."""

from __future__ import annotations

from .. import ONNX, Context, Dim, Op, Tensor, any_of, at_most, equal, findings, spelled, unknown


def _length(ctx: Context, operand: Tensor, least: int = 1) -> Dim:
    """The count that a scalar operand gives."""
    ctx.require_rank(operand, 0, 1)
    ctx.require_single(operand)
    count, template = operand.dim(least), "{} is {}, but must be at least {}"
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


@spelled(ONNX, "STFT")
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
