"""Follows a held size through a regrouping, as a factor with a place in row-major order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise, product
from math import gcd
from operator import mul
from typing import TypeAlias

from ...rules import Dim, Shape, divides
from ...rules.algebra import dims
from ...rules.records import NamedTuple
from .held import Held

MAX_PLACEMENTS = 16
# The sizes that are merged in one axis, outermost first.
Factors: TypeAlias = "tuple[Dim, ...]"


class Spot(NamedTuple):
    """A held factor, and the traced number of elements up to its start and its end."""

    factor: Dim
    start: Dim
    end: Dim


class Placement(NamedTuple):
    """The factors of each axis of a result. With a `swap`, the data is first viewed so, and its middle transposed."""

    axes: tuple[Factors, ...]
    swap: Shape = ()

    @property
    def shape(self) -> Shape:
        return tuple(map(dims.product, self.axes))


def plain_factors(size: Dim, held: Held) -> Factors:
    """Of an axis that no regrouping made. Joining or tiling batches leaves the items innermost."""
    if held.batch and held.has_batch(size) and divides(held.batch.dim, size) is True:
        return _without_ones((size // held.batch.dim, held.batch.dim))
    return (size,)


def joined_factors(size: Dim, parts: Sequence[Factors], held: Held) -> Factors:
    """Parts that each end in a fixed factor leave their common one innermost."""
    common = gcd(*(part[-1] if part and isinstance(part[-1], int) else 1 for part in parts))
    return (size // common, common) if common > 1 and not held.has_batch(size) else plain_factors(size, held)


def placements(data: Sequence[Factors], traced: Shape, held: Held) -> list[Placement]:
    """Each shape that is `traced` at the traced sizes, and that keeps every held factor within one axis."""
    for factors in _orders([factor for axis in data for factor in axis], held):
        if found := _placements(factors, traced, held):
            return [*found, *_moves(found[0], traced, held)]
    return []


def _moves(way: Placement, traced: Shape, held: Held) -> Iterator[Placement]:
    """At a batch of one, an optimiser turns a Transpose of the batch into a Reshape."""
    batch = held.batch.dim if held.batch else 0
    places = [(axis, factors.index(batch)) for axis, factors in enumerate(way.axes) if batch in factors]
    if held.traced_batch != 1 or len(places) != 1:
        return
    ((home, index),) = places
    rest = [tuple(factor for factor in factors if factor != batch) for factors in way.axes]
    flat = [factor for factors in rest for factor in factors]
    old = sum(map(len, rest[:home])) + index
    for axis in (axis for axis, size in enumerate(traced) if size == 1 or axis == home - 1):
        new = sum(map(len, rest[: axis + 1]))
        low, high = sorted((old, new))
        before, passed, after = map(dims.product, (flat[:low], flat[low:high], flat[high:]))
        if passed != 1:
            middle = (batch, passed) if old < new else (passed, batch)
            yield Placement((*rest[:axis], (*rest[axis], batch), *rest[axis + 1 :]), (before, *middle, after))


def _orders(factors: list[Dim], held: Held) -> Iterator[list[Dim]]:
    """As they are, and then with two neighbours swapped, as in the shift of relative attention."""
    yield factors
    for index, (first, second) in enumerate(pairwise(factors)):
        if held.has_others(first) and held.has_others(second):
            yield [*factors[:index], second, first, *factors[index + 2 :]]


def _placements(factors: list[Dim], traced: Shape, held: Held) -> list[Placement]:
    marks = _running_products([held.traced(factor) for factor in factors])
    edges = _running_products(traced)
    if marks[-1] != edges[-1] or edges[-1] == 0:  # No factor has a place among no elements.
        return []
    spots = [Spot(*spot) for spot in zip(factors, marks, marks[1:]) if held.moves(spot[0])]
    options = [
        [axis for axis in range(len(traced)) if _fits(spot, axis, edges) and _is_clear(spot, axis, marks, traced, held)]
        for spot in spots
    ]
    orderly = (axes for axes in product(*options) if list(axes) == sorted(axes))
    return [_placed(spots, axes, edges) for axes in islice(orderly, MAX_PLACEMENTS)]


def _fits(spot: Spot, axis: int, edges: list[Dim]) -> bool:
    return divides(edges[axis], spot.start) is True and divides(spot.end, edges[axis + 1]) is True


def _is_clear(spot: Spot, axis: int, marks: list[Dim], traced: Shape, held: Held) -> bool:
    """[8, 32] into [32, 8] may merge the 8 with a part of the 32, or just as well move it last."""
    if held.has_batch(spot.factor):
        return True
    edges = _running_products(traced)
    size = held.traced(spot.factor)
    return traced[axis] == size or size not in traced or (edges[axis] in marks and edges[axis + 1] in marks)


def _placed(spots: list[Spot], axes: Sequence[int], edges: list[Dim]) -> Placement:
    result = []
    for axis, (start, end) in enumerate(pairwise(edges)):
        factors: list[Dim] = []
        for spot in (spot for spot, place in zip(spots, axes) if place == axis):
            factors += spot.start // start, spot.factor
            start = spot.end
        result.append(_without_ones((*factors, end // start)))
    return Placement(tuple(result))


def _running_products(sizes: Sequence[Dim]) -> list[Dim]:
    return list(accumulate(sizes, mul, initial=1))


def _without_ones(factors: Factors) -> Factors:
    return tuple(factor for factor in factors if factor != 1)
