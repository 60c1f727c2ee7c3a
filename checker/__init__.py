"""The Python API: `check` takes a path or a model, and returns a `Report`. `fix` returns a `Repair`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .errors import OptionError
    from .infer.inputs import Promise
    from .pipeline import check
    from .readable.full import Report
    from .report import Coverage, Example, Finding, Hop, Largest, Limitation, Operand, Port, SymbolInfo, TensorInfo
    from .rewrite.fix.api import fix
    from .rewrite.fix.result import Change, Repair
else:
    # Each name is loaded when it is asked for, so that `--help` waits for no check, and a check for no repair.
    _HOMES = {
        "OptionError": "errors",
        "Promise": "infer.inputs",
        "check": "pipeline",
        "Report": "readable.full",
        "fix": "rewrite.fix.api",
        "Change": "rewrite.fix.result",
        "Repair": "rewrite.fix.result",
    }

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = __import__(f"{__name__}.{_HOMES.get(name, 'report')}", fromlist=[name])
        return globals().setdefault(name, getattr(home, name))

    def __dir__():
        return __all__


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
