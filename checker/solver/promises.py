"""Proves that a model works at every promised size, with its other dims chosen to suit, or finds one where it fails."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ...rules.algebra.conditions import Comparison, Condition, Junction, Truth, all_of, equal, negate
from ...rules.algebra.dims import Dim, Symbol
from ..infer.inputs import Promise
from .budget import GaveUp
from .constraints import Need
from .search import Point, Search, conjuncts, eliminate, symbols_of, within_range

MAX_ROUNDS = 8


def breach(needs: list[Need], promised: Mapping[Symbol, Promise], base: Point, search: Search) -> Point | None:
    """Promised sizes at which no choice of the other dims works. None is a proof that there are none."""
    exact = [need.exact for need in needs]
    symbols = symbols_of(exact)
    bound, free = [s for s in symbols if s in promised], [s for s in symbols if s not in promised]
    lowest = {symbol: int(symbol.lo) for symbol in bound}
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
        point = search.find(uncovered, lowest)
        if point is None:
            return None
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
