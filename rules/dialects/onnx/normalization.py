"""How ONNX spells the operators of `ops.normalization`."""

from ... import ONNX, spelled
from ...ops import normalization

spelled(ONNX, "BatchNormalization", since=7, training_mode=None)(normalization.BatchNormalization)
spelled(ONNX, "BatchNormalization", since=14)(normalization.BatchNormalization)
spelled(ONNX, "InstanceNormalization", since=6)(normalization.InstanceNormalization)
spelled(ONNX, "GroupNormalization", since=18, per_group=True)(normalization.GroupNormalization)
spelled(ONNX, "GroupNormalization", since=21)(normalization.GroupNormalization)
spelled(ONNX, "LayerNormalization")(normalization.LayerNormalization)
spelled(ONNX, "RMSNormalization SimplifiedLayerNormalization", bias=None)(normalization.LayerNormalization)
spelled(ONNX, "LpNormalization")(normalization.LpNormalization)
spelled(ONNX, "MeanVarianceNormalization", axes=())(normalization.MeanVarianceNormalization)
spelled(ONNX, "MeanVarianceNormalization", since=9)(normalization.MeanVarianceNormalization)
spelled(ONNX, "LRN")(normalization.LocalResponseNormalization)
