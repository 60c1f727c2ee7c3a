"""Checks the rule names that a user gives."""

from __future__ import annotations

from ...checker.readable.results import FATAL
from ...rules.findings import RULES, Rule
from .settings import Settings, UsageError


def find_rule(name: str, where: str = "") -> Rule:
    if name not in RULES:
        from ...rules.authoring.plugins import load_entry_points

        load_entry_points()
    if name not in RULES:
        from ...rules.authoring.suggestions import did_you_mean

        raise UsageError(f"{where}no rule is named `{name}`: {did_you_mean(name, RULES) or 'see --list-rules'}")
    return RULES[name]


def check_rule_names(settings: Settings, where: str) -> None:
    if settings.select is not None and not settings.select:
        raise UsageError(f"{where}`select` names no rule, so nothing would be reported")
    for name in settings.select or ():
        find_rule(name, where)
    silenced = [*settings.ignore, *settings.severity]
    for table in settings.per_file:
        silenced += [*table.ignore, *(name for names in table.ignore_nodes.values() for name in names)]
    for name in silenced:
        if find_rule(name, where).name in FATAL:
            raise UsageError(f"{where}`{name}` is always an error, as the file went unchecked: `exclude` it instead")
