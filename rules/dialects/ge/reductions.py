"""Operators that reduce over axes."""

from __future__ import annotations

from ... import Attr, Context, Op, Tensor, Undecided
from ...facts import scalars
from ...facts.scalars import Fold
from ...ops import reductions
from .notation import ge

ge("SoftmaxV2 LogSoftmaxV2", "x", axes=Attr("axes", -1))(reductions.AcrossAxes)


class Reduce(Op):
    """Reduce the named axes. With none named, the `D` variants reduce all axes, and the others none."""

    x: Tensor
    axes: Tensor
    keep_dims: bool = False
    noop_with_empty_axes: bool | None = None
    fold: Fold | None

    def lower(self, ctx: Context) -> Op:
        is_noop = self.noop_with_empty_axes
        if is_noop is None:
            is_noop = len(ctx.inputs) > 1
            if ctx.declared and is_noop and self.axes.ranked and self.axes.shape == (0,):
                raise Undecided("releases that lack the attribute reduce every axis")
        settings = {"keepdims": self.keep_dims, "noop_with_empty_axes": is_noop, "fold": self.fold}
        return reductions.Reduce(x=self.x, axes=self.axes, **settings)


for _name, _fold in (
    ("ReduceSum(D)", scalars.add),
    ("ReduceProd(D)", scalars.multiply),
    ("ReduceMin(D)", scalars.least),
    ("ReduceMax(D)", scalars.greatest),
    ("ReduceMean(D)", None),
):
    ge(_name, "x <axes:index[]>", fold=_fold)(Reduce)
