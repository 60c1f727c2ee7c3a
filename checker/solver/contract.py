"""Works out which sizes a group of constraints admits, as terms with an example on either side."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import islice
from math import inf

from ...rules.algebra.conditions import Condition, Truth, any_of, equal, negate
from ...rules.algebra.dims import Symbol
from ...rules.records import NamedTuple
from .budget import GaveUp
from .constraints import Constraint, Group
from .limits import NO_LIMIT, Clause, Limit, clauses
from .search import Point, Search, conjuncts, isolate, symbols_of
from .size_sets import SizeSet, Stretch

MAX_LISTED = 4096
# Whether the others imply a constraint only decides how the contract is worded, and healthy models have to be quick.
REDUNDANCY_QUESTION = 15_000


class Term(NamedTuple):
    """A limit, the constraints behind it, and sizes that meet it and that do not."""

    limit: Limit
    constraints: list[Constraint]
    works: Point
    fails: Point


class Contract(NamedTuple):
    terms: list[Term]
    is_complete: bool  # Whether the terms together meet every constraint.


class Admission:
    """One group of constraints. `base` meets them, and `fails_at` replays a point to tell whether it does fail."""

    def __init__(
        self, group: Group, base: Point, search: Search, promised: Collection[Symbol], fails_at: Callable[[Point], bool]
    ) -> None:
        self.group, self.base, self.search, self.fails_at = group, base, search, fails_at
        self.exact = [constraint.exact for constraint in group]
        self.usual = {constraint.exact: self._usual_form(constraint) for constraint in group}
        self.conditions = conjuncts(self.usual.values()) or []
        self.symbols = [symbol for symbol in symbols_of(self.exact) if symbol not in promised]
        self.joint = [constraint for constraint in group if len(constraint.exact.symbols) > 1]

    def _usual_form(self, constraint: Constraint) -> Truth:
        is_natural = constraint.natural is not constraint.exact and self.search.holds(constraint.natural, self.base)
        return constraint.natural if is_natural else constraint.exact

    def own(self, symbol: Symbol) -> list[Constraint]:
        return [constraint for constraint in self.group if constraint.exact.symbols == {symbol}]

    def term(self, limit: Limit, constraints: list[Constraint], works: Point, fails: Point) -> Term:
        return Term(limit, [*constraints, *self.group], self.base | works, self.base | fails)

    def pair(self, symbol: Symbol, good: int, bad: int, is_only_fault: bool = False) -> tuple[Point, Point]:
        """Two points that differ in this symbol, and in those that have to follow it."""
        works = self.base | {symbol: good}
        if not self.joint:
            return works, works | {symbol: bad}
        for conditions in (self.conditions, self.exact):
            if found := self.search.attempt([*conditions, equal(symbol.dim, good)], self.base):
                works = self.base | found | {symbol: good}
                break
        links = [condition for condition in self.conditions if isolate(condition)]
        others = [condition for condition in self.conditions if condition.symbols != {symbol}]
        for kept in (others, links) if is_only_fault else (links,):
            if found := self.search.attempt([*kept, equal(symbol.dim, bad)], works):
                return works, works | found
        return works, works | {symbol: bad}

    def contract(self) -> Contract:
        """A term that a replay does not bear out is left out, and the contract is then not complete."""
        terms: list[Term] = []
        is_tangled = any(constraint.exact.depth > 1 or not isolate(constraint.exact) for constraint in self.joint)
        try:
            proposed = (self._multiples() if is_tangled else None) or self._limits()
            terms.extend(term for term in proposed.terms if self.fails_at(term.fails))
        except GaveUp:
            return Contract(terms, False)
        return Contract(terms, proposed.is_complete and len(terms) == len(proposed.terms))

    def _limits(self) -> Contract:
        relations, is_complete = self._needed_relations()
        shared = [self.usual[constraint.exact] for constraint, _ in relations]
        terms = []
        has_idle_clause = False
        for symbol in self.symbols:
            own = self.own(symbol)
            admitted = self.search.sizes_of(conjuncts(self.usual[c.exact] for c in own) or [], symbol)
            is_complete &= admitted.known == inf
            for clause in clauses(admitted, symbol) if own and admitted.known == inf else ():
                if shared and self.search.refutes([*shared, negate(clause.limit.truth)]):
                    continue
                if term := self._clause_term(symbol, clause, own):
                    terms.append(term)
                else:
                    is_complete &= self._is_idle(clause, own)
                    has_idle_clause = True
        for constraint, fails in sorted(relations, key=lambda pair: self.group.index(pair[0])):
            usual = self.usual[constraint.exact]
            if not isinstance(usual, bool) and max(fails.values()) < NO_LIMIT:
                works = self.search.attempt([*self.conditions], fails) or {}
                terms.append(self.term(relation(usual), [constraint], works, fails))
        needed = [constraint for constraint, _ in relations]
        if has_idle_clause and (implied := [c.exact for c in self.joint if c not in needed]):
            # A relation may have been implied by the very clause that is not stated.
            is_complete &= self.search.refutes([*(term.limit.truth for term in terms), any_of(*map(negate, implied))])
        return Contract(terms, is_complete)

    def _needed_relations(self) -> tuple[list[tuple[Constraint, Point]], bool]:
        """The joint constraints that the others do not imply, each with a point at which it alone fails."""
        kept: dict[Condition, Truth] = dict(self.usual)
        needed, is_complete = [], True
        for constraint in sorted(self.joint, key=lambda constraint: -constraint.exact.weight):
            others = [truth for condition, truth in kept.items() if condition is not constraint.exact]
            try:
                with self.search.budget.at_most(REDUNDANCY_QUESTION):
                    fails = self.search.find([*others, negate(constraint.exact)], self.base)
            except GaveUp:
                # It may be redundant, but it is true: any size at which it fails will do.
                fails = self.search.attempt([negate(constraint.exact)], self.base, REDUNDANCY_QUESTION)
                is_complete &= fails is not None
            if fails is None:
                del kept[constraint.exact]
            else:
                needed.append((constraint, self.base | fails))
        return needed, is_complete

    def _multiples(self) -> Contract | None:
        """Sizes that are multiples of some stride often meet a tangle of constraints at once. If so, say just that."""
        if len(symbols_of(self.exact)) > len(self.symbols):
            return None
        strides: dict[Symbol, tuple[int, int]] = {}
        firsts = {}
        for symbol in self.symbols:
            admitted = self.search.sizes_of(self.conditions, symbol, self.base)
            first = firsts[symbol] = list(islice(admitted.upward(), 4))
            if admitted.is_finite or len(first) < 4:
                return None
            stride = len(admitted.stretches[-1].pattern) if admitted.known == inf else first[3] - first[2]
            # Every size that works may leave the same remainder. Otherwise the multiples are the natural ones.
            is_shifted = first[1] - first[0] == stride and first[0] % stride > 0
            strides[symbol] = stride, first[0] if is_shifted else -(-first[0] // stride) * stride
        # The symbols must not make up for each other, as they do in `height * width >= 64`.
        far = self.base | {symbol: least + 1024 * stride for symbol, (stride, least) in strides.items()}
        for symbol, first in firsts.items():
            if list(islice(self.search.sizes_of(self.conditions, symbol, far).upward(), 4)) != first:
                return None
        multiples = {s: s.within(0, inf).dim * stride + least for s, (stride, least) in strides.items()}
        if self.search.put(self.conditions, multiples) != []:
            return None
        terms = []
        for symbol, (stride, least) in strides.items():
            admitted = SizeSet((Stretch(least, inf, (True, *[False] * (stride - 1))),))
            for clause in clauses(admitted, symbol):
                term = self._clause_term(symbol, clause, self.group)
                if term is None and not self._is_idle(clause, self.group):
                    return None
                terms += [term] if term else []
        return Contract(terms, True)

    def _clause_term(self, symbol: Symbol, clause: Clause, constraints: list[Constraint]) -> Term | None:
        """The clause with its examples, unless no size near it is found to fail."""
        exact = self.search.sizes_of([constraint.exact for constraint in constraints], symbol, self.base)
        # Next to the edge a size may still work by chance, where an axis of 1 broadcasts.
        step = 1 if clause.fails > clause.works else -1
        onward = range(clause.fails, max(clause.fails + step * MAX_LISTED, int(symbol.lo) - 1), step)
        bad = next((size for size in onward if size <= min(symbol.hi, exact.known) and not exact.has(size)), None)
        if bad is None:
            return None
        points = self.pair(symbol, clause.works, bad, constraints is not self.group)
        return self.term(clause.limit, constraints, *points)

    def _is_idle(self, clause: Clause, constraints: list[Constraint]) -> bool:
        """Whether it is proved that the sizes which the clause rules out work as well."""
        fails = any_of(*(negate(constraint.exact) for constraint in constraints))
        return self.search.refutes([negate(clause.limit.truth), fails])


def relation(condition: Condition) -> Limit:
    return Limit("relation", tuple(symbols_of([condition])), relation=condition)
