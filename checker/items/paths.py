"""States where paths meet or part: at branches, loops and sequences."""

from __future__ import annotations

from collections.abc import Sequence

from ...rules import Axis, Tensor
from ...rules.facts import tensors
from ...rules.facts.flow import Wiring
from .operands import Operands, Unfollowed, axis_text
from .places import SHARED, SIZES, Held, State, worst


def state_of(operands: Operands, operand: Tensor) -> State:
    position = operands.visit.step.position_of(operand)
    if position is None:
        raise operands.undecided("passes on a value that is not followed")
    return operands.given[position]


def require_shared(operands: Operands, control: State) -> None:
    """Each item has to take the path that it takes alone."""
    if loss := worst([control]):
        raise Unfollowed(loss)
    if control is not SHARED:
        raise operands.undecided("lets the batch decide which path is taken, or how often")


def either(operands: Operands, states: Sequence[State]) -> State:
    """What is true of a value that has one of these states, as shared values decide."""
    if loss := worst(states):
        return loss
    held = [state for state in states if isinstance(state, Held)]
    if not held:
        return SIZES if SIZES in states else SHARED
    outers = {state.outer for state in held} - {None}
    places = {(state.axis, state.shifts) for state in held}
    if len(held) < len(states) or len(places) > 1 or len(outers) > 1:
        loss = operands.undecided("has the batch in different places, by the path that is taken").loss
        is_each_whole = SIZES not in states and not any(state.folded_at or state.shifts for state in held)
        return loss._replace(suits_output=is_each_whole)
    return held[0]._replace(outer=next(iter(outers), None), is_data=any(state.is_data for state in held))


def is_empty_sequence(fact: Tensor) -> bool:
    return isinstance(fact, tensors.Sequence) and fact.length == 0


def passed_on(operands: Operands, wiring: Wiring) -> State:
    """The result of a node that puts whole tensors into a sequence, or takes them out."""
    for control in wiring.controls:
        require_shared(operands, state_of(operands, control))
    state = either(operands, [state_of(operands, fact) for fact in wiring.arguments if not is_empty_sequence(fact)])
    if isinstance(state, Held) and state.shifts:
        raise operands.undecided("lists indices that count through the batch")
    operands.batch.admit(operands.visit.step.outputs[0], state)
    return state


def sliced(operands: Operands, axis: Axis) -> State:
    """The state of one position of an axis."""
    state = state_of(operands, axis.tensor)
    if state is SIZES or (isinstance(state, Held) and (state.axis == axis.position or state.shifts)):
        raise operands.undecided(f"steps through {axis_text(axis)}, which depends on the batch", axis)
    if loss := worst([state]):
        raise Unfollowed(loss)
    return state._replace(axis=state.axis - (state.axis > axis.position)) if isinstance(state, Held) else state


def stacked(operands: Operands, state: State, result: Tensor, axis: int) -> State:
    """The state of many such values along a new axis."""
    if not isinstance(state, Held) or not result.ranked:
        return worst([state]) or state
    if state.shifts:
        return operands.undecided("stacks indices that count through the batch").loss
    return state._replace(axis=state.axis + (state.axis >= axis % result.rank))
