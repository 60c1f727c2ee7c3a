"""After a fault, keeps what is still certain of a node's outputs, so that later faults show and echoes do not."""

from __future__ import annotations

from ...rules import Tensor, bounds
from ...rules.algebra.dims import disputed
from ...rules.facts.axes import How, Link
from ...rules.findings import AT_LOAD, Requirement
from .frames import Step

Blame = set[tuple[int | None, int | None]]  # Input positions, each with an axis or with None for the whole operand.


def recover(step: Step) -> tuple[list[Requirement], tuple[Tensor, ...]]:
    """The node's first fault of shape, without the others that it brings about, and outputs without its sizes."""
    about_shapes = [r for r in step.requirements if r.rule.severity == "error" and r.rule not in AT_LOAD]
    faults = [requirement for requirement in about_shapes if requirement.condition is False]
    if not faults:
        return list(step.requirements), step.outputs
    kept = [r for r in step.requirements if r is faults[0] or r not in about_shapes]
    blame: Blame = {pair for requirement in about_shapes for pair in requirement.blamed}
    # One operand that is wrong on several axes has them in the wrong order, so none of its sizes can be trusted.
    is_scrambled = len({frozenset(fault.matched) for fault in faults if fault.matched}) > 1
    return kept, tuple(_undisputed(step, output, blame, is_scrambled) for output in range(len(step.outputs)))


def _undisputed(step: Step, output: int, blame: Blame, is_scrambled: bool) -> Tensor:
    fact = step.outputs[output]
    if not fact.ranked:
        return fact
    links = None if is_scrambled else step.axis_map(output)
    if links is None:
        return fact.with_shape([disputed() for _ in fact.shape])
    return fact.with_shape(
        disputed() if _is_disputed(step, link, blame) or bounds(size)[1] < 0 else size
        for size, link in zip(fact.shape, links)
    )


def _is_disputed(step: Step, link: Link, blame: Blame) -> bool:
    """An axis that is merely kept stays, unless it is the one at fault."""
    if any((step.position_of(source.tensor), source.position) in blame for source in link.sources):
        return True
    operands = [source.tensor for source in (*link.sources, link.stated_by) if source]
    return link.how is not How.KEPT and any((step.position_of(operand), None) in blame for operand in operands)
