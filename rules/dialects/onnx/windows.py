"""How ONNX spells the operators of `ops.windows`."""

from __future__ import annotations

from ... import ONNX, Axis, Context, Dim, at_most, ceil_div, less, spelled, untracked
from ...ops import windows
from .kernels import leave_open_unless, require_filled, require_support


@spelled(ONNX, "Conv", has_strict_pads=True)
class Conv(windows.Conv):
    """Convolve with weights of shape [out channels, in channels / group, *kernel]."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        if self.is_same:
            require_support(ctx, max(self.dilations, default=1) == 1, "dilation with `auto_pad` {}", self.auto_pad)
            require_filled(ctx, *self.spatial_axes())


@spelled(ONNX, "ConvTranspose", has_strict_pads=True)
class ConvTranspose(windows.ConvTranspose):
    """The gradient of Conv, with weights of shape [in channels, out channels / group, *kernel]."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_filled(ctx, *self.spatial_axes())
        for extra, (_, window) in zip(self.output_padding, self.windows()):
            require_support(ctx, extra < window.stride, "`output_padding` that is as large as the stride")


@spelled(ONNX, "AveragePool LpPool", has_strict_pads=True, tolerates_overhang=True)
class Pool(windows.Pool):
    """Reduce each window. In `ceil_mode`, a last window that would start in the padding is dropped."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        for index, (axis, window) in enumerate(self.windows()):
            kernel = self.kernel_shape[index]
            is_within = max(self.pads[index :: len(self.kernel_shape)], default=0) < kernel
            require_support(ctx, is_within, "`pads` that are as large as the kernel")
            if self.is_same and window.extent != kernel:
                fits = at_most(1 - 2 * window.stride, self.same_room(index, axis))
                require_support(ctx, fits, "a dilated window far larger than axis {}", axis.position, at=axis)

    def same_room(self, index: int, axis: Axis) -> Dim:
        """onnxruntime pads for the kernel without its dilation, so a window has less room than the spec says."""
        kernel = self.kernel_shape[index]
        window = self.window(index, kernel)
        return (ceil_div(axis.size, window.stride) - 1) * window.stride + kernel - window.extent

    def pooled(self, ctx: Context, index: int, axis: Axis) -> Dim:
        kernel = self.kernel_shape[index]
        window = self.window(index, kernel)
        if not self.is_same or window.extent == kernel:
            return super().pooled(ctx, index, axis)
        room = self.same_room(index, axis)
        if not (ctx.is_replay and isinstance(room, int) and room > -2 * window.stride):
            return untracked()
        if room + self.slack(window) < 0:
            return int(room > -window.stride)
        return (room + self.slack(window)) // window.stride + 1


@spelled(ONNX, "MaxPool", has_strict_pads=True, tolerates_overhang=True)
class MaxPool(Pool):
    """The greatest element of each window, and its index."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        if self.is_same and ctx.output_count == 1 and max(self.dilations, default=1) == 1:
            for axis, window in self.windows():
                if less(window.extent, window.stride) is True:
                    reaches_end = at_most(axis.size, window.reach(ceil_div(axis.size, window.stride)))
                    leave_open_unless(ctx, reaches_end, "an `auto_pad` whose last window ends short of its axis")


@spelled(ONNX, "GlobalAveragePool GlobalLpPool GlobalMaxPool")
class GlobalPool(windows.GlobalPool):
    """Reduce each channel to one element."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        self.require_content(ctx, self.x.at(1))
