"""How ONNX spells the operators of `ops.einsum`."""

from ... import ONNX, spelled
from ...ops import einsum

spelled(ONNX, "Einsum")(einsum.Einsum)
