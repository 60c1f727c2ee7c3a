"""How ONNX spells the operators of `ops.views`."""

from ... import ONNX, Attr, Input, spelled
from ...ops import views

spelled(ONNX, "Identity")(views.Identity)
spelled(ONNX, "Squeeze", axes=Attr("axes"), axes_input=None)(views.Squeeze)
spelled(ONNX, "Squeeze", since=13, axes=Input(1))(views.Squeeze)
spelled(ONNX, "Unsqueeze", axes=Attr("axes"), axes_input=None)(views.Unsqueeze)
spelled(ONNX, "Unsqueeze", since=13, axes=Input(1))(views.Unsqueeze)
spelled(ONNX, "Transpose")(views.Transpose)
spelled(ONNX, "Expand")(views.Expand)
spelled(ONNX, "Tile", since=6)(views.Tile)
