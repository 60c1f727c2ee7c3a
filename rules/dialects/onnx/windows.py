"""How ONNX spells the operators of `ops.windows`."""

from ... import ONNX, spelled
from ...ops import windows

spelled(ONNX, "Conv", has_strict_pads=True)(windows.Conv)
spelled(ONNX, "ConvTranspose", has_strict_pads=True)(windows.ConvTranspose)
spelled(ONNX, "AveragePool LpPool MaxPool", has_strict_pads=True, tolerates_overhang=True)(windows.Pool)
spelled(ONNX, "GlobalAveragePool GlobalLpPool GlobalMaxPool")(windows.GlobalPool)
