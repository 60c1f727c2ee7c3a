"""How ONNX spells the operators of `ops.slicing`."""

from __future__ import annotations

from ... import ONNX, Attr, Context, Dim, Truth, any_of, at_most, equal, findings, less, maximum, minimum, spelled
from ...ops import slicing
from .kernels import leave_open_unless, require_support

spelled(ONNX, "Split", since=2, sizes=Attr("split"))(slicing.Split)
spelled(ONNX, "Split", since=13)(slicing.Split)
spelled(ONNX, "Split", since=18, last_may_be_short=True)(slicing.Split)


@spelled(ONNX, "Slice", starts=Attr("starts"), ends=Attr("ends"), axes=Attr("axes"), steps=None)
@spelled(ONNX, "Slice", since=10)
class Slice(slicing.Slice):
    """Take a strided range of each named axis. Ends past the axis are clamped."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        steps = self.steps.values if self.steps else None
        for axis, end, step in zip(self.named_axes(), self.ends.values or (), steps or ()):
            is_backwards = isinstance(step, int) and step < 0
            if is_backwards and end in slicing.GREATEST_INTEGERS and isinstance(self.x.shape[axis], int):
                ctx.leave_open("onnxruntime slices back to the start, but counts on no element as it loads the model")


@spelled(ONNX, "Concat", since=4, skips_empty=True)
class Concat(slicing.Concat):
    """Join tensors along one axis. They agree on every other."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        for seam in self.seams(self.ranked_parts()):
            if isinstance(seam.so_far, int) and isinstance(seam.part.shape[seam.axis], int):
                # It compares the sizes that it knows as it loads the model.
                leave_open_unless(ctx, seam.is_skipped is False, "an empty operand of another fixed size")


@spelled(ONNX, "Pad", since=2, pads=Attr("pads"), constant=None, axes=None, overreach=1)
@spelled(ONNX, "Pad", since=11, overreach=1)
class Pad(slicing.Pad):
    """Add elements before and after each axis, or crop by negative amounts. All the "before" amounts come first."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_support(ctx, self.x.rank > 0, "to pad a scalar")
        if self.mode == "constant" or ctx.has_fault:
            return
        is_empty = equal(self.x.size, 0)
        for axis, before, after in self.amounts():
            kept = self.x.shape[axis] + minimum(before, 0) + minimum(after, 0)
            if kept != self.x.shape[axis]:
                require_support(ctx, any_of(less(0, kept), is_empty), "`{}` padding that crops a whole axis", self.mode)
            if self.mode == "reflect":
                self.verify_reflection(ctx, axis, maximum(before, after), kept, is_empty)

    def verify_reflection(self, ctx: Context, axis: int, amount: Dim, kept: Dim, is_empty: Truth) -> None:
        """WebGPU runs padding that is as long as its axis."""
        fits = any_of(at_most(amount, 0), less(amount, kept), is_empty)
        template = "`reflect` padding by {} needs a size of {} or more, but axis {} is {}"
        shown = amount, amount + 1, axis, kept
        if ctx.takes_as_given(fits):
            ctx.require(fits, findings.WINDOW_SIZE, template, *shown, at=self.x.at(axis))
        else:
            ctx.require(fits, findings.SPEC_VIOLATION, template, *shown, at=self.x.at(axis))
            require_support(ctx, fits, "`reflect` padding that is as long as its axis")
