"""ai.onnx and ai.onnx.ml."""
