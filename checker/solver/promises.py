"""Proves that a model works at every promised size, with its other dims chosen to suit, or finds one where it fails."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from math import inf

from ...rules.algebra.conditions import (
    Comparison,
    Condition,
    Junction,
    Truth,
    all_of,
    any_of,
    at_most,
    divides,
    equal,
    implies,
    negate,
)
from ...rules.algebra.dims import Dim, Symbol
from .budget import GaveUp
from .constraints import Constraint
from .search import Point, Search, conjuncts, eliminate, symbols_of, within_range

MAX_ROUNDS = 8


def without_chance(constraint: Constraint, promised: Collection[Symbol]) -> Truth:
    """What the constraint asks if no free dim may be 1 just to broadcast. A promised one may."""
    if constraint.natural is constraint.exact or all(symbol in promised for symbol in constraint.exact.symbols):
        return constraint.exact
    sides = [side for side in constraint.matched if all(symbol in promised for symbol in getattr(side, "symbols", ()))]
    broadcasts = implies(constraint.demands[0].when, any_of(*(equal(side, 1) for side in sides)))
    return any_of(constraint.natural, all_of(constraint.exact, broadcasts))


def holds_at_strides(truths: Iterable[Truth], bound: list[Symbol], search: Search) -> bool:
    """Whether they plainly hold once each dim that a relation keeps to a stride is written as `first + stride * k`."""
    multiples: dict[Symbol, Dim] = {}
    for symbol in bound:
        own = [relation for relation in search.relations_on([symbol]) if relation.symbols == {symbol}]
        sizes = list(islice(search.sizes_of(own, symbol).upward(), 2)) if own else []
        if len(sizes) == 2 and (stride := sizes[1] - sizes[0]) > 1:
            is_on_stride = all_of(at_most(sizes[0], symbol.dim), divides(stride, symbol.dim - sizes[0]))
            if search.refutes([negate(is_on_stride)]):
                multiples[symbol] = symbol.within(0, inf).dim * stride + sizes[0]
    conditions = conjuncts(truths)
    return bool(multiples) and conditions is not None and search.put(conditions, multiples) == []


def breach(truths: Iterable[Truth], bound: list[Symbol], base: Point, search: Search) -> Point | None:
    """Sizes of the `bound` dims at which no choice of the others meets the truths. None proves that there are none."""
    relations = search.relations_on(bound)
    bound = list(dict.fromkeys([*bound, *(symbol for symbol in symbols_of(relations) if symbol.is_input)]))
    lowest = {symbol: int(symbol.lo) for symbol in bound}
    if relations:
        first = search.find(relations, lowest) or {}
        lowest = {symbol: first.get(symbol, size) for symbol, size in lowest.items()}
    exact = conjuncts(truths)
    if exact is None:
        return lowest
    free = [symbol for symbol in symbols_of(exact) if symbol not in lowest]
    uncovered: list[Truth] = []
    witness: Point | None = base
    # Each round takes one way of choosing the free dims, and looks for promised sizes that no way so far covers.
    for _ in range(MAX_ROUNDS):
        assert witness is not None
        fixed: dict[Symbol, Dim] = {symbol: witness[symbol] for symbol in free}
        uncovered.append(negate(_covered(exact, {}, fixed, search)))
        formulas, _ = eliminate(search, list(_equations(exact, witness, search)), free.__contains__)
        if formulas:
            uncovered.append(negate(_covered(exact, formulas, fixed, search)))
        point = search.find([*uncovered, *relations], lowest)
        if point is None:
            return None  # Each promised size is covered by one of the ways.
        point = {symbol: point.get(symbol, lowest[symbol]) for symbol in bound}
        witness = search.find([*exact, *(equal(symbol.dim, size) for symbol, size in point.items())], base)
        if witness is None:
            return point
        witness = base | witness
    raise GaveUp


def _equations(conditions: Iterable[Condition], point: Point, search: Search) -> Iterator[Condition]:
    """Those that hold at the point with nothing to spare, like `total == past + sequence`. They may hold further on."""
    for condition in conditions:
        if isinstance(condition, Junction):
            yield from _equations(condition.parts, point, search)
        elif isinstance(condition, Comparison) and len(condition.symbols) > 1:
            equation = equal(condition.dim, 0)
            if isinstance(equation, Condition) and search.holds(equation, point):
                yield equation


def _covered(exact: list[Condition], formulas: dict[Symbol, Dim], sizes: dict[Symbol, Dim], search: Search) -> Truth:
    """At which promised sizes this choice of the free dims works."""
    rest = search.put(exact, formulas)
    rest = None if rest is None else conjuncts([*rest, *(within_range(s, value) for s, value in formulas.items())])
    rest = None if rest is None else search.put(rest, sizes)
    return rest is not None and all_of(*rest)
