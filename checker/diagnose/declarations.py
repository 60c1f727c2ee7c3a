"""Holds the inferred facts against the types that the file declares."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ...rules import Tensor, Trait, Truth, all_of, equal, findings, negate
from ...rules.algebra.conditions import is_by_size
from ...rules.algebra.notation import shape_text
from ...rules.facts.axes import How
from ...rules.facts.tensors import Optional
from ...rules.findings import Requirement
from ..graph.model import Declared, is_placeholder
from ..infer.frames import Frame
from ..infer.inputs import Inputs
from ..infer.trace import Obligation, Trace, Visit
from ..report import Finding
from .describe import Describer


def claims_of(trace: Trace, inputs: Inputs) -> Iterator[Obligation]:
    """What the file's own declarations require of the inferred facts. Only the main graph's shapes are held to."""
    for frame, scope in trace.frames.items():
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
                    is_scalar = inputs.dialect.conflates_scalars and {declared.dims, fact.shape} <= {(), (1,)}
                    verdicts[key] = is_scalar or _agreement(declared, fact, inputs)
                if verdicts[key] is not True:
                    arguments = name, shape_text(declared.dims), shape_text(fact.shape)
                    rule = findings.LOOSE_SHAPE if _is_loose(frame, name, declared, fact) else findings.STALE_SHAPE
                    requirement = Requirement(verdicts[key], rule, "`{}` is declared as {}, but is {}", arguments)
                    yield from _claim(frame, scope, name, requirement)


def _is_loose(frame: Frame, name: str, declared: Declared, fact: Tensor) -> bool:
    """Whether it is an inner value whose declaration is wrong only on axes that a reduction has left at 1."""
    if name in frame.graph.outputs or declared.dims is None or len(declared.dims) != fact.rank:
        return False
    from ..infer.origins import axis_origin

    wrong = [axis for axis, size in enumerate(declared.dims) if isinstance(size, int) and size != fact.shape[axis]]
    makers = [axis_origin(frame, name, axis).made if fact.shape[axis] == 1 else None for axis in wrong]
    return bool(wrong) and all(made and made[1].op and Trait.REDUCTION in made[1].op.traits for made in makers)


def _differ(declared: str, fact: Tensor) -> bool:
    """A plain value may stand where an optional one is declared."""
    return declared != f"optional({fact.dtype})" and not (isinstance(fact, Optional) and fact.element.dtype == declared)


def _claim(frame: Frame, scope: tuple[str, ...], name: str, requirement: Requirement) -> Iterator[Obligation]:
    if made := frame.producer(name):
        node, step = made
        # A runtime turns a Constant into an initializer, whatever is declared for it.
        if frame.is_constant(name) and step.op and Trait.RANDOM not in step.op.traits:
            if requirement.rule is findings.STALE_SHAPE:
                return
            requirement = requirement._replace(rule=findings.SPEC_VIOLATION)
        if all(own.condition is not False for own in step.requirements):
            yield Obligation(requirement, Visit(node, step, frame, scope))


def _agreement(declared: Declared, fact: Tensor, inputs: Inputs) -> Truth:
    """A declared size has to hold. A name is often a loose label, and counts only if it never can."""
    assert declared.dims is not None
    if len(declared.dims) != fact.rank:
        return False
    parts = []
    for stated, size in zip(declared.dims, fact.shape):
        if isinstance(stated, int):
            parts.append(same if is_by_size(same := equal(stated, size)) else True)
        elif stated and (meant := inputs.dim(stated)) is not None and not isinstance(meant, int):
            parts.append(equal(meant, size) is not False or isinstance(size, int))
    return all_of(*parts)


def constant_outputs(trace: Trace, inputs: Inputs) -> Iterator[Obligation]:
    """The outputs with an axis that someone named as dynamic, and whose size a constant in the graph spells out."""
    top = trace.top
    for name in top.graph.outputs:
        dims, fact = top.graph.declared.get(name, Declared()).dims, top.facts.get(name)
        for axis, label in enumerate(dims if dims and fact and fact.ranked and fact.rank == len(dims) else ()):
            size = fact.shape[axis] if fact else None
            if not (isinstance(label, str) and isinstance(size, int) and size > 1) or _is_generated(label):
                continue
            if visit := _spelling_visit(top, name, axis):
                template = "axis {} of output `{}` is declared as `{}`, but is always {}"
                yield Obligation(
                    Requirement(False, findings.CONSTANT_OUTPUT, template, (axis, name, label, size)), visit
                )


def _is_generated(label: str) -> bool:
    """Exporters make such names up for the sizes that their own inference could not tell."""
    return is_placeholder(label) or any(map(str.isdigit, label))


def _spelling_visit(frame: Frame, name: str, axis: int) -> Visit | None:
    """The node that makes this axis to the size of a stored number, if all nodes since then merely keep it."""
    from ..infer.origins import axis_origin

    origin = axis_origin(frame, name, axis)
    if origin.made is None or origin.link is None or origin.link.how is not How.NEW or not origin.is_spelled_out:
        return None
    op = origin.made[1].op
    return Visit(*origin.made, origin.frame) if op and Trait.REGROUPING not in op.traits else None


def stale_claims(claims: list[Obligation], is_possible: Callable[[Truth], bool]) -> list[Obligation]:
    """The declared shapes that are wrong at some size at which the model runs."""
    is_stale = {condition: is_possible(negate(condition)) for condition in dict.fromkeys(c.condition for c in claims)}
    return [claim for claim in claims if is_stale[claim.condition]]


def claim_findings(broken: list[Obligation], describe: Describer) -> list[Finding]:
    """One edit leaves every later declaration stale, so the first of each kind stands for the rest."""
    found = []
    for rule in (findings.DECLARED_DTYPE, findings.SPEC_VIOLATION, findings.STALE_SHAPE, findings.LOOSE_SHAPE):
        if group := [claim for claim in broken if claim.requirement.rule is rule]:
            order = {node: index for index, node in enumerate(group[0].visit.frame.graph.nodes)}
            first, *others = sorted(group, key=lambda claim: order.get(claim.visit.node, len(order)))
            finding = describe.finding(first.visit, first.requirement)
            found.append(finding._replace(similar=tuple(claim.visit.node.label for claim in others)))
    return found
