"""Broadcasting as in numpy. It never equates two symbols: `N` against 8 needs `N == 8 or N == 1`."""

from __future__ import annotations

from ..algebra.conditions import Truth, any_of, choose, equal
from ..algebra.dims import Dim, bounds, maximum, simpler
from .tensors import Shape


def can_broadcast(a: Dim, b: Dim) -> Truth:
    return any_of(equal(a, b), equal(a, 1), equal(b, 1))


def broadcast_size(a: Dim, b: Dim) -> Dim:
    """The size that results, given that `a` and `b` broadcast."""
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    if never_one := [dim for dim in (a, b) if equal(dim, 1) is False]:
        return simpler(*never_one)
    if bounds(a)[0] > 0 and bounds(b)[0] > 0:
        return maximum(a, b)
    return choose(equal(a, 1), b, a)


def broadcast_shape(first: Shape, *others: Shape) -> Shape:
    """The shape that results, given that these broadcast."""
    for shape in others:
        if shape != first:
            missing = len(shape) - len(first)
            first = tuple(map(broadcast_size, (1,) * missing + first, (1,) * -missing + shape))
    return first
