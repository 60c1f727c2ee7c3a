"""ONNX, in its binary and text forms."""
