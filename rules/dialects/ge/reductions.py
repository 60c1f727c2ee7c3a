"""Operators that reduce over axes."""

from __future__ import annotations

from ... import Attr, Context, Op, Tensor, Undecided
from ...facts import scalars
from ...facts.scalars import Fold
from ...ops import cumulative, reductions
from .notation import ge

ge("SoftmaxV2", "x -> widened(x,half_to_float)", axes=Attr("axes", -1))(reductions.AcrossAxes)
ge("LogSoftmaxV2", "x", axes=Attr("axes", -1))(reductions.AcrossAxes)
ge("ReverseV2", "x axes=axis:index[]")(reductions.AcrossAxes)
ge("Cumsum", "x axis_input=axis:index; exclusive reverse", fold=scalars.add)(cumulative.Cumulative)
ge("Cumprod", "x axis_input=axis:index; exclusive reverse", fold=scalars.multiply)(cumulative.Cumulative)
ge("Tril Triu", "x")(cumulative.Trilu)
ge("LpNormV2", "x", axes=Attr("axes", ()), keepdims=Attr("keepdim", 0))(reductions.Reduce)
ge("ReduceStdWithMean", "x mean", axes=Attr("dim", ()), keepdims=Attr("keepdim", 0))(reductions.Reduce)


@ge("ReduceStdV2", "x -> x x", axes=Attr("dim", ()), keepdims=Attr("keepdim", 0))
class DeviationAndMean(reductions.Reduce):
    """The standard deviation and the mean over the named axes, or over all of them."""

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        reduced = super().infer(ctx)
        return reduced, reduced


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
ge("ReduceLogSumExp", "x axes:index[]", fold=None)(Reduce)
ge("ReduceAll", "x:bool axes:index[]", fold=scalars.both)(Reduce)
ge("ReduceAny", "x:bool axes:index[]", fold=scalars.either)(Reduce)
ge("ReduceMeanWithCast", "x axes:index[] -> attribute_or_like(dtype,x)", fold=None)(Reduce)
