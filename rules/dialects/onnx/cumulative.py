"""How ONNX spells the operators of `ops.cumulative`."""

from ... import ONNX, spelled
from ...facts import scalars
from ...ops import cumulative

spelled(ONNX, "CumSum", fold=scalars.add)(cumulative.Cumulative)
spelled(ONNX, "CumProd", fold=scalars.multiply)(cumulative.Cumulative)
spelled(ONNX, "LogCumSumExp", axis_input=None)(cumulative.Cumulative)
spelled(ONNX, "Trilu")(cumulative.Trilu)
