"""Names that GE and MindSpore spell alike, with what each operator does to known elements."""

from ..facts import scalars
from ..facts.scalars import Fold

ARITHMETIC: dict[str, Fold] = {
    "Add": scalars.add,
    "Sub": scalars.subtract,
    "Mul": scalars.multiply,
    "Div": scalars.divide,
    "FloorDiv": scalars.floor_divide,
    "FloorMod": scalars.modulo,
    "Pow": scalars.power,
    "Maximum": scalars.greatest,
    "Minimum": scalars.least,
}
COMPARISONS: dict[str, Fold] = {
    "Equal": scalars.is_equal,
    "NotEqual": scalars.differ,
    "Less": scalars.is_less,
    "LessEqual": scalars.is_at_most,
    "Greater": scalars.is_greater,
    "GreaterEqual": scalars.is_at_least,
}
SLICE_MASKS = "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask"
