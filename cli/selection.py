"""Applies `select`, `ignore` and `severity` to a report."""

from __future__ import annotations

from ..checker import Finding, Report
from ..rules.findings import SEVERITIES
from .config.settings import PerFile, Settings
from .results import FATAL, Checked, node_path

# A promise asks for these itself, so `select` need not name them.
PROMISED = ("broken-promise", "undecided-promise", "unused-option")


def selected(report: Report, tables: list[PerFile], settings: Settings) -> Checked:
    kept, ignored = [], 0
    for finding in report.findings:
        finding = finding._replace(severity=settings.severity.get(finding.rule, finding.severity))
        if finding.rule in FATAL or _is_wanted(finding, tables, settings):
            kept.append(finding)
        else:
            ignored += finding.severity != "note"
    kept.sort(key=lambda finding: -SEVERITIES.index(finding.severity))
    return Checked(report._replace(findings=tuple(kept)), ignored)


def _is_wanted(finding: Finding, tables: list[PerFile], settings: Settings) -> bool:
    rule = finding.rule
    if settings.select is not None and rule not in settings.select and rule not in PROMISED:
        return False
    if rule in settings.ignore or any(rule in table.ignore for table in tables):
        return False
    patterns = [pattern for table in tables for pattern, rules in table.ignore_nodes.items() if rule in rules]
    if not patterns or finding.node is None:
        return True
    from .files.patterns import matches_node

    # A finding that stands for several nodes stays as long as one of them is not ignored.
    spellings = [(finding.node, node_path(finding)), *((name,) for name in finding.similar)]
    return not all(any(matches_node(name, pattern) for name in names for pattern in patterns) for names in spellings)
