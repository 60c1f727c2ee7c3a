"""How ONNX spells the operators of `ops.reductions`."""

from __future__ import annotations

from math import inf

from ... import ONNX, Attr, Context, spelled
from ...facts import scalars
from ...ops import reductions
from .kernels import require_support


class Reduce(reductions.Reduce):
    """Reduce the named axes, or all of them if none is named."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        if not self.x.rank:
            require_support(ctx, not self.named_axes(), "to reduce an axis of what it knows to be a scalar")


for _names, _fold, _since in (
    ("ReduceSum", scalars.add, 13),
    ("ReduceProd", scalars.multiply, 18),
    ("ReduceMin", scalars.least, 18),
    ("ReduceMax", scalars.greatest, 18),
    ("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare", None, 18),
):
    spelled(ONNX, _names, axes=Attr("axes"), fold=_fold)(Reduce)
    spelled(ONNX, _names, since=_since, fold=_fold)(Reduce)
spelled(ONNX, "ArgMax ArgMin")(reductions.ArgExtreme)
for names, limits in (("Hardmax Softmax", (0, 1)), ("LogSoftmax", (-inf, 0))):
    spelled(ONNX, names, axis=Attr("axis", 1), flattens=True, limits=limits)(reductions.Softmax)
    spelled(ONNX, names, since=13, limits=limits)(reductions.Softmax)
