"""Replays sizes through the rules with plain integers, and words findings around what that shows."""

from __future__ import annotations

from collections.abc import Iterable

from ...rules import Rule, findings
from ...rules.algebra.dims import Substitution, Symbol, by_age
from ...rules.findings import Requirement
from ..graph.model import Node
from ..infer.engine import Engine
from ..infer.frames import BLIND, Step
from ..infer.trace import Stated, Survey
from ..report import Example, Finding
from ..solver.budget import GaveUp
from ..solver.constraints import Need
from ..solver.search import Point
from .describe import Describer

FREE_REPLAYS = 6
MAX_REPLAYED_NODES = 200_000


class Examples:
    """`broken` holds the nodes that fail whatever the sizes. While there are any, no size is said to work."""

    def __init__(self, engine: Engine, describe: Describer, broken: set[Node], is_sound: bool) -> None:
        self.engine, self.describe, self.broken, self.is_sound = engine, describe, broken, is_sound
        self.sizes = describe.sizes
        self.replayed = 0
        self._replays: dict[tuple[int, ...], Survey] = {}

    def _replay(self, point: Point) -> Survey:
        key = tuple(point[symbol] for symbol in self.sizes.axes)
        if key not in self._replays:
            self.replayed += len(self.engine.model.graph.nodes) + 20
            if len(self._replays) >= FREE_REPLAYS and self.replayed > MAX_REPLAYED_NODES:
                raise GaveUp
            self._replays[key] = Survey(self.engine.propagate(self.sizes.at(point), self._is_new_fault))
        return self._replays[key]

    def _is_new_fault(self, node: Node, step: Step) -> bool:
        return step.has_fault and node not in self.broken

    def failure(self, point: Point, rule: Rule | None = None) -> Stated | None:
        """The first fault of a run at these sizes, or else its first finding of the given kind."""
        for stated in self._replay(point).refuted:
            found = stated.requirement.rule
            is_wanted = found is rule if rule else found.severity == "error" and found is not findings.INTERNAL_ERROR
            if is_wanted and stated.place.when is True and stated.place.node not in self.broken:
                return stated
        return None

    def works(self, point: Point) -> bool:
        replay = self._replay(point)
        is_whole = self.is_sound and all(place.step.coverage < BLIND for place in replay.gaps)
        return is_whole and not any(stated.requirement.rule.severity == "error" for stated in replay.refuted)

    def example(self, point: Point, shown: Iterable[Symbol]) -> Example:
        substitute = Substitution(point)
        shapes = {
            name: [substitute(dim) for dim in fact.shape]
            for name, fact in self.sizes.inputs.items()
            if fact.ranked and (name not in self.sizes.defaults or any(not isinstance(d, int) for d in fact.shape))
        }
        # With only a few dims, naming them all gives a command to try.
        named = self.sizes.axes if len(self.sizes.axes) <= 4 else sorted(shown, key=by_age)[:8]
        return Example({symbol.name: point[symbol] for symbol in named}, shapes)  # type: ignore[arg-type]

    def finding(self, rule: Rule, message: str, needs: list[Need], works: Point | None, fails: Point) -> Finding | None:
        """A finding at the node that fails first, or None if the replay does not bear the failure out."""
        failure = self.failure(fails) or (
            self.failure(fails, findings.SPEC_VIOLATION) if rule.severity == "note" else None
        )
        if failure is None:
            return None
        node = failure.place.node
        need = next((need for need in needs if any(stated.place.node is node for stated in need.stated)), None)
        stated = next(s for s in need.stated if s.place.node is node) if need else failure
        shown = {symbol for each in needs for symbol in each.exact.symbols}
        failing = self.example(fails, shown)
        notes = [f"at {failing}: {failure.requirement.message}"]
        if rule.severity == "note":
            finding = self.describe.brief(stated.place, rule, message)
        else:
            constant = (
                _traced_constant(stated, works or fails)
                if rule in (findings.FIXED_DIM, findings.BROKEN_PROMISE)
                else None
            )
            requirement = Requirement(False, rule, message, blamed=stated.requirement.blamed)
            finding = self.describe.finding(stated.place, requirement, constant)
            if constant and rule is findings.FIXED_DIM:
                notes.insert(0, f"{constant[1]} is a constant, probably from the size that the model was traced at")
        is_tolerated = failure.requirement.rule is findings.SPEC_VIOLATION
        if is_tolerated:
            notes[-1] += ", which breaks the spec, though onnxruntime goes on"
        similar = dict.fromkeys(s.place.node.label for s in (need.stated if need else ()) if s.place.node is not node)
        return finding._replace(
            notes=tuple(notes),
            works=self.example(works, shown) if works and self.works(works) else None,
            fails=None if is_tolerated else failing,
            similar=tuple(similar),
        )


def _traced_constant(stated: Stated, point: Point) -> tuple[int, int] | None:
    """The input that holds a constant where another operand has a dynamic size, and that constant."""
    inputs, substitute = stated.place.step.inputs, Substitution(point)
    blamed = [(position, inputs[position]) for position, _ in stated.requirement.blamed]
    operands = [(position, fact) for position, fact in blamed if fact and fact.ranked]
    sizes = [dim for _, fact in operands if fact.values is None for dim in fact.shape]
    dynamic = [substitute(dim) for dim in sizes if not isinstance(dim, int)]
    for position, fact in operands:
        spare = [value for value in fact.values or () if isinstance(value, int) and value > 0]
        for dim in sizes:
            if dim in spare:
                spare.remove(dim)
        if spare and dynamic:
            return position, next((value for value in sorted(spare, reverse=True) if value in dynamic), spare[0])
    return None
