"""Applies `select`, `ignore` and `severity` to a file's report."""

from __future__ import annotations

from collections.abc import Sequence

from ...checker import Finding, Report
from ...checker.readable.results import FATAL, Checked, node_path
from ...rules.findings import SEVERITIES
from .settings import PerFile, Settings

# A promise asks for these itself, so `select` need not name them.
PROMISED = (
    "broken-promise",
    "undecided-promise",
    "unused-option",
    "not-fixable",
    "breaking-change",
    "undecided-change",
)


class Selection:
    """Which findings are reported for one file, given the config's tables that match it."""

    def __init__(self, settings: Settings, tables: Sequence[PerFile] = ()) -> None:
        self.settings, self.tables = settings, tables

    def apply(self, report: Report) -> Checked:
        kept = []
        ignored = 0
        for finding in report.findings:
            finding = finding._replace(severity=self.settings.severity.get(finding.rule, finding.severity))
            if self.includes(finding.rule) and not self._is_ignored_by_node(finding):
                kept.append(finding)
            elif finding.severity != "note":
                ignored += 1
        kept.sort(key=lambda finding: -SEVERITIES.index(finding.severity))
        return Checked(report._replace(findings=tuple(kept)), ignored)

    def includes(self, rule: str) -> bool:
        if rule in FATAL:
            return True
        select = self.settings.select
        if select is not None and rule not in select and rule not in PROMISED:
            return False
        return rule not in self.settings.ignore and not any(rule in table.ignore for table in self.tables)

    def _is_ignored_by_node(self, finding: Finding) -> bool:
        """A finding that stands for several nodes stays as long as one of them is not ignored."""
        patterns: list[str] = []
        for table in self.tables:
            patterns += [pattern for pattern, rules in table.ignore_nodes.items() if finding.rule in rules]
        if not patterns or finding.node is None:
            return False
        is_first_ignored = _is_named(finding.node, patterns) or _is_named(node_path(finding), patterns)
        return is_first_ignored and all(_is_named(node, patterns) for node in finding.similar)


def _is_named(node: str, patterns: list[str]) -> bool:
    from fnmatch import fnmatchcase

    return any(node == pattern or fnmatchcase(node, pattern) for pattern in patterns)
