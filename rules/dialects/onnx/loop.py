"""How ONNX spells the operators of `ops.loop`."""

from ... import ONNX, Input, Inputs, spelled
from ...ops import loop

spelled(ONNX, "Loop", trips=Input(0), condition=Input(1), initial=Inputs(2))(loop.Loop)
