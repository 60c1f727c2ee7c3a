"""Evaluates dims and conditions at many sizes at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import repeat
from operator import add, and_, eq, ge, mul, ne, or_, sub

from ...rules.algebra.conditions import Choice, Comparison, Condition, Junction
from ...rules.algebra.dims import Atom, Dim, Extreme, Quotient, Symbol
from .budget import Budget

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RELATIONS = {"==": eq, "!=": ne, ">=": ge}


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
            column: Any = [dim.constant] * self.rows if dim.constant else None
            for (first, *others), coefficient in dim.terms.items():
                term: Any = self.atom(first)
                for atom in others:
                    term = map(mul, term, self.atom(atom))
                if column is None:
                    column = term if coefficient == 1 else [coefficient * value for value in term]
                elif abs(coefficient) == 1:
                    column = map(add if coefficient > 0 else sub, column, term)
                else:
                    column = [before + coefficient * value for before, value in zip(column, term)]
            self.known[dim] = list(column)
        return self.known[dim]  # type: ignore[no-any-return]

    def atom(self, atom: Atom) -> Sequence[int]:
        if atom not in self.known:
            self._charge(1)
            if isinstance(atom, Quotient):
                column = [a // b if b else 0 for a, b in zip(self.of(atom.top), self.of(atom.bottom))]
            elif isinstance(atom, Extreme):
                pick = _lesser if atom.pick is min else _greater
                column = list(reduce(pick, [self.of(dim) for dim in atom.among]))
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
                column = self._joined(and_ if condition.word == "and" else or_, condition.parts)
            else:
                assert isinstance(condition, Comparison)
                column = list(map(RELATIONS[condition.relation], self.of(condition.dim), repeat(0)))
            self.known[condition] = column
        return self.known[condition]  # type: ignore[no-any-return]

    def all_hold(self, conditions: Sequence[Condition]) -> list[bool]:
        return self._joined(and_, conditions) if conditions else [True] * self.rows

    def _joined(self, join: Callable[[int, int], int], conditions: Sequence[Condition]) -> list[bool]:
        """With a byte for each row, one operation on two long integers joins two columns."""
        rows = reduce(join, [int.from_bytes(bytes(self.holds(condition))) for condition in conditions])
        return list(map(bool, rows.to_bytes(self.rows)))


# These take a third of the time that calling `min` or `max` for each row does.
def _lesser(left: Sequence[int], right: Sequence[int]) -> Sequence[int]:
    return [a if a < b else b for a, b in zip(left, right)]


def _greater(left: Sequence[int], right: Sequence[int]) -> Sequence[int]:
    return [a if a > b else b for a, b in zip(left, right)]
