"""How ONNX spells the operators of `ops.reductions`."""

from __future__ import annotations

from math import inf

from ... import ONNX, Attr, Context, any_of, equal, less, product, spelled
from ...facts import scalars
from ...ops import reductions
from .kernels import pass_hidden_scalar, require_support


class Reduce(reductions.Reduce):
    """Reduce the named axes, or all of them if none is named."""

    def verify(self, ctx: Context) -> None:
        if self.axes and not {-1, 0}.issuperset(self.axes.values or ()):
            pass_hidden_scalar(ctx, self.x)
        super().verify(ctx)
        if not self.x.rank:
            require_support(ctx, not self.named_axes(), "to reduce an axis of what it knows to be a scalar")
        elif self.x.dtype == "bool":
            reduced = self.reduced_axes()
            results = product(size for axis, size in enumerate(self.x.shape) if axis not in reduced)
            require_support(ctx, any_of(less(0, self.x.size), equal(results, 0)), "to reduce an empty axis of bools")


@spelled(ONNX, "ArgMax ArgMin")
class ArgExtreme(reductions.ArgExtreme):
    """The index of the greatest or least element along an axis."""

    def verify(self, ctx: Context) -> None:
        pass_hidden_scalar(ctx, self.x)
        super().verify(ctx)


for _names, _fold, _least, _since in (
    ("ReduceSum", scalars.add, -inf, 13),
    ("ReduceProd", scalars.multiply, -inf, 18),
    ("ReduceMin", scalars.least, -inf, 18),
    ("ReduceMax", scalars.greatest, -inf, 18),
    ("ReduceLogSum ReduceLogSumExp ReduceMean", None, -inf, 18),
    ("ReduceL1 ReduceL2 ReduceSumSquare", None, 0, 18),
):
    spelled(ONNX, _names, axes=Attr("axes"), fold=_fold, limits=(_least, inf))(Reduce)
    spelled(ONNX, _names, since=_since, fold=_fold, limits=(_least, inf))(Reduce)
for names, limits in (("Hardmax Softmax", (0, 1)), ("LogSoftmax", (-inf, 0))):
    spelled(ONNX, names, axis=Attr("axis", 1), flattens=True, limits=limits)(reductions.Softmax)
    spelled(ONNX, names, since=13, limits=limits)(reductions.Softmax)
