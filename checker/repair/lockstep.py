"""Propagates with the held dims freed, in step with a run at their traced sizes, which shows what each node meant."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from typing import Any

from ...rules import Tensor, Trait, Undecided
from ...rules.algebra.dims import is_known
from ...rules.facts.axes import How
from ...rules.ops.reshape import Reshape
from ...rules.ops.views import Squeeze
from ..graph.model import Node
from ..infer.engine import Engine, Facts
from ..infer.frames import Frame, Step
from ..infer.numbering import Numbering
from .demands import Wishes, demand_first_states, grant, meet_demands
from .doubts import Doubts
from .edits import Blocked, Mend, Obstacle, Place
from .factors import joined_factors
from .held import Held
from .live import LiveSizes
from .operands import Joins, mend_operands, name_axes
from .regrouping import Fork, mend_target
from .site import Layouts, Site


class Lockstep(Engine):
    """One freed run. It overrides each constant that holds a traced size, and records that as an edit.

    `plain` applies the rules of the nodes without a subgraph, so that all runs share their steps.
    """

    def __init__(
        self, plain: Engine, traced: Frame, held: Held, wishes: Wishes, choices: Mapping[Hashable, int]
    ) -> None:
        super().__init__(plain.model, plain.inputs)
        self.plain, self.held, self.choices = plain, held, choices
        self.interned, self.instances = plain.interned, plain.instances
        plain.numbering = Numbering()
        self.granted = {place: list(listed) for place, listed in wishes.items()}
        self.wishes = wishes
        self.mends: dict[Place, Mend] = {}
        self.obstacles: dict[Place, Obstacle] = {}
        self.forks: dict[tuple[Frame, str], Fork] = {}
        self.stuck: list[tuple[Frame, Node]] = []
        self._traced = traced
        self._twins: dict[Frame, Frame] = {}
        self._later_trips: set[Frame] = set()  # Of a loop, on other shapes than any traced trip.
        self._live: dict[Frame, LiveSizes] = {}
        self._scopes: dict[Frame, tuple[str, ...]] = {}
        self._layouts: Layouts = {}
        self._joins: Joins = {}
        self._doubts = Doubts(held)
        self._spoilt: set[tuple[Frame, str]] = set()

    def run(
        self, frame: Frame, inputs: Mapping[str, Tensor | None], until: Callable[[Node, Step], bool] | None = None
    ) -> Frame:
        parent, caller = frame.parent, frame.caller
        outer = None
        if parent is None or caller is None:
            self._twins[frame], self._scopes[frame] = self._traced, ()
        else:
            self._scopes[frame] = (
                *self._scopes[parent],
                caller.label,
                caller.call.bodies.get(frame.graph, caller.call.name),
            )
            outer = self._live[parent] if frame.graph in caller.call.bodies else None
            entries = self._twins[parent].steps[len(parent.steps)].entries if parent in self._twins else ()
            if twins := [entry.frame for entry in entries if entry.frame.graph.original is frame.graph.original]:
                alike = [twin for twin in twins if self._starts_like(twin, inputs)]
                self._twins[frame] = (alike or twins)[0]
                if not alike and frame.graph in caller.call.bodies:
                    self._later_trips.add(frame)
        live = self._live[frame] = LiveSizes(self.held.pinned, outer)
        for name, fact in inputs.items():
            live.add(name, fact)
        return super().run(frame, inputs, until)

    def _starts_like(self, twin: Frame, inputs: Mapping[str, Tensor | None]) -> bool:
        pairs = ((fact, twin.facts.get(name)) for name, fact in inputs.items())
        return all(self.held.traced_shape(a) == b.shape for a, b in pairs if a and b and a.ranked and b.ranked)

    def new_step(self, frame: Frame, node: Node, key: tuple[Any, ...]) -> Step:
        """No step is kept for other nodes, as each has its own place."""
        if frame not in self._twins:  # The traced run never came this way.
            return self._step(frame, node, key[1:])
        traced, live = self._twins[frame].steps[len(frame.steps)], self._live[frame]
        site = Site(
            frame, node, key[1:], traced, lambda facts: self._step(frame, node, facts), self.held, live, self._layouts
        )
        is_spoilt = bool(self._spoilt) and any(frame.home(name) in self._spoilt for name in node.inputs)
        try:
            with suppress(Undecided):
                self._mend(site)
            if not is_spoilt:
                self._require_sound(site)
        except Blocked as reason:
            is_spoilt = True
            self.stuck.append((frame, node))
            self._block(site, str(reason))
        if self.held.others and not is_spoilt:
            self._raise_doubts(site)
        self._record(site)
        for name, fact in zip(node.outputs, site.step.outputs):
            live.add(name, fact)
            if is_spoilt:
                self._spoilt.add((frame, name))
        return site.step

    def _step(self, frame: Frame, node: Node, inputs: Facts) -> Step:
        call = node.call
        inputs = tuple(fact and self.intern(fact) for fact in inputs)
        key = (call, *inputs)
        # The plain engine takes nodes that read the same tensors for alike, which an override belies.
        is_overridden = inputs != tuple(map(frame.facts.get, node.inputs))
        if is_overridden or call.bodies or (call.domain, call.name, call.overload) in self.model.functions:
            return self.apply(frame, node, inputs)
        return self.plain.steps.get(key) or self.plain.new_step(frame, node, key)

    def _mend(self, site: Site) -> None:
        for wish in self.granted.get(site.place, ()):
            grant(site, wish)
        op = site.step.op
        if op is None or not site.node.outputs:
            return
        if site.step.entries:
            demand_first_states(site, self.wishes)
            return
        if isinstance(op, Squeeze):
            name_axes(site, op)
        if not site.is_moved:
            return
        if isinstance(op, Reshape):
            if (fork := mend_target(site, op, self.choices)) and fork.ways > 1:
                self.forks[site.frame, site.node.outputs[0]] = fork
            return
        mend_operands(site, self._joins)
        meet_demands(site, self.wishes)
        self._carry_factors(site)

    def _carry_factors(self, site: Site) -> None:
        for output, name in enumerate(site.node.outputs):
            layout = {}
            for axis, (link, size) in enumerate(zip(site.links(output), site.step.outputs[output].shape)):
                if not self.held.moves(size):
                    continue
                if link.how is How.MERGED:
                    layout[axis] = tuple(f for source in link.sources for f in site.factors(source) if f != 1)
                elif alike := [site.factors(source) for source in link.sources if source.size == size]:
                    layout[axis] = max(alike, key=len)
                elif link.how is How.ACROSS and len(link.sources) > 1:
                    self._joins[size] = tuple(source.size for source in link.sources)
                    layout[axis] = joined_factors(size, [site.factors(source) for source in link.sources], self.held)
            self._layouts[site.frame, name] = layout

    def _require_sound(self, site: Site) -> None:
        """The node works at other sizes, and gives at the traced ones what it gave."""
        if not self.held.sizes:
            return
        # What a node asks of its subgraph's declarations is met once those are refreshed.
        if not site.node.call.bodies and (requirement := next(site.pinning(), None)):
            raise Blocked(f"it works only as traced: {requirement.message}")
        if site.frame in self._later_trips:
            return
        op = site.step.op
        # A batch of one that a Squeeze no longer drops changes nothing for a node that broadcasts.
        may_keep_batch = isinstance(op, Squeeze) or (op is not None and op.traits & (Trait.ELEMENTWISE | Trait.PRODUCT))
        for fact, meant in zip(site.step.outputs, site.traced.outputs):
            if not (fact.ranked and meant.ranked and all(map(is_known, fact.shape + meant.shape))):
                continue
            shape = self.held.traced_shape(fact)
            has_kept_batch = may_keep_batch and shape == (1, *meant.shape) and self.held.has_batch(fact.shape[0])
            if shape != meant.shape and not has_kept_batch:
                raise Blocked(f"it would give {fact}, which is not the {meant} that it gave as traced")

    def _raise_doubts(self, site: Site) -> None:
        try:
            reasons = list(self._doubts.about(site)) if site.node.outputs else []
        except Undecided as reason:
            reasons = [str(reason)] if site.is_moved else []
        if reasons:
            self._block(site, reasons[0])

    def _record(self, site: Site) -> None:
        mend = Mend(site.node, self._scopes[site.frame], site.edits)
        if self.mends.setdefault(site.place, mend).edits != mend.edits:
            self._block(site, "it runs on several shapes, which call for different changes")

    def _block(self, site: Site, reason: str) -> None:
        self.obstacles.setdefault(site.place, Obstacle(reason, site.node, self._scopes[site.frame]))
