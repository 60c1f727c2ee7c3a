"""How ONNX spells the operators of `ops.control`."""

from ... import ONNX, Inputs, spelled
from ...ops import control

spelled(ONNX, "If")(control.If)
spelled(ONNX, "Scan", since=9)(control.Scan)
spelled(ONNX, "Scan", since=8, operands=Inputs(1))(control.BatchedScan)
spelled(ONNX, "SequenceMap")(control.SequenceMap)
