"""Evaluates dims and conditions at many sizes at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import add, mul
from typing import Any

from ...rules.algebra.conditions import Choice, Comparison, Condition, Junction
from ...rules.algebra.dims import Atom, Dim, Extreme, Quotient, Symbol
from .budget import Budget


class Columns:
    """Row `i` gives each symbol its `i`th size."""

    def __init__(self, sizes: Mapping[Symbol, Sequence[int]], budget: Budget) -> None:
        self.known: dict[Any, Any] = dict(sizes.items())
        self.rows, self.budget = len(next(iter(sizes.values()))), budget

    def _charge(self, passes: int) -> None:
        self.budget.spend(passes * (2 + self.rows // 20))

    def of(self, dim: Dim) -> Sequence[int]:
        if isinstance(dim, int):
            return [dim] * self.rows
        if dim not in self.known:
            self._charge(len(dim.terms) + 1)
            column = [dim.constant] * self.rows
            for (first, *others), coefficient in dim.terms.items():
                term: Any = self.atom(first)
                for atom in others:
                    term = map(mul, term, self.atom(atom))
                column = list(map(add, column, term if coefficient == 1 else [coefficient * value for value in term]))
            self.known[dim] = column
        return self.known[dim]  # type: ignore[no-any-return]

    def atom(self, atom: Atom) -> Sequence[int]:
        if atom not in self.known:
            self._charge(1)
            if isinstance(atom, Quotient):
                column = [a // b if b else 0 for a, b in zip(self.of(atom.top), self.of(atom.bottom))]
            elif isinstance(atom, Extreme):
                column = list(map(atom.pick, *map(self.of, atom.among)))
            else:
                assert isinstance(atom, Choice)
                cases = zip(self.holds(atom.when), self.of(atom.then), self.of(atom.otherwise))
                column = [a if taken else b for taken, a, b in cases]
            self.known[atom] = column
        return self.known[atom]  # type: ignore[no-any-return]

    def holds(self, condition: Condition) -> Sequence[bool]:
        if condition not in self.known:
            self._charge(1)
            if isinstance(condition, Junction):
                column = list(map(all if condition.word == "and" else any, zip(*map(self.holds, condition.parts))))
            else:
                assert isinstance(condition, Comparison)
                test = {"==": (0).__eq__, "!=": (0).__ne__, ">=": (0).__le__}[condition.relation]
                column = list(map(test, self.of(condition.dim)))
            self.known[condition] = column
        return self.known[condition]  # type: ignore[no-any-return]

    def all_hold(self, conditions: Sequence[Condition]) -> list[bool]:
        return list(map(all, zip(*map(self.holds, conditions)))) if conditions else [True] * self.rows
