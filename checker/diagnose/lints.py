"""Runs the lints that rules asked for, giving each a view of its node's surroundings."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from ...rules import AxisMap, Dim, Op, Rule, Tensor, Trait
from ...rules.findings import Requirement
from ..graph.model import Node
from ..infer.frames import Frame, Step
from ..infer.trace import Trace, Visit
from ..report import Finding
from .describe import Describer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...rules.authoring.site import Site
    from ..items.survey import Survey


class NodeSite:
    def __init__(
        self, visit: Visit, describe: Describer, found: dict[tuple[Node, Rule], Finding], survey: Callable[[], Survey]
    ) -> None:
        self.visit, self.describe, self.found, self.survey = visit, describe, found, survey
        self.traits = visit.step.op.traits if visit.step.op else Trait.NONE
        self.op: Op | None = visit.step.op
        self.inputs: tuple[Tensor | None, ...] = visit.step.inputs
        self.outputs = visit.step.outputs

    def _moved(self, frame: Frame, node: Node, step: Step) -> Site:
        return NodeSite(self.visit._replace(node=node, step=step, frame=frame), self.describe, self.found, self.survey)

    def axis_map(self) -> AxisMap:
        return self.visit.step.axis_map(0) or []

    def source(self, position: int) -> tuple[Frame, str]:
        return self.visit.frame.home(self.visit.node.inputs[position])

    @property
    def result(self) -> tuple[Frame, str]:
        return self.visit.frame, self.visit.node.outputs[0]

    def producer(self, position: int) -> Site | None:
        frame, name = self.source(position)
        return self._moved(frame, *made) if (made := frame.producer(name)) else None

    def consumers(self) -> list[Site]:
        frame, outputs = self.visit.frame, self.visit.node.outputs
        return [self._moved(frame, *pair) for name in outputs[:1] for pair in frame.readers(name)]

    def is_constant(self, position: int) -> bool:
        return self.visit.frame.is_constant(self.visit.node.inputs[position])

    def format(self, position: int) -> str:
        return self.describe.format_of(self.visit.frame, self.visit.node.inputs[position])

    @property
    def has_declared_format(self) -> bool:
        return self.describe.inputs.has_formats

    @property
    def batch(self) -> Dim | None:
        from ..items.batch_dim import likely_batch

        symbol = likely_batch(self.describe.inputs)
        return symbol.dim if symbol else None

    @property
    def folds_batch_for_good(self) -> bool:
        return self.survey().folds_for_good(self.visit.node)

    @property
    def drops_items_for_good(self) -> bool:
        # In a loop, a position that is fixed in each trip may still pass every item.
        return self.visit.frame.parent is None and self.survey().drops_for_good(self.visit.node)

    def take_conflicts(self) -> list[tuple[Site, int, str]]:
        frame = self.visit.frame
        formats = self.describe.formats(frame)
        conflicts, formats.conflicts = formats.conflicts, {}
        return [(self._moved(frame, node, step), *rest) for node, (step, *rest) in conflicts.items()]  # type: ignore[misc]

    def report(self, rule: Rule, template: str, *arguments: object, hint: str = "") -> None:
        if (self.visit.node, rule) not in self.found:
            requirement = Requirement(False, rule, template, arguments, hint=hint)
            self.found[self.visit.node, rule] = self.describe.finding(self.visit, requirement)


def lint(trace: Trace, describe: Describer) -> list[Finding]:
    found: dict[tuple[Node, Rule], Finding] = {}

    @cache
    def survey() -> Survey:
        from ..items.survey import Survey

        return Survey(trace.top, describe.inputs)

    for visit in trace.visits:
        for look in visit.step.lints:
            with visit.frame.guarding(visit.node):
                look(NodeSite(visit, describe, found, survey))
    top = trace.top
    if describe.inputs.dialect.format_policy == "labels" and describe.inputs.has_formats and top.steps:
        from ...rules.lints.layouts import format_conflicts

        format_conflicts(NodeSite(Visit(top.graph.nodes[0], top.steps[0], top), describe, found, survey))
    return list(found.values())
