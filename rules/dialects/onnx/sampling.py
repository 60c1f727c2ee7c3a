"""How ONNX spells the operators of `ops.sampling`."""

from ... import ONNX, spelled
from ...ops import sampling

spelled(ONNX, "GridSample", modes="bilinear nearest bicubic", is_planar=True)(sampling.GridSample)
spelled(ONNX, "GridSample", since=20)(sampling.GridSample)
spelled(ONNX, "AffineGrid")(sampling.AffineGrid)
spelled(ONNX, "RoiAlign")(sampling.RoiAlign)
spelled(ONNX, "MaxRoiPool")(sampling.MaxRoiPool)
spelled(ONNX, "CenterCropPad")(sampling.CenterCropPad)
spelled(ONNX, "ImageDecoder")(sampling.ImageDecoder)
