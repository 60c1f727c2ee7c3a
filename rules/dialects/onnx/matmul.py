"""How ONNX spells the operators of `ops.matmul`."""

from ... import ONNX, Attr, spelled
from ...ops import matmul

spelled(ONNX, "MatMul")(matmul.MatMul)
spelled(ONNX, "Gemm", since=7, transpose_a=Attr("transA"), transpose_b=Attr("transB"))(matmul.Gemm)
spelled(ONNX, "Gemm", since=29, transpose_a=Attr("transA"), transpose_b=Attr("transB"), is_batched=True)(matmul.Gemm)
spelled(ONNX, "Det")(matmul.Determinant)
