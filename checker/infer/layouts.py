"""Format propagation, in GE's manner: from each anchor, breadth first and both ways, and the first writer wins."""

from __future__ import annotations

from collections import deque

from ...rules import Op
from ...rules.facts.layouts import ANCHORS, ND, Port, Ports
from ..graph.model import Node
from .frames import Frame, Step
from .inputs import Inputs


class Formats:
    """The format of each tensor of one frame, and the nodes at which two formats met. `outer` is of its parent."""

    def __init__(self, frame: Frame, inputs: Inputs, outer: Formats | None) -> None:
        self.frame = frame
        given = inputs.formats if outer is None else {name: outer.of.get(name, ND) for name in frame.graph.captured}
        self.of: dict[str, str] = {name: format for name, format in given.items() if format != ND}
        self.conflicts: dict[Node, tuple[Step, int, str]] = {}  # The input's position, and the format that it needs.
        if inputs.dialect.format_policy == "labels":
            self._spread_from_anchors()
        elif inputs.dialect.format_policy == "ports":
            from .port_formats import Propagation

            # One pass covers a graph and all its subgraphs.
            self.by_frame: dict[Frame, dict[str, str]]
            self.by_frame = outer.by_frame if outer else Propagation(frame, inputs.dialect).run()
            self.of = self.by_frame.get(frame, {})

    def _spread_from_anchors(self) -> None:
        frame = self.frame
        self._spread([pair for name in self.of for pair in frame.readers(name)])
        anchors = {step for step in set(frame.steps) if step.op is not None and _may_anchor(step.op)}
        for node, step in zip(frame.graph.nodes, frame.steps):
            if step in anchors:
                self._spread([(node, step)])

    def _spread(self, start: list[tuple[Node, Step]]) -> None:
        frame, queue = self.frame, deque(start)
        while queue:
            node, step = queue.popleft()
            if step.op is None or step.has_fault:
                continue
            inputs = [Port(fact, self.of.get(name, ND)) for name, fact in zip(node.inputs, step.inputs)]
            outputs = [Port(fact, self.of.get(name, ND)) for name, fact in zip(node.outputs, step.outputs)]
            with frame.guarding(node):
                step.op.infer_format(Ports(inputs, outputs))
            for position, (name, port) in enumerate(zip((*node.inputs, *node.outputs), (*inputs, *outputs))):
                if port.format == ND or not port.rank:
                    continue
                if name not in self.of:
                    self.of[name] = port.format
                    neighbours = [frame.producer(name), *frame.readers(name)]
                    queue.extend(pair for pair in neighbours if pair and pair[0] is not node)
                elif self.of[name] != port.format and position < len(inputs):
                    self.conflicts.setdefault(node, (step, position, port.format))


def _may_anchor(op: Op) -> bool:
    return op.layout in ANCHORS or type(op).infer_format is not Op.infer_format
