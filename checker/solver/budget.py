"""Bounds the solver's work. It counts steps and not seconds, so that a verdict is the same on every machine."""

from __future__ import annotations


class GaveUp(Exception):
    """The question is neither answered nor refuted."""


class Budget:
    """One step is about a microsecond."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise GaveUp

    def at_most(self, steps: int) -> Reserve:
        """Keeps one question from using up what the others need."""
        return Reserve(self, max(self.left - steps, 0))


class Reserve:
    """Steps that are withheld from a budget inside a `with`."""

    def __init__(self, budget: Budget, steps: int) -> None:
        self.budget, self.steps = budget, steps

    def __enter__(self) -> None:
        self.budget.left -= self.steps

    def __exit__(self, *exception: object) -> None:
        self.budget.left += self.steps
