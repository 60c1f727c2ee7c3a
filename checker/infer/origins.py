"""Where the elements of a small tensor come from. A rule's own `infer` tells: it is run on marked operands."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple

from ...rules import Axis, Context, Dim, Element, Tensor, Trait, Undecided, untracked
from ...rules.algebra.dims import Expr
from ...rules.authoring.context import Refused
from .frames import Step


class Origin(NamedTuple):
    source: Axis | Element
    is_copy: bool  # The element is the source's size or value, and not merely computed from it.


def element_origins(step: Step, output: int, index: int) -> list[Origin]:
    found = []
    for operand in step.inputs if step.op and Trait.COMPOSITE not in step.op.traits else ():
        if operand is None or not operand.ranked:
            continue
        if operand.values:
            found += _marked(step, output, index, operand, len(operand.values), Element)
        if not found:
            found += _marked(step, output, index, operand, operand.rank, Axis)
    return found


def _marked(
    step: Step, output: int, index: int, operand: Tensor, count: int, kind: Callable[[Tensor, int], Axis | Element]
) -> list[Origin]:
    """Those of the operand's elements, or of its axes, whose marks reach one element of an output."""
    marks: list[Dim] = [untracked(2) for _ in range(count)]
    marked = Tensor(operand.dtype, operand.shape, marks) if kind is Element else operand.with_shape(marks)

    def swapped(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(swapped, value))
        return marked if value is operand else value

    op = copy(step.op)
    assert op is not None
    op.__dict__.update({name: swapped(value) for name, value in vars(op).items()})
    # Marks in place of indices or axes make no sense to the rule, and then it has nothing to say.
    with suppress(Undecided, Refused, ArithmeticError, LookupError, ValueError):
        result = op.infer(Context(swapped(step.inputs), len(step.outputs), step.opset))
        value = ([result] if isinstance(result, Tensor) else list(result))[output].elements()[index]
        if isinstance(value, Expr):
            reached = [position for position, mark in enumerate(marks) if getattr(mark, "atom", None) in value.symbols]
            return [Origin(kind(operand, position), value == marks[position]) for position in reached]
    return []
