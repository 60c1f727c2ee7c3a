"""Makes a repaired copy of an ONNX model."""
