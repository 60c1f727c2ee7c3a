"""Where the axes of a tensor, and the elements of a small one, come from."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from copy import copy

from ...rules import Axis, Context, Dim, Element, Tensor, Trait, Undecided, untracked
from ...rules.algebra.dims import Expr
from ...rules.authoring.context import Refused
from ...rules.facts.axes import How, Link
from ...rules.records import NamedTuple
from ..graph.model import Node
from .frames import Frame, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class AxisOrigin(NamedTuple):
    """The tensor at which an axis first has its size. An input, a constant and a rule without a map have no `link`."""

    frame: Frame
    name: str
    made: tuple[Node, Step] | None = None
    link: Link | None = None

    @property
    def is_spelled_out(self) -> bool:
        """Whether a stored number states the size."""
        if self.made is None or self.link is None or self.link.stated_by is None:
            return False
        node, step = self.made
        position = step.position_of(self.link.stated_by.tensor)
        return position is not None and self.frame.is_constant(node.inputs[position])


def deciding_source(link: Link, size: Dim) -> Axis | None:
    """Of axes that broadcast together, one that is not stretched."""
    unstretched = [source for source in link.sources if source.size != 1 or size == 1]
    return next((source for source in unstretched if source.size == size), next(iter(unstretched), None))


def axis_origin(frame: Frame, name: str, axis: int) -> AxisOrigin:
    """Follows an axis back through the nodes that merely keep it."""
    while True:
        frame, name = frame.home(name)
        made = frame.producer(name)
        if made is None or not made[0].inputs:
            return AxisOrigin(frame, name)
        link, source = step_back(frame, *made, name, axis)
        if source is None:
            return AxisOrigin(frame, name, made, link)
        name, axis = source


def step_back(frame: Frame, node: Node, step: Step, name: str, axis: int) -> tuple[Link | None, tuple[str, int] | None]:
    """The link of an output's axis and, if the node merely keeps that axis, its operand's name and axis."""
    output = node.outputs.index(name)
    links = None
    with frame.guarding(node):
        links = step.axis_map(output)
    if links is None or axis >= len(links):
        return None, None
    link = links[axis]
    source = deciding_source(link, step.outputs[output].shape[axis]) if link.how is How.KEPT else None
    position = source and step.position_of(source.tensor)
    if source is None or position is None:
        return link, None
    return link, (node.inputs[position], source.position)


class Origin(NamedTuple):
    source: Axis | Element
    is_copy: bool  # The element is the source's size or value, and not merely computed from it.


def element_origins(step: Step, output: int, index: int) -> list[Origin]:
    """A rule's own `infer` tells: it is run on operands whose elements, or sizes, are marks."""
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
