"""Follows the items from the model's inputs to its outputs, through subgraphs and functions."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import repeat

from ...rules import Tensor, Trait, Undecided
from ...rules.facts.flow import Wiring
from ..graph.model import Node
from ..infer.frames import Entry, Frame
from ..infer.trace import Visit
from .contents import by_elements, by_span
from .moves import moved
from .operands import Operands, Unfollowed, axis_text
from .places import SHARED, SIZES, Batch, Held, Lost, State, worst
from .regrouping import restored

# Calls of a function share their propagation but not their states, and nesting multiplies them.
MAX_VISITS = 1_000_000

States = dict[str, State]


class Walk:
    """`random` and `scaled` hold the nodes that draw at random, and those that quantise the whole batch at once."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.random: list[Visit] = []
        self.scaled: list[Visit] = []
        self.rejoined: set[Node] = set()  # The nodes whose lost items meet the whole batch again.
        self.visits = 0

    def through(self, frame: Frame, given: Mapping[str, State], scope: tuple[str, ...] = ()) -> list[State]:
        """The states of a graph's outputs. What is neither given nor made in it is stored, and so is shared."""
        states = dict(given)
        for name, state in given.items():
            self._admit(frame.facts.get(name), state)
        self.visits += len(frame.steps)
        for node, step in zip(frame.graph.nodes, frame.steps):
            visit = Visit(node, step, frame, scope)
            results: list[State] = [Lost(visit, "has a rule that cannot say where its axes go")] * len(node.outputs)
            with frame.guarding(node):
                results = self._results(visit, states)
            for name, fact, state in zip(node.outputs, step.outputs, results):
                if name:
                    states[name] = self._settled(visit, fact, state)
        return [states.get(name, SHARED) for name in frame.graph.outputs]

    def _settled(self, visit: Visit, fact: Tensor, state: State) -> State:
        """What the fact itself shows comes first: a shape says nothing of the data, however mixed that is."""
        batch = self.batch
        state = by_elements(fact, batch) or by_span(fact, batch) or state
        if state is SHARED and fact.ranked and batch.axes_in(fact):
            return Lost(visit, "gives a result whose shape does not simply grow with the batch")
        if state is SIZES and by_elements(fact, batch) is None:
            return Lost(visit, "computes with the size of the batch")
        if isinstance(state, Held):
            if not batch.fits(fact, state.axis):
                return Lost(visit, "gives a result whose shape does not simply grow with the batch")
            if batch.alone(fact.shape[state.axis]) == 1:
                return state._replace(outer=1, folded_at=None)
            return state._replace(folded_at=state.folded_at or visit)
        self._admit(fact, state)
        return state

    def _admit(self, fact: Tensor | None, state: State) -> None:
        if fact is not None and fact.ranked and not isinstance(state, Lost) and state is not SIZES:
            self.batch.admit((*fact.shape, *(fact.values or ())))

    def _results(self, visit: Visit, states: States) -> list[State]:
        node, step = visit.node, visit.step
        given = [states.get(name, SHARED) for name in node.inputs]
        traits = step.op.traits if step.op else Trait.NONE
        if Trait.LIKE in traits:
            given[1:] = [SHARED] * len(given[1:])
        if node.call.bodies or step.entries:
            try:
                return self._entered(Operands(visit, given, self.batch), given, states)
            except Unfollowed as error:
                return [error.loss] * len(node.outputs)
        if step.cases and any(case.entries for _, case in step.cases):
            return [worst(given) or Lost(visit, "takes an operand whose rank depends on the sizes")] * len(node.outputs)
        if any(case.op and case.op.is_random for case in (step, *(case for _, case in step.cases))):
            self.random.append(visit)
        if all(state is SHARED for state in given):
            return [SHARED] * len(node.outputs)
        if Trait.REGROUPING in traits and isinstance(given[0], Lost) and not worst(given[1:]):
            return [restored(given[0], step.outputs[0], self.batch)]
        if loss := worst(given):
            if any(isinstance(state, Held) and state.is_data for state in given):
                self.rejoined.add(loss.visit.node)
            return [loss] * len(node.outputs)
        if Trait.OWN_SCALE in traits:
            self.scaled.append(visit)
        operands = Operands(visit, given, self.batch)
        return [self._result(operands, output) for output in range(len(node.outputs))]

    def _result(self, operands: Operands, output: int) -> State:
        node, step, frame, *_ = operands.visit
        if known := by_elements(step.outputs[output], self.batch):
            return known
        for name, fact in zip(node.inputs, step.inputs):
            arrived = frame.facts[name]
            if fact in operands.held and not (fact.ranked and arrived and arrived.shape == fact.shape):
                return operands.undecided("reads its operand in another layout", fact).loss
        try:
            return moved(operands, output)
        except Unfollowed as error:
            return error.loss

    def _entered(self, operands: Operands, given: list[State], states: States) -> list[State]:
        """The results of a function, or of a node with subgraphs."""
        node, step, *_ = operands.visit
        if self.visits > MAX_VISITS:
            raise operands.undecided("lies in functions or loops that expand to too many nodes")
        if step.op is None and len(step.entries) == 1 and not node.call.bodies:
            return self._run(operands.visit, step.entries[0], given, states)
        try:
            wiring = operands.op.wiring() if operands.op else None
        except Undecided:
            wiring = None
        if wiring is None:
            raise operands.undecided("has a rule that does not say what its subgraph is given")
        for control in wiring.controls:
            _require_shared(operands, operands.state(control))
        arguments = [operands.state(fact) for fact in wiring.arguments]
        if wiring.repeats:
            return self._repeated(operands, wiring, arguments, states)
        runs = [self._run(operands.visit, entry, arguments, states) for entry in step.entries]
        return [_either(operands, results) for results in zip(*runs)]

    def _run(self, visit: Visit, entry: Entry, arguments: list[State], states: States) -> list[State]:
        graph = entry.frame.graph
        given = {name: states.get(name, SHARED) for name in graph.captured} | dict(zip(graph.inputs, arguments))
        for name, state in zip(graph.inputs, arguments):
            fact = entry.frame.facts[name]
            is_misplaced = isinstance(state, Held) and not (
                fact and fact.ranked and self.batch.axes_in(fact) == [state.axis]
            )
            if is_misplaced or (state is SIZES and not (fact and by_elements(fact, self.batch))):
                given[name] = Lost(visit, "carries a value whose shape does not simply grow with the batch")
        return self.through(entry.frame, given, (*visit.scope, visit.node.label, entry.label))

    def _repeated(self, operands: Operands, wiring: Wiring, carried: list[State], states: States) -> list[State]:
        """By induction: the carried states are weakened until every run of the body gives them back."""
        visit, steady = operands.visit, self.batch.steady
        if not visit.step.entries:
            return [*carried, *[Lost(visit, "never runs its body")] * (len(visit.node.outputs) - len(carried))]
        slices = [_sliced(operands, axis.tensor, axis.position) for axis in wiring.sliced]
        while True:
            # What a failed attempt took to be steady need not be.
            self.batch.steady = set(steady)
            arguments = [*[SHARED] * wiring.counters, *carried, *slices]
            runs = [self._run(visit, entry, arguments, states) for entry in visit.step.entries]
            columns = list(zip(*runs))
            flags, columns = columns[: wiring.flags], columns[wiring.flags :]
            weaker = [_either(operands, (before, *after)) for before, after in zip(carried, columns)]
            if weaker == carried:
                break
            carried = weaker
        for flag in flags:
            if (control := _either(operands, flag)) is not SHARED:
                self.batch.steady = steady
                _require_shared(operands, control)
        stacks = zip(columns[len(carried) :], visit.step.outputs[len(carried) :], wiring.stacked_at or repeat(0))
        results = [*carried, *(_stacked(_either(operands, column), fact, axis) for column, fact, axis in stacks)]
        for fact, state in zip(visit.step.outputs, results):
            self._admit(fact, state)
        return results


def _require_shared(operands: Operands, control: State) -> None:
    if isinstance(control, Lost):
        raise Unfollowed(control._replace(before=None))
    if control is not SHARED:
        raise operands.undecided("lets the batch decide what runs, or how often")


def _either(operands: Operands, states: tuple[State, ...]) -> State:
    """What is true of a value that has one of these states, as shared values decide."""
    if loss := worst(states):
        return loss
    first = states[0]
    held = [state for state in states if isinstance(state, Held)]
    if not held:
        return SIZES if SIZES in states else SHARED
    outers = {state.outer for state in held} - {None}
    if (
        not isinstance(first, Held)
        or len(held) < len(states)
        or len({(s.axis, s.shifts) for s in held}) + len(outers) > 2
    ):
        return operands.undecided("gives the batch in different places, by the path that is taken").loss
    return first._replace(outer=next(iter(outers), None), is_data=any(state.is_data for state in held))


def _sliced(operands: Operands, fact: Tensor, axis: int) -> State:
    """The state of one position of an axis."""
    state = operands.state(fact)
    if state is SIZES or (isinstance(state, Held) and (state.axis == axis or state.shifts)):
        raise operands.undecided(f"steps through {axis_text(fact.at(axis))}, which depends on the batch", fact)
    if isinstance(state, Held):
        return state._replace(axis=state.axis - (state.axis > axis))
    if isinstance(state, Lost):
        raise Unfollowed(state._replace(before=None))
    return state


def _stacked(state: State, result: Tensor, axis: int) -> State:
    if not isinstance(state, Held) or not result.ranked:
        return state
    return state._replace(axis=state.axis + (state.axis >= axis % result.rank))
