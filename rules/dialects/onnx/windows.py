"""How ONNX spells the operators of `ops.windows`."""

from ... import ONNX, spelled
from ...ops import windows

spelled(ONNX, "Conv", has_onnx_padding=True)(windows.Conv)
spelled(ONNX, "ConvTranspose", has_onnx_padding=True)(windows.ConvTranspose)
spelled(ONNX, "AveragePool LpPool MaxPool", has_onnx_padding=True)(windows.Pool)
spelled(ONNX, "GlobalAveragePool GlobalLpPool GlobalMaxPool")(windows.GlobalPool)
