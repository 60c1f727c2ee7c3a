"""Findings that need no solver: faults, unchecked nodes, undecided promises and stale declarations."""

from __future__ import annotations

from collections.abc import Iterator

from ...rules import ML, ONNX, Rule, Tensor, all_of, equal, findings
from ...rules.algebra.conditions import Truth
from ...rules.algebra.notation import shape_text
from ...rules.authoring.context import UNKNOWN_OPERAND
from ...rules.authoring.schema import newest_opset
from ...rules.facts.tensors import Optional
from ...rules.findings import AT_LOAD, SIGNATURE, Requirement
from ..graph.model import Call, Declared, Fault
from ..infer.frames import BLIND, NO_RULE, Frame
from ..infer.inputs import Sizes
from ..infer.trace import Place, Stated, Survey, is_by_size
from ..report import Coverage, Finding
from .as_declared import AsDeclared
from .describe import Describer, fault_finding


def is_for_solver(stated: Stated) -> bool:
    """Whether it is a fault in a branch that only some input sizes take."""
    rule, when = stated.requirement.rule, stated.place.when
    return when is not True and is_by_size(when) and rule.severity == "error" and rule not in AT_LOAD


def faults(survey: Survey, describe: Describer, as_declared: AsDeclared | None) -> Iterator[Finding]:
    seen = set()
    for stated in survey.refuted:
        requirement, place = stated
        node, rule = place.node, requirement.rule
        # One node in a loop fails once, though its message changes with each iteration.
        key = (node, place.scope, rule, requirement.blamed if place.scope else requirement.message)
        if key in seen or is_for_solver(stated):
            continue
        seen.add(key)
        finding = describe.finding(place, requirement)
        if (
            rule in SIGNATURE
            and node.call.domain in (ONNX, ML)
            and node.call.opset > (newest_opset(node.call.domain) or 0)
        ):
            finding = finding._replace(severity="warning", notes=("the opset is too new to be sure of this",))
        elif rule.severity == "error" and rule not in AT_LOAD and place.when is not True:
            if not (_is_entered_by_data(place) and (as_declared is None or node in as_declared.failing_nodes)):
                branch = findings.FAILING_BRANCH
                finding = finding._replace(rule=branch.name, severity=branch.severity, hint=branch.hint)
            finding = finding._replace(notes=("it fails whenever this subgraph runs, which depends on the data",))
        yield finding


def _is_entered_by_data(place: Place) -> bool:
    """Whether the values of an input decide if the node runs. Otherwise its branch may be dead, for all we know."""
    frame, pending = place.frame, []
    while frame.parent is not None and frame.caller is not None:
        if frame.caller.call.bodies:
            pending += [frame.parent.home(name) for name in frame.caller.inputs[:2] if name]
        frame = frame.parent
    seen = set(pending)
    while pending:
        frame, name = pending.pop()
        if frame.parent is None and name in frame.graph.inputs:
            return True
        node, step = frame.producers.get(name, (None, None))
        if (
            node
            and step
            and not any(output.values for output in step.outputs)
            and node.call.name not in ("Shape", "Size")
        ):
            sources = {frame.home(name) for name in node.inputs if name} - seen
            seen |= sources
            pending += sources
    return False


def promises(
    sizes: Sizes, doubts: dict[str, str], coverage: Coverage, found: list[Finding]
) -> tuple[tuple[str, ...], list[Finding]]:
    """The promises of a model without errors: all proved, or else a finding for each that is in doubt."""
    if coverage.unchecked:
        doubts = dict.fromkeys(sizes.promises, f"{coverage.unchecked} of the nodes went unchecked") | doubts
    elif any(finding.rule == findings.FAILING_BRANCH.name for finding in found):
        doubts = dict.fromkeys(sizes.promises, "a branch fails, and the data decides whether it is taken") | doubts
    texts = {name: promise.text(name) for name, promise in sizes.promises.items()}
    messages = [f"could not decide {texts[name]}: {why}" for name, why in doubts.items()]
    undecided = [fault_finding(Fault(findings.UNDECIDED_PROMISE, message)) for message in messages]
    return () if undecided else tuple(texts.values()), undecided


def gaps(survey: Survey, describe: Describer) -> Iterator[Finding]:
    """A note for each reason why nodes went unchecked. An unknown operand is a reason only if nothing explains it."""
    reasons: dict[tuple[Rule, str], dict[str, Place]] = {}
    is_explained = (
        survey.refuted
        or any(frame.graph.unresolved for frame in survey.frames)
        or any(place.step.coverage == NO_RULE for place in survey.gaps)
    )
    for place in survey.gaps:
        call, step = place.node.call, place.step
        if step.coverage == NO_RULE:
            reason = findings.UNCHECKED_OPERATOR, f"{call.name} ({call.domain}) has no rule"
        elif step.doubt not in ("", UNKNOWN_OPERAND):
            reason = findings.UNCHECKED_OPERATOR, step.doubt
        elif step.coverage == BLIND and not is_explained:
            reason = findings.UNKNOWN_OPERAND, UNKNOWN_OPERAND
        else:
            continue
        reasons.setdefault(reason, {}).setdefault(place.node.label, place)
    for (rule, message), places in reasons.items():
        first, *others = places
        place = places[first]
        hint = (
            _suggestion(place.node.call) if place.step.coverage == NO_RULE and not place.node.call.descriptors else ""
        )
        finding = describe.brief(place, rule, message, hint)._replace(similar=tuple(others))
        yield finding._replace(hint="") if message == place.step.doubt != UNKNOWN_OPERAND else finding


def _suggestion(call: Call) -> str:
    from ...rules.authoring.registry import all_spellings
    from ...rules.authoring.suggestions import did_you_mean

    return did_you_mean(call.name, {spelling.name for spelling in all_spellings(call.domain)} - {call.name})


def claims(survey: Survey, sizes: Sizes, dialect: str) -> Iterator[Stated]:
    """What the file's own declarations require of the inferred facts. Only the main graph's shapes are held to."""
    for frame, scope in survey.frames.items():
        verdicts: dict[tuple[int, Tensor], Truth] = {}
        for name, declared in frame.graph.declared.items():
            fact = frame.facts.get(name)
            if fact is None:
                continue
            if declared.dtype and fact.dtype and declared.dtype != fact.dtype and _differ(declared.dtype, fact):
                template, arguments = "`{}` is declared as {}, but is {}", (name, declared.dtype, fact.dtype)
                yield from _claim(frame, scope, name, Requirement(False, findings.DECLARED_DTYPE, template, arguments))
            elif frame.parent is None and declared.dims is not None and fact.ranked:
                key = id(declared), fact
                if key not in verdicts:
                    is_scalar = dialect == "mindspore" and {declared.dims, fact.shape} <= {(), (1,)}
                    verdicts[key] = is_scalar or _agreement(declared, fact, sizes)
                if verdicts[key] is not True:
                    arguments = name, shape_text(declared.dims), shape_text(fact.shape)
                    requirement = Requirement(
                        verdicts[key], findings.STALE_SHAPE, "`{}` is declared as {}, but is {}", arguments
                    )
                    yield from _claim(frame, scope, name, requirement)


def _differ(declared: str, fact: Tensor) -> bool:
    """A plain value may stand where an optional one is declared."""
    return declared != f"optional({fact.dtype})" and not (isinstance(fact, Optional) and fact.element.dtype == declared)


def _claim(frame: Frame, scope: tuple[str, ...], name: str, requirement: Requirement) -> Iterator[Stated]:
    if name in frame.producers:
        node, step = frame.producers[name]
        # A runtime turns a Constant into an initializer, whatever shape is declared for it.
        is_stored = not node.inputs and requirement.rule is findings.STALE_SHAPE
        if not is_stored and all(stated.condition is not False for stated in step.requirements):
            yield Stated(requirement, Place(node, step, frame, scope))


def _agreement(declared: Declared, fact: Tensor, sizes: Sizes) -> Truth:
    """A declared size has to hold. A name is often a loose label, and counts only if it never can."""
    assert declared.dims is not None
    if len(declared.dims) != fact.rank:
        return False
    parts = []
    for stated, size in zip(declared.dims, fact.shape):
        if isinstance(stated, int):
            parts.append(same if is_by_size(same := equal(stated, size)) else True)
        elif stated and (meant := sizes.dim(stated)) is not None and not isinstance(meant, int):
            parts.append(equal(meant, size) is not False or isinstance(size, int))
    return all_of(*parts)
