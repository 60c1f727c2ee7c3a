"""Decides the state of every requirement. Each verdict is read off the result, so none is ever dropped.

A requirement that holds needs no entry. Every other is in exactly one list.
"""

from __future__ import annotations

from ...rules import Truth, negate
from ...rules.algebra.conditions import is_by_size
from ...rules.algebra.dims import BY_DATA, Symbol
from ...rules.findings import AT_LOAD, UNJUDGED
from ...rules.records import NamedTuple
from ..graph.model import Graph, Model, Node
from ..infer.frames import Frame
from ..infer.trace import Obligation, Trace
from ..report import Coverage, Finding, Limitation


class Ledger(NamedTuple):
    refuted: list[Obligation]  # A finding at every size: an error, or a warning of the rule's own.
    contract: list[Obligation]  # The input sizes alone decide it.
    advisory: list[Obligation]  # A warning at some sizes, which stops no run.
    failing_branches: list[Obligation]  # Refuted, in a branch that the data may avoid.
    open: list[Obligation]
    assumed: frozenset[tuple[Node, str]] = frozenset()  # Each node that counts on limits of an input's values.

    @property
    def errors(self) -> list[Obligation]:
        return [entry for entry in self.refuted if entry.requirement.rule.severity == "error"]

    @property
    def is_closed(self) -> bool:
        """Whether the model runs, on any data, at all sizes that meet the contract."""
        return not (self.open or self.failing_branches or self.errors)

    def assumes_more_than(self, reported: Ledger) -> bool:
        """Such a run proves nothing, as the report states only the assumptions of its own."""
        return not self.assumed <= reported.assumed


class Verdict(NamedTuple):
    """A ledger as the solver left it, and what is read off it."""

    ledger: Ledger
    findings: list[Finding]
    contract: tuple[Limitation, ...] = ()
    defects: tuple[Limitation, ...] = ()  # The limits that are warned of, such as a dim that is not really dynamic.
    proved: tuple[str, ...] = ()
    stale: tuple[Obligation, ...] = ()  # The declared shapes that are wrong at some size at which the model runs.
    explained: frozenset[Node] = frozenset()  # The open nodes that a warning is about.
    # The rest tells the model's own faults from the effects of pins and promises.
    limits: frozenset[str] = frozenset()
    defective: frozenset[str] = frozenset()  # The dims that are not really dynamic.
    by_chance: frozenset[Node] = frozenset()  # The nodes that work only where an axis happens to be 1 or empty.

    def unexplained(self, obligations: list[Obligation]) -> list[Obligation]:
        return [obligation for obligation in obligations if obligation.visit.node not in self.explained]


def classify(trace: Trace) -> Ledger:
    """What can be told without solving. `settling.settle` then proves or refutes some of what is open."""
    assumed = frozenset((visit.node, limit.input) for visit in trace.visits for limit in visit.step.assumptions)
    ledger = Ledger([], [], [], [], [], assumed)
    for obligation in _lifted(trace.obligations):
        _list_for(obligation, ledger).append(obligation)
    return ledger


def _list_for(obligation: Obligation, ledger: Ledger) -> list[Obligation]:
    requirement = obligation.requirement
    if requirement.rule in UNJUDGED:
        return ledger.open
    if requirement.rule.severity != "error":
        return ledger.refuted if requirement.condition is False else ledger.advisory
    condition = requirement.condition if requirement.rule in AT_LOAD else obligation.condition
    if isinstance(condition, bool):
        return [] if condition else ledger.refuted
    if is_by_size(condition):
        return ledger.contract
    is_avoidable = requirement.condition is False and is_one_choice_of_data(obligation.visit.when)
    return ledger.failing_branches if is_avoidable else ledger.open


def unknowns(truth: Truth) -> list[Symbol]:
    """The symbols in it that are no input sizes, oldest first."""
    symbols = () if isinstance(truth, bool) else truth.symbols
    return sorted((symbol for symbol in symbols if not symbol.is_input), key=lambda symbol: symbol.age)


def is_one_choice_of_data(when: Truth) -> bool:
    """Two values of the data may hang together in ways that are not followed, so only one is taken to be free."""
    symbols = unknowns(when)
    return len(symbols) == 1 and symbols[0].kind in BY_DATA


def _lifted(obligations: list[Obligation]) -> list[Obligation]:
    """What both branches of an If need, the model needs, whichever the data picks."""
    guards = {
        (requirement.condition, visit.when)
        for requirement, visit in obligations
        if visit.when is not True and requirement.rule.severity == "error" and not is_by_size(visit.when)
    }
    common = {(condition, when) for condition, when in guards if (condition, negate(when)) in guards}
    if not common:
        return obligations
    return [
        Obligation(requirement, visit._replace(when=True) if (requirement.condition, visit.when) in common else visit)
        for requirement, visit in obligations
    ]


def coverage(model: Model, trace: Trace, ledger: Ledger) -> Coverage:
    """A node counts as checked if none of its requirements is open."""
    graphs = set(model.graphs())
    reached = graphs & {frame.graph.original for frame in trace.frames}
    is_open: dict[tuple[Graph, tuple[str, ...]], bool] = {}
    borrowed_visits = [visit for visit in trace.visits if visit.step.is_borrowed]
    for visits, flag in ((borrowed_visits, False), ([entry.visit for entry in ledger.open], True)):
        for visit in visits:
            frame: Frame = visit.frame
            node: Node = visit.node
            # A node of a function body that onnx lent counts for the node that borrowed it.
            while frame.graph.original not in graphs and frame.parent and frame.caller:
                node = frame.caller
                frame = frame.parent
            is_open[frame.graph.original, (node.name, *node.outputs)] = flag
    unchecked = sum(is_open.values())
    met = sum(len(graph.nodes) for graph in reached)
    unreached = sum(len(graph.nodes) for graph in graphs - reached)
    return Coverage(met - len(is_open), len(is_open) - unchecked, unchecked, unreached)
