"""How ONNX differs from the other dialects."""

from __future__ import annotations

from .. import Dialect

STACK_FRAME = r'File "([^"\n]+)", line (\d+)|^(\S[^\n(]*\.py)\((\d+)\)'


class OnnxDialect(Dialect):
    name = "onnx"
    format_policy = "labels"
    specifies_order = True

    def source_line(self, notes: str) -> str | None:
        """The innermost line of the exporter's stack trace that is not PyTorch's own."""
        import re

        matches = re.findall(STACK_FRAME, notes, re.MULTILINE)
        # Python prints the innermost frame last, and TorchScript first.
        frames = [(a, b) for a, b, _, _ in reversed(matches) if a] or [(c, d) for _, _, c, d in matches]
        own = [frame for frame in frames if not re.search(r"(^|[/\\])torch[/\\]", frame[0])]
        return next((f"{file}:{line}" for file, line in own or frames), None)


DIALECT = OnnxDialect()
