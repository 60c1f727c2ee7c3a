"""How ONNX spells the operators of `ops.indexing`."""

from ... import ONNX, spelled
from ...ops import indexing

spelled(ONNX, "OneHot")(indexing.OneHot)
spelled(ONNX, "ReverseSequence")(indexing.ReverseSequence)
