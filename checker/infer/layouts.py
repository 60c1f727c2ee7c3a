"""Format propagation, in GE's manner: from each anchor, breadth first and both ways, and the first writer wins."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping

from ...rules import GE, MINDSPORE
from ...rules.facts.layouts import ND, Port, Ports
from ..graph.model import Node
from .frames import Frame, Step


class Formats:
    """The format of each tensor of one frame, and the nodes at which two formats met.

    GE has rules of its own, under which no two formats conflict. MindSpore's formats are part of its facts.
    """

    def __init__(self, frame: Frame, declared: Mapping[str, str]) -> None:
        self.frame = frame
        self.of = {name: format for name, format in declared.items() if format != ND}
        self.conflicts: dict[Node, tuple[Step, int, str]] = {}  # The input's position, and the format that it needs.
        nodes = frame.graph.nodes
        if nodes and nodes[0].call.domain == GE:
            from .ge_formats import ge_formats

            self.of = ge_formats(frame)
        elif not nodes or nodes[0].call.domain != MINDSPORE:
            self._spread_from_anchors()

    def _spread_from_anchors(self) -> None:
        frame = self.frame
        self._spread([pair for name in self.of for pair in frame.readers(name)])
        for node, step in zip(frame.graph.nodes, frame.steps):
            if step.op is not None and step.op.layout.startswith("channels"):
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
