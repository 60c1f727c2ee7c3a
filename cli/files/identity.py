"""What makes a finding the same one after a re-export or an upgrade, which renumber nodes and reword messages."""

from __future__ import annotations

import re

from ...checker import Finding
from ...rules.findings import RULES
from ...rules.records import NamedTuple

NUMBER = re.compile(r"[_.]*[0-9]+")
# The rules under which a finding may have been recorded before it got its present one.
FORMER_RULES = {
    "unknown-operator": ("undefined-operator", "unchecked-operator"),
    "open-requirement": ("unknown-operand", "unchecked-operator"),
}


class Identity(NamedTuple):
    """Baselines store it, so no part of it may follow how a report is worded."""

    rule: str
    op: str
    node: str


def identify(finding: Finding) -> Identity:
    way = (*finding.scope, finding.node) if finding.node else finding.scope
    return Identity(finding.rule, finding.op or "", NUMBER.sub("", " > ".join(way)))


def is_former_rule(former: str, rule: str) -> bool:
    """Whether a finding of `rule` may be the one that was recorded under `former`."""
    if rule == "failing-branch":
        return former in RULES and RULES[former].severity == "error"
    return former in FORMER_RULES.get(rule, ())
