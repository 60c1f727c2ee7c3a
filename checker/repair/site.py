"""One node, as the traced run and the freed run both meet it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from ...rules import Axis, AxisMap, Context, Dim, Op, Tensor
from ...rules.findings import Requirement
from ..graph.model import Node
from ..graph.structure import UNUSED
from ..infer.engine import Facts
from ..infer.frames import Frame, Step
from .edits import Blocked, Edit, NewSizes, Place, Stretch
from .factors import Factors, plain_factors
from .held import Held
from .live import LiveSizes

# The factors of the axes that a regrouping made, by tensor and then by axis.
Layouts = dict[tuple[Frame, str], dict[int, Factors]]


def outputs_of(node: Node) -> tuple[str, ...]:
    """As the file names them."""
    return tuple("" if name == UNUSED else name for name in node.outputs)


def place_of(frame: Frame, node: Node) -> Place:
    return Place(frame.graph.original, outputs_of(node))


class Site:
    """`step` is the freed run's, and is taken again whenever an operand is replaced."""

    def __init__(
        self,
        frame: Frame,
        node: Node,
        inputs: Facts,
        traced: Step,
        apply: Callable[[Facts], Step],
        held: Held,
        live: LiveSizes,
        layouts: Layouts,
    ) -> None:
        self.frame, self.node, self.traced = frame, node, traced
        self.held, self.live, self.layouts = held, live, layouts
        self.place = place_of(frame, node)
        self.edits: dict[int, Edit] = {}
        self.inputs, self._apply = inputs, apply

    @cached_property
    def step(self) -> Step:
        return self._apply(self.inputs)

    @property
    def is_moved(self) -> bool:
        """Whether the shape of an operand depends on a held dim."""
        return any(map(self.held.shapes, self.step.inputs))

    def links(self, output: int = 0) -> AxisMap:
        return (self.step.outputs[output].ranked and self.step.axis_map(output)) or []

    def pinning(self) -> Iterator[Requirement]:
        """The requirements that hold only at the traced sizes."""
        for requirement in self.step.requirements:
            if requirement.rule.severity == "error" and self.held.is_pinned_by(requirement.condition):
                yield requirement

    def position_of(self, operand: Tensor) -> int:
        position = self.step.position_of(operand)
        if position is None:
            raise Blocked("at this opset its sizes are an attribute, which cannot follow a shape")
        return position

    def factors(self, axis: Axis) -> Factors:
        position = self.step.position_of(axis.tensor)
        if position is not None and position not in self.edits:
            known = self.layouts.get(self.frame.home(self.node.inputs[position]), {})
            if axis.position in known:
                return known[axis.position]
        return plain_factors(axis.size, self.held)

    def replace(self, position: int, fact: Tensor) -> None:
        self.inputs = (*self.inputs[:position], fact, *self.inputs[position + 1 :])
        vars(self).pop("step", None)

    def restate(self, operand: Tensor, entries: Sequence[Dim], written: NewSizes | None = None) -> None:
        """Gives an operand these entries. They are `written` in that way, or else each as a live size."""
        if tuple(entries) == operand.values:
            return
        position = self.position_of(operand)
        sizes = written or NewSizes(tuple(map(self.live.size, entries)), operand.dtype or "int64", not operand.rank)
        self.edits[position] = sizes
        self.replace(position, Tensor(operand.dtype, operand.shape, entries))

    def stretch_of(self, position: int) -> Stretch:
        """What is planned for an operand so far."""
        edit, operand = self.edits.get(position), self.inputs[position]
        assert operand is not None
        return edit if isinstance(edit, Stretch) else Stretch(operand.rank, operand.dtype or "")

    def become(self, op: Op, edit: Edit) -> None:
        """The node follows another rule, without its second operand."""
        step = Step(self.step.inputs[:1], self.step.opset)
        step.op = op
        step.outputs = tuple(Context(step.inputs, len(self.node.outputs), step.opset).apply(op))
        self.edits[1] = edit
        self.step = step
