"""What a tensor holds of the batch. Each state compares a run on the whole batch with a run on one item."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import TypeAlias

from ...rules import Dim, Shape, Tensor
from ...rules.algebra.dims import Substitution, Symbol
from ...rules.facts.scalars import Ratio, Value
from ...rules.facts.tensors import each_of
from ...rules.records import NamedTuple
from ..infer.trace import Visit


class Itemless(Enum):
    SHARED = "it is the same tensor in both runs"
    SIZES = "each element is known, and some follow the size of the batch"


SHARED, SIZES = Itemless.SHARED, Itemless.SIZES


class Held(NamedTuple):
    """With `axis` read as [outer, batch, inner], position i of the batch holds what item i has there alone.

    Of a sequence, that is true of each tensor in it.
    """

    axis: int
    outer: Dim | None = 1  # None if the tensor is constant along the axis, so that any reading holds.
    is_data: bool = (
        True  # Otherwise it is made from sizes and shared tensors, and differs between items only by shifts.
    )
    # Indices count through the batch: item i has i times the shift on top of what it has alone. There is one shift
    # for all elements, or one for each position of the last axis.
    shifts: tuple[Dim, ...] = ()
    folded_at: Visit | None = None  # Where the batch last had an axis of its own, if it has none now.


class Lost(NamedTuple):
    """The items are not followed past this node. If it `is_broken`, the node mixes or drops them."""

    visit: Visit
    reason: str
    is_broken: bool = False
    blamed: tuple[tuple[int, int | None], ...] = ()  # Pairs of input position and axis.
    hint: str = ""
    folded_at: Visit | None = None  # As the operands had it.
    is_pick: bool = False  # The node reads some items and leaves the others.
    suits_output: bool = False  # The items are apart, in a form that no later node is followed through.
    before: Dim | None = None  # If only the shape is at fault: how often the batch recurs in row-major order.


State: TypeAlias = "Itemless | Held | Lost"


def worst(states: Iterable[State]) -> Lost | None:
    """The loss that says most, if there is one."""
    lost = [state._replace(before=None, suits_output=False) for state in states if isinstance(state, Lost)]
    return max(lost, key=lambda loss: loss.is_broken, default=None)


def has_all_items(state: State) -> bool:
    """Whether the data of the whole batch may be in it."""
    return (isinstance(state, Held) and state.is_data) or (isinstance(state, Lost) and not state.is_pick)


class Batch:
    """The batch dim, and the other symbols that are `steady`: equal in both runs."""

    def __init__(self, symbol: Symbol) -> None:
        self.symbol, self.size = symbol, symbol.dim
        self.alone = Substitution({symbol: 1})
        self.steady: set[Symbol] = set()

    def is_in(self, value: Value) -> bool:
        return self.symbol in symbols_in([value])

    def unsteady(self, values: Iterable[Value]) -> set[Symbol]:
        """The symbols in these that may differ between the runs. The batch dim is one."""
        return {s for s in symbols_in(values) if s is self.symbol or not (s.is_input or s in self.steady)}

    def admit(self, fact: Tensor | None, state: State) -> None:
        """A tensor is known to have this state. If that is followed, its other sizes are equal in both runs."""
        if fact is not None and (state is SHARED or isinstance(state, Held)):
            self.steady |= symbols_in((*shape_of(fact), *(fact.values or ())))

    def axes_in(self, fact: Tensor | None) -> list[int]:
        return [axis for axis, size in enumerate(shape_of(fact)) if self.is_in(size)]

    def is_multiple(self, size: Dim) -> bool:
        """Whether each item has an equal share of the size."""
        return size == self.alone(size) * self.size and self.unsteady([size]) == {self.symbol}

    def fits(self, fact: Tensor, axis: int) -> bool:
        """Whether this axis, and no other, differs between the runs."""
        return self.axes_in(fact) == [axis] and self.unsteady(shape_of(fact)) == {self.symbol}


def shape_of(fact: Tensor | None) -> Shape:
    """Of a tensor, or of each in a sequence. It is empty where the rank is not known."""
    each = fact and each_of(fact)
    return each.shape if each and each.ranked else ()


def symbols_in(values: Iterable[Value]) -> set[Symbol]:
    dims = (dim for value in values for dim in (value if isinstance(value, Ratio) else (value,)))
    return {symbol for dim in dims for symbol in getattr(dim, "symbols", ())}


def quotient(top: Dim, bottom: Dim) -> Dim | None:
    """None unless the division is exact."""
    if bottom == 0:
        return None
    result = top // bottom
    return result if result * bottom == top else None
