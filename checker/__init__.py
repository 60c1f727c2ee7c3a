"""The Python API: `check` takes a path or a model, and returns a `Report`. `fix` returns a `Repair`."""

from .errors import OptionError
from .pipeline import check
from .promise import Promise
from .readable.report import Report
from .report import Coverage, Example, Finding, Hop, Limitation, Operand, Port, SymbolInfo, TensorInfo
from .rewrite.fix.api import fix
from .rewrite.fix.result import Change, Repair

__all__ = [
    "Change",
    "Coverage",
    "Example",
    "Finding",
    "Hop",
    "Limitation",
    "Operand",
    "OptionError",
    "Port",
    "Promise",
    "Repair",
    "Report",
    "SymbolInfo",
    "TensorInfo",
    "check",
    "fix",
]
