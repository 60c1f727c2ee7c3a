"""What is true of graphs: dims, tensors, findings, and each operator's rule. These names are the plug-in API."""

from . import findings
from .conditions import Truth, all_of, any_of, at_most, choose, divides, equal, implies, less, negate
from .context import Context
from .dims import Dim, bounds, ceil_div, maximum, minimum, product, total, unknown
from .findings import Rule
from .op import GE, MICROSOFT, MINDSPORE, ML, ONNX, Attr, Input, Inputs, Op, Outputs, spelled
from .tensor import Axis, Shape, Tensor, Unknown, Unranked

__all__ = [
    "GE",
    "MICROSOFT",
    "MINDSPORE",
    "ML",
    "ONNX",
    "Attr",
    "Axis",
    "Context",
    "Dim",
    "Input",
    "Inputs",
    "Op",
    "Outputs",
    "Rule",
    "Shape",
    "Tensor",
    "Truth",
    "Unknown",
    "Unranked",
    "all_of",
    "any_of",
    "at_most",
    "bounds",
    "ceil_div",
    "choose",
    "divides",
    "equal",
    "findings",
    "implies",
    "less",
    "maximum",
    "minimum",
    "negate",
    "product",
    "spelled",
    "total",
    "unknown",
]
