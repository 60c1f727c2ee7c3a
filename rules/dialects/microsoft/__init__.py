"""Rules for the operators that onnxruntime adds, by family."""
