"""Ties sizes that the algebra cannot follow back to the inputs, by replaying a few everyday input sizes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle

from ...rules import findings
from ...rules.algebra.dims import Kind
from ...rules.records import NamedTuple
from ..infer.trace import Obligation
from ..report import Finding
from ..solver.budget import GaveUp
from ..solver.search import Point
from ..solver.solution import Solution
from .counts import Shortfall, shortfalls
from .examples import Examples
from .ledger import Ledger, unknowns
from .replay import Outcome

# Each probe deals its sizes out to the dims in turn: unequal ones first, then a square, then odd ones.
PROBES = ((96, 128), (160, 96), (64,), (256, 640), (75, 101), (224,))
# If all of those fail, the model may just need more, as one for speech does.
LARGE_PROBES = ((2048,), (48000,))
LEAST_PROBES = 2


class Probed(NamedTuple):
    findings: list[Finding]
    shortfalls: list[Shortfall]
    outcomes: list[Outcome]


def needs_probing(ledger: Ledger) -> bool:
    return any(symbol.kind is Kind.UNTRACKED for entry in ledger.open for symbol in unknowns(entry.condition))


def probe(ledger: Ledger, solution: Solution, examples: Examples) -> Probed:
    """It stops early if the first sizes work."""
    tried: list[tuple[Point, Outcome]] = []
    with suppress(GaveUp):
        for point in _points(solution, PROBES):
            tried.append((point, examples.replayer.at(point, unrolls=False)))
            if len(tried) >= LEAST_PROBES and not any(outcome.failure for _, outcome in tried):
                break
        for point in _points(solution, LARGE_PROBES):
            if all(outcome.failure for _, outcome in tried) and all(point != other for other, _ in tried):
                tried.append((point, examples.replayer.at(point, unrolls=False)))
    working = [(point, outcome) for point, outcome in tried if outcome.failure is None]
    failing = [(point, outcome.failure) for point, outcome in tried if outcome.failure]
    found = []
    if failing:
        works = working[0][0] if working else solution.base
        found.append(_finding(ledger, failing, len(tried), works, examples))
    return Probed(found, _common_shortfalls([outcome for _, outcome in working[:2]], solution), [o for _, o in working])


def _points(solution: Solution, probes: tuple[tuple[int, ...], ...]) -> Iterator[Point]:
    natural = [c.exact if c.natural is False else c.natural for group in solution.solved for c in group]
    seen = []
    for sizes in probes:
        near = dict(zip(solution.base, cycle(sizes)))
        point = {symbol: solution.search.default(symbol, near) for symbol in near}
        suited = solution.search.attempt([*natural, *solution.search.relations_on(point)], point)
        if suited is not None and (point | suited) not in seen:
            seen.append(point | suited)
            yield seen[-1]


def _finding(
    ledger: Ledger, failing: list[tuple[Point, Obligation]], count: int, works: Point, examples: Examples
) -> Finding:
    """A model that only needs square or even sizes fails at some probes. One that holds a traced size fails at most."""
    fails, failure = failing[0]
    is_traced = 2 * len(failing) > count and any(_is_against_constant(entry, failure) for entry in ledger.open)
    if count > LEAST_PROBES and (len(failing) == count or is_traced):
        rule = findings.FAILING_SIZES
    else:
        rule = findings.UNDECIDED_SIZES
    message = f"the model fails at {len(failing)} of the {count} input sizes that were tried"
    return examples.finding(rule, message, [], failure, works, fails)


def _is_against_constant(entry: Obligation, failure: Obligation) -> bool:
    sides = entry.requirement.matched
    return entry.visit.node is failure.visit.node and any(isinstance(side, int) and side > 1 for side in sides)


def _common_shortfalls(outcomes: list[Outcome], solution: Solution) -> list[Shortfall]:
    """What the data can break in two replays alike, and so not just at one odd size."""
    if len(outcomes) < 2:
        return []
    first, second = (shortfalls([*o.ledger.failing_branches, *o.ledger.open], solution) for o in outcomes)
    again = {(shortfall.obligation.visit.node, shortfall.text) for shortfall in second}
    return [shortfall for shortfall in first if (shortfall.obligation.visit.node, shortfall.text) in again]
