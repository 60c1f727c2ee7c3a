"""Turns what propagation found at a node into findings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...rules import ML, ONNX, Rule, findings
from ...rules.dialects.onnx.schemas import newest_opset
from ...rules.findings import Requirement
from ..graph.model import Call, Fault
from ..infer.frames import Frame
from ..infer.inputs import Inputs
from ..infer.trace import Obligation, Visit
from ..report import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..infer.layouts import Formats

# Nobody reads past this many, and tracing is most of a finding's cost.
MAX_TRACED = 2000


def fault_finding(fault: Fault) -> Finding:
    rule, message, node, scope, hint = fault
    finding = Finding(rule.name, rule.severity, message, scope=scope, hint=hint or rule.hint)
    return finding._replace(node=node.label, op=node.call.name, line=node.line) if node else finding


class Describer:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.traced = 0
        self._formats: dict[Frame, Formats] = {}

    def formats(self, frame: Frame) -> Formats:
        """Worked out only on demand: most checks that pass never ask."""
        if frame not in self._formats:
            from ..infer.layouts import Formats

            outer = self.formats(frame.parent) if frame.parent else None
            self._formats[frame] = Formats(frame, self.inputs, outer)
        return self._formats[frame]

    def format_of(self, frame: Frame, name: str) -> str:
        fact = frame.facts.get(name)
        return self.formats(frame).of.get(name) or (fact.format if fact else "ND")

    def brief(self, visit: Visit, rule: Rule, message: str, hint: str = "") -> Finding:
        return fault_finding(Fault(rule, message, visit.node, visit.scope, hint))

    def finding(self, visit: Visit, requirement: Requirement, element: tuple[int, int] | None = None) -> Finding:
        """A finding with its operands, their origins and the exporter's source line.

        `element` is an input's position and the index of one of its elements, to be traced in place of its shape.
        """
        from .blame import operands, source_line

        finding = self.brief(visit, requirement.rule, requirement.message, requirement.hint)
        self.traced += 1
        if self.traced > MAX_TRACED:
            return finding
        traced = operands(visit, requirement.blamed, self.format_of, self.inputs.dialect, element)
        return finding._replace(operands=traced, source=source_line(visit.node, self.inputs.dialect))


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
