"""Finds sizes at which conditions hold, or proves that there are none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import inf

from ...rules.algebra.conditions import Comparison, Condition, Junction, Truth, all_of, at_most, negate, substituted
from ...rules.algebra.dims import Bound, Dim, Substitution, Symbol, by_age
from .budget import Budget, GaveUp
from .columns import Columns
from .size_sets import SizeSet, require_known, solve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Point = dict[Symbol, int]
# A size of 1 broadcasts with anything, which makes a poor example.
NATURAL_SIZE = 2
DIAGONAL = 1024
MAX_OPEN_TRIES = 24
MAX_SYMBOLS = 64
MANY_EQUAL = 4
QUESTION = 60_000


def conjuncts(truths: Iterable[Truth]) -> list[Condition] | None:
    """The truths as a list of conditions that must all hold, or None if one is false."""
    found: dict[Condition, None] = {}
    for truth in truths:
        if truth is False:
            return None
        if isinstance(truth, Condition):
            found.update(
                dict.fromkeys(truth.parts if isinstance(truth, Junction) and truth.word == "and" else (truth,))
            )
    return list(found)


def symbols_of(conditions: Iterable[Condition]) -> list[Symbol]:
    return sorted({symbol for condition in conditions for symbol in condition.symbols}, key=by_age)


def components(conditions: Sequence[Condition]) -> list[list[Condition]]:
    """The conditions in groups that share no symbol, each in the given order."""
    parent: dict[Symbol, Symbol] = {}

    def root(symbol: Symbol) -> Symbol:
        while (above := parent.setdefault(symbol, symbol)) is not symbol:
            parent[symbol] = symbol = parent[above]
        return symbol

    for condition in conditions:
        first, *others = map(root, condition.symbols)
        parent.update(dict.fromkeys(others, first))
    groups: dict[Symbol, list[Condition]] = {}
    for condition in conditions:
        groups.setdefault(root(next(iter(condition.symbols))), []).append(condition)
    return list(groups.values())


def isolate(condition: Condition, may: Callable[[Symbol], bool] = bool) -> tuple[Symbol, Dim] | None:
    """A symbol that this equation gives in terms of the others, and those terms. A sum's total comes first."""
    if not isinstance(condition, Comparison) or condition.relation != "==" or len(condition.symbols) < 2:
        return None
    dim, found = condition.dim, []
    for symbol in filter(may, sorted(dim.symbols, key=by_age, reverse=True)):
        sign = dim.terms.get((symbol,), 0)
        if abs(sign) == 1 and symbol not in getattr(value := symbol.dim - dim * sign, "symbols", ()):
            found.append((symbol, value))
    return min(found, key=lambda pair: not isinstance(pair[1], int) and pair[1].lo < 0, default=None)


def is_equality(truth: Truth) -> bool:
    """Whether it says `a == b` of two symbols."""
    if not (isinstance(truth, Comparison) and truth.relation == "==" and len(truth.symbols) == 2 and truth.weight == 2):
        return False
    return not truth.dim.constant and sorted(truth.dim.terms.values()) == [-1, 1]


def equal_dims(conditions: Iterable[Truth]) -> list[list[Symbol]]:
    """The classes of many symbols that plain equations make equal, each oldest first."""
    equations = [truth for truth in conditions if isinstance(truth, Condition) and is_equality(truth)]
    return [members for group in components(equations) if len(members := symbols_of(group)) >= MANY_EQUAL]


def has_crossed_bounds(conditions: Iterable[Condition]) -> bool:
    """Whether they hold one sum above a number and below a smaller one. The ranges of its parts do not show that."""
    least: dict[Dim, int] = {}
    for condition in conditions:
        if isinstance(condition, Comparison) and condition.relation == ">=":
            terms, bound = condition.dim - condition.dim.constant, -condition.dim.constant
            least[terms] = max(least.get(terms, bound), bound)
    return any(-terms in least and bound > -least[-terms] for terms, bound in least.items())


def within_range(symbol: Symbol, value: Dim) -> Truth:
    return all_of(at_most(int(symbol.lo), value), symbol.hi == inf or at_most(value, int(symbol.hi)))


class Search:
    """`given` holds what a promise's step or list says of a symbol, and is part of every question about it.

    `relations` narrow several promises together. They are part of every search for a point.
    """

    def __init__(self, budget: Budget, given: Mapping[Symbol, Truth], relations: Truth = True) -> None:
        self.budget, self.given = budget, given
        groups = components(conjuncts([relations]) or [])
        self._relations = {symbol: group for group in groups for symbol in symbols_of(group)}
        self._size_sets: dict[tuple[frozenset[Condition], Symbol], SizeSet] = {}

    def _solve(self, conditions: list[Condition], symbol: Symbol) -> SizeSet:
        key = frozenset(conditions), symbol
        if key not in self._size_sets:
            self._size_sets[key] = solve(conditions, symbol, self.budget)
        return self._size_sets[key]

    def put(self, conditions: Iterable[Condition], values: Mapping[Symbol, Dim]) -> list[Condition] | None:
        """The conditions with these values put in, or None if that refutes one."""
        substitute = Substitution(values)
        try:
            return conjuncts(substituted(condition, substitute) for condition in conditions)
        finally:
            self.budget.spend(5 + 12 * len(substitute.done))

    def holds(self, truth: Truth, point: Point) -> bool:
        if isinstance(truth, bool):
            return truth
        return self.put([truth], {symbol: point[symbol] for symbol in truth.symbols if symbol in point}) == []

    def sizes_of(self, conditions: Sequence[Condition], symbol: Symbol, through: Point | None = None) -> SizeSet:
        """The sizes of one symbol that meet the conditions, with every other as it is at a point."""
        point = through or {}
        others = {other: point[other] for other in symbols_of(conditions) if other is not symbol and other in point}
        rest = self.put(self._with_given(conditions, [symbol]) or (), others)
        return SizeSet(()) if rest is None else self._solve(rest, symbol)

    def _with_given(self, truths: Iterable[Truth], symbols: Iterable[Symbol]) -> list[Condition] | None:
        return conjuncts([*truths, *(self.given.get(symbol, True) for symbol in symbols)])

    def relations_on(self, symbols: Iterable[Symbol]) -> list[Condition]:
        """Those that bear on the symbols, also by way of others."""
        return list(dict.fromkeys(relation for symbol in symbols for relation in self._relations.get(symbol, ())))

    def find(self, truths: Iterable[Truth], near: Point | None = None) -> Point | None:
        """Sizes at which all hold, close to `near` or else small. None is a proof that there are none."""
        conditions = conjuncts(truths)
        if conditions and self._relations:
            conditions += self.relations_on(symbols_of(conditions))
        if conditions is None or (conditions := self._with_given(conditions, symbols_of(conditions))) is None:
            return None
        return self._find(conditions, near or {})

    def attempt(self, truths: Iterable[Truth], near: Point | None = None, budget: int = QUESTION) -> Point | None:
        """`find`, where None says only that nothing was found."""
        try:
            with self.budget.at_most(budget):
                return self.find(truths, near)
        except GaveUp:
            return None

    def refutes(self, truths: Iterable[Truth], budget: int = QUESTION) -> bool:
        """Whether it is proved that they never hold together."""
        try:
            with self.budget.at_most(budget):
                return self.find(truths) is None
        except GaveUp:
            return False

    def _find(self, conditions: list[Condition] | None, near: Point) -> Point | None:
        if conditions is None:
            return None
        point: Point = {}
        is_open = False
        for group in components(conditions):
            try:
                part = self._find_connected(group, near)
            except GaveUp:
                is_open = True  # Another group may yet be refuted.
                continue
            if part is None:
                return None
            point |= part
        if is_open:
            raise GaveUp
        return point

    def default(self, symbol: Symbol, near: Point) -> int:
        if symbol not in self.given:
            return int(min(max(near.get(symbol, NATURAL_SIZE), symbol.lo), symbol.hi))
        size = pick(self.sizes_of((), symbol), near.get(symbol))
        assert size is not None
        return size

    def _completed(self, point: Point, symbols: list[Symbol], near: Point) -> Point:
        """Simplifying can make a symbol vanish. It then takes any size."""
        return {symbol: point[symbol] if symbol in point else self.default(symbol, near) for symbol in symbols}

    def _find_connected(self, conditions: list[Condition], near: Point) -> Point | None:
        symbols = symbols_of(conditions)
        self.budget.spend(2 * len(conditions) + 8 * min(len(conditions), MAX_SYMBOLS))
        if not {negate(c) for c in conditions if isinstance(c, Comparison) and c.relation == "!="}.isdisjoint(
            conditions
        ):
            return None
        if self._relations and has_crossed_bounds(conditions):
            return None
        values, rest = eliminate(self, conditions)
        if values:
            found = self._find(rest, near)
            if found is None:
                return None
            found = self._completed(found, [symbol for symbol in symbols if symbol not in values], near)
            sizes: Any = map(Substitution(found), values.values())
            return found | dict(zip(values, sizes))
        if len(symbols) > MAX_SYMBOLS:
            raise GaveUp
        size_sets, start = {}, {}
        for symbol in symbols:
            size_sets[symbol] = self._solve(
                [c for c in conditions if len(c.symbols) == 1 and symbol in c.symbols], symbol
            )
            if (size := pick(size_sets[symbol], near.get(symbol))) is None:
                require_known(size_sets[symbol])
                return None
            start[symbol] = size
        if len(symbols) == 1 or self.put(conditions, start) == []:
            return start
        if not near and (square := self._on_diagonal(conditions, symbols)):
            return self._polished(conditions, square, near)
        for symbol in reversed(symbols):
            if (size := pick(self.sizes_of(conditions, symbol, start), near.get(symbol))) is not None:
                return start | {symbol: size}
        found = self._exhaust(conditions, size_sets, near)
        return found and self._polished(conditions, self._completed(found, symbols, near), near)

    def _on_diagonal(self, conditions: list[Condition], symbols: list[Symbol]) -> Point | None:
        """Strided sizes are mostly an image's, which is mostly square."""
        if not any(len(condition.symbols) > 1 and condition.depth > 1 for condition in conditions):
            return None
        sizes = range(int(max(0, *(s.lo for s in symbols))), int(min(DIAGONAL, *(s.hi for s in symbols))) + 1)
        for part in (sizes[:64], sizes[64:]):
            holds = Columns(dict.fromkeys(symbols, part), self.budget).all_hold(conditions)
            if True in holds:
                return dict.fromkeys(symbols, part[holds.index(True)])
        return None

    def _exhaust(self, conditions: list[Condition], size_sets: dict[Symbol, SizeSet], near: Point) -> Point | None:
        """Splits into cases that together cover everything."""
        ranges = {
            s: (admitted.stretches[0].lo, admitted.stretches[-1].hi if admitted.known == inf else s.hi)
            for s, admitted in size_sets.items()
        }
        if self._is_refuted(conditions, ranges):
            return None
        symbol = min(size_sets, key=lambda s: (ranges[s][1] - ranges[s][0], sum(s in c.symbols for c in conditions)))
        choice = next((c for c in conditions if isinstance(c, Junction) and len(c.symbols) > 1), None)
        cases: Iterator[tuple[Point, list[Condition] | None]]
        if choice is not None and ranges[symbol][1] - ranges[symbol][0] > len(choice.parts):
            others = [condition for condition in conditions if condition is not choice]
            cases = (({}, conjuncts([*others, part])) for part in choice.parts)
        else:
            values = self._viable(conditions, symbol, size_sets[symbol], ranges)
            cases = (({symbol: size}, self.put(conditions, {symbol: size})) for size in values)
        is_open = False
        for fixed, rest in cases:
            try:
                if (found := self._find(rest, near)) is not None:
                    return fixed | found or {symbol: self.default(symbol, near)}
            except GaveUp:
                self.budget.spend(1)
                is_open = True
        if is_open:
            raise GaveUp
        return None

    def _is_refuted(self, conditions: list[Condition], ranges: Mapping[Symbol, tuple[int, Bound]]) -> bool:
        narrowed = {s: s.within(lo, hi).dim for s, (lo, hi) in ranges.items() if (lo, hi) != (s.lo, s.hi)}
        self.budget.spend(sum(10 * condition.weight for condition in conditions) if narrowed else 0)
        return bool(narrowed) and self.put(conditions, narrowed) is None

    def _viable(
        self, conditions: list[Condition], symbol: Symbol, admitted: SizeSet, ranges: dict[Symbol, tuple[int, Bound]]
    ) -> Iterator[int]:
        """The symbol's sizes, upward, but for whole ranges that bounds rule out."""
        pending, tries = [ranges[symbol]], 0
        is_bounded = ranges[symbol][1] != inf or self._is_refuted(conditions, ranges | {symbol: (2**40, inf)})
        while pending:
            lo, hi = pending.pop()
            if lo > admitted.known or (tries > MAX_OPEN_TRIES and not is_bounded):
                raise GaveUp
            sizes = [size for size in islice(admitted.upward(lo), 9) if size <= hi]
            if len(sizes) <= 8 and hi <= admitted.known:
                tries += len(sizes)
                yield from sizes
            elif not self._is_refuted(conditions, ranges | {symbol: (lo, hi)}):
                middle = 2 * lo + 7 if hi == inf else (lo + int(hi)) // 2
                pending += [(middle + 1, hi), (lo, middle)]

    def _polished(self, conditions: list[Condition], point: Point, near: Point) -> Point:
        for symbol in point:
            size = pick(self.sizes_of(conditions, symbol, point), near.get(symbol))
            point[symbol] = point[symbol] if size is None else size
        return point


def eliminate(
    search: Search, conditions: list[Condition], may: Callable[[Symbol], bool] = bool
) -> tuple[dict[Symbol, Dim], list[Condition] | None]:
    """The symbols that equations determine, in terms of the free ones, and what is left of the conditions."""
    values: dict[Symbol, Dim] = {}
    rest: list[Condition] | None = conditions
    # The columns of a table are all of one length. Solving for one after the other would take quadratic time.
    for members in equal_dims(conditions):
        leader = next((symbol for symbol in members if not may(symbol)), members[0])
        values |= {symbol: leader.dim for symbol in members if symbol is not leader and may(symbol)}
    if values:
        rest = search.put(conditions, values)
        rest = None if rest is None else conjuncts([*rest, *(within_range(*pair) for pair in values.items())])
    while rest and (solved := next(filter(None, (isolate(condition, may) for condition in rest)), None)):
        symbol, value = solved
        search.budget.spend(10 * (len(rest) + len(values)))
        substitute = Substitution({symbol: value})
        values = {other: substitute(known) for other, known in values.items()} | {symbol: value}
        rest = search.put(rest, {symbol: value})
        rest = None if rest is None else conjuncts([*rest, within_range(symbol, value)])
    return values, rest


def pick(admitted: SizeSet, near: int | None) -> int | None:
    """The member nearest to a size or, given none, the smallest natural one: not 1, and a round multiple if need be."""
    if near is not None:
        return admitted.nearest(near)
    size = admitted.nearest(NATURAL_SIZE)
    if size is not None and admitted.stretches[-1].hi == inf:
        period = len(admitted.stretches[-1].pattern)
        rounded = -(-size // period) * period
        return rounded if admitted.has(rounded) else size
    return size
