"""`--output-format github`: workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

from collections import Counter

from ...checker import Finding
from ...checker.readable.diagnostic import in_full, one_line
from ...checker.readable.results import FATAL, Results
from ...checker.readable.spans import PIPE_WIDTH, Line, inert, plain
from ...checker.readable.summary import counted, overall
from ...checker.report import Location
from ...rules.records import NamedTuple
from ..discovery import STDIN
from ..files.checkout import Checkout
from .concise import proofs

COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
MAX_ANNOTATIONS = 10  # Of each kind in one step. The runner drops later ones without a word.
IN_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
IN_PROPERTY = IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


class Alert(NamedTuple):
    path: str
    finding: Finding


def render(results: Results) -> str:
    checkout = Checkout()
    commands = []
    log: list[Line] = []
    for severity, command in COMMANDS.items():
        alerts = _worst_first(results, severity)
        # The count of the rest takes the last place.
        room = MAX_ANNOTATIONS if len(alerts) <= MAX_ANNOTATIONS else MAX_ANNOTATIONS - 1
        commands += [_annotation(command, alert, checkout) for alert in alerts[:room]]
        if rest := alerts[room:]:
            commands.append(_count(command, rest))
            log += [one_line(checkout.name(path), checkout.rooted(finding)) for path, finding in rest]
    for file in results.files:
        path = checkout.name(file.report.path)
        log += [[(f"{path}: accepts {text}", "")] for text in file.report.accepts]
        log += proofs(path, file.report)
    return "".join([*commands, *map(_logged, log), _logged(overall(results))])


def _worst_first(results: Results, severity: str) -> list[Alert]:
    """Files that were not checked lead. Then each file has a turn, so that one model cannot hide the others."""
    turns = []
    for file in results.files:
        findings = [finding for finding in results.listed(file) if finding.severity == severity]
        turns += [(turn, Alert(file.report.path, finding)) for turn, finding in enumerate(findings)]
    turns.sort(key=lambda entry: (entry[1].finding.rule not in FATAL, entry[0]))
    return [alert for _, alert in turns]


def _annotation(command: str, alert: Alert, checkout: Checkout) -> str:
    finding = alert.finding
    place = checkout.place_to_edit(alert.path, finding) or Location(alert.path, finding.line)
    properties: dict[str, object] = {"title": f"gkcheck ({finding.rule})"}
    if place.path != STDIN:
        properties |= {"file": checkout.name(place.path), "line": place.line}
    _, *details = in_full(checkout.name(alert.path), checkout.rooted(finding), PIPE_WIDTH)
    return _command(command, properties, plain([[(finding.message, "")], *details]).rstrip())


def _count(command: str, rest: list[Alert]) -> str:
    rules = Counter(alert.finding.rule for alert in rest)
    kinds = ", ".join(f"{count:,} {rule}" for rule, count in rules.most_common())
    more = counted(len(rest), f"more {rest[0].finding.severity}")
    files = counted(len({alert.path for alert in rest}), "file")
    message = f"{more} in {files} ({kinds}): the log of this step lists them"
    return _command(command, {"title": f"gkcheck ({more})"}, inert(message))


def _command(name: str, properties: dict[str, object], message: str) -> str:
    listed = ",".join(f"{key}={inert(str(value)).translate(IN_PROPERTY)}" for key, value in properties.items() if value)
    return f"::{name} {listed}::{message.translate(IN_DATA)}\n"


def _logged(line: Line) -> str:
    """No path or name may pass for a command: `::` starts one at the head of a line, and `##[` anywhere."""
    return "gkcheck: " + plain([line]).replace("##[", "## [")
