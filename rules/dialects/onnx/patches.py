"""How ONNX spells the operators of `ops.patches`."""

from ... import ONNX, Input, spelled
from ...ops import patches

spelled(ONNX, "DeformConv", offsets=Input(2), bias=Input(3), mask=Input(4))(patches.DeformConv)
spelled(ONNX, "MaxUnpool", has_strict_pads=True)(patches.MaxUnpool)
spelled(ONNX, "Col2Im")(patches.Col2Im)
