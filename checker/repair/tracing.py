"""Works out at which sizes a model with dynamic inputs was traced, from the constants that it holds."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate, islice
from operator import mul

from ...rules import Dim, Trait
from ...rules.algebra.conditions import Comparison, Condition, Junction, is_by_size, substituted
from ...rules.algebra.dims import Expr, Substitution, Symbol, is_known
from ...rules.records import NamedTuple
from ..graph.model import Node
from ..infer.engine import Engine
from ..infer.frames import Step
from ..infer.trace import Trace
from .held import Held

Point = dict[Symbol, int]
MAX_SIZE = 1 << 20
MAX_CONSTANTS = 48
MAX_POINTS = 400
MAX_TRIALS = 20_000
MAX_RIVALS = 6
# For a dim that no constant tells: the usual batches, and sizes that suit any stride.
USUAL_BATCHES = (1, 2, 3, 4, 8, 16, 32)
USUAL_SIZES = (32, 64, 256)


class Clue(NamedTuple):
    """A dynamic size beside a constant that may be its traced value. In a regrouping, both have to start alike."""

    size: Expr
    constant: int
    node: Node | None = None
    before: tuple[Dim, Dim] = (1, 1)
    weight: int = 2

    def fits(self, at: Substitution) -> bool:
        return at(self.size) == self.constant and at(self.before[0]) == at(self.before[1])


class Detective:
    """`given` are the traced sizes that the file declares. A `swallowed` batch is held though it breaks nothing."""

    def __init__(self, engine: Engine, given: Mapping[Symbol, int], batch: Symbol | None, swallowed: bool) -> None:
        self.given, self.batch, self.swallowed = given, batch, swallowed
        self.trace = Trace(engine.propagate(engine.inputs.at(given)))
        self.needs: dict[Condition, set[Node]] = {}
        for obligation in self.trace.obligations:
            condition = obligation.condition
            is_needed = obligation.requirement.rule.severity == "error" and is_by_size(condition)
            if is_needed and isinstance(condition, Condition):
                self.needs.setdefault(condition, set()).add(obligation.visit.node)
        facts = {fact for frame in self.trace.frames for fact in frame.facts.values() if fact and fact.ranked}
        self.sizes = {size for fact in facts for size in fact.shape if isinstance(size, Expr)}
        self.clues = Counter(self._clues())
        involved = {symbol for condition in self.needs for symbol in condition.symbols}
        self.symbols = [
            s for s in engine.inputs.axes if s not in given and (s in involved or (s is batch and swallowed))
        ]

    def suspects(self) -> list[Held]:
        """The held dims at the points that fit the most constants. All work, as far as the algebra tells."""
        candidates = {symbol: self._candidates(symbol) for symbol in self.symbols}
        points = islice(filter(None, islice(self._points({}, candidates), MAX_TRIALS)), MAX_POINTS)
        scored = [(self._score(point), point) for point in points]
        best = max((score for score, _ in scored), default=0)
        rivals = sorted((point for score, point in scored if score == best), key=_oddness)
        found = {tuple(sizes.items()): sizes for sizes in map(self._held_at, rivals) if sizes}
        return [Held({**self.given, **sizes}, self.batch) for sizes in found.values()][:MAX_RIVALS]

    def _clues(self) -> Iterator[Clue]:
        for frame in self.trace.frames:
            for node, step in zip(frame.graph.nodes, frame.steps):
                with frame.guarding(node):
                    yield from _clues_at(node, step)
        top = self.trace.top
        for name, declared in top.graph.declared.items():
            fact = top.facts.get(name)
            if fact and fact.ranked and declared.dims and len(declared.dims) == fact.rank:
                for size, stated in zip(fact.shape, declared.dims):
                    if isinstance(size, Expr) and is_known(size) and isinstance(stated, int):
                        yield Clue(size, stated)

    def _candidates(self, symbol: Symbol) -> list[int]:
        sizes = [size for size in self.sizes if size.symbols == {symbol}]
        stated = Counter(clue.constant for clue in self.clues.elements())
        constants = [constant for constant, _ in stated.most_common(MAX_CONSTANTS)]
        pairs = [(clue.size, clue.constant) for clue in self.clues if clue.size.symbols == {symbol}]
        if symbol is not self.batch:
            simplest = sorted(sizes, key=lambda size: (size.weight, repr(size)))[:MAX_RIVALS]
            pairs += [(size, constant) for size in simplest for constant in constants]
        solved = (_solved(size, symbol, constant) for size, constant in dict.fromkeys(pairs))
        usual = USUAL_BATCHES if symbol is self.batch else USUAL_SIZES
        allowed = (size for size in dict.fromkeys((*solved, *usual)) if size and symbol.lo <= size <= symbol.hi)
        return [size for size in allowed if not self._has_flat_axis({symbol: size})]

    def _points(self, start: Point, candidates: Mapping[Symbol, list[int]]) -> Iterator[Point | None]:
        """Each point that meets every need, and None for each trial that does not."""
        if len(start) == len(self.symbols):
            yield start
            return
        symbol = self.symbols[len(start)]
        settled = {*start, symbol}
        needs = [need for need in self.needs if symbol in need.symbols and need.symbols <= settled]
        for size in dict.fromkeys((*candidates[symbol], *self._implied(symbol, start, needs))):
            point = {**start, symbol: size}
            at = Substitution(point)
            if all(substituted(need, at) is True for need in needs):
                yield from self._points(point, candidates)
            else:
                yield None

    def _implied(self, symbol: Symbol, start: Point, needs: list[Condition]) -> Iterator[int]:
        """The sizes that follow from those of the dims before it."""
        at = Substitution(start)
        for need in needs:
            rest = substituted(need, at)
            for size, constant in _equations(rest) if isinstance(rest, Condition) else ():
                value = _solved(size, symbol, constant)
                if value and symbol.lo <= value <= symbol.hi and not self._has_flat_axis({symbol: value}):
                    yield value

    def _has_flat_axis(self, point: Point) -> bool:
        """A length or a side of 1 fits the constants by chance, and cannot be freed anyway."""
        at = Substitution(point)
        return any(at(size) == 1 for size in self.sizes if self.batch not in size.symbols)

    def _score(self, point: Point) -> int:
        at = Substitution(point)
        return sum(count * clue.weight for clue, count in self.clues.items() if clue.fits(at))

    def _held_at(self, point: Point) -> Point:
        """Only a dim that something ties to its size is held. A constant that merely equals it proves nothing."""
        at, probe = Substitution(point), Held(point, self.batch)
        fitting = [clue for clue in self.clues if clue.fits(at)]
        held = {self.batch} if self.swallowed and any(probe.has_batch(clue.size) for clue in fitting) else set()
        for need, nodes in self.needs.items():
            stated = {symbol for clue in fitting if clue.node in nodes for symbol in clue.size.symbols}
            if probe.is_pinned_by(need):
                held |= {symbol for symbol in need.symbols if _is_tied(need, symbol, point)}
            elif len(stated) > 1 and stated >= need.symbols - {self.batch}:
                held |= stated  # A -1 beside them takes up the slack.
        return {symbol: size for symbol, size in point.items() if symbol in held}


def _equations(need: Condition) -> Iterator[tuple[Expr, int]]:
    """Each size that the need, or a part of it, sets equal to a constant."""
    if isinstance(need, Junction):
        for part in need.parts:
            yield from _equations(part)
    elif isinstance(need, Comparison) and need.relation == "==":
        rising = need.dim if need.dim.constant < 0 else -need.dim
        if isinstance(rising, Expr) and isinstance(size := rising - rising.constant, Expr):
            yield size, -rising.constant


def _is_tied(need: Condition, symbol: Symbol, point: Point) -> bool:
    return any(substituted(need, Substitution({**point, symbol: point[symbol] * n})) is False for n in (2, 3, 5))


def _clues_at(node: Node, step: Step) -> Iterator[Clue]:
    operands = [fact for fact in step.inputs if fact and fact.ranked]
    if step.op is None or not step.outputs or all(isinstance(size, int) for x in operands for size in x.shape):
        return
    if Trait.REGROUPING in step.op.traits and len(operands) > 1:
        data, entries, result = operands[0].shape, operands[1].dims(), step.outputs[0].shape
        for axis, (size, start) in enumerate(zip(data, accumulate(data, mul, initial=1))):
            for position, (entry, edge) in enumerate(zip(entries, accumulate(result, mul, initial=1))):
                if isinstance(size, Expr) and is_known(size) and isinstance(entry, int) and entry > 0:
                    # Axes of 1 fit anywhere, so it counts for more that one stays in its place.
                    is_in_place = position in (axis, axis + len(entries) - len(data))
                    yield Clue(size, entry, node, (start, edge), 2 if is_in_place else 1)
        return
    for link in (step.outputs[0].ranked and step.axis_map(0)) or ():
        sizes = [source.size for source in link.sources]
        stated = link.stated_by.tensor.elements()[link.stated_by.position] if link.stated_by else None
        constants = [size for size in sizes if isinstance(size, int) and size > 1]
        for constant in [stated] if type(stated) is int and 0 < stated < MAX_SIZE else constants:
            yield from (Clue(size, constant, weight=1) for size in sizes if isinstance(size, Expr) and is_known(size))


def _solved(size: Expr, symbol: Symbol, constant: int) -> int | None:
    """Of the values at which a size that grows with its symbol is the constant, the roundest."""

    def at(value: int) -> int:
        result = Substitution({symbol: value})(size)
        return result if isinstance(result, int) else -1

    if size.atom is symbol:
        return constant
    values = range(1, min(MAX_SIZE, 128 * constant))
    fitting = values[bisect_left(values, constant, key=at) : bisect_right(values, constant, key=at)]
    return max(fitting[:256], key=lambda value: value & -value, default=None)


def _oddness(point: Point) -> tuple[int, int]:
    """Models are mostly traced at round sizes, and on square images."""
    return sum(size // (size & -size) for size in point.values()), max(point.values())
