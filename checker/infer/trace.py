"""Flattens a propagation, across subgraphs, functions and cases, into what it found in the order of a run."""

from __future__ import annotations

from ...rules import Truth, all_of, implies
from ...rules.findings import Requirement
from ...rules.records import NamedTuple
from ..graph.model import Node
from .frames import Frame, Step


class Visit(NamedTuple):
    """A node as one run met it, and the condition under which it does."""

    node: Node
    step: Step
    frame: Frame
    scope: tuple[str, ...] = ()
    when: Truth = True


class Obligation(NamedTuple):
    """A requirement at one visit of its node."""

    requirement: Requirement
    visit: Visit

    @property
    def condition(self) -> Truth:
        """What the whole model needs for this: the requirement holds, or its node is not reached."""
        when = self.visit.when
        return self.requirement.condition if when is True else implies(when, self.requirement.condition)


class Trace:
    def __init__(self, top: Frame) -> None:
        self.top = top
        self.frames: dict[Frame, tuple[str, ...]] = {}  # Each with the way into it.
        self.visits: list[Visit] = []  # Of the steps that found anything.
        self.obligations: list[Obligation] = []
        self._seen: set[tuple[Frame, Truth]] = set()
        self._add_frame(top, (), True)

    def _add_frame(self, frame: Frame, scope: tuple[str, ...], when: Truth) -> None:
        # Calls with equal facts share a frame. Visiting it for each would take exponential time.
        if when is False or (frame, when) in self._seen:
            return
        self._seen.add((frame, when))
        self.frames.setdefault(frame, scope)
        for node, step in frame.notable:
            self._add_visit(Visit(node, step, frame, scope, when))

    def _add_visit(self, visit: Visit) -> None:
        node, step, _, scope, when = visit
        for guard, case in step.cases:
            if (both := all_of(when, guard)) is not False:
                self._add_visit(visit._replace(step=case, when=both))
        for label, inner, guard in step.entries:
            self._add_frame(inner, (*scope, node.label, label), all_of(when, guard))
        self.visits.append(visit)
        self.obligations += [Obligation(requirement, visit) for requirement in step.requirements]
