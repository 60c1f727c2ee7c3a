"""How ONNX spells the operators of `ops.attention`."""

from ... import ONNX, spelled
from ...ops import attention

spelled(ONNX, "Attention", since=23)(attention.Attention)
spelled("ai.onnx.preview", "FlexAttention")(attention.FlexAttention)
spelled(ONNX, "RotaryEmbedding", since=23)(attention.RotaryEmbedding)
