"""How ONNX spells the operators of `ops.slicing`."""

from ... import ONNX, Attr, spelled
from ...ops import slicing

spelled(ONNX, "Slice", starts=Attr("starts"), ends=Attr("ends"), axes=Attr("axes"), steps=None)(slicing.Slice)
spelled(ONNX, "Slice", since=10)(slicing.Slice)
spelled(ONNX, "Split", since=2, sizes=Attr("split"))(slicing.Split)
spelled(ONNX, "Split", since=13)(slicing.Split)
spelled(ONNX, "Split", since=18, last_may_be_short=True)(slicing.Split)
spelled(ONNX, "Concat", since=4, skips_empty=True)(slicing.Concat)
spelled(ONNX, "Pad", since=2, pads=Attr("pads"), constant=None, axes=None)(slicing.Pad)
spelled(ONNX, "Pad", since=11)(slicing.Pad)
