"""How ONNX spells the operators of `ops.creation`."""

from ... import ONNX, Attr, spelled
from ...ops import creation

spelled(ONNX, "Constant", value=Attr("value"), sparse_value=Attr("sparse_value"))(creation.Constant)
spelled(ONNX, "ConstantOfShape", value=Attr("value"))(creation.ConstantOfShape)
spelled(ONNX, "Shape")(creation.ShapeOf)
spelled(ONNX, "Size")(creation.Size)
spelled(ONNX, "Range")(creation.Range)
