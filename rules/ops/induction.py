"""What holds of a loop's carried values in every iteration: sizes in closed form where they change steadily."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from .. import Dim, Tensor, Unranked, untracked
from ..algebra.dims import Kind, Substitution, Symbol
from ..facts import spans
from ..facts.scalars import Value, is_dim
from ..facts.tensors import Optional, Sequence

MAX_WIDENINGS = 8


def mapped(fact: Tensor, change: Callable[[Dim], Dim]) -> Tensor:
    """The fact with every dim in it changed."""
    if isinstance(fact, Optional):
        return Optional(mapped(fact.element, change), fact.present)
    if isinstance(fact, Sequence):
        items = fact.items and tuple(mapped(item, change) for item in fact.items)
        return Sequence(mapped(fact.element, change), change(fact.length), items)
    if not fact.ranked:
        return fact
    values = fact.values and [change(value) if is_dim(value) else value for value in fact.values]
    return Tensor(fact.dtype, map(change, fact.shape), values, fact.span, fact.format)


class Invariant:
    """The carried values once `done` iterations are over, for any `done` from 1 up.

    It starts as a guess that is right for 1. `weaken` drops from it whatever one more iteration does not bear out, so
    a guess that survives is proved by induction.
    """

    def __init__(self, first: Iterable[Tensor], second: Iterable[Tensor]) -> None:
        self.done = Symbol("", 1, float("inf"), Kind.UNTRACKED)
        self.free: set[Dim] = set()  # Sizes of which nothing is claimed.
        self.state = list(map(self._extrapolated, first, second))

    def after(self, done: Dim) -> list[Tensor]:
        substitute = Substitution({self.done: done})
        return [mapped(fact, substitute) for fact in self.state]

    def at_end(self, done: Dim) -> list[Tensor]:
        """Like `after`, with new sizes for the free ones, which nothing that was required inside the loop is about."""
        return [mapped(fact, lambda dim: untracked() if dim in self.free else dim) for fact in self.after(done)]

    def weaken(self, following: list[Tensor]) -> bool:
        """Cover what an iteration makes of `state`. Returns whether the guess had to change."""
        before = [fact.key() for fact in self.state]
        self.state = list(map(self._covering, self.state, self.after(self.done.dim + 1), following))
        return before != [fact.key() for fact in self.state]

    def give_up(self) -> None:
        self.state = [Unranked(fact.dtype) for fact in self.state]

    def _extrapolated(self, first: Tensor, second: Tensor) -> Tensor:
        def line(a: Dim, b: Dim) -> Dim:
            return a + (self.done.dim - 1) * (b - a)

        def value(a: Value, b: Value) -> Value:
            return line(a, b) if is_dim(a) and is_dim(b) and first.dtype != "bool" else a

        if isinstance(first, Sequence) and isinstance(second, Sequence):
            if first.key() == second.key():
                return first
            element = second.element if first.length == 0 else first.element
            return Sequence(element.alike(), line(first.length, second.length))
        if not (first.ranked and second.ranked and first.rank == second.rank):
            return first
        has_values = first.values and second.values and first.shape == second.shape
        values = map(value, first.values or (), second.values or ()) if has_values else None
        return Tensor(first.dtype, map(line, first.shape, second.shape), values, first.span, first.format)

    def _covering(self, guess: Tensor, expected: Tensor, found: Tensor) -> Tensor:
        if expected.key() == found.key():
            return guess
        if isinstance(guess, Optional) and isinstance(expected, Optional):
            inner = found.element if isinstance(found, Optional) else found
            return Optional(self._covering(guess.element, expected.element, inner), None)
        if isinstance(guess, Sequence) and isinstance(expected, Sequence) and isinstance(found, Sequence):
            element = found.element.alike() if guess.length == 0 else guess.element
            length = self._size(guess.length, expected.length, found.length)
            return Sequence(self._covering(element, element, found.element), length)
        if not (guess.ranked and found.ranked and guess.rank == found.rank):
            return Unranked(guess.dtype, guess.format)
        shape = tuple(map(self._size, guess.shape, expected.shape, found.shape))
        values = None
        if guess.values and expected.values and found.values and shape == guess.shape:
            values = [own if a == b else None for own, a, b in zip(guess.values, expected.values, found.values)]
        # Limits that the next iteration keeps to still hold.
        loose = guess.span and guess.span.loosened()
        span = loose if loose and spans.joined([loose, found.extent()]) == loose else None
        return Tensor(guess.dtype, shape, values, span, guess.format)

    def _size(self, guess: Dim, expected: Dim, found: Dim) -> Dim:
        if guess in self.free or expected == found:
            return guess
        size = untracked()
        self.free.add(size)
        return size


def fixed_point(step: Callable[[list[Tensor]], list[Tensor]], state: list[Tensor]) -> list[Tensor]:
    """A state that covers `state`, and whatever any number of steps makes of it."""
    invariant = Invariant(state, state)
    for _ in range(MAX_WIDENINGS):
        if not invariant.weaken(step(invariant.state)):
            return invariant.at_end(1)
    invariant.give_up()
    return invariant.state
