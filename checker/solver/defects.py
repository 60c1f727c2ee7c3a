"""Finds the dims that are declared dynamic and are not: fixed to a handful of sizes, or tied to another."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations, islice
from math import inf

from ...rules.algebra.conditions import Condition, at_most, equal, negate
from ...rules.algebra.dims import Dim, Symbol
from ...rules.records import NamedTuple
from .budget import GaveUp
from .constraints import Constraint
from .contract import MAX_LISTED, Admission, Term, relation
from .limits import NO_LIMIT, Limit
from .search import QUESTION, Search, eliminate, isolate, symbols_of
from .size_sets import SizeSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

HANDFUL = 6
HIGHLY_DIVISIBLE = 720720


class Defect(NamedTuple):
    """`culprits` are the two sizes that drift apart if it is `shrunk`, and the two dims of one input if `tied`."""

    kind: Literal["fixed", "shrunk", "tied", "odd"]
    term: Term
    culprits: tuple[Dim, ...] = ()


def fixed_dims(admission: Admission) -> list[Defect]:
    dependent, free = eliminate(admission.search, admission.conditions)
    found = []
    for symbol in admission.symbols:
        sizes, pins = _pinned_sizes(admission, symbol)
        is_equated = any(c.matched and symbol in c.exact.symbols for c in admission.joint)
        if is_equated and symbol not in dependent and len(sizes) != 1:
            sizes = _few_sizes(admission, symbol, free or []) or sizes
        if sizes and admission.fails_at((defect := _fixed(admission, symbol, sizes, pins)).term.fails):
            found.append(defect)
    return found


def _pinned_sizes(admission: Admission, symbol: Symbol) -> tuple[list[int], list[Constraint]]:
    """The sizes that the symbol's own constraints leave, if they are a handful or equations pin them, and those."""
    search, own = admission.search, admission.own(symbol)
    admitted = search.sizes_of([constraint.exact for constraint in own], symbol)
    sizes = list(islice(admitted.upward(), MAX_LISTED)) if admitted.is_finite else []
    if len(sizes) != 1 and not (0 < len(sizes) < MAX_LISTED and _is_narrow(admitted, symbol)):
        return [], []
    pins = [c for c in own if c.is_equation and _is_narrow(search.sizes_of([c.exact], symbol), symbol)]
    return sizes if pins or len(sizes) <= HANDFUL else [], pins


def _few_sizes(admission: Admission, symbol: Symbol, free: list[Condition]) -> list[int]:
    """Every size that the symbol can take with the others free, if that is proved to be a handful."""
    search = admission.search
    sizes = list(islice(search.sizes_of(free, symbol, admission.base).upward(), HANDFUL + 1))
    try:
        with search.budget.at_most(4 * QUESTION):
            while len(sizes) <= HANDFUL < symbol.hi - symbol.lo:
                others = [negate(equal(symbol.dim, size)) for size in sizes]
                found = search.find([*admission.exact, *others], admission.base)
                if found is None:
                    return sorted(sizes)
                sizes.append(found[symbol])
    except GaveUp:
        pass
    return []


def _fixed(admission: Admission, symbol: Symbol, sizes: list[int], pins: list[Constraint]) -> Defect:
    good = sizes[-1] if len(sizes) > HANDFUL else admission.base[symbol]
    around = (*range(good + 1, good + HANDFUL + 2), *range(good - 1, good - HANDFUL - 2, -1))
    bad = next(size for size in around if size not in sizes and symbol.lo <= size <= symbol.hi)
    limit = Limit("one-of", (symbol,), tuple(sizes))
    term = admission.term(limit, pins or admission.own(symbol), *admission.pair(symbol, good, bad))
    return Defect("shrunk", term, pins[0].matched) if pins and pins[0].joins_two_paths else Defect("fixed", term)


def first_tie(admission: Admission, inputs_of: Mapping[Symbol, set[str]]) -> list[Defect]:
    """An equation between several dims that is more than a contract between two inputs, if there is one."""
    search, base = admission.search, admission.base
    for constraint in admission.joint:
        usual = admission.usual[constraint.exact]
        if isinstance(usual, bool) or not constraint.is_equation:
            continue
        verdict = _tie(admission, constraint, usual, inputs_of)
        fails = verdict and search.attempt([negate(constraint.exact)], base)
        if verdict and fails and admission.fails_at(base | fails):
            works = search.attempt([*admission.conditions], base | fails) or {}
            return [Defect(verdict[0], admission.term(relation(usual), [constraint], works, fails), verdict[1])]
    return []


def _tie(
    admission: Admission, constraint: Constraint, usual: Condition, inputs_of: Mapping[Symbol, set[str]]
) -> tuple[Literal["fixed", "shrunk", "tied"], tuple[Dim, ...]] | None:
    search, symbols = admission.search, symbols_of([usual])
    narrow = [s for s in symbols if _is_narrow(search.sizes_of([usual], s, admission.base), s)]
    # A -1 beside a traced size takes up the slack, so that axes which should be apart have to divide it together.
    is_shared = constraint.is_multiple and all(_leans_on_others(search, usual, symbol) for symbol in symbols)
    # A total that is the sum of other dims, not all of them its own input's, is a contract.
    is_sum = len(symbols) > 2 and usual.weight == len(symbols) and isolate(usual)
    if is_sum and not set.intersection(*(inputs_of[symbol] for symbol in symbols)):
        return None
    if all(s in narrow and s.hi == inf and search.refutes([usual, at_most(NO_LIMIT, s.dim)]) for s in symbols):
        return "fixed", ()
    for a, b in combinations(symbols, 2) if narrow or is_shared else ():
        if inputs_of[a] & inputs_of[b] and (is_shared or a in narrow or b in narrow):
            return "tied", (a.dim, b.dim)
    if constraint.joins_two_paths and usual is constraint.exact:
        first, second = constraint.matched
        if search.refutes([equal(first, second), at_most(2, first)]):
            return "shrunk", constraint.matched
    return None


def odd_remainders(terms: list[Term]) -> list[Defect]:
    """Several dims that each have to leave one remainder. Strides ask for 0 or 1, traced padding for others."""
    single = [term for term in terms if term.limit.kind == "remainder" and len(term.limit.numbers) == 2]
    is_odd = len(single) > 1 and any(term.limit.numbers[1] > 1 for term in single)
    return [Defect("odd", term) for term in single] if is_odd else []


def _leans_on_others(search: Search, condition: Condition, symbol: Symbol) -> bool:
    """Whether the sizes that this symbol can take change with the others' sizes."""
    points = (dict.fromkeys(condition.symbols, size) for size in (1, HIGHLY_DIVISIBLE))
    return len({tuple(islice(search.sizes_of([condition], symbol, point).upward(), 4)) for point in points}) > 1


def _is_narrow(admitted: SizeSet, symbol: Symbol) -> bool:
    return admitted.is_finite and bool(admitted.stretches) and admitted.last * 2 <= symbol.hi
