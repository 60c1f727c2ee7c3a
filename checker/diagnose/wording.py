"""Limits, defects and assumptions in words. They are data until here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby

from ...rules import Truth, at_most, maximum, minimum
from ...rules.algebra.dims import Symbol, by_age, plain_name
from ...rules.findings import Assumption
from ..infer.inputs import Inputs

MAX_TEXT = 120


def listed(items: Sequence[str], most: int = 6, word: str = "and") -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]


def quoted(symbols: Iterable[Symbol]) -> str:
    return listed([f"`{symbol.name}`" for symbol in symbols])


def promise_text(names: Sequence[str], inputs: Inputs) -> str:
    """The promises on these dims, and the relations that narrow them."""
    ranges = [inputs.promises[name].text(name) for name in names]
    if set(names).isdisjoint(inputs.relations.names):
        return listed(ranges)
    return f"{', '.join(ranges)} with {joined(inputs.relations.texts)}"


def joined(conditions: Sequence[str]) -> str:
    is_loose = [" or " in text or (" where " in text and len(conditions) > 1) for text in conditions]
    return " and ".join(f"({text})" if brackets else text for text, brackets in zip(conditions, is_loose))


def runs(sizes: Sequence[int]) -> list[str]:
    """Ascending sizes, with three or more in a row written `lo..hi`."""
    found: list[str] = []
    for _, group in groupby(enumerate(sizes), lambda pair: pair[1] - pair[0]):
        run = [size for _, size in group]
        found += [f"{run[0]}..{run[-1]}"] if len(run) > 2 else map(str, run)
    return found


def only(sizes: Sequence[int]) -> str:
    return f"only {listed(runs(sizes))} {'works' if len(sizes) == 1 else 'work'}"


def readable(condition: Truth) -> str:
    """A long condition is only said to be about its symbols."""
    text = str(condition)
    if isinstance(condition, bool) or len(text) <= MAX_TEXT:
        return text
    return f"a relation between {listed([plain_name(symbol) for symbol in sorted(condition.symbols, key=by_age)])}"


def assumption_lines(assumptions: Iterable[Assumption]) -> tuple[str, ...]:
    """One line for each input, with the tightest of its limits. An index is taken not to be negative."""
    by_input: dict[str, list[Assumption]] = {}
    for assumption in assumptions:
        by_input.setdefault(assumption.input, []).append(assumption)
    lines = []
    for name, limits in sorted(by_input.items()):
        lows = [limit.least for limit in limits if limit.least is not None]
        highs = [limit.below for limit in limits if limit.below is not None]
        least = maximum(*lows) if lows else 0
        if not highs:
            lines.append(f"{least} <= {name}")
            continue
        below = minimum(*highs)
        is_zero_inside = at_most(least, 0) is True and at_most(below, 0) is not True
        upper = min(f"< {below}", f"<= {below - 1}", key=len) if not isinstance(below, int) else f"< {below}"
        lines.append(f"{0 if is_zero_inside else least} <= {name} {upper}")
    return tuple(lines)
