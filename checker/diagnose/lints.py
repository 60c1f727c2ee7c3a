"""Runs the lints that rules asked for, giving each a view of its node's surroundings."""

from __future__ import annotations

from ...rules import Op, Rule, Tensor
from ...rules.authoring.site import Site
from ...rules.findings import Requirement
from ..graph.model import Node
from ..infer.frames import Frame, Step
from ..infer.trace import Place, Survey
from ..report import Finding
from .describe import Describer


class NodeSite:
    def __init__(self, place: Place, describe: Describer, found: dict[tuple[Node, Rule], Finding]) -> None:
        self.place, self.describe, self.found = place, describe, found
        self.name = place.node.call.name
        self.op: Op | None = place.step.op
        self.inputs: tuple[Tensor | None, ...] = place.step.inputs
        self.outputs = place.step.outputs

    def _moved(self, frame: Frame, node: Node, step: Step) -> Site:
        return NodeSite(self.place._replace(node=node, step=step, frame=frame), self.describe, self.found)

    def source(self, position: int) -> tuple[Frame, str]:
        return self.place.frame.home(self.place.node.inputs[position])

    @property
    def result(self) -> tuple[Frame, str]:
        return self.place.frame, self.place.node.outputs[0]

    def producer(self, position: int) -> Site | None:
        frame, name = self.source(position)
        return self._moved(frame, *frame.producers[name]) if name in frame.producers else None

    def consumers(self) -> list[Site]:
        frame, outputs = self.place.frame, self.place.node.outputs
        return [self._moved(frame, *pair) for name in outputs[:1] for pair in frame.readers.get(name, ())]

    def is_constant(self, position: int) -> bool:
        frame, name = self.source(position)
        return not frame.producers[name][0].inputs if name in frame.producers else name in frame.graph.constants

    def format(self, position: int) -> str:
        return self.describe.format_of(self.place.frame, self.place.node.inputs[position])

    @property
    def has_declared_format(self) -> bool:
        return self.describe.sizes.has_formats

    def take_conflicts(self) -> list[tuple[Site, int, str]]:
        frame = self.place.frame
        formats = self.describe.formats(frame)
        conflicts, formats.conflicts = formats.conflicts, {}
        return [(self._moved(frame, node, step), *rest) for node, (step, *rest) in conflicts.items()]  # type: ignore[misc]

    def report(self, rule: Rule, template: str, *arguments: object, hint: str = "") -> None:
        if (self.place.node, rule) not in self.found:
            requirement = Requirement(False, rule, template, arguments, hint=hint)
            self.found[self.place.node, rule] = self.describe.finding(self.place, requirement)


def lint(survey: Survey, describe: Describer, dialect: str) -> list[Finding]:
    found: dict[tuple[Node, Rule], Finding] = {}
    for place in survey.suspects:
        for look in place.step.lints:
            with place.frame.guarding(place.node):
                look(NodeSite(place, describe, found))
    top = survey.top
    if dialect == "onnx" and describe.sizes.has_formats and top.steps:
        from ...rules.lints.layouts import format_conflicts

        format_conflicts(NodeSite(Place(top.graph.nodes[0], top.steps[0], top), describe, found))
    return list(found.values())
