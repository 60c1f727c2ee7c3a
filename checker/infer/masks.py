"""What the data can do to a mask whose true elements are counted, or to a flag that picks a branch."""

from __future__ import annotations

from math import inf

from ...rules import Tensor, Trait
from .frames import Frame
from .lineage import CONTENTS, DATA, lineage

MAX_WALK = 24
PASSES_ELEMENTS = Trait.SLICE | Trait.SAME_ELEMENTS | Trait.REDUCTION
UNLIMITED = (-inf, inf)
# A threshold may lie outside what a narrow or unsigned integer can hold.
EITHER_WAY = ("float16", "float32", "float64", "int32", "int64", "bool")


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
    if not is_against_data or not (is_part or all(map(_is_one_number, fixed))):
        return False
    limits = [_value_limits(frame, source) for source, fact in operands if fact not in fixed]
    thresholds = [value for fact in fixed if isinstance(value := fact.item(), (int, float))]
    return all(lo < threshold < hi for lo, hi in limits for threshold in thresholds)


def can_go_either_way(frame: Frame, flag: str) -> bool:
    """Whether it is certain that some inputs set this flag, and others clear it.

    It is where an input's elements, or their sum or extreme, meet a threshold. Anything else may be constant for a
    reason that is not followed, as `0 * x` is, or a layer whose weights are all 0.
    """
    made = frame.producer(flag)
    if made is None or not is_free(frame, flag):
        return False
    compared = [name for name in made[0].inputs if lineage(frame, [name]) & DATA]
    if len(compared) != 1:
        return False
    home, source = _source_of_elements(frame, compared[0], PASSES_ELEMENTS)
    fact = home.facts.get(source)
    return home.parent is None and source in home.graph.inputs and fact is not None and fact.dtype in EITHER_WAY


def _source_of_elements(frame: Frame, name: str, passing: Trait) -> tuple[Frame, str]:
    """The earliest tensor whose elements are only picked, moved or reduced on their way here."""
    for _ in range(MAX_WALK):
        frame, name = frame.home(name)
        if (made := frame.producer(name)) is None or (op := made[1].op) is None:
            break
        if not op.traits & passing or op.value_limits() != UNLIMITED:
            break
        name = made[0].inputs[0]
    return frame, name


def _value_limits(frame: Frame, name: str) -> tuple[float, float]:
    """Those of the rule that made these elements: a sigmoid is never below a threshold of 0."""
    frame, name = _source_of_elements(frame, name, PASSES_ELEMENTS | Trait.CONVERSION)
    made = frame.producer(name)
    return made[1].op.value_limits() if made and made[1].op else UNLIMITED


def _is_one_number(fact: Tensor) -> bool:
    return fact.ranked and (fact.size == 1 or bool((span := fact.extent()) and span.is_uniform))
