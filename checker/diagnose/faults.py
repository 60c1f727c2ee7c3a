"""Findings for the requirements that are refuted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...rules import ML, ONNX, findings
from ...rules.dialects.onnx.schemas import newest_opset
from ..graph.model import Call
from ..infer.trace import Obligation
from ..report import Finding
from .describe import Describer


def fault_findings(refuted: Iterable[Obligation], describe: Describer) -> Iterator[Finding]:
    for requirement, visit in _distinct(refuted):
        finding = describe.finding(visit, requirement)
        if requirement.rule in findings.SIGNATURE and _is_too_new(visit.node.call):
            finding = finding._replace(severity="warning", notes=("the opset is too new to be sure of this",))
        yield finding


def branch_findings(failing: Iterable[Obligation], describe: Describer) -> Iterator[Finding]:
    rule = findings.FAILING_BRANCH
    for requirement, visit in _distinct(failing):
        notes = ("it fails whenever this subgraph runs, which depends on the data",)
        finding = describe.finding(visit, requirement)
        yield finding._replace(rule=rule.name, severity=rule.severity, hint=rule.hint, notes=notes)


def _distinct(obligations: Iterable[Obligation]) -> Iterable[Obligation]:
    """One node in a loop fails once, though its message changes with each iteration."""
    first: dict[object, Obligation] = {}
    for obligation in obligations:
        requirement, visit = obligation
        detail = requirement.blamed if visit.scope else requirement.message
        first.setdefault((visit.node, visit.scope, requirement.rule, detail), obligation)
    return first.values()


def _is_too_new(call: Call) -> bool:
    return call.domain in (ONNX, ML) and call.opset > (newest_opset(call.domain) or 0)
