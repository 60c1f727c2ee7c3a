"""Says why requirements stayed open: one note for each reason, at the first node that it applies to."""

from __future__ import annotations

from collections.abc import Iterator

from ...rules import Rule, findings
from ...rules.algebra.dims import BY_DATA, Kind
from ...rules.facts.tensors import UNKNOWN_RANK, UNKNOWN_VALUES
from ...rules.records import NamedTuple
from ..graph.model import Call, Model
from ..infer.lineage import UNKNOWN_OPERATOR, lineage
from ..infer.trace import Obligation, Visit
from ..report import Finding
from .describe import Describer
from .ledger import unknowns

PIN_SIZES = "pin the input sizes with --input-shape, or promise a range that is small enough to replay"
MAX_SEARCHED = 200
UNKNOWN = (UNKNOWN_RANK, UNKNOWN_VALUES)


class Reason(NamedTuple):
    """Reasons of one `kind` share a note."""

    rule: Rule
    kind: object
    text: str
    hint: str = ""


def reason_for(obligation: Obligation, model: Model) -> Reason:
    requirement, visit = obligation
    rule = findings.OPEN_REQUIREMENT
    if requirement.rule is findings.UNCHECKED_OPERATOR:
        return Reason(requirement.rule, requirement.message, requirement.message, requirement.rule.hint)
    if requirement.rule is rule and requirement.message not in UNKNOWN:
        return Reason(findings.UNCHECKED_OPERATOR, requirement.message, requirement.message)
    if unread := _unread_source(visit, model):
        text = f"what it needs depends on the constant `{unread}`, which was not read: {model.unread[unread]}"
        return Reason(rule, "unread", text, "check the model beside its data")
    if requirement.message in UNKNOWN:
        text = "the node was not checked in full: an operand's rank or value is unknown"
        return Reason(findings.UNKNOWN_OPERAND, "operand", text, findings.UNKNOWN_OPERAND.hint)
    symbols = unknowns(requirement.condition) or unknowns(visit.when)
    symbol = next((symbol for symbol in symbols if symbol.kind is not Kind.UNTRACKED), symbols[0])
    if symbol.kind is Kind.FED:
        return Reason(rule, symbol.kind, f"what it needs depends on the values of input `{symbol.name}`")
    if symbol.origin is visit.node:
        return Reason(rule, "operand", "what it needs depends on values of an operand that could not be bounded")
    origin = f" {symbol.origin.label} ({symbol.origin.call.name})" if symbol.origin else " the model's inputs"
    if symbol.kind in BY_DATA:
        return Reason(rule, Kind.DATA, f"what it needs depends on the data, through{origin}")
    return Reason(
        rule, symbol.kind, f"what it needs depends on a size that could not be followed through{origin}", PIN_SIZES
    )


def _unread_source(visit: Visit, model: Model) -> str | None:
    """A constant that was not read, among the small tensors from which the node's operands are computed."""
    pending = [visit.frame.home(name) for name in visit.node.inputs] if model.unread else []
    for frame, name in pending:
        if name in model.unread:
            return name
        made, fact = frame.producer(name), frame.facts.get(name)
        if made and fact and len(pending) < MAX_SEARCHED:
            pending += map(frame.home, made[0].inputs)
    return None


def gap_notes(gaps: list[Obligation], model: Model, describe: Describer, has_faults: bool) -> Iterator[Finding]:
    """What is open only because of a fault, or of an operator without a rule, is counted and gets no note."""
    groups: dict[tuple[Rule, object], tuple[Reason, dict[str, Obligation]]] = {}
    for gap in gaps:
        if _is_explained(gap, has_faults):
            continue
        reason = reason_for(gap, model)
        groups.setdefault(reason[:2], (reason, {}))[1].setdefault(gap.visit.node.label, gap)
    for reason, by_node in groups.values():
        first, *others = by_node
        requirement, visit = by_node[first]
        hint = reason.hint
        if requirement.rule is findings.UNCHECKED_OPERATOR and not visit.node.call.descriptors:
            hint = _suggestion(visit.node.call) or hint
        notes = () if requirement.rule in findings.UNJUDGED else (f"a run may end in: {requirement.message}",)
        finding = describe.brief(visit, reason.rule, reason.text)
        yield finding._replace(hint=hint, notes=notes, similar=tuple(others))


def _is_explained(gap: Obligation, has_faults: bool) -> bool:
    requirement, visit = gap
    if requirement.rule is findings.UNCHECKED_OPERATOR:
        return any(other.rule is findings.UNKNOWN_OPERATOR for other in visit.step.requirements)
    if requirement.rule is findings.OPEN_REQUIREMENT and requirement.message not in UNKNOWN:
        return False
    is_disputed = any(symbol.kind is Kind.DISPUTED for symbol in unknowns(gap.condition))
    return has_faults or is_disputed or bool(lineage(visit.frame, visit.node.inputs) & UNKNOWN_OPERATOR)


def _suggestion(call: Call) -> str:
    from ...rules.authoring.registry import all_spellings
    from ...rules.authoring.suggestions import did_you_mean

    return did_you_mean(call.name, {spelling.name for spelling in all_spellings(call.domain)} - {call.name})
