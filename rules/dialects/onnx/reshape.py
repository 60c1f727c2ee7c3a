"""How ONNX spells the operators of `ops.reshape`."""

from ... import ONNX, Attr, spelled
from ...ops import reshape

spelled(ONNX, "Reshape", target=Attr("shape"))(reshape.Reshape)
spelled(ONNX, "Reshape", since=5)(reshape.Reshape)
spelled(ONNX, "Flatten")(reshape.Flatten)
