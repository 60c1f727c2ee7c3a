"""Runs the rules again at chosen input sizes. With plain integers they can tell much that the algebra cannot."""

from __future__ import annotations

from ...rules import Rule, findings
from ...rules.records import NamedTuple
from ..errors import Unreadable
from ..graph.model import Node
from ..infer.engine import Engine
from ..infer.frames import Step
from ..infer.trace import Obligation, Trace
from ..solver.budget import GaveUp
from ..solver.search import Point
from .ledger import Ledger, classify
from .settling import obligations_of, settle

FREE_REPLAYS = 6
MAX_REPLAYED_NODES = 200_000
REPLAY_OVERHEAD = 20  # What a replay costs beyond its nodes, in nodes.


class Outcome(NamedTuple):
    """`failure` is the first requirement that no data meets at these sizes."""

    ledger: Ledger
    failure: Obligation | None

    def first(self, rule: Rule) -> Obligation | None:
        return next((e for e in self.ledger.refuted if e.requirement.rule is rule and e.visit.when is True), None)


class Replayer:
    """`broken` holds the nodes that fail whatever the sizes, and so say nothing about them."""

    def __init__(self, engine: Engine, broken: set[Node]) -> None:
        self.engine, self.broken = engine, broken
        self.spent = 0
        self._outcomes: dict[frozenset[object], Outcome] = {}

    @property
    def affordable(self) -> int:
        """About how many more replays fit in the budget."""
        return (MAX_REPLAYED_NODES - self.spent) // (len(self.engine.model.graph.nodes) + REPLAY_OVERHEAD)

    def at(self, point: Point, unrolls: bool = True) -> Outcome:
        """A dim that the point leaves out stays a symbol. Raises `GaveUp` once the budget is spent."""
        sizes = {symbol: size for symbol, size in point.items() if symbol.is_input}
        key = frozenset((*sizes.items(), unrolls))
        if key not in self._outcomes:
            if len(self._outcomes) >= FREE_REPLAYS and self.affordable <= 0:
                raise GaveUp
            self._outcomes[key] = self._replay(sizes, unrolls)
        return self._outcomes[key]

    def _replay(self, point: Point, unrolls: bool) -> Outcome:
        engine = self.engine
        try:
            top = engine.propagate(engine.inputs.at(point), self._is_new_fault, unrolls)
        except Unreadable:
            raise GaveUp from None
        finally:
            self.spent += len(engine.model.graph.nodes) + engine.visits + REPLAY_OVERHEAD
        ledger = classify(Trace(top))
        failure = self._first_fault(ledger.errors)
        if failure is None and (ledger.open or ledger.failing_branches or ledger.contract):
            ledger, _, conflicts = settle(ledger, engine.inputs)
            failure = self._first_fault([obligations_of(conflict[-1])[0] for conflict in conflicts])
        return Outcome(ledger, failure)

    def _first_fault(self, faults: list[Obligation]) -> Obligation | None:
        real = (fault for fault in faults if fault.requirement.rule is not findings.INTERNAL_ERROR)
        return next((fault for fault in real if fault.visit.node not in self.broken), None)

    def _is_new_fault(self, node: Node, step: Step) -> bool:
        return step.has_fault and node not in self.broken
