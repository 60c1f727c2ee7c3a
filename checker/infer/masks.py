"""What can be told of a mask whose true elements are counted."""

from __future__ import annotations

from ...rules import Tensor, Trait
from .frames import Frame
from .lineage import CONTENTS, DATA, lineage

MAX_WALK = 24


def counted_tensor(frame: Frame, name: str) -> tuple[Frame, str]:
    """The earliest tensor that has the same elements, in whatever shape or order."""
    while True:
        frame, name = frame.home(name)
        made = frame.producer(name)
        if made is None or made[1].op is None or Trait.SAME_ELEMENTS not in made[1].op.traits:
            return frame, name
        name = made[0].inputs[0]


def is_free(frame: Frame, name: str, is_part: bool = False, fuel: int = MAX_WALK) -> bool:
    """Whether the data can set any number of the mask's elements, as it can by passing a fixed threshold.

    It cannot in `x == max(x)`, or in a whole one-hot table. In one row of such a table, which `is_part` says, it can.
    """
    frame, name = counted_tensor(frame, name)
    made = frame.producer(name)
    if made is None:
        return frame.parent is None and name in frame.graph.inputs
    node, step = made
    if step.op is None or not fuel:
        return False
    traits = step.op.traits
    if Trait.SLICE in traits:
        return is_free(frame, node.inputs[0], True, fuel - 1)
    if Trait.ONE_HOT in traits:
        return is_part and bool(lineage(frame, node.inputs[:1]) & CONTENTS)
    if Trait.ELEMENTWISE not in traits or (step.outputs[0].dtype != "bool" and len(node.inputs) > 1):
        return False
    operands = [(source, fact) for source, fact in zip(node.inputs, step.inputs) if fact]
    if len(operands) == 1 and Trait.CONVERSION not in traits and operands[0][1].dtype != "bool":
        return False
    if len(operands) == 1 or all(fact.dtype == "bool" for _, fact in operands):
        return all(is_free(frame, source, is_part, fuel - 1) for source, _ in operands)
    fixed = [fact for source, fact in operands if not lineage(frame, [source]) & DATA]
    is_against_data = len(fixed) == len(operands) - 1 and bool(lineage(frame, node.inputs) & CONTENTS)
    return is_against_data and (is_part or all(map(_is_one_number, fixed)))


def _is_one_number(fact: Tensor) -> bool:
    return fact.ranked and (fact.size == 1 or bool((span := fact.extent()) and span.is_uniform))
