"""Says which sizes a group of needs admits: as warnings where a dim is not really dynamic, else as notes."""

from __future__ import annotations

from itertools import combinations, islice
from math import inf

from ...rules import Rule, findings
from ...rules.algebra.conditions import Condition, Truth, at_most, equal, negate
from ...rules.algebra.dims import Dim, Symbol
from ...rules.algebra.notation import condition_text
from ..diagnose.examples import Examples
from ..report import Finding
from .budget import GaveUp
from .constraints import Need
from .search import QUESTION, Point, Search, conjuncts, eliminate, isolate, symbols_of
from .size_sets import Line, Stretch
from .wording import NO_LIMIT, Clause, clauses, listed, only

HANDFUL = 6
MAX_LISTED = 4096
MAX_TEXT = 160
# Whether the others imply a need only decides how the contract is worded, and healthy models have to be quick.
REDUNDANCY_QUESTION = 15_000


class Contract:
    """`base` is a point at which every need holds: in its natural form, where that can be."""

    def __init__(self, needs: list[Need], base: Point, search: Search, examples: Examples) -> None:
        self.needs, self.base, self.search, self.examples = needs, base, search, examples
        self.exact = [need.exact for need in needs]
        self.usual = {
            need.exact: need.exact
            if need.natural is need.exact or not search.holds(need.natural, base)
            else need.natural
            for need in needs
        }
        self.conditions = conjuncts(self.usual.values()) or []
        self.symbols = [symbol for symbol in symbols_of(self.exact) if symbol not in examples.sizes.promised]
        self.joint = [need for need in needs if len(need.exact.symbols) > 1]
        self.findings: list[Finding] = []
        self.is_open = False

    def warn(self) -> None:
        self.warn_of_fixed_dims()
        if not self.findings:
            self.warn_of_ties()

    def own(self, symbol: Symbol) -> list[Need]:
        return [need for need in self.needs if need.exact.symbols == {symbol}]

    def add(self, rule: Rule, message: str, needs: list[Need], works: Point, fails: Point) -> bool:
        finding = self.examples.finding(rule, message, [*needs, *self.needs], self.base | works, self.base | fails)
        if finding is None:
            self.is_open = True
        else:
            self.findings.append(finding)
        return finding is not None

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

    # Warnings

    def warn_of_fixed_dims(self) -> None:
        dependent, free = eliminate(self.search, self.conditions)
        for symbol in self.symbols:
            sizes, pins = self.pinned_sizes(symbol)
            is_equated = any(need.matched and symbol in need.exact.symbols for need in self.joint)
            if is_equated and symbol not in dependent and len(sizes) != 1:
                sizes = self.few_sizes(symbol, free or []) or sizes
            if sizes:
                self.warn_of_fixed(symbol, sizes, pins)

    def pinned_sizes(self, symbol: Symbol) -> tuple[list[int], list[Need]]:
        """The sizes that the symbol's own needs leave, if they are a handful or equations pin them, and those."""
        own = self.own(symbol)
        line = self.search.line([need.exact for need in own], symbol)
        sizes = list(islice(line.upward(), MAX_LISTED)) if line.is_finite else []
        if len(sizes) != 1 and not (0 < len(sizes) < MAX_LISTED and _is_narrow(line, symbol)):
            return [], []
        pins = [need for need in own if need.is_equation and _is_narrow(self.search.line([need.exact], symbol), symbol)]
        return sizes if pins or len(sizes) <= HANDFUL else [], pins

    def warn_of_fixed(self, symbol: Symbol, sizes: list[int], pins: list[Need]) -> None:
        good = sizes[-1] if len(sizes) > HANDFUL else self.base[symbol]
        around = (*range(good + 1, good + HANDFUL + 2), *range(good - 1, good - HANDFUL - 2, -1))
        bad = next(size for size in around if size not in sizes and symbol.lo <= size <= symbol.hi)
        rule, message = findings.FIXED_DIM, f"`{symbol.name}` is declared dynamic, but {only(sizes)}"
        if pins and pins[0].joins_two_paths:
            rule = findings.SHRUNK_AXIS
            message += f": beyond that, {' and '.join(map(_short, pins[0].matched))} differ"
        if self.add(rule, message, pins or self.own(symbol), *self.pair(symbol, good, bad)):
            # One traced Reshape fixes `batch` and `sequence` alike, and is one mistake.
            *earlier, new = self.findings
            if earlier and (earlier[-1].node, earlier[-1].rule) == (new.node, new.rule):
                both = f"{earlier[-1].message}; of `{symbol.name}`, {only(sizes)}"
                self.findings[-2:] = [earlier[-1]._replace(message=both)]

    def few_sizes(self, symbol: Symbol, free: list[Condition]) -> list[int]:
        """Every size that the symbol can take with the others free, if that is proved to be a handful."""
        sizes = list(islice(self.search.line(free, symbol, self.base).upward(), HANDFUL + 1))
        try:
            with self.search.effort.at_most(4 * QUESTION):
                while len(sizes) <= HANDFUL < symbol.hi - symbol.lo:
                    others = [negate(equal(symbol.dim, size)) for size in sizes]
                    found = self.search.find([*self.exact, *others], self.base)
                    if found is None:
                        return sorted(sizes)
                    sizes.append(found[symbol])
        except GaveUp:
            pass
        return []

    def warn_of_ties(self) -> None:
        for need in self.joint:
            verdict = self.tie(need) if need.is_equation else None
            if verdict and (points := self.violating(need)) and self.add(*verdict, [need], *points):
                return

    def tie(self, need: Need) -> tuple[Rule, str] | None:
        """What is wrong with an equation between several dims, if it is more than a contract between two inputs."""
        usual = self.usual[need.exact]
        if isinstance(usual, bool):
            return None
        symbols, inputs = symbols_of([usual]), self.examples.sizes.inputs
        narrow = [s for s in symbols if _is_narrow(self.search.line([usual], s, self.base), s)]
        # A -1 beside a traced size takes up the slack, so that axes which should be apart have to divide it together.
        is_shared = need.is_multiple and all(self.leans_on_others(usual, symbol) for symbol in symbols)
        for a, b in combinations(symbols, 2) if narrow or is_shared else ():
            holder = next((name for name, x in inputs.items() if x.ranked and {a.dim, b.dim} <= set(x.shape)), None)
            if holder and (is_shared or a in narrow or b in narrow):
                tied = f"`{a.name}` and `{b.name}` of input `{holder}` are tied"
                return findings.TIED_DIMS, f"{tied}: the model needs {_text(usual)}"
        if all(s in narrow and s.hi == inf and self.search.refutes([usual, at_most(NO_LIMIT, s.dim)]) for s in symbols):
            names = listed([f"`{symbol.name}`" for symbol in symbols])
            return findings.FIXED_DIM, f"{names} are declared dynamic, but the model needs {_text(usual)}"
        if need.joins_two_paths and usual is need.exact:
            first, second = need.matched
            if self.search.refutes([equal(first, second), at_most(2, first)]):
                return findings.SHRUNK_AXIS, f"{_short(first)} and {_short(second)} match only where one of them is 1"
        return None

    def leans_on_others(self, condition: Condition, symbol: Symbol) -> bool:
        """Whether the sizes that this symbol can take change with the others' sizes."""
        lines = (self.search.line([condition], symbol, dict.fromkeys(condition.symbols, size)) for size in (1, 720720))
        return len({tuple(islice(line.upward(), 4)) for line in lines}) > 1

    def violating(self, need: Need) -> tuple[Point, Point] | None:
        """A point at which the need fails, and one next to it at which all is well."""
        fails = self.search.attempt([negate(need.exact)], self.base)
        if fails is None:
            return None
        fails = self.base | fails
        return self.base | (self.search.attempt([*self.conditions], fails) or {}), fails

    # Notes

    def note(self) -> None:
        if any(need.exact.depth > 1 or not isolate(need.exact) for need in self.joint) and self.note_multiples():
            return
        kept: dict[Condition, Truth] = dict(self.usual)
        joint = []
        for need in sorted(self.joint, key=lambda need: -need.exact.weight):
            others = [truth for condition, truth in kept.items() if condition is not need.exact]
            try:
                with self.search.effort.at_most(REDUNDANCY_QUESTION):
                    fails = self.search.find([*others, negate(need.exact)], self.base)
            except GaveUp:
                self.is_open, fails = True, None
            if fails is None:
                del kept[need.exact]
            else:
                joint.append((need, self.base | fails))
        for symbol in self.symbols:
            own = self.own(symbol)
            line = self.search.line(conjuncts(self.usual[need.exact] for need in own) or [], symbol)
            self.is_open |= line.known != inf
            shared = [kept[need.exact] for need, _ in joint]
            for clause in clauses(line, symbol) if own and line.known == inf else ():
                if not (shared and self.search.refutes([*shared, equal(symbol.dim, clause.fails)])):
                    self.note_clause(symbol, clause, own)
        for need, fails in sorted(joint, key=lambda pair: self.needs.index(pair[0])):
            usual = self.usual[need.exact]
            if not isinstance(usual, bool) and max(fails.values()) < NO_LIMIT:
                works = self.search.attempt([*self.conditions], fails) or {}
                self.add(findings.SIZE_CONTRACT, _text(usual), [need], works, fails)

    def note_multiples(self) -> bool:
        """Sizes that are multiples of some stride often meet a tangle of needs at once. If so, say just that."""
        if len(symbols_of(self.exact)) > len(self.symbols):
            return False
        strides: dict[Symbol, tuple[int, int]] = {}
        for symbol in self.symbols:
            line = self.search.line(self.conditions, symbol, self.base)
            first = list(islice(line.upward(), 4))
            # The symbols must not make up for each other, as they do in `height * width >= 64`.
            elsewhere = self.search.line(self.conditions, symbol, {s: 1024 * size for s, size in self.base.items()})
            if line.is_finite or len(first) < 4 or list(islice(elsewhere.upward(), 4)) != first:
                return False
            stride = len(line.stretches[-1].pattern) if line.known == inf else first[3] - first[2]
            strides[symbol] = stride, -(-first[0] // stride)
        multiples = {s: Symbol(s.name, least, inf).dim * stride for s, (stride, least) in strides.items()}
        if self.search.put(self.conditions, multiples) != []:
            return False
        for symbol, (stride, least) in strides.items():
            for clause in clauses(Line((Stretch(least * stride, inf, (True, *[False] * (stride - 1))),)), symbol):
                self.note_clause(symbol, clause, self.needs)
        return True

    def note_clause(self, symbol: Symbol, clause: Clause, needs: list[Need]) -> None:
        exact = self.search.line([need.exact for need in needs], symbol, self.base)
        # Next to the edge a size may still work by chance, where an axis of 1 broadcasts.
        step = 1 if clause.fails > clause.works else -1
        onward = range(clause.fails, max(clause.fails + step * MAX_LISTED, int(symbol.lo) - 1), step)
        bad = next((size for size in onward if size <= min(symbol.hi, exact.known) and not exact.has(size)), None)
        if bad is not None:
            self.add(
                findings.SIZE_CONTRACT,
                clause.text,
                needs,
                *self.pair(symbol, clause.works, bad, needs is not self.needs),
            )


def _is_narrow(line: Line, symbol: Symbol) -> bool:
    return line.is_finite and bool(line.stretches) and line.last * 2 <= symbol.hi


def _short(dim: Dim) -> str:
    return text if len(text := str(dim)) <= MAX_TEXT // 2 else f"{text[: MAX_TEXT // 2]}..."


def _text(condition: Condition) -> str:
    text = condition_text(condition)
    names = [symbol.name for symbol in symbols_of([condition])]
    return text if len(text) <= MAX_TEXT else f"a relation between {listed(names)}"
