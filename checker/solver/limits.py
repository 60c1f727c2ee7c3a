"""The terms of a contract as data, and a set of sizes in the simplest such terms."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from ...rules.algebra.conditions import Condition, Truth, all_of, any_of, at_most, equal
from ...rules.algebra.dims import Symbol
from ...rules.records import NamedTuple
from .size_sets import SizeSet, Stretch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

MAX_EXTENSION = 8192
# Exporters write "no limit" as a billion or more.
NO_LIMIT = 10**9


class Limit(NamedTuple):
    """What a model accepts of one dim, or of several together.

    `numbers` are the bound, the sizes that it is one of, or a period and then the remainders.
    """

    kind: Literal["at-least", "at-most", "one-of", "remainder", "equal", "relation"]
    symbols: tuple[Symbol, ...]
    numbers: tuple[int, ...] = ()
    relation: Condition | None = None

    @property
    def truth(self) -> Truth:
        size = self.symbols[0].dim
        if self.relation is not None:
            return self.relation
        if self.kind == "equal":
            return all_of(*(equal(size, other.dim) for other in self.symbols[1:]))
        if self.kind == "one-of":
            return any_of(*(equal(size, number) for number in self.numbers))
        if self.kind == "remainder":
            return any_of(*(equal(size % self.numbers[0], rest) for rest in self.numbers[1:]))
        return at_most(self.numbers[0], size) if self.kind == "at-least" else at_most(size, self.numbers[0])


class Clause(NamedTuple):
    """One limit on a dim, with neighbouring sizes on either side of it."""

    limit: Limit
    works: int
    fails: int


def clauses(admitted: SizeSet, symbol: Symbol) -> Iterator[Clause]:
    """Bounds and a modulus that together admit only members: those of the longest stretch, as far as it reaches."""
    main = max(admitted.stretches, key=lambda stretch: stretch.hi - stretch.lo)
    period = len(main.pattern)
    if main.hi - main.lo < 2 * period:  # Too short to have repeated: take its longest unbroken run.
        members = list(filter(main.has, range(main.lo, int(main.hi) + 1)))
        run = max(
            ([size for _, size in group] for _, group in groupby(enumerate(members), lambda p: p[1] - p[0])), key=len
        )
        main, period = Stretch(run[0], run[-1], (True,)), 1
    residues = [r for r in range(period) if main.pattern[(r - main.lo) % period]]
    remainders = set(residues)

    def edge(start: int, step: int, limit: float) -> tuple[int, int | None]:
        """The last member, and the first size that the modulus admits but that is none."""
        last = start
        for size in range(start, start + step * MAX_EXTENSION, step):
            if (size - limit) * step > 0:
                return last, None
            if size % period in remainders:
                if not admitted.has(size):
                    return last, size
                last = size
        return last, None

    first, below = edge(next(s for s in range(main.lo, main.lo + period) if s % period in remainders), -1, symbol.lo)
    if first == main.hi and first < symbol.hi and not admitted.has(first + 1):
        yield Clause(Limit("one-of", (symbol,), (first,)), first, first + 1)
        return
    if below is not None:
        yield Clause(Limit("at-least", (symbol,), (first,)), first, below if admitted.has(first - 1) else first - 1)
    if main.hi < min(symbol.hi, NO_LIMIT):
        top = int(main.hi)
        last, above = edge(next(s for s in range(top, top - period, -1) if s % period in remainders), 1, symbol.hi)
        if above is not None:
            yield Clause(Limit("at-most", (symbol,), (last,)), last, above if admitted.has(last + 1) else last + 1)
    if period > 1:
        works = next(
            s for s in range(max(first, 2), first + 2 * period) if s % period == residues[0] and admitted.has(s)
        )
        fails = next(size for size in range(works, works + 2 * period + MAX_EXTENSION) if not admitted.has(size))
        yield Clause(Limit("remainder", (symbol,), (period, *residues)), works, fails)
