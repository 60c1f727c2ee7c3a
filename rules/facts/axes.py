"""Axis maps: where each axis of an output comes from. They say what a rule does to an axis, whatever its size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum

from ..algebra.conditions import divides
from ..algebra.dims import Dim
from ..records import NamedTuple
from .tensors import Axis, Element, Shape, Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias


class How(Enum):
    KEPT = "position i comes from position i of each source, or from the only position of one that broadcasts"
    MERGED = "the sources are laid out along it, in row-major order"
    SPLIT = "it is one of the axes that the source is cut into, in row-major order"
    MIXED = "the sources are merged, and then cut elsewhere"
    ACROSS = "a position may come from other positions of the sources, as in a window, a slice or a softmax"
    NEW = "no operand has it"


class Link(NamedTuple):
    """The origin of one output axis. `stated_by` is the element of an operand that gives its size, if one does."""

    how: How
    sources: tuple[Axis, ...] = ()
    stated_by: Element | None = None
    first: Dim | None = None  # If the axis is a run of its source's positions, where that starts.

    @property
    def is_kept(self) -> bool:
        return self.how is How.KEPT


# One link for each axis of an output. An operand's axis that no link names is reduced, indexed or dropped.
AxisMap: TypeAlias = "list[Link]"


def kept(*sources: Axis) -> Link:
    return Link(How.KEPT, sources)


def merged(*sources: Axis) -> Link:
    if len(sources) > 1:
        return Link(How.MERGED, sources)
    return kept(*sources) if sources else new()


def across(*sources: Axis, stated_by: Element | None = None) -> Link:
    return Link(How.ACROSS, sources, stated_by)


def new(stated_by: Element | None = None) -> Link:
    return Link(How.NEW, (), stated_by)


def along(x: Tensor, *worked: int) -> AxisMap:
    """Each axis stays in its place. The operator works across those named, and keeps the others."""
    positions = {axis % x.rank for axis in worked}
    return [across(axis) if axis.position in positions else kept(axis) for axis in x.each_axis()]


def aligned(*operands: Tensor, ignore_last: int = 0) -> AxisMap:
    """The operands broadcast together, without the last axes of each."""
    columns = [operand.each_axis()[: max(operand.rank - ignore_last, 0)] for operand in operands]
    rank = max(map(len, columns))
    return [kept(*(axes[back] for axes in columns if len(axes) >= -back)) for back in range(-rank, 0)]


def stated(shape: Tensor, count: int) -> AxisMap:
    """New axes, whose sizes an operand spells out."""
    return [new(Element(shape, position)) for position in range(count)]


def regrouped(x: Tensor, shape: Shape) -> AxisMap:
    """The same elements in the same order, in another shape."""
    links = [new() for _ in shape]
    for sources, positions in _groups(x, shape):
        if len(positions) == len(sources) == 1:
            how = How.KEPT if sources[0].size == shape[positions[0]] else How.MIXED
        elif len(positions) == 1:
            how = How.MERGED
        else:
            how = How.SPLIT if len(sources) == 1 else How.MIXED
        for position in positions:
            links[position] = Link(how, tuple(sources))
    return links


def _groups(x: Tensor, shape: Shape) -> Iterator[tuple[list[Axis], list[int]]]:
    """The shortest runs of axes that hold equally many elements on both sides. Axes of 1 belong to none."""
    sources = [axis for axis in x.each_axis() if axis.size != 1]
    positions = [position for position, size in enumerate(shape) if size != 1]
    for end in (0, -1):
        while sources and positions and sources[end].size == shape[positions[end]]:
            yield [sources.pop(end)], [positions.pop(end)]
    while sources and positions:
        have = _running_products(axis.size for axis in sources)
        want = _running_products(shape[position] for position in positions)
        common = next((count for count in have if count in want), None)
        taken = len(sources) if common is None else have.index(common) + 1
        given = len(positions) if common is None else want.index(common) + 1
        yield sources[:taken], positions[:given]
        del sources[:taken], positions[:given]


def _running_products(sizes: Iterable[Dim]) -> list[Dim]:
    products: list[Dim] = []
    for size in sizes:
        products.append(products[-1] * size if products else size)
    return products


def is_split_and_merge(before: Shape, after: Shape) -> bool:
    """Whether a mix can be had by splitting axes, and merging the pieces."""
    pairs = ((a, b) for a in _running_products(before) for b in _running_products(after))
    return all(divides(a, b) is True or divides(b, a) is True for a, b in pairs)
