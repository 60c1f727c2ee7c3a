"""Solves all of a model's constraints on its input sizes together, and answers what follows from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...rules.algebra.conditions import Condition, Truth, negate
from ...rules.algebra.dims import Symbol
from ...rules.records import NamedTuple
from .budget import GaveUp
from .constraints import Constraint, Group
from .search import Point, Search, components, symbols_of

GROUP_BUDGET = 400_000
PER_CONSTRAINT = 200  # Even the plainest has to be looked at a few times.


class Solution(NamedTuple):
    """`base` is a point at which every solved group holds, in its natural form where that can be."""

    search: Search
    base: Point
    solved: list[Group]
    conflicts: list[Group]  # Of each group that no sizes meet, a few constraints that are to blame.
    abandoned: list[Group]
    group_of: dict[Symbol, int]  # An index into `solved`.

    def bearing_on(self, symbols: Iterable[Symbol]) -> list[Constraint]:
        indices = sorted({self.group_of[symbol] for symbol in symbols if symbol in self.group_of})
        return [constraint for index in indices for constraint in self.solved[index]]

    def given(self, condition: Condition) -> list[Truth]:
        """What the solved constraints say of the condition's symbols."""
        return [constraint.exact for constraint in self.bearing_on(condition.symbols)]

    def implies(self, truth: Truth, budget: int) -> bool:
        """Whether it is proved to hold wherever the solved constraints do."""
        return truth if isinstance(truth, bool) else self.search.refutes([negate(truth), *self.given(truth)], budget)


def solve(
    constraints: list[Constraint], symbols: Iterable[Symbol], search: Search, start: Mapping[Symbol, int] = {}
) -> Solution:
    """`start` meets the search's relations."""
    base = {symbol: search.default(symbol, {}) for symbol in symbols}
    solution = Solution(search, {**base, **start}, [], [], [], {})
    for group in _related(constraints, search):
        try:
            point = _satisfying(group, search)
        except GaveUp:
            solution.abandoned.append(group)
            continue
        if point is None:
            solution.conflicts.append(core(group, search))
            continue
        solution.base.update((symbol, size) for symbol, size in point.items() if symbol.is_input)
        solution.group_of.update((s, len(solution.solved)) for constraint in group for s in constraint.exact.symbols)
        solution.solved.append(group)
    return solution


def _related(constraints: list[Constraint], search: Search) -> list[Group]:
    """The constraints in groups that share no symbol, and that no relation joins."""
    by_condition = {constraint.exact: constraint for constraint in constraints}
    conditions = list(dict.fromkeys([*by_condition, *search.relations_on(symbols_of(by_condition))]))
    return [[by_condition[c] for c in group if c in by_condition] for group in components(conditions)]


def _satisfying(group: Group, search: Search) -> Point | None:
    natural = (constraint.exact if constraint.natural is False else constraint.natural for constraint in group)
    if (point := search.attempt(natural, budget=GROUP_BUDGET + PER_CONSTRAINT * len(group))) is not None:
        return point
    with search.budget.at_most(GROUP_BUDGET):
        return search.find(constraint.exact for constraint in group)


def core(group: Group, search: Search) -> Group:
    """Of constraints that conflict, a few that do, as early in the graph as can be."""

    def conflict(constraints: Group) -> bool:
        return search.refutes(constraint.exact for constraint in constraints)

    kept = next((group[:end] for end in range(1, len(group)) if conflict(group[:end])), group)
    for constraint in reversed(kept[:-1]):
        rest = [other for other in kept if other is not constraint]
        if conflict(rest):
            kept = rest
    return kept
