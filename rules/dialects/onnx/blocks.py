"""How ONNX spells the operators of `ops.blocks`."""

from ... import ONNX, spelled
from ...ops import blocks

spelled(ONNX, "DepthToSpace")(blocks.DepthToSpace)
spelled(ONNX, "SpaceToDepth")(blocks.SpaceToDepth)
