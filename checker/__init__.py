"""The Python API: `check` takes a path or a model, and returns a `Report`."""

from .errors import OptionError
from .infer.inputs import Promise
from .pipeline import check
from .report import Coverage, Example, Finding, Hop, Operand, Report, SymbolInfo, TensorInfo

__all__ = [
    "Coverage",
    "Example",
    "Finding",
    "Hop",
    "Operand",
    "OptionError",
    "Promise",
    "Report",
    "SymbolInfo",
    "TensorInfo",
    "check",
]
