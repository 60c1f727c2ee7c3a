"""How ONNX spells the operators of `ops.reductions`."""

from ... import ONNX, Attr, spelled
from ...facts import scalars
from ...ops import reductions

for _names, _fold, _since in (
    ("ReduceSum", scalars.add, 13),
    ("ReduceProd", scalars.multiply, 18),
    ("ReduceMin", scalars.least, 18),
    ("ReduceMax", scalars.greatest, 18),
    ("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare", None, 18),
):
    spelled(ONNX, _names, axes=Attr("axes"), fold=_fold)(reductions.Reduce)
    spelled(ONNX, _names, since=_since, fold=_fold)(reductions.Reduce)
spelled(ONNX, "ArgMax ArgMin")(reductions.ArgExtreme)
spelled(ONNX, "Hardmax LogSoftmax Softmax", axis=Attr("axis", 1), flattens=True)(reductions.Softmax)
spelled(ONNX, "Hardmax LogSoftmax Softmax", since=13)(reductions.Softmax)
