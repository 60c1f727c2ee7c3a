"""Rules for the operators of ai.onnx and ai.onnx.ml, by family. Other dialects share them."""
