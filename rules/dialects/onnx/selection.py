"""How ONNX spells the operators of `ops.selection`."""

from ... import ONNX, Attr, spelled
from ...ops import selection

spelled(ONNX, "TopK", k=Attr("k"))(selection.TopK)
spelled(ONNX, "TopK", since=10)(selection.TopK)
spelled(ONNX, "NonZero")(selection.NonZero)
spelled(ONNX, "Compress")(selection.Compress)
spelled(ONNX, "Unique")(selection.Unique)
spelled(ONNX, "NonMaxSuppression")(selection.NonMaxSuppression)
