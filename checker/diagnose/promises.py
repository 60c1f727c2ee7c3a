"""Judges the user's promises: by the solver as far as the contract goes, and by replays where anything is open."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, product
from math import prod

from ...rules import any_of, equal, findings, negate
from ...rules.algebra.conditions import Condition
from ...rules.algebra.dims import INT64_MAX, Kind, Symbol
from ...rules.records import NamedTuple
from ..graph.model import Node
from ..infer.frames import Frame
from ..infer.inputs import Promise
from ..infer.masks import can_go_either_way
from ..infer.trace import Obligation, Visit
from ..report import Finding
from ..solver.budget import GaveUp
from ..solver.constraints import Constraint, Group
from ..solver.promises import breach, holds_at_strides, without_chance
from ..solver.search import QUESTION, Point, isolate, symbols_of
from .examples import Examples
from .replay import Outcome
from .settling import Settled, obligations_of
from .wording import promise_text

MAX_PROBES = 48
OPEN_END = 1024
MAX_COUNTEREXAMPLES = 8
MAX_SIFTED = 50_000  # Sizes within the ranges that a sweep holds against the relations.
BY_CHANCE = "it runs there only if another dim is 1 and happens to broadcast"
BY_BRANCH = "it fails whenever the data takes this branch"


class Kept(NamedTuple):
    """What became of the promises in one group. A kept `group` has the natural forms that the proof used."""

    group: Group
    broken: Finding | None = None
    is_decided: bool = True


class Replayed(NamedTuple):
    broken: Finding | None = None
    is_proved: bool = False


class Promises:
    def __init__(self, settled: Settled, examples: Examples) -> None:
        self.ledger, self.solution, _ = settled
        self.examples, self.inputs, self.search = examples, examples.inputs, settled.solution.search

    def judge_group(self, group: Group, works_by_chance: Callable[[], set[Node]]) -> Kept:
        """`works_by_chance` gives the nodes at which an axis has to broadcast even without any promise."""
        promised, base = self.inputs.promised, self.solution.base
        bound = [symbol for symbol in symbols_of(c.exact for c in group) if symbol in promised]
        if not bound and len(promised) == len(self.inputs.promises):
            return Kept(group)

        def breach_of(constraints: Group) -> Point | None:
            return breach((constraint.natural for constraint in constraints), bound, base, self.search)

        def is_exempt(constraint: Constraint) -> bool:
            return any(obligation.visit.node in works_by_chance() for obligation in obligations_of(constraint))

        natural = [c._replace(natural=c.exact) if c.exact.symbols <= promised.keys() else c for c in group]
        with suppress(GaveUp), self.search.budget.at_most(8 * QUESTION):
            if holds_at_strides((c.natural for c in natural), bound, self.search) or breach_of(natural) is None:
                return Kept(natural)
        try:
            if (point := breach((c.exact for c in group), bound, base, self.search)) is not None:
                return self._broken_group(group, point)
            lenient = [c._replace(natural=c.exact if is_exempt(c) else without_chance(c, promised)) for c in group]
            if (point := breach_of(lenient)) is None:
                return Kept(lenient)
            return self._broken_group(group, point, is_by_chance=True)
        except GaveUp:
            return Kept(group, is_decided=False)

    def _broken_group(self, group: Group, point: Point, is_by_chance: bool = False) -> Kept:
        base = self.solution.base
        pins = [equal(symbol.dim, size) for symbol, size in point.items()]
        links = [c.natural for c in group if not isinstance(c.natural, bool) and isolate(c.natural)]
        wishes = [any_of(*(negate(c.exact) for c in group))] if is_by_chance else []
        fails = base | point
        fails |= (
            self.search.attempt([*links, *wishes, *pins], fails) or self.search.attempt([*wishes, *pins], fails) or {}
        )
        works = base | (self.search.attempt([c.natural for c in group], fails) or {})
        failure = self.examples.failure(fails)
        if failure is None:
            return Kept(group, is_decided=False)
        finding = self._broken(point, group, failure, works, fails)
        return Kept(group, finding._replace(notes=(*finding.notes, BY_CHANCE)) if is_by_chance else finding)

    def _broken(self, point: Point, group: Group, failure: Obligation, works: Point, fails: Point) -> Finding:
        promises = self.inputs.promises
        sizes = {symbol.name: size for symbol, size in point.items()} or {n: p.lo for n, p in promises.items()}
        texts = promise_text(list(sizes), self.inputs)
        at = " ".join(f"{name}={size}" for name, size in sizes.items())
        message = f"promised {texts}, but the model fails at {at}"
        return self.examples.finding(findings.BROKEN_PROMISE, message, group, failure, works, fails)

    def judge_by_replay(self) -> Replayed:
        """One replay that fails breaks the promises, and replays of all their sizes prove them."""
        replayer = self.examples.replayer
        may_be_proved = True
        with suppress(GaveUp):
            for point in filter(None, map(self._promised_near, self._probes())):
                outcome = replayer.at(point)
                if broken := self._broken_in(outcome, point):
                    return Replayed(broken)
                may_be_proved &= self._is_met(outcome, point)
            if not may_be_proved:
                return Replayed()
            for point in self._all_promised(replayer.affordable):
                outcome = replayer.at(point)
                if not self._is_met(outcome, point):
                    return Replayed(self._broken_in(outcome, point))
            return Replayed(is_proved=True)
        return Replayed()

    def _promised_near(self, point: Point) -> Point | None:
        if self.inputs.relations.at(point) is True:
            return point
        found = self.search.attempt([self.inputs.relations.truth], point) or {}
        moved = {symbol: found.get(symbol, size) for symbol, size in point.items()}
        return moved if self.inputs.relations.at(moved) is True else None

    def _all_promised(self, most: int) -> list[Point]:
        """Raises `GaveUp` if they are too many, or if a value that is fed decides which they are."""
        sizes = {symbol: promise.sizes for symbol, promise in self.inputs.promised.items()}
        if prod(map(len, sizes.values())) > (most if self.inputs.relations.truth is True else MAX_SIFTED):
            raise GaveUp
        points: list[Point] = []
        for point in _grid(sizes):
            is_member = self.inputs.relations.at(point)
            if not isinstance(is_member, bool) or len(points) > most:
                raise GaveUp
            if is_member:
                points.append(point)
        return points

    def _is_met(self, outcome: Outcome, point: Point) -> bool:
        """Whether the model runs at these promised sizes, for any data and any other dims that the contract admits."""
        if outcome.failure or not outcome.ledger.is_closed or outcome.ledger.assumes_more_than(self.ledger):
            return False
        elsewhere = any_of(*(negate(equal(symbol.dim, size)) for symbol, size in point.items()))
        conditions = dict.fromkeys(obligation.condition for obligation in outcome.ledger.contract)
        return all(self.solution.implies(any_of(elsewhere, condition), QUESTION) for condition in conditions)

    def _broken_in(self, outcome: Outcome, point: Point) -> Finding | None:
        branches = (entry for entry in outcome.ledger.failing_branches if _can_be_reached(entry.visit))
        failure = outcome.failure or next(branches, None)
        if failure is None:
            return None
        base = self.solution.base
        finding = self._broken(point, [], failure, base, base | point)
        return finding if outcome.failure else finding._replace(notes=(*finding.notes, BY_BRANCH))

    def _probes(self) -> Iterator[Point]:
        """Where the solver cannot rule a failure out, then the ends, their neighbours and a few odd sizes."""
        promised = self.inputs.promised
        lowest = {symbol: promise.lo for symbol, promise in promised.items()}
        conditions = dict.fromkeys(entry.condition for entry in (*self.ledger.failing_branches, *self.ledger.open))
        for condition in [c for c in conditions if isinstance(c, Condition)][:MAX_COUNTEREXAMPLES]:
            if found := self.search.attempt([negate(condition), *self.solution.given(condition)], lowest):
                yield {symbol: found.get(symbol, size) for symbol, size in lowest.items()}
        telling = {symbol: _telling_sizes(promise) for symbol, promise in promised.items()}
        diagonal = ({s: sizes[index % len(sizes)] for s, sizes in telling.items()} for index in range(8))
        for _, point in zip(range(MAX_PROBES), chain(diagonal, _grid(telling))):
            yield point

    def tolerated(self) -> list[Finding]:
        """The warnings that some promised size gives, as pinning that size would."""
        found: dict[Node, Finding] = {}
        for entry in self.ledger.advisory:
            condition = entry.condition
            if isinstance(condition, bool) or not condition.symbols <= self.inputs.promised.keys():
                continue
            point = self.search.attempt([negate(condition)], {symbol: int(symbol.lo) for symbol in condition.symbols})
            with suppress(GaveUp):
                refuted = self.examples.replayer.at(point).ledger.refuted if point else ()
                for requirement, visit in (other for other in refuted if other.visit.node is entry.visit.node):
                    at = " ".join(f"{symbol.name}={size}" for symbol, size in (point or {}).items())
                    finding = self.examples.describe.finding(visit, requirement)
                    found.setdefault(visit.node, finding._replace(notes=(f"at the promised {at}",)))
        return list(found.values())


def _can_be_reached(visit: Visit) -> bool:
    """Whether one flag decides that, whatever the other dims are, and the inputs can surely set it either way."""
    if isinstance(visit.when, bool) or len(visit.when.symbols) != 1:
        return False
    (flag,) = visit.when.symbols
    if (flag.lo, flag.hi) != (0, 1):
        return False
    if flag.kind is Kind.FED:
        return True
    frame: Frame | None = visit.frame
    while frame and flag.origin not in frame.graph.nodes:
        frame = frame.parent
    return frame is not None and can_go_either_way(frame, flag.origin.outputs[0])


def _grid(sizes: Mapping[Symbol, Sequence[int]]) -> Iterator[Point]:
    return (dict(zip(sizes, point)) for point in product(*sizes.values()))


def _telling_sizes(promise: Promise) -> list[int]:
    # Near 2^63 every model overflows, which nobody meant to promise by leaving a dim without an upper end.
    sizes = promise.sizes[:OPEN_END] if promise.hi == INT64_MAX else promise.sizes
    middle = len(sizes) // 2
    indices = (0, len(sizes) - 1, 1, len(sizes) - 2, 2, middle, middle + 1, len(sizes) // 3 | 1)
    return [sizes[index] for index in dict.fromkeys(indices) if 0 <= index < len(sizes)]
