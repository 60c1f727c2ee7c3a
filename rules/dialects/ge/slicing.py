"""Operators that cut, join and stack along axes."""

from __future__ import annotations

from ... import Attr, Context, Op, Tensor, Trait, Undecided, total
from ...ops import slicing, stacking, strided
from ..ascend import SLICE_MASKS
from .notation import ge

ge("Pack", "*parts:T; axis N:inputs")(stacking.Stack)
ge("Unpack", "x; axis num:outputs! -> *x")(stacking.Unstack)
ge("Split(D)", "<axis=split_dim:index> x; num_split:outputs! -> *x")(slicing.Split)
ge("Slice(D)", "x <offsets:index[]> <size:index[]>")(strided.SizedSlice)
ge("StridedSlice(D)", f"x <begin:index[]> <end:index[]> <strides:index[]>; {SLICE_MASKS}")(strided.StridedSlice)


@ge("ConcatV2(D)", "*parts:T <axis=concat_dim:index>")
@ge("Concat(D)", "<axis=concat_dim:index> *parts:T -> parts")
class Concat(Op):
    """Join tensors along one axis. A scalar counts as a vector of one element."""

    parts: tuple[Tensor, ...]
    axis: int

    def lower(self, ctx: Context) -> Op:
        parts = tuple(part.viewed((1,)) if part.ranked and not part.shape else part for part in self.parts)
        return slicing.Concat(parts=parts, axis=self.axis)


@ge("StridedSliceV2", "x begin:index[] end:index[] ?axes:index[] ?strides:index[]")
class SliceOfAxes(Op):
    """Take a strided range of each named axis, or of the first axes."""

    x: Tensor
    begin: Tensor
    end: Tensor
    axes: Tensor | None = None
    strides: Tensor | None = None
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0

    def lower(self, ctx: Context) -> Op:
        if any(getattr(self, mask) for mask in SLICE_MASKS.split()):
            raise Undecided("its masks have no rule")
        names_none = self.axes and self.axes.ranked and self.axes.size == 0
        named = None if names_none else self.axes
        return slicing.Slice(x=self.x, starts=self.begin, ends=self.end, axes=named, steps=self.strides)


@ge("GLU SwiGlu", "x", axis=Attr("dim", -1), count=2)
class GatedHalves(slicing.Split):
    """Cut an axis in two, and multiply one half by the activated other."""

    traits = Trait.NONE

    def infer(self, ctx: Context) -> list[Tensor]:
        return [super().infer(ctx)[0].alike()]


@ge("SplitV(D)", "x <size_splits:index[]> <split_dim:index>; num_split:outputs! -> *x")
class SizedSplit(Op):
    """Cut an axis into parts of the given sizes, of which one may be -1."""

    x: Tensor
    size_splits: Tensor
    split_dim: int

    def lower(self, ctx: Context) -> Op:
        sizes = self.size_splits
        if sizes.values and sizes.values.count(-1) == 1:
            whole = self.x.shape[ctx.axis(self.x, self.split_dim)]
            rest = whole - total(size for size in sizes.dims() if size != -1)
            sizes = Tensor.vector(rest if size == -1 else size for size in sizes.values)
        return slicing.Split(x=self.x, sizes=sizes, axis=self.split_dim)
