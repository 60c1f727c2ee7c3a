"""How ONNX spells the operators of `ops.resize`."""

from ... import ONNX, Attr, spelled
from ...ops import resize

spelled(ONNX, "Upsample", since=7, roi=None, scales=Attr("scales"), sizes=None, only_grows=True)(resize.Resize)
spelled(ONNX, "Upsample", since=9, roi=None, sizes=None, only_grows=True)(resize.Resize)
spelled(ONNX, "Resize", since=10, roi=None, sizes=None)(resize.Resize)
spelled(ONNX, "Resize", since=11)(resize.Resize)
