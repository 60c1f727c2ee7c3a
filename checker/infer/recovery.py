"""After a fault, keeps what is still certain of a node's outputs, so that later faults show and echoes do not."""

from __future__ import annotations

from ...rules import Tensor, unknown
from ...rules.findings import AT_LOAD, Requirement


def recover(requirements: list[Requirement], outputs: list[Tensor]) -> tuple[list[Requirement], list[Tensor]]:
    """The node's first fault of shape, without the others that it brings about, and outputs that drop its sizes."""
    about_shapes = [r for r in requirements if r.rule.severity == "error" and r.rule not in AT_LOAD]
    faults = [requirement for requirement in about_shapes if requirement.condition is False]
    if not faults:
        return requirements, outputs
    kept = [r for r in requirements if r is faults[0] or r not in about_shapes]
    disputed = {size for requirement in about_shapes for size in requirement.matched} - {1}
    # One operand that is wrong on several axes has them in the wrong order, so none of its sizes can be trusted.
    is_scrambled = len({frozenset(r.matched) for r in faults if r.matched}) > 1
    return kept, [
        fact.with_shape([unknown() if is_scrambled or size in disputed else size for size in fact.shape])
        if fact.ranked and (is_scrambled or not disputed.isdisjoint(fact.shape))
        else fact
        for fact in outputs
    ]
