"""How ONNX spells the operators of `ops.signal`, and its window functions and filter banks."""

from __future__ import annotations

from collections.abc import Iterable
from math import floor, isfinite

from ... import ONNX, Attr, AxisMap, Context, Element, Op, Shape, Tensor, Undecided, axes, findings, less, spelled
from ...facts.dtypes import onnx_dtype
from ...ops import signal
from ...ops.signal import require_length
from .kernels import require_filled, require_support, require_true_scalars
from .schemas import require_dtype_code


@spelled(ONNX, "BlackmanWindow HammingWindow HannWindow")
class CosineWindow(Op):
    """A window function of the given length."""

    size: Tensor
    output_datatype: int = 1

    def rank_operands(self) -> Iterable[Tensor | None]:
        return (self.size,)

    def verify(self, ctx: Context) -> None:
        require_dtype_code(ctx, "output_datatype", self.output_datatype)
        require_length(ctx, self.size, 0)
        require_true_scalars(ctx, self.size)
        require_support(ctx, not (self.size.item() == 0 and ctx.is_stored(self.size)), "a stored size of 0")

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(onnx_dtype(self.output_datatype), (self.size.dim(),))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.stated(self.size, 1)


@spelled(ONNX, "MelWeightMatrix")
class MelWeightMatrix(Op):
    """The matrix that maps a one-sided spectrum to mel bins."""

    bins: Tensor
    dft_length: Tensor
    sample_rate: Tensor
    lower_edge: Tensor
    upper_edge: Tensor
    output_datatype: int = 1

    def rank_operands(self) -> Iterable[Tensor | None]:
        return self.bins, self.dft_length

    def verify(self, ctx: Context) -> None:
        require_dtype_code(ctx, "output_datatype", self.output_datatype)
        ctx.require_single(self.sample_rate, self.lower_edge, self.upper_edge)
        require_length(ctx, self.dft_length)
        require_length(ctx, self.bins, 0)
        require_true_scalars(ctx, self.bins, self.dft_length)
        for edge in () if ctx.has_fault else (self.lower_edge, self.upper_edge):
            self.require_in_spectrum(ctx, edge)

    def require_in_spectrum(self, ctx: Context, edge: Tensor) -> None:
        length, rate, hertz = self.dft_length.item(), self.sample_rate.item(), edge.item()
        if not (isinstance(length, int) and isinstance(rate, int) and isinstance(hertz, (int, float))):
            raise Undecided("it is not known whether its edges lie within the spectrum")
        fits = rate != 0 and isfinite(hertz) and 0 <= floor((length + 1) * hertz / rate) <= length // 2
        template = "the {} is {} Hz, which lies outside the spectrum at a sample rate of {}"
        ctx.require(fits, findings.OPERAND_VALUE, template, ctx.role(edge), hertz, rate, at=edge)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(onnx_dtype(self.output_datatype), (self.dft_length.dim() // 2 + 1, self.bins.dim()))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.new(Element(self.dft_length, 0)), axes.new(Element(self.bins, 0))]


@spelled(ONNX, "STFT")
class ShortTimeFourier(signal.ShortTimeFourier):
    """The spectrum of each frame of a signal."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_true_scalars(ctx, self.frame_length)
        require_support(ctx, less(0, self.frame(self.signal)), "an empty frame")


@spelled(ONNX, "DFT", axis=Attr("axis", 1), axis_input=None)
@spelled(ONNX, "DFT", since=20)
class Fourier(signal.Fourier):
    """The discrete Fourier transform along an axis, or its inverse. The last axis holds the complex parts."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_true_scalars(ctx, self.length, self.axis_input)
        if self.length or self.onesided:
            require_filled(ctx, self.signal.at(self.named_axis()))
