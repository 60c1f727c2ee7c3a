"""How ONNX spells the operators of `ops.gather`."""

from ... import ONNX, spelled
from ...ops import gather

spelled(ONNX, "Gather")(gather.Gather)
spelled(ONNX, "GatherElements")(gather.GatherElements)
spelled(ONNX, "GatherND", skips_empty=True)(gather.GatherND)
spelled(ONNX, "Scatter ScatterElements")(gather.ScatterElements)
spelled(ONNX, "ScatterND")(gather.ScatterND)
