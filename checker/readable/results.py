"""What a run found, as every output format takes it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...rules.findings import SEVERITIES, Severity
from ...rules.records import NamedTuple
from ..report import Finding, Record

# The file was not checked as asked, so these give exit code 2 and nothing silences them.
FATAL = ("unreadable", "invalid-option", "internal-error")


class Checked(NamedTuple):
    """A file's report, less the findings that were ignored or are in the baseline."""

    report: Record
    ignored: int = 0
    baselined: int = 0

    @property
    def fatal(self) -> list[Finding]:
        return [finding for finding in self.report.findings if finding.rule in FATAL]

    @property
    def was_read(self) -> bool:
        return any(self.report.coverage) or not self.fatal


class Results(NamedTuple):
    files: Sequence[Checked]
    fail_on: Severity = "warning"
    with_shapes: bool = False
    passed_over: int = 0

    def is_failing(self, finding: Finding) -> bool:
        return SEVERITIES.index(finding.severity) >= SEVERITIES.index(self.fail_on)

    def passes(self, file: Checked) -> bool:
        return not any(map(self.is_failing, file.report.findings))

    def is_contract(self, finding: Finding) -> bool:
        """Whether it only states which sizes work, and so belongs under "accepts"."""
        return finding.rule == "size-contract" and finding.severity == "note" and not self.is_failing(finding)

    def listed(self, file: Checked) -> list[Finding]:
        """The findings to show a person, with each repeated fault once."""
        return grouped(finding for finding in file.report.findings if not self.is_contract(finding))

    @property
    def exit_code(self) -> int:
        return 2 if any(file.fatal for file in self.files) else int(not all(map(self.passes, self.files)))


def grouped(findings: Iterable[Finding]) -> list[Finding]:
    groups: dict[tuple[str, str, str | None, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.rule, finding.severity, finding.op, finding.message), []).append(finding)
    return [
        first._replace(
            similar=(*first.similar, *(name for other in others for name in (other.node or "", *other.similar)))
        )
        for first, *others in groups.values()
    ]


def node_path(finding: Finding) -> str:
    """The node, after the way into its subgraph or function."""
    return " > ".join((*finding.scope, finding.node) if finding.node else finding.scope)
