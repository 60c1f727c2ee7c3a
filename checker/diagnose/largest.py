"""The largest tensor that a model computes at the far end of its sizes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from math import inf

from ...rules import Tensor, Truth, at_most, equal
from ...rules.algebra.dims import Symbol
from ...rules.records import NamedTuple
from ..errors import Unreadable
from ..infer.engine import Engine
from ..infer.inputs import Inputs
from ..infer.trace import Trace, Visit
from ..report import Largest
from ..solver.search import Point
from .relations import farthest
from .settling import PROMISE_BUDGET, search_within

MAX_CORNERS = 4


class Peak(NamedTuple):
    elements: int
    name: str
    fact: Tensor
    visit: Visit
    point: Point

    @property
    def summary(self) -> Largest:
        shape = tuple(size for size in self.fact.shape if isinstance(size, int))
        sizes = {symbol.name: size for symbol, size in self.point.items()}
        return Largest("/".join((*self.visit.scope, self.name)), self.fact.dtype, shape, self.elements, sizes)


def peak(engine: Engine, trace: Trace) -> Peak | None:
    """None if a dim has no upper end. A tensor whose size the data decides is passed over."""
    if any(symbol.hi == inf for symbol in engine.inputs.axes):
        return None
    if not engine.inputs.axes:
        return _greatest(trace, {})
    peaks = (peak_at(engine, point) for point in _corners(engine.inputs))
    return max(filter(None, peaks), key=lambda found: found.elements, default=None)


def peak_at(engine: Engine, point: Point) -> Peak | None:
    with suppress(Unreadable):
        return _greatest(Trace(engine.propagate(engine.inputs.at(point))), point)
    return None


def _greatest(trace: Trace, point: Point) -> Peak | None:
    return max(_computed(trace, point), key=lambda found: found.elements, default=None)


def _computed(trace: Trace, point: Point) -> Iterator[Peak]:
    for frame, scope in trace.frames.items():
        for node, step in zip(frame.graph.nodes, frame.steps):
            for name, fact in zip(node.outputs, step.outputs) if node.inputs else ():
                if name and fact.ranked and all(isinstance(size, int) for size in fact.shape):
                    elements = fact.size
                    assert isinstance(elements, int)
                    yield Peak(elements, name, fact, Visit(node, step, frame, scope), point)


def _corners(inputs: Inputs) -> Iterator[Point]:
    """Every dim at its greatest size. Under a relation one grows at the cost of another, so each goes first once."""
    greatest = {symbol: int(symbol.hi) for symbol in inputs.axes}
    related = list(inputs.relations.start)
    if not related:
        yield greatest
    for first in range(min(len(related), MAX_CORNERS)):
        yield greatest | _pushed([*related[first:], *related[:first]], inputs)


def _pushed(symbols: list[Symbol], inputs: Inputs) -> Point:
    search = search_within(inputs, PROMISE_BUDGET)
    point = dict(inputs.relations.start)
    for index, symbol in enumerate(symbols):
        kept = [equal(earlier.dim, point[earlier]) for earlier in symbols[:index]]

        def is_reached(size: int, symbol: Symbol = symbol, kept: list[Truth] = kept) -> bool:
            found = search.attempt([inputs.relations.truth, *kept, at_most(size, symbol.dim)], point)
            point.update((other, at) for other, at in (found or {}).items() if other.is_input)
            return found is not None

        farthest(point[symbol], int(symbol.hi), is_reached)
    return point
