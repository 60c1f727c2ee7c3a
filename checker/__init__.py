"""The Python API: `check` takes a path or a model, and returns a `Report`. `fix` returns a `Repair`."""

from .errors import OptionError
from .infer.inputs import Promise
from .pipeline import check
from .readable.report import Report
from .report import Coverage, Example, Finding, Hop, Largest, Limitation, Operand, Port, SymbolInfo, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .rewrite.fix.api import fix
    from .rewrite.fix.result import Change, Repair
else:

    def __getattr__(name):
        """A check does not wait for what only a repair needs."""
        from importlib import import_module

        homes = {"fix": "api", "Change": "result", "Repair": "result"}
        if name not in homes:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.rewrite.fix.{homes[name]}"), name)


__all__ = [
    "Change",
    "Coverage",
    "Example",
    "Finding",
    "Hop",
    "Largest",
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
