"""How ONNX spells the operators of `ops.selection`."""

from __future__ import annotations

from ... import ONNX, Attr, Context, spelled
from ...ops import selection
from .kernels import pass_hidden_scalar, require_filled

spelled(ONNX, "TopK", k=Attr("k"))(selection.TopK)
spelled(ONNX, "TopK", since=10)(selection.TopK)
spelled(ONNX, "NonMaxSuppression")(selection.NonMaxSuppression)


@spelled(ONNX, "NonZero")
class NonZero(selection.NonZero):
    """The indices of the elements that are not zero, one column for each."""

    def verify(self, ctx: Context) -> None:
        if self.x.ranked and not self.x.rank:
            ctx.leave_open("onnxruntime gives one row for a scalar, but counts on none as it loads the model")


@spelled(ONNX, "Compress")
class Compress(selection.Compress):
    """Keep the slices for which a condition holds. The shorter of the two decides how many are looked at."""

    def verify(self, ctx: Context) -> None:
        if self.axis is None:
            pass_hidden_scalar(ctx, self.x)
        super().verify(ctx)


@spelled(ONNX, "Unique")
class Unique(selection.Unique):
    """The distinct elements or slices, their first indices, the way back to the input, and their counts."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        if self.axis is not None:
            require_filled(ctx, *(axis for axis in self.x.each_axis() if axis != self.x.at(self.axis)))
