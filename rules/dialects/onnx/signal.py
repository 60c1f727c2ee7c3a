"""How ONNX spells the operators of `ops.signal`."""

from ... import ONNX, Attr, spelled
from ...ops import signal

spelled(ONNX, "STFT")(signal.ShortTimeFourier)
spelled(ONNX, "DFT", axis=Attr("axis", 1), axis_input=None)(signal.Fourier)
spelled(ONNX, "DFT", since=20)(signal.Fourier)
spelled(ONNX, "BlackmanWindow HammingWindow HannWindow")(signal.CosineWindow)
spelled(ONNX, "MelWeightMatrix")(signal.MelWeightMatrix)
