"""One node's operands with their states, and the ways in which items are lost there."""

from __future__ import annotations

from ...rules import Axis, Tensor, Trait
from ...rules.algebra.notation import value_text
from ...rules.facts.tensors import each_of
from ..infer.trace import Visit
from .places import SHARED, SIZES, Batch, Held, Lost, State


class Unfollowed(Exception):
    def __init__(self, loss: Lost) -> None:
        self.loss = loss


class Operands:
    def __init__(self, visit: Visit, states: list[State], batch: Batch) -> None:
        step = visit.step
        self.visit, self.batch, self.op = visit, batch, step.op
        self.traits = step.op.traits if step.op else Trait.NONE
        self.given = states
        self.facts = [fact and each_of(fact) for fact in step.inputs]  # As an axis map names them.
        self.states = {fact: state for fact, state in zip(self.facts, states) if fact is not None}
        self.held = {fact: state for fact, state in self.states.items() if isinstance(state, Held)}
        self.sizes = [fact for fact, state in self.states.items() if state is SIZES]

    @property
    def first(self) -> Tensor:
        return next(iter(self.states))

    @property
    def folded_at(self) -> Visit | None:
        return next((held.folded_at for held in self.held.values() if held.folded_at), None)

    def state(self, fact: Tensor) -> State:
        """A tensor that is no operand is an attribute."""
        return self.states.get(fact, SHARED)

    def on(self, axis: Axis) -> Held | None:
        """The operand's state, if it holds the items on this axis."""
        held = self.held.get(axis.tensor)
        return held if held and held.axis == axis.position else None

    def batch_axis(self, fact: Tensor) -> Axis:
        return fact.at(self.held[fact].axis)

    def undecided(self, reason: str, *blamed: Axis | Tensor, hint: str = "") -> Unfollowed:
        return Unfollowed(Lost(self.visit, reason, False, self._positions(blamed), hint, self.folded_at))

    def broken(self, reason: str, *blamed: Axis, hint: str = "", is_pick: bool = False) -> Unfollowed:
        """Only data can be mixed up. What else grows with the batch is merely not followed."""
        is_data = all(self.held[axis.tensor].is_data for axis in blamed)
        return Unfollowed(Lost(self.visit, reason, is_data, self._positions(blamed), hint, self.folded_at, is_pick))

    def _positions(self, blamed: tuple[Axis | Tensor, ...]) -> tuple[tuple[int, int | None], ...]:
        pairs = [(part.tensor, part.position) if isinstance(part, Axis) else (part, None) for part in blamed]
        positions = [(self.visit.step.position_of(fact), axis) for fact, axis in pairs]
        return tuple((position, axis) for position, axis in positions if position is not None)


def axis_text(axis: Axis) -> str:
    return f"axis {axis.position} of {value_text(axis.tensor.shape)}"
