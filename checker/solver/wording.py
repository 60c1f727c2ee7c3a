"""Sets of sizes in their simplest form."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ...rules.algebra.dims import Symbol
from .size_sets import Line, Stretch

MAX_EXTENSION = 8192
# Exporters write "no limit" as a billion or more.
NO_LIMIT = 10**9


class Clause(NamedTuple):
    """One part of what a line says, with neighbouring sizes on either side of it."""

    text: str
    works: int
    fails: int


def runs(sizes: Sequence[int]) -> list[str]:
    """Ascending sizes, with three or more in a row written `lo..hi`."""
    found: list[str] = []
    for _, group in groupby(enumerate(sizes), lambda pair: pair[1] - pair[0]):
        run = [size for _, size in group]
        found += [f"{run[0]}..{run[-1]}"] if len(run) > 2 else map(str, run)
    return found


def listed(items: Sequence[str], most: int = 6) -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def only(sizes: Sequence[int]) -> str:
    return f"only {listed(runs(sizes))} {'works' if len(sizes) == 1 else 'work'}"


def clauses(line: Line, symbol: Symbol) -> Iterator[Clause]:
    """Bounds and a modulus that together admit only members: those of the longest stretch, as far as it reaches."""
    main = max(line.stretches, key=lambda stretch: stretch.hi - stretch.lo)
    period, name = len(main.pattern), symbol.name
    if main.hi - main.lo < 2 * period:  # Too short to have repeated: take its longest unbroken run.
        members = list(filter(main.has, range(main.lo, int(main.hi) + 1)))
        run = max(
            ([size for _, size in group] for _, group in groupby(enumerate(members), lambda p: p[1] - p[0])), key=len
        )
        main, period = Stretch(run[0], run[-1], (True,)), 1
    residues = [r for r in range(period) if main.pattern[(r - main.lo) % period]]
    admitted = set(residues)

    def edge(start: int, step: int, limit: float) -> tuple[int, int | None]:
        """The last member, and the first size that the modulus admits but that is none."""
        last = start
        for size in range(start, start + step * MAX_EXTENSION, step):
            if (size - limit) * step > 0:
                return last, None
            if size % period in admitted:
                if not line.has(size):
                    return last, size
                last = size
        return last, None

    first, below = edge(next(s for s in range(main.lo, main.lo + period) if s % period in admitted), -1, symbol.lo)
    if first == main.hi and first < symbol.hi and not line.has(first + 1):
        yield Clause(f"{name} == {first}", first, first + 1)
        return
    if below is not None:
        yield Clause(f"{name} >= {first}", first, below if line.has(first - 1) else first - 1)
    if main.hi < min(symbol.hi, NO_LIMIT):
        top = int(main.hi)
        last, above = edge(next(s for s in range(top, top - period, -1) if s % period in admitted), 1, symbol.hi)
        if above is not None:
            yield Clause(f"{name} <= {last}", last, above if line.has(last + 1) else last + 1)
    if period > 1:
        works = next(s for s in range(max(first, 2), first + 2 * period) if s % period == residues[0] and line.has(s))
        fails = next(size for size in range(works, works + 2 * period + MAX_EXTENSION) if not line.has(size))
        yield Clause(f"{name} % {period} {_among(sorted(admitted), period)}", works, fails)


def _among(residues: list[int], period: int) -> str:
    if len(residues) == 1:
        return f"== {residues[0]}"
    if len(residues) == period - 1:
        return f"!= {next(r for r in range(period) if r not in residues)}"
    return f"in ({', '.join(runs(residues))})"
