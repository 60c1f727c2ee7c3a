"""How ONNX spells the operators of `ops.quantization`."""

from ... import ONNX, spelled
from ...ops import quantization
from ...ops.quantization import REQUANTIZED, ZERO_POINTS, positions

spelled(ONNX, "QuantizeLinear", since=10)(quantization.QuantizeLinear)
spelled(ONNX, "DequantizeLinear", since=10)(quantization.DequantizeLinear)
spelled(ONNX, "DynamicQuantizeLinear")(quantization.DynamicQuantizeLinear)
spelled(ONNX, "DequantizePacked")(quantization.DequantizePacked)
spelled(ONNX, "ConvInteger", bias=None, **positions(**ZERO_POINTS))(quantization.QuantizedConv)
spelled(ONNX, "QLinearConv", **positions(weights=3, bias=8, **REQUANTIZED))(quantization.QuantizedConv)
spelled(ONNX, "MatMulInteger", **positions(**ZERO_POINTS))(quantization.QuantizedMatMul)
spelled(ONNX, "QLinearMatMul", **positions(b=3, **REQUANTIZED))(quantization.QuantizedMatMul)
