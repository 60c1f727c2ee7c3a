"""Operators that cut, join and stack along axes."""

from __future__ import annotations

from ... import Context, Op, Tensor, total
from ...ops import slicing, stacking, strided
from ..ascend import SLICE_MASKS
from .notation import ge

ge("ConcatV2(D)", "*parts:T <axis=concat_dim:index>")(slicing.Concat)
ge("Concat(D)", "<axis=concat_dim:index> *parts:T -> parts")(slicing.Concat)
ge("Pack", "*parts:T; axis N:inputs!")(stacking.Stack)
ge("Unpack", "x; axis num:outputs! -> *x")(stacking.Unstack)
ge("Split(D)", "<axis=split_dim:index> x; num_split:outputs! -> *x")(slicing.Split)
ge("Slice(D)", "x <offsets:index[]> <size:index[]>")(strided.SizedSlice)
ge("StridedSlice(D)", f"x <begin:index[]> <end:index[]> <strides:index[]>; {SLICE_MASKS}")(strided.StridedSlice)
ge("StridedSliceV2", "x starts:index ends:index ?axes:index ?steps:index")(slicing.Slice)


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
