"""Gathers what a propagation found, across subgraphs and functions, in the order of a run."""

from __future__ import annotations

from typing import NamedTuple

from ...rules import Truth, all_of, implies, negate
from ...rules.findings import Requirement
from ..graph.model import Graph, Model, Node
from ..report import Coverage
from .frames import BLIND, BORROWED, Frame, Step


class Place(NamedTuple):
    """A node as one run met it, and the condition under which it does."""

    node: Node
    step: Step
    frame: Frame
    scope: tuple[str, ...] = ()
    when: Truth = True


class Stated(NamedTuple):
    requirement: Requirement
    place: Place

    @property
    def condition(self) -> Truth:
        """What the whole model needs for this: the requirement holds, or its node is not reached."""
        when = self.place.when
        return self.requirement.condition if when is True else implies(when, self.requirement.condition)


def is_by_size(truth: Truth) -> bool:
    """Whether the input sizes alone decide it."""
    return isinstance(truth, bool) or all(symbol.name for symbol in truth.symbols)


def _lifted(stated: list[Stated]) -> list[Stated]:
    """What both branches of an If need, the model needs, whichever the data picks."""
    guards = {
        (r.condition, place.when) for r, place in stated if r.rule.severity == "error" and not is_by_size(place.when)
    }
    common = {(condition, when) for condition, when in guards if (condition, negate(when)) in guards}
    return [
        Stated(r, place._replace(when=True) if (r.condition, place.when) in common else place) for r, place in stated
    ]


class Survey:
    def __init__(self, top: Frame) -> None:
        self.top = top
        self.frames: dict[Frame, tuple[str, ...]] = {}
        self.refuted: list[Stated] = []
        self.undecided: list[Stated] = []
        self.suspects: list[Place] = []
        self.gaps: list[Place] = []  # Nodes that their own rule did not check in full.
        self._seen: set[tuple[Frame, Truth]] = set()
        self._visit(top, (), True)
        if len(self.frames) > 1:
            self.refuted, self.undecided = _lifted(self.refuted), _lifted(self.undecided)

    def _visit(self, frame: Frame, scope: tuple[str, ...], when: Truth) -> None:
        # Calls with equal facts share a frame. Visiting it for each would take exponential time.
        if when is False or (frame, when) in self._seen:
            return
        self._seen.add((frame, when))
        self.frames.setdefault(frame, scope)
        for node, step in frame.notable:
            place = Place(node, step, frame, scope, when)
            for label, inner, condition in step.entries:
                self._visit(inner, (*scope, node.label, label), all_of(when, condition))
            for requirement in step.requirements:
                (self.refuted if requirement.condition is False else self.undecided).append(Stated(requirement, place))
            if step.lints:
                self.suspects.append(place)
            if step.coverage:
                self.gaps.append(place)

    def coverage(self, model: Model) -> Coverage:
        graphs = set(model.graphs())
        reached = graphs & {frame.graph.original for frame in self.frames}
        worst: dict[tuple[Graph, tuple[str, ...]], int] = {}
        for place in self.gaps:
            key = place.frame.graph.original, (place.node.name, *place.node.outputs)
            if key[0] in graphs:
                worst[key] = max(worst.get(key, 0), place.step.coverage)
        borrowed = sum(level == BORROWED for level in worst.values())
        unchecked = sum(level >= BLIND for level in worst.values())
        met = sum(len(graph.nodes) for graph in reached)
        return Coverage(met - borrowed - unchecked, borrowed, unchecked, sum(len(g.nodes) for g in graphs - reached))
