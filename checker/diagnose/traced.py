"""Finds the constant that holds a size which should be dynamic."""

from __future__ import annotations

from ...rules.algebra.dims import Substitution
from ...rules.facts.axes import How
from ...rules.records import NamedTuple
from ..infer.trace import Obligation
from ..solver.search import Point


class Traced(NamedTuple):
    size: int
    what: str
    element: tuple[int, int] | None = None  # An input's position, and the index of the element that holds the size.


def traced_constant(obligation: Obligation, works: Point) -> Traced | None:
    """Of the operands that a requirement blames, the one that is constant where another is dynamic."""
    return _in_target(obligation, works) or _as_length(obligation)


def _in_target(obligation: Obligation, works: Point) -> Traced | None:
    """An entry of a shape operand that states the size of an output axis, other than one that is simply kept."""
    requirement, visit = obligation
    step = visit.step
    blamed = {position for position, _ in requirement.blamed}
    operands = [fact for position in sorted(blamed) if (fact := step.inputs[position]) and fact.ranked]
    dynamic = [Substitution(works)(size) for fact in operands for size in fact.shape if not isinstance(size, int)]
    candidates = []
    with visit.frame.guarding(visit.node):
        for link in (link for output in range(len(step.outputs)) for link in step.axis_map(output) or ()):
            is_static = link.how is How.KEPT and all(isinstance(source.size, int) for source in link.sources)
            if link.stated_by is None or is_static:
                continue
            operand, index = link.stated_by
            position, size = step.position_of(operand), operand.elements()[index]
            if position is not None and position in blamed and isinstance(size, int) and size > 0:
                candidates.append(Traced(size, "a constant", (position, index)))
    if not (candidates and dynamic):
        return None
    # Of several, the likeliest is the greatest that a dynamic size has where the model works.
    return max(candidates, key=lambda traced: traced.size if traced.size in dynamic else 0)


def _as_length(obligation: Obligation) -> Traced | None:
    """The blamed axis of a table of integers, such as a folded `arange`."""
    requirement, visit = obligation
    for position, axis in requirement.blamed:
        fact = visit.step.inputs[position]
        if fact and axis is not None and (span := fact.extent()) and span.is_ramp:
            size = fact.shape[axis]
            if isinstance(size, int) and size > 1:
                return Traced(size, "the length of a constant")
    return None
