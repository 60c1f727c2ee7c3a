"""How ONNX spells the operators of `ops.feed_forward`."""

from ... import ONNX, Attr, spelled
from ...ops import feed_forward

spelled(ONNX, "GeGLU SwiGLU")(feed_forward.GatedUnit)
spelled(ONNX, "GroupedMatMul", transposed=Attr("transB"))(feed_forward.GroupedMatMul)
