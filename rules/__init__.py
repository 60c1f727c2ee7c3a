"""What is true of graphs: dims, tensors, findings, and each operator's rule. These names are the plug-in API."""

from . import findings
from .algebra.conditions import Truth, all_of, any_of, at_most, choose, divides, equal, implies, less, negate
from .algebra.dims import Dim, bounds, ceil_div, maximum, minimum, product, total, unknown, untracked
from .authoring.context import Context
from .authoring.op import GE, MICROSOFT, MINDSPORE, ML, ONNX, Attr, Input, Inputs, Op, Outputs, Trait, spelled
from .facts import axes
from .facts.axes import AxisMap
from .facts.tensors import Axis, Element, Shape, Tensor, Undecided, Unranked
from .findings import Rule

__all__ = [
    "GE",
    "MICROSOFT",
    "MINDSPORE",
    "ML",
    "ONNX",
    "Attr",
    "Axis",
    "AxisMap",
    "Context",
    "Dim",
    "Element",
    "Input",
    "Inputs",
    "Op",
    "Outputs",
    "Rule",
    "Shape",
    "Tensor",
    "Trait",
    "Truth",
    "Undecided",
    "Unranked",
    "all_of",
    "any_of",
    "at_most",
    "axes",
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
    "untracked",
]
