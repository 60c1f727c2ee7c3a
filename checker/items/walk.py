"""Follows the items from the model's inputs to its outputs, through subgraphs and functions."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import repeat

from ...rules import Tensor, Trait, findings
from ...rules.facts.flow import Wiring
from ..graph.model import Node
from ..infer.frames import Entry, Frame
from ..infer.trace import Visit
from .contents import by_elements, by_span
from .moves import moved
from .operands import Operands, Unfollowed
from .paths import either, is_empty_sequence, passed_on, require_shared, sliced, stacked, state_of
from .places import SHARED, SIZES, Batch, Held, Lost, State, has_all_items, shape_of, worst
from .regrouping import restored, still_in_order

# Calls of a function share their propagation but not their states, and nesting multiplies them.
MAX_VISITS = 1_000_000
IRREGULAR = "gives a value whose shape does not simply grow with the batch"

States = dict[str, State]


class Walk:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.random: list[Visit] = []  # The nodes that draw at random.
        self.scaled: list[Visit] = []  # Those that quantise the whole batch at once.
        self.rejoined: set[Node] = set()  # Those whose lost items meet the whole batch again.
        self.doubts: list[Lost] = []  # What stands against a proof, whatever the outputs hold.
        self.visits = 0

    def through(self, frame: Frame, given: Mapping[str, State], scope: tuple[str, ...] = ()) -> list[State]:
        """The states of a graph's outputs. What is neither given nor made in it is stored, and so is shared."""
        states = dict(given)
        for name, state in given.items():
            self.batch.admit(frame.facts.get(name), state)
        self.visits += len(frame.steps)
        alike: dict[tuple[object, ...], list[State]] = {}  # Equal layers take the items through in the same way.
        for node, step in zip(frame.graph.nodes, frame.steps):
            case = step, *[states.get(name, SHARED) for name in node.inputs]
            results = alike.get(case)
            if results is None:
                visit, remarks = Visit(node, step, frame, scope), self._remark_count
                results = self._outputs(visit, states)
                if self._remark_count == remarks and _holds_anywhere(visit, results):
                    alike[case] = results
            states.update(zip(node.outputs, results))
        return [states.get(name, SHARED) for name in frame.graph.outputs]

    @property
    def _remark_count(self) -> int:
        return len(self.random) + len(self.scaled) + len(self.doubts)

    def _outputs(self, visit: Visit, states: States) -> list[State]:
        node = visit.node
        results: list[State] = [Lost(visit, "has a rule that cannot say where its axes go")] * len(node.outputs)
        with visit.frame.guarding(node):
            try:
                results = self._results(visit, states)
            except Unfollowed as error:
                results = [error.loss] * len(node.outputs)
        return [self._settled(visit, fact, state) for fact, state in zip(visit.step.outputs, results)]

    def _settled(self, visit: Visit, fact: Tensor, state: State) -> State:
        """What the fact itself shows comes first: a shape says nothing of the data, however mixed that is."""
        batch = self.batch
        if known := by_elements(fact, batch):
            return known
        state = by_span(fact, batch) or state
        if state is SIZES:
            return Lost(visit, "computes with the size of the batch")
        if (state is SHARED and batch.axes_in(fact)) or (isinstance(state, Held) and not batch.fits(fact, state.axis)):
            return Lost(visit, IRREGULAR)
        if not isinstance(state, Held):
            batch.admit(fact, state)
            return state
        if batch.alone(shape_of(fact)[state.axis]) == 1:
            return state._replace(outer=1, folded_at=None)
        return state._replace(folded_at=state.folded_at or visit)

    def _results(self, visit: Visit, states: States) -> list[State]:
        node, step = visit.node, visit.step
        given = [states.get(name, SHARED) for name in node.inputs]
        traits = step.op.traits if step.op else Trait.NONE
        if Trait.LIKE in traits:
            given[1:] = [SHARED] * len(given[1:])
        cases = [case for _, case in step.cases]
        if node.call.bodies or step.entries or any(case.entries for case in cases):
            return self._entered(Operands(visit, given, self.batch), states)
        if any(case.op and case.op.is_random for case in (step, *cases)):
            self.random.append(visit)
        limits = (limit for case in (step, *cases) for _, *ends in case.assumptions for limit in ends)
        if any(map(self.batch.is_in, limits)):
            self.doubts.append(Lost(visit, "takes indices that may suit the batch, but not one item"))
        if all(state is SHARED for state in given):
            return [SHARED] * len(node.outputs)
        if Trait.IN_PLACE in traits:
            self.doubts.append(Lost(visit, "stores something of the batch where other nodes may read it"))
        if Trait.REGROUPING in traits and isinstance(given[0], Lost) and not worst(given[1:]):
            return [restored(given[0], step.outputs[0], self.batch)]
        if loss := worst(given):
            if any(map(has_all_items, given)):
                self.rejoined.add(loss.visit.node)
            if Trait.ELEMENTWISE in traits and len(step.outputs) == 1:
                loss = still_in_order(Operands(visit, given, self.batch), step.outputs[0]) or loss
            raise Unfollowed(loss)
        if Trait.OWN_SCALE in traits:
            self.scaled.append(visit)
        operands = Operands(visit, given, self.batch)
        if wiring := step.op and step.op.wiring():
            return [passed_on(operands, wiring)]
        return [self._result(operands, output) for output in range(len(node.outputs))]

    def _result(self, operands: Operands, output: int) -> State:
        node, step, frame, *_ = operands.visit
        if known := by_elements(step.outputs[output], self.batch):
            return known
        for name, fact in zip(node.inputs, operands.facts):
            if fact and fact in operands.held and shape_of(frame.facts[name]) != shape_of(fact):
                raise operands.undecided("reads its operand in another layout", fact)
        try:
            return moved(operands, output)
        except Unfollowed as error:
            return error.loss

    def _entered(self, operands: Operands, states: States) -> list[State]:
        """The results of a function, or of a node with subgraphs."""
        visit = operands.visit
        node, step = visit.node, visit.step
        if self.visits > MAX_VISITS:
            raise operands.undecided("lies in functions or loops that expand to too many nodes")
        if step.cases:
            raise operands.undecided("takes an operand whose rank depends on the sizes")
        if step.op is None and len(step.entries) == 1 and not node.call.bodies:
            return self._run(visit, step.entries[0], operands.given, states)
        wiring = step.op.wiring() if step.op else None
        if wiring is None or not (step.entries or wiring.repeats):
            raise operands.undecided("has a subgraph that is not followed")
        for control in wiring.controls:
            require_shared(operands, state_of(operands, control))
        arguments = [state_of(operands, fact) for fact in wiring.arguments]
        if wiring.repeats:
            results = self._repeated(operands, wiring, arguments, states)
        else:
            runs = [self._run(visit, entry, arguments, states) for entry in step.entries]
            results = [either(operands, column) for column in zip(*runs)]
        for fact, state in zip(step.outputs, results):
            self.batch.admit(fact, state)
        return results

    def _run(self, visit: Visit, entry: Entry, arguments: list[State], states: States) -> list[State]:
        graph = entry.frame.graph
        given = {name: states.get(name, SHARED) for name in graph.captured}
        for name, state in zip(graph.inputs, arguments):
            fact = entry.frame.facts[name]
            given[name] = state if fact is None or self._suits(fact, state) else Lost(visit, IRREGULAR)
        return self.through(entry.frame, given, (*visit.scope, visit.node.label, entry.label))

    def _suits(self, fact: Tensor, state: State) -> bool:
        """A loop carries one state through runs whose facts differ."""
        if isinstance(state, Held):
            return self.batch.axes_in(fact) == [state.axis] or is_empty_sequence(fact)
        return state is not SIZES or by_elements(fact, self.batch) is not None

    def _repeated(self, operands: Operands, wiring: Wiring, carried: list[State], states: States) -> list[State]:
        """By induction: the carried states are weakened until every run of the body gives them back."""
        visit, steady = operands.visit, self.batch.steady
        if not visit.step.entries:
            unmade = Lost(visit, "never runs its body, so the shape of what it stacks is up to the runtime")
            return [*carried, *[unmade] * (len(visit.node.outputs) - len(carried))]
        if any(requirement.rule is findings.SPEC_VIOLATION for requirement in visit.step.requirements):
            raise operands.undecided("may stack values of unlike shapes")
        slices = [sliced(operands, axis) for axis in wiring.sliced]

        def columns_after(entries: list[Entry]) -> list[tuple[State, ...]]:
            self.batch.steady = set(steady)  # What an earlier attempt took to be steady need not be.
            arguments = [*[SHARED] * wiring.counters, *carried, *slices]
            return list(zip(*(self._run(visit, entry, arguments, states) for entry in entries)))

        if any(map(is_empty_sequence, wiring.arguments)):
            # Any state is true of an empty sequence, so it starts with the one that the first run gives it.
            firsts = columns_after([visit.step.entries[0]])[wiring.flags :]
            starts = zip(wiring.arguments, carried, firsts)
            carried = [first if is_empty_sequence(fact) else state for fact, state, (first,) in starts]
        while True:
            columns = columns_after(list(visit.step.entries))
            flags, results = columns[: wiring.flags], columns[wiring.flags :]
            weaker = [either(operands, (before, *after)) for before, after in zip(carried, results)]
            if weaker == carried:
                break
            carried = weaker
        control = either(operands, (SHARED, *(state for flag in flags for state in flag)))
        if control is not SHARED:
            self.batch.steady = steady
        require_shared(operands, control)
        stacks = zip(results[len(carried) :], visit.step.outputs[len(carried) :], wiring.stacked_at or repeat(0))
        return [*carried, *(stacked(operands, either(operands, column), fact, axis) for column, fact, axis in stacks)]


def _holds_anywhere(visit: Visit, results: list[State]) -> bool:
    """Whether the results follow from the step and its operands' states alone, and name no node of their own."""
    if visit.node.call.bodies or visit.step.entries or visit.step.cases:
        return False
    return not any(isinstance(s, Lost) or (isinstance(s, Held) and s.folded_at is visit) for s in results)
