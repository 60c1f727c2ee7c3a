"""Repeats the freed run until every wish is granted, and tries other places for a batch of one where it gets stuck."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping

from ...rules import findings
from ...rules.records import NamedTuple
from ..graph.model import Node
from ..infer.engine import Engine
from ..infer.frames import Frame
from ..infer.trace import Trace
from .demands import Wishes
from .edits import Mend, Obstacle, Place
from .held import Held
from .lockstep import Lockstep
from .regrouping import Fork

MAX_ROUNDS = 12
MAX_ATTEMPTS = 24
MAX_FORKS_BACK = 3


class Plan(NamedTuple):
    held: Held
    mends: Mapping[Place, Mend]
    obstacles: list[Obstacle]
    choices: Mapping[Hashable, int] = {}
    is_ambiguous: bool = False  # Other traced sizes fit as well.


class Planner:
    def __init__(self, engine: Engine, held: Held) -> None:
        self.engine, self.held = engine, held
        self.traced = engine.propagate(engine.inputs.at(held.sizes))
        self._untried: list[dict[Hashable, int]] = [{}]
        self._tried: list[dict[Hashable, int]] = []
        self._last: tuple[Lockstep, Frame] | None = None

    def faults(self) -> list[Obstacle]:
        """Why the model fails even at the traced sizes."""
        hint = "mend this fault first: a check without --fix shows where it comes from"
        return [
            Obstacle(f"it fails even at {self.held.text()}: {requirement.message}", visit.node, visit.scope, hint)
            for requirement, visit in Trace(self.traced).obligations
            if requirement.is_fault and visit.when is True
        ]

    def _has_varying_rank(self) -> bool:
        return any(requirement.rule is findings.RANK_VARIES for requirement, _ in Trace(self.traced).obligations)

    def plans(self) -> Iterator[Plan]:
        """The likeliest first. There is another only after one with obstacles, or one that was `rejected`."""
        if self.held.sizes and (faults := self.faults()):
            yield Plan(self.held, {}, faults)
            return
        if not self.held.sizes and not self._has_varying_rank():
            yield Plan(self.held, {}, [])
            return
        while self._untried and len(self._tried) < MAX_ATTEMPTS:
            choices = self._untried.pop()
            self._tried.append(choices)
            plan = self.plan(self.held, choices)
            assert self._last is not None
            for frame, node in self._last[0].stuck[:1]:
                self._reconsider(frame, node)
            yield plan

    def best(self) -> Plan:
        """The first plan without obstacles, or else the likeliest."""
        plans = self.plans()
        first = next(plans)
        return next((plan for plan in plans if not plan.obstacles), first) if first.obstacles else first

    def rejected(self, label: str) -> None:
        """The last plan went wrong at this node of the main graph."""
        if self._last is None:
            return
        top = self._last[1]
        for node in top.graph.nodes:
            if node.label == label:
                self._reconsider(top, node)

    def plan(self, held: Held, choices: Mapping[Hashable, int]) -> Plan:
        wishes: Wishes = {}
        for _ in range(MAX_ROUNDS):
            count = sum(map(len, wishes.values()))
            run = Lockstep(self.engine, self.traced, held, wishes, choices)
            self._last = run, run.propagate(self.engine.inputs.facts)
            if count == sum(map(len, wishes.values())):
                mends = {place: mend for place, mend in run.mends.items() if mend.edits}
                return Plan(held, mends, list(run.obstacles.values()), choices)
        return Plan(held, {}, [Obstacle("its constants depend on each other in too long a chain")])

    def _reconsider(self, frame: Frame, node: Node) -> None:
        assert self._last is not None
        choices = self._tried[-1]
        forks = list(dict.fromkeys(_forks_before(frame, node, self._last[0].forks)))[:MAX_FORKS_BACK]
        for fork in reversed(forks):
            other = {**choices, fork.key: choices.get(fork.key, 0) + 1}
            if other[fork.key] < fork.ways and other not in self._tried and other not in self._untried:
                self._untried.append(other)


def _forks_before(frame: Frame, node: Node, forks: Mapping[tuple[Frame, str], Fork]) -> Iterator[Fork]:
    """The node's own, and those that its operands came through, nearest first."""
    queue = [frame.home(name) for name in (*node.outputs, *node.inputs)]
    seen = set(queue)
    for home, name in queue:
        if (home, name) in forks:
            yield forks[home, name]
        made = home.producer(name)
        sources = dict.fromkeys(home.home(source) for source in (made[0].inputs if made else ()))
        queue += [source for source in sources if source not in seen]
        seen.update(sources)
