"""How ONNX spells the operators of `ops.stateful`."""

from ... import ONNX, spelled
from ...ops import stateful

spelled(ONNX, "LinearAttention")(stateful.LinearAttention)
spelled(ONNX, "CausalConvWithState")(stateful.CausalConvWithState)
spelled(ONNX, "TensorScatter")(stateful.TensorScatter)
