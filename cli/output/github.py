"""`--output-format github`: workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

from ...checker import Finding
from ...checker.readable.diagnostic import in_full
from ...checker.readable.results import Results, grouped
from ...checker.readable.spans import PIPE_WIDTH, inert, plain
from ...checker.readable.summary import overall

COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
IN_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
IN_PROPERTY = IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(results: Results) -> str:
    commands = [_command(file.report.path, f) for file in results.files for f in grouped(file.report.findings)]
    # The summary starts with a path, which must not pass for a command.
    return "".join(commands) + "gkcheck: " + plain([overall(results)]).replace("##[", "## [")


def _command(path: str, finding: Finding) -> str:
    properties = {"title": f"gkcheck ({finding.rule})", "file": path, "line": finding.line}
    listed = ",".join(f"{key}={inert(str(value)).translate(IN_PROPERTY)}" for key, value in properties.items() if value)
    _, *details = in_full(path, finding, PIPE_WIDTH)
    message = plain([[(finding.message, "")], *details]).rstrip()
    return f"::{COMMANDS[finding.severity]} {listed}::{message.translate(IN_DATA)}\n"
