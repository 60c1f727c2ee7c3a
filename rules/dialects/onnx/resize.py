"""How ONNX spells the operators of `ops.resize`."""

from __future__ import annotations

from ... import ONNX, Attr, Context, Shape, Tensor, any_of, equal, less, spelled
from ...ops import resize
from .kernels import leave_open_unless, require_support, require_supported_size

INTERPOLATED_RANKS = {"linear": (2, 3, 4, 5), "cubic": (2, 4)}


@spelled(ONNX, "Upsample", since=7, roi=None, scales=Attr("scales"), sizes=None, only_grows=True)
@spelled(ONNX, "Upsample", since=9, roi=None, sizes=None, only_grows=True)
@spelled(ONNX, "Resize", since=10, roi=None, sizes=None)
@spelled(ONNX, "Resize", since=11)
class Resize(resize.Resize):
    """Resample to the given sizes, or by scales, rounding down."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        if ctx.has_fault:
            return
        x = self.image()
        shape = self.result_shape(x)
        if self.keep_aspect_ratio_policy == "not_smaller" and self.is_by_sizes:
            has_scale = any_of(*(less(0, size) for size in self.requested()), equal(x.size, 0))
            require_support(ctx, has_scale, "a scale of 0")
        if self.is_by_sizes:
            # As it loads the model, it takes sizes that it cannot count for none, and holds that against the axes.
            are_counted = ctx.has_plain_sizes(self.target, if_ranked=None if self.axes else self.x)
            leave_open_unless(ctx, are_counted, "sizes whose number only a run can tell")
        if self.mode != "nearest":
            self.verify_interpolation(ctx, x, shape)

    def verify_interpolation(self, ctx: Context, x: Tensor, shape: Shape) -> None:
        """Of an image or a volume, the batch and the channels must stay. An image may have its channels last."""
        case = f"{self.mode} interpolation "
        require_support(ctx, x.rank in INTERPOLATED_RANKS[self.mode], case + "at rank {}", x.rank)
        if x.rank < 4:
            return
        scales = dict(zip(self.resized_axes(x.rank), self.entries()))
        is_channels_last = x.rank == 4 and shape[3] == x.shape[3] and (self.is_by_sizes or scales.get(3, 1) == 1)
        for axis in (0,) if is_channels_last else (0, 1):
            if self.is_by_sizes:
                require_supported_size(ctx, shape[axis], x.shape[axis], case + "of the batch or the channels")
            else:
                require_support(ctx, scales.get(axis, 1) == 1, case + "of the batch or the channels")
