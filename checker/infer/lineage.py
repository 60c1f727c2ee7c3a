"""What lies upstream of a tensor. It is worked out on demand, in one sweep over the nodes that have run."""

from __future__ import annotations

from collections.abc import Iterable

from ...rules import Tensor, Trait, findings
from ...rules.algebra.dims import BY_DATA, Expr
from ...rules.facts.scalars import Ratio
from .frames import Frame, Step

DATA = 1  # Its elements depend on the values of the model's inputs, or on chance.
UNKNOWN_OPERATOR = 2  # An operator without a rule had a part in it.
CONTENTS = 4  # They depend on those values directly, and not just through a size that the values decide.


def lineage(frame: Frame, names: Iterable[str]) -> int:
    """The marks that any of these tensors has."""
    names = list(names)
    last = max((frame.graph.producers.get(name, -1) for name in names if name), default=-1)
    _mark_through(frame, min(last, len(frame.steps) - 1))
    return _of_names(frame, names)


def _mark_through(frame: Frame, last: int) -> None:
    nodes, steps, known, by_step = frame.graph.nodes, frame.steps, frame.marks, frame.marks_by_step
    while (index := frame.marked) <= last:
        frame.marked += 1
        node = nodes[index]
        case = steps[index], _of_names(frame, node.reads)
        marks = by_step.get(case) or by_step.setdefault(case, _of_outputs(*case))
        if len(marks) == 1:
            known[node.outputs[0]] = marks[0]
        else:
            known.update(zip(node.outputs, marks))


def _of_outputs(step: Step, marks: int) -> list[int]:
    """`marks` are those of what the node reads."""
    if any(requirement.rule is findings.UNCHECKED_OPERATOR for requirement in step.requirements):
        marks |= UNKNOWN_OPERATOR
    if step.op and Trait.RANDOM in step.op.traits:
        marks |= DATA | CONTENTS
    for entry in step.entries:
        marks |= lineage(entry.frame, entry.frame.graph.outputs) & UNKNOWN_OPERATOR
    return [_by_contents(fact, marks) for fact in step.outputs]


def _of_names(frame: Frame, names: Iterable[str]) -> int:
    marks, known = 0, frame.marks
    for name in names:
        marks |= known[name] if name in known else _given(frame, name)
    return marks


def _given(frame: Frame, name: str) -> int:
    """Of a tensor that no node of this frame makes."""
    home, outer_name = frame.home(name)
    if home is not frame:
        return lineage(home, [outer_name])
    if name not in frame.graph.inputs or frame.facts.get(name) is None:
        return 0
    if frame.parent is None or frame.caller is None:
        return 0 if _is_empty(frame.facts[name]) else DATA | CONTENTS
    return _by_contents(frame.facts[name], lineage(frame.parent, frame.caller.reads))


def _by_contents(fact: Tensor | None, marks: int) -> int:
    """Known elements tell for themselves: the shape of an image does not depend on its pixels."""
    if _is_empty(fact):
        return marks & ~(DATA | CONTENTS)
    if fact is None or not fact.values or None in fact.values:
        return marks
    dims = [dim for value in fact.values for dim in (value if isinstance(value, Ratio) else (value,))]
    kinds = {symbol.kind for dim in dims if isinstance(dim, Expr) for symbol in dim.symbols}
    marks &= ~CONTENTS
    return marks & ~DATA if kinds.isdisjoint(BY_DATA) else marks | DATA


def _is_empty(fact: Tensor | None) -> bool:
    """What is computed from no elements is the same for any data."""
    return fact is not None and fact.ranked and 0 in fact.shape
