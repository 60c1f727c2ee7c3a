"""The Python API: `check` takes a path or a model, and returns a `Report`."""

from .errors import OptionError
from .pipeline import check
from .promise import Promise
from .readable.report import Report
from .report import Coverage, Example, Finding, Hop, Limitation, Operand, Port, SymbolInfo, TensorInfo

__all__ = [
    "Coverage",
    "Example",
    "Finding",
    "Hop",
    "Limitation",
    "Operand",
    "OptionError",
    "Port",
    "Promise",
    "Report",
    "SymbolInfo",
    "TensorInfo",
    "check",
]
