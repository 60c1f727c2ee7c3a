"""Bounds the solver's work. It counts steps and not seconds, so that a verdict is the same on every machine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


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

    @contextmanager
    def at_most(self, steps: int) -> Iterator[None]:
        """Keeps one question from using up what the others need."""
        reserve = max(self.left - steps, 0)
        self.left -= reserve
        try:
            yield
        finally:
            self.left += reserve
