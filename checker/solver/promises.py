"""Proves that a model works at every promised size, with its other dims chosen to suit, or finds one where it fails."""

from __future__ import annotations

from collections.abc import Mapping

from ...rules.conditions import Condition, Truth, all_of, equal, negate
from ...rules.dims import Dim, Symbol
from ..declarations import Promise
from .effort import GaveUp
from .needs import Need
from .search import Point, Search, conjuncts, eliminate, symbols_of, within_range

MAX_ROUNDS = 6


def breach(needs: list[Need], promised: Mapping[Symbol, Promise], base: Point, search: Search) -> Point | None:
    """Promised sizes at which no choice of the other dims works. None is a proof that there are none."""
    exact = [need.exact for need in needs]
    symbols = symbols_of(exact)
    bound, free = [s for s in symbols if s in promised], [s for s in symbols if s not in promised]
    # Equations such as `total == past + sequence` say how to choose a free dim. Any other keeps one size.
    formulas, _ = eliminate(search, conjuncts(need.natural for need in needs) or [], free.__contains__)
    lowest = {symbol: int(symbol.lo) for symbol in bound}
    uncovered: list[Truth] = []
    witness: Point | None = base
    for _ in range(MAX_ROUNDS):
        assert witness is not None
        fixed: dict[Symbol, Dim] = {symbol: witness[symbol] for symbol in free}
        for choice in ({s: size for s, size in fixed.items() if s not in formulas}, fixed)[: 1 + bool(formulas)]:
            uncovered.append(negate(_covered(exact, formulas if choice is not fixed else {}, choice, search)))
        point = search.find(uncovered, lowest)
        if point is None:
            return None
        point = {symbol: point.get(symbol, lowest[symbol]) for symbol in bound}
        witness = search.find([*exact, *(equal(symbol.dim, size) for symbol, size in point.items())], base)
        if witness is None:
            return point
        witness = base | witness
    raise GaveUp


def _covered(exact: list[Condition], formulas: dict[Symbol, Dim], sizes: dict[Symbol, Dim], search: Search) -> Truth:
    """At which promised sizes this choice of the free dims works."""
    rest = search.put(exact, formulas)
    rest = None if rest is None else conjuncts([*rest, *(within_range(s, value) for s, value in formulas.items())])
    rest = None if rest is None else search.put(rest, sizes)
    return rest is not None and all_of(*rest)
