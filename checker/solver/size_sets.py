"""Solves conditions on one symbol exactly.

Sums, floor divisions by constants, minima and choices of one size are piecewise regular: over a stretch, they rise by
a fixed amount with each period. So one evaluated period settles a whole stretch, however long, and even an endless one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, compress, count, cycle, islice
from math import gcd, inf, lcm

from ...rules.algebra.conditions import Choice, Comparison, Condition, Junction, all_of, substituted
from ...rules.algebra.dims import INT64_MIN, Atom, Bound, Dim, Extreme, Quotient, Substitution, Symbol
from ...rules.records import NamedTuple
from .budget import Budget, GaveUp
from .columns import Columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_PERIOD = 1 << 14
# How far an irregular condition is followed size by size, if the range has no end and no stride is long.
MAX_IRREGULAR = 1 << 10


class Stretch(NamedTuple):
    """The sizes from `lo` to `hi` that the repeating `pattern` marks. It starts at `lo`."""

    lo: int
    hi: Bound
    pattern: tuple[bool, ...]

    def has(self, size: int) -> bool:
        return self.lo <= size <= self.hi and self.pattern[(size - self.lo) % len(self.pattern)]

    def upward(self, start: int) -> Iterator[int]:
        sizes = count(start) if self.hi == inf else range(start, int(self.hi) + 1)
        return compress(sizes, islice(cycle(self.pattern), (start - self.lo) % len(self.pattern), None))


class SizeSet(NamedTuple):
    """A set of sizes. Nothing is known of those past `known`."""

    stretches: tuple[Stretch, ...]
    known: Bound = inf

    def has(self, size: int) -> bool:
        return any(stretch.has(size) for stretch in self.stretches)

    def upward(self, start: int = INT64_MIN) -> Iterator[int]:
        for stretch in self.stretches:
            yield from stretch.upward(max(stretch.lo, start))

    def downward(self, start: int) -> Iterator[int]:
        for stretch in reversed(self.stretches):
            yield from filter(stretch.has, range(int(min(stretch.hi, start)), stretch.lo - 1, -1))

    def nearest(self, size: int) -> int | None:
        """The member nearest to `size`. An upward one wins a tie, and 1 is the last resort."""
        around = [
            found for found in (next(self.upward(size), None), next(self.downward(size), None)) if found is not None
        ]
        return min(around, key=lambda found: (found <= 1 < size, abs(found - size)), default=None)

    @property
    def is_finite(self) -> bool:
        return self.known == inf and (not self.stretches or self.stretches[-1].hi != inf)

    @property
    def last(self) -> int:
        return next(self.downward(int(self.stretches[-1].hi)))


class Trend(NamedTuple):
    """Up to the size `until`, the value at `x + period` is the value at `x` plus `rise`."""

    period: int
    rise: int
    until: Bound


IRREGULAR = Trend(1, 0, -inf)


class Trends:
    """How dims and conditions go on from the size `start`."""

    def __init__(self, symbol: Symbol, start: int, budget: Budget) -> None:
        self.symbol, self.start, self.budget = symbol, start, budget
        self.known: dict[Any, Trend] = {symbol: Trend(1, 1, inf)}
        self.periods: dict[int, Columns] = {}

    def columns(self, period: int) -> Columns:
        if period not in self.periods:
            self.periods[period] = Columns({self.symbol: range(self.start, self.start + period)}, self.budget)
        return self.periods[period]

    def of(self, dim: Dim) -> Trend:
        if isinstance(dim, int):
            return Trend(1, 0, inf)
        if dim not in self.known:
            self.budget.spend(4 * len(dim.terms))
            terms = [self._term(monomial, coefficient) for monomial, coefficient in dim.terms.items()]
            period, _, until = _joint(terms)
            self.known[dim] = Trend(period, sum(term.rise * (period // term.period) for term in terms), until)
        return self.known[dim]

    def _term(self, monomial: tuple[Atom, ...], coefficient: int) -> Trend:
        trends = [self._atom(atom) for atom in monomial]
        period, _, until = _joint(trends)
        moving = [trend for trend in trends if trend.rise]
        if not moving:
            return Trend(period, 0, until)
        if len(moving) > 1 or any(trend.period > 1 for trend in trends if not trend.rise):
            return IRREGULAR
        for atom, trend in zip(monomial, trends):
            coefficient *= trend.rise or self.columns(1).atom(atom)[0]
        return Trend(moving[0].period, coefficient, until)

    def _atom(self, atom: Atom) -> Trend:
        if atom not in self.known:
            if isinstance(atom, Quotient):
                self.known[atom] = self._quotient(atom)
            elif isinstance(atom, Extreme):
                self.known[atom] = self._case(atom, [self._sign(a - b) for a, b in combinations(atom.among, 2)])
            else:
                assert isinstance(atom, Choice)
                self.known[atom] = self._case(atom, [self.truth(atom.when)])
        return self.known[atom]

    def _quotient(self, atom: Quotient) -> Trend:
        top, bottom = self.of(atom.top), self.of(atom.bottom)
        if not (top.rise or bottom.rise):
            return _joint([top, bottom])
        if bottom.rise or bottom.period > 1:
            return IRREGULAR
        divisor = self.columns(1).of(atom.bottom)[0]
        # After this many of its periods the top has risen by a multiple of the divisor, so the remainders repeat.
        turns = abs(divisor) // gcd(top.rise, divisor) or 1
        rise = top.rise * turns // divisor if divisor else 0
        return Trend(top.period * turns, rise, min(top.until, bottom.until))

    def _case(self, atom: Atom, deciders: list[Trend]) -> Trend:
        """An atom that equals one of its cases, as the deciders have it."""
        decided = _joint(deciders)
        if decided.period == 1 and decided.until >= self.start:
            first = self.columns(1)
            if isinstance(atom, Choice):
                taken = atom.then if first.holds(atom.when)[0] else atom.otherwise
            else:
                taken = next(case for case in atom.cases() if first.of(case) == first.atom(atom))
            trend = self.of(taken)
            return trend._replace(until=min(trend.until, decided.until))
        cases = [self.of(case) for case in atom.cases()]
        period, _, until = _joint([decided, *cases])
        rises = {case.rise * (period // case.period) for case in cases}
        return Trend(period, rises.pop(), until) if len(rises) == 1 else IRREGULAR

    def _sign(self, dim: Dim) -> Trend:
        """How long the dim's sign keeps repeating."""
        period, rise, until = self.of(dim)
        if until < self.start + period - 1 or period > MAX_PERIOD:
            return IRREGULAR
        values = self.columns(period).of(dim)
        # Each value moves by `rise` a period. One that heads for 0 keeps its sign for ceil(|value| / |rise|) periods.
        turns = [-(-abs(value) // abs(rise)) or 1 for value in values if rise and value * rise <= 0]
        is_steady = min(values) > 0 or max(values) < 0 or not any(values)
        return Trend(1 if is_steady else period, 0, min(until, self.start + min(turns, default=inf) * period - 1))

    def truth(self, condition: Condition) -> Trend:
        if isinstance(condition, Comparison):
            return self._sign(condition.dim)
        assert isinstance(condition, Junction)
        parts = [self.truth(part) for part in condition.parts]
        # One part that steadily decides the whole makes the others irrelevant.
        deciding = [
            trend
            for part, trend in zip(condition.parts, parts)
            if trend.period == 1 and self.columns(1).holds(part)[0] == (condition.word == "or")
        ]
        return max([*deciding, _joint(parts)], key=lambda trend: trend.until)


def _joint(trends: Sequence[Trend]) -> Trend:
    """What repeats with each of several periods repeats with their least common multiple, while all of them last."""
    period = lcm(*(trend.period for trend in trends))
    return Trend(period, 0, min(trend.until for trend in trends)) if period <= MAX_PERIOD else IRREGULAR


def solve(conditions: Sequence[Condition], symbol: Symbol, budget: Budget) -> SizeSet:
    """The sizes of the symbol's range at which all the conditions hold."""
    lo, hi, rest = _simple_bounds(conditions, symbol)
    whole = all_of(*rest)
    if isinstance(whole, bool):
        return SizeSet((Stretch(lo, hi, (True,)),) if whole and lo <= hi else ())
    stretches: list[Stretch] = []
    chunk, irregular = 16, 0
    while lo <= hi:
        trends = Trends(symbol, lo, budget)
        period, _, until = trends.truth(whole)
        if until < lo + max(period, chunk) - 1:
            # Up to the next turn of a minimum or a choice, an irregular condition often simplifies away.
            turn = min([hi, *(trend.until for trend in trends.known.values() if trend.until >= lo + chunk)])
            if _is_settled(whole, symbol, lo, turn, budget):
                period, until = 1, turn
            elif hi == inf and irregular > max(MAX_IRREGULAR, *(32 * t.period for t in trends.known.values())):
                return SizeSet(tuple(stretches), lo - 1)
            else:
                period = int(min(max(period, chunk), hi - lo + 1))
                until, chunk, irregular = lo + period - 1, min(2 * chunk, 512), irregular + period
        pattern = tuple(trends.columns(int(min(period, hi - lo + 1))).holds(whole))
        if any(pattern):
            stretches.append(Stretch(lo, min(until, hi), _shortest(pattern)))
        if until >= hi:
            break
        lo = int(until) + 1
    return SizeSet(tuple(stretches))


def _is_settled(condition: Condition, symbol: Symbol, lo: int, hi: Bound, budget: Budget) -> bool:
    """Whether bounds alone show the condition to be the same throughout this range."""
    substitute = Substitution({symbol: symbol.within(lo, hi).dim})
    truth = substituted(condition, substitute)
    budget.spend(60 * len(substitute.done))
    return isinstance(truth, bool)


def _simple_bounds(conditions: Sequence[Condition], symbol: Symbol) -> tuple[int, Bound, list[Condition]]:
    lo, hi, rest = int(symbol.lo), symbol.hi, []
    for condition in conditions:
        is_plain = isinstance(condition, Comparison) and len(condition.dim.terms) == 1 and condition.relation != "!="
        slope = condition.dim.terms.get((symbol,)) if is_plain and isinstance(condition, Comparison) else None
        if slope not in (1, -1) or not isinstance(condition, Comparison):
            rest.append(condition)
            continue
        edge = -condition.dim.constant * slope
        if slope == 1 or condition.relation == "==":
            lo = max(lo, edge)
        if slope == -1 or condition.relation == "==":
            hi = min(hi, edge)
    return lo, hi, rest


def _shortest(pattern: tuple[bool, ...]) -> tuple[bool, ...]:
    text = bytes(pattern)
    return pattern[: (text + text).index(text, 1)]


def require_known(admitted: SizeSet) -> SizeSet:
    if admitted.known != inf:
        raise GaveUp
    return admitted
