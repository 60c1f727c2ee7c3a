"""Facts: what is known of a value. They are immutable and hold no names, so equal layers share them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import repeat

from ..algebra.conditions import Condition, Truth, choose, negate
from ..algebra.dims import INT64_MIN, Dim, bounds, is_known, product, untracked
from ..algebra.notation import shape_text
from ..records import NamedTuple
from . import spans
from .scalars import Value, are_dims, is_dim
from .spans import Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

Shape: TypeAlias = "tuple[Dim, ...]"

MAX_VALUES = 256
MAX_RANK = 64
MAX_CASES = 8
MAX_SHORT = 16
SHAPE_DTYPES = frozenset(("int32", "int64", "bool"))

UNKNOWN_RANK = "the rank of an operand is not known"
UNKNOWN_VALUES = "the values of an operand are not known"


class Undecided(Exception):
    """The rule cannot go on, for the reason given. What it has not yet required stays open."""


class Axis(NamedTuple):
    """One axis of an operand. A finding that names it can trace where its size came from."""

    tensor: Tensor
    position: int

    @property
    def size(self) -> Dim:
        return self.tensor.shape[self.position]


class Element(NamedTuple):
    """One element of a small operand, such as an entry of a Reshape's target."""

    tensor: Tensor
    position: int


def size_of(side: Axis | Dim) -> Dim:
    return side.size if isinstance(side, Axis) else side


class Tensor:
    """A dtype, a shape, a format and, for small tensors, the elements in row-major order."""

    __slots__ = ("dtype", "format", "shape", "span", "values")
    ranked = True

    def __init__(
        self,
        dtype: str | None,
        shape: Iterable[Dim],
        values: Iterable[Value] | None = None,
        span: Span | None = None,
        format: str = "ND",
    ) -> None:
        self.dtype, self.span, self.format = dtype, span, format
        self.shape: Shape = tuple(shape)
        self.values: tuple[Value, ...] | None = None if values is None else tuple(values)
        if self.values and (len(self.values) > MAX_VALUES or self.values.count(None) == len(self.values)):
            self.values = None

    @staticmethod
    def scalar(value: Value, dtype: str | None = "int64") -> Tensor:
        return Tensor(dtype, (), (value,))

    @staticmethod
    def vector(values: Iterable[Value], dtype: str | None = "int64") -> Tensor:
        values = tuple(values)
        return Tensor(dtype, (len(values),), values)

    def key(self) -> Hashable:
        """Equal for facts that say the same."""
        return self.dtype, self.shape, self.values, self.span, self.format

    def __copy__(self) -> Tensor:
        twin = object.__new__(type(self))
        for name in (*Tensor.__slots__, *self.__slots__):
            if name != "shape" or self.ranked:
                setattr(twin, name, getattr(self, name))
        return twin

    @property
    def is_described(self) -> bool:
        """Whether enough is known for a rule to state all that it requires of the value."""
        return True

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Dim:
        return product(self.shape)

    @property
    def is_short(self) -> bool:
        """Whether it may be a count, a flag or a shape."""
        if self.dtype not in SHAPE_DTYPES or not self.ranked:
            return False
        if len(self.shape) == 1:
            return isinstance(self.shape[0], int) and 0 < self.shape[0] <= MAX_SHORT
        return self.shape.count(1) == len(self.shape)

    def at(self, axis: int) -> Axis:
        return Axis(self, axis % len(self.shape))

    def each_axis(self) -> list[Axis]:
        return [Axis(self, position) for position in range(len(self.shape))]

    def with_shape(self, shape: Iterable[Dim]) -> Tensor:
        """Other elements of the same dtype and format."""
        return Tensor(self.dtype, shape, format=self.format)

    def with_dtype(self, dtype: str | None) -> Tensor:
        """Other elements in the same shape, known or not."""
        return Tensor(dtype, self.shape, format=self.format) if self.ranked else Unranked(dtype, self.format)

    def with_format(self, format: str) -> Tensor:
        if not self.ranked:
            return Unranked(self.dtype, format)
        return Tensor(self.dtype, self.shape, self.values, self.span, format)

    def alike(self) -> Tensor:
        """Other elements of the same dtype, shape and format."""
        return self if self.values is None and self.span is None else self.with_dtype(self.dtype)

    def viewed(self, shape: Iterable[Dim]) -> Tensor:
        """The same elements in the same order."""
        shape = tuple(shape)
        values = self.values if self.values is not None and product(shape) == len(self.values) else None
        return Tensor(self.dtype, shape, values, self.span, self.format)

    def rearranged(
        self, shape: Iterable[Dim], values: Iterable[Value] | None = None, places: Mapping[int, int] = {}
    ) -> Tensor:
        """Every element at least once, in any order. `places` says where the axes go that stay whole."""
        shape = tuple(shape)
        span = self._moved_span(Span.shuffled, shape, places) if values is None else None
        return Tensor(self.dtype, shape, values, span, self.format)

    def selected(self, shape: Iterable[Dim], places: Mapping[int, int] = {}) -> Tensor:
        """Some of the elements, in any order. `places` says where the axes go that stay whole."""
        shape = tuple(shape)
        return Tensor(self.dtype, shape, span=self._moved_span(Span.loosened, shape, places), format=self.format)

    def _moved_span(self, move: Callable[[Span], Span], shape: Shape, places: Mapping[int, int]) -> Span | None:
        span = self.extent()
        if span is None:
            return None
        for axis, place in places.items() if span.parts else ():
            if parts := self.parts_along(axis):
                return move(span)._replace(parts=tuple(map(move, parts)), stride=product(shape[place + 1 :]))
        return move(span)

    def parts_along(self, axis: int) -> tuple[Span, ...]:
        """A span for each position of this axis, if they are known apart."""
        span = self.span
        if span and len(span.parts) == self.shape[axis] and span.stride == product(self.shape[axis % self.rank + 1 :]):
            return span.parts
        return ()

    def without(self, axes: Iterable[int]) -> Tensor:
        dropped = set(axes)
        return self.viewed(dim for axis, dim in enumerate(self.shape) if axis not in dropped)

    def resized(self, axis: int, size: Dim) -> Tensor:
        return self.with_shape(self.shape_with(axis, size))

    def shape_with(self, axis: int, size: Dim) -> Shape:
        axis %= self.rank
        return (*self.shape[:axis], size, *self.shape[axis + 1 :])

    def unranked(self) -> Tensor:
        return Unranked(self.dtype, self.format)

    def ranked_as(self, rank: int) -> Tensor:
        """This tensor or, if its rank is not known, one of the rank that the operator needs."""
        return self if self.ranked else self.with_shape([untracked() for _ in range(rank)])

    def refreshed(self) -> Tensor:
        """Another tensor that this fact describes, like a second item of a sequence: its unknown sizes are its own."""
        if not self.ranked:
            return self if type(self) is Unranked else self.unranked()
        contents = (*(self.values or ()), *(self.span or ())[:2])
        if all(is_known(dim) for dim in (*self.shape, *contents) if is_dim(dim)):
            return self
        return self.with_shape([dim if is_known(dim) else untracked() for dim in self.shape])

    def elements(self) -> tuple[Value, ...]:
        """The elements, with None for each that is not known. Raises `Undecided` if their count is not."""
        if self.values is not None:
            return self.values
        count = self.size
        if not isinstance(count, int) or count > MAX_VALUES:
            raise Undecided(UNKNOWN_VALUES)
        return (None,) * count

    def dims(self) -> Shape:
        """The elements as dims. One that is not known becomes a new size, which may be negative."""
        values = self.elements()
        if are_dims(values):
            return values
        return tuple(value if is_dim(value) else untracked(INT64_MIN) for value in values)

    def ints(self) -> tuple[int, ...]:
        """The elements as plain ints. Raises `Undecided` unless all are constant."""
        values: tuple[Any, ...] = self.elements()
        if not all(map(isinstance, values, repeat(int))):
            raise Undecided(UNKNOWN_VALUES)
        return values

    def item(self) -> Value:
        """The only element, or None if it is not known."""
        return self.values[0] if self.values is not None and len(self.values) == 1 else None

    def dim(self) -> Dim:
        """The only element as a dim, or else a new size, which may be negative."""
        value = self.item()
        return value if is_dim(value) else untracked(INT64_MIN)

    def extent(self) -> Span | None:
        """The span, also of a tensor that is small enough to carry its elements."""
        return spans.of_values(self.values) if self.values and not self.span else self.span

    def __repr__(self) -> str:
        return f"{self.dtype or '?'}{shape_text(self.shape)}"


class Unranked(Tensor):
    """A tensor of unknown rank. Asking for its shape ends the rule, so rules need not test for it."""

    __slots__ = ()
    ranked = False

    def __init__(self, dtype: str | None = None, format: str = "ND") -> None:
        self.dtype, self.format, self.values, self.span = dtype, format, None, None

    @property
    def shape(self) -> Shape:  # type: ignore[override]
        raise Undecided(UNKNOWN_RANK)

    @property
    def is_described(self) -> bool:
        return (self.dtype or "").startswith("map(")

    def key(self) -> Hashable:
        return self.dtype, self.format

    def __repr__(self) -> str:
        return f"{self.dtype or '?'}[...]"


class Sequence(Unranked):
    """A list of tensors. `element` is true of each; `items` lists them where that is known."""

    __slots__ = ("element", "items", "length")

    def __init__(self, element: Tensor, length: Dim, items: tuple[Tensor, ...] | None = None) -> None:
        super().__init__(element.dtype and f"seq({element.dtype})")
        self.element, self.length, self.items = element, length, items

    @staticmethod
    def of(items: Iterable[Tensor], dtype: str | None = None) -> Sequence:
        items = tuple(items)
        element = items[0] if items else Unranked(dtype)
        for item in items[1:]:
            element = either(element, item)
        return Sequence(element, len(items), items if len(items) <= MAX_VALUES else None)

    @property
    def is_described(self) -> bool:
        return self.length == 0 or all(item.is_described for item in self.items or (self.element,))

    def refreshed(self) -> Tensor:
        if is_known(self.length) and self.items is not None and all(item.refreshed() is item for item in self.items):
            return self
        return Sequence(self.element, self.length if is_known(self.length) else untracked())

    def key(self) -> Hashable:
        return self.element.key(), self.length, None if self.items is None else tuple(item.key() for item in self.items)

    def __repr__(self) -> str:
        return f"seq({self.element})"


def each_of(fact: Tensor) -> Tensor:
    """What is true of each tensor of a sequence. Any other fact stands for itself."""
    return fact.element if isinstance(fact, Sequence) else fact


class Optional(Unranked):
    """A tensor or sequence that may be absent. `present` is None where that is not known."""

    __slots__ = ("element", "present")

    def __init__(self, element: Tensor, present: bool | None) -> None:
        super().__init__(element.dtype and f"optional({element.dtype})")
        self.element, self.present = element, present

    @property
    def is_described(self) -> bool:
        return self.present is False or self.element.is_described

    def refreshed(self) -> Tensor:
        element = self.element.refreshed()
        return self if element is self.element else Optional(element, self.present)

    def key(self) -> Hashable:
        return Optional, self.element.key(), self.present

    def __repr__(self) -> str:
        return f"optional({self.element})"


class Either(Unranked):
    """`then` if `when` holds, and else `otherwise`, where one shape cannot say both. Rules see one case at a time."""

    __slots__ = ("case_count", "otherwise", "then", "when")

    def __init__(self, when: Condition, then: Tensor, otherwise: Tensor, dtype: str | None) -> None:
        super().__init__(dtype)
        self.when, self.then, self.otherwise = when, then, otherwise
        self.case_count: int = _case_count(then) + _case_count(otherwise)

    def key(self) -> Hashable:
        return self.when, self.then.key(), self.otherwise.key()

    def merged(self) -> Tensor:
        """What is true in every case."""
        then, otherwise = (case.merged() if isinstance(case, Either) else case for case in (self.then, self.otherwise))
        return _merged(then, otherwise, self.when)


def _case_count(fact: Tensor) -> int:
    return fact.case_count if isinstance(fact, Either) else 1


def assuming(fact: Tensor, condition: Truth) -> Tensor:
    """The fact without the cases that this condition rules out."""
    if not isinstance(fact, Either):
        return fact
    if fact.when is condition:
        return fact.then
    if negate(fact.when) is condition:
        return fact.otherwise
    return either(assuming(fact.then, condition), assuming(fact.otherwise, condition), fact.when)


def either(a: Tensor, b: Tensor, when: Truth | None = None) -> Tensor:
    """What is true of a value that is `a` or `b`: `a` exactly `when` that holds, if it is given."""
    if isinstance(when, bool):
        return a if when else b
    if when is not None:
        a, b = assuming(a, when), assuming(b, negate(when))
    if a.key() == b.key():
        return a
    if when is not None and _would_lose(a, b) and _case_count(a) + _case_count(b) <= MAX_CASES:
        return Either(when, a, b, _common_dtype(a, b))
    return _merged(a, b, when)


def _would_lose(a: Tensor, b: Tensor) -> bool:
    """Whether merging would lose a rank, the entries of a shape, or the items of a sequence."""
    if isinstance(a, Optional) or isinstance(b, Optional):
        return False
    if not (a.ranked and b.ranked):
        return not (type(a) is type(b) is Unranked)
    return a.rank != b.rank or (a.shape != b.shape and a.values is not None and b.values is not None)


def _common_dtype(a: Tensor, b: Tensor) -> str | None:
    dtypes = {a.dtype, b.dtype} - {None}
    return dtypes.pop() if len(dtypes) == 1 else None


def _merged(a: Tensor, b: Tensor, when: Condition | None) -> Tensor:
    def size(x: Dim, y: Dim) -> Dim:
        if x == y:
            return x
        if when is not None:
            return choose(when, x, y)
        return untracked(min(bounds(x)[0], bounds(y)[0]), max(bounds(x)[1], bounds(y)[1]))

    def value(x: Value, y: Value) -> Value:
        if when is not None and is_dim(x) and is_dim(y):
            return choose(when, x, y)
        return x if x == y else None

    if isinstance(a, Optional) or isinstance(b, Optional):
        return _merged_optionals(a, b, when)
    if isinstance(a, Sequence) and isinstance(b, Sequence):
        elements = [side.element for side in (a, b) if side.length != 0] or [a.element]
        return Sequence(_merged(elements[0], elements[-1], when), size(a.length, b.length))
    dtype = _common_dtype(a, b)
    format = a.format if a.format == b.format else "ND"
    if not (a.ranked and b.ranked and a.rank == b.rank):
        return Unranked(dtype, format)
    values = list(map(value, a.values, b.values)) if a.shape == b.shape and a.values and b.values else None
    span = None if values and None not in values else spans.joined([a.extent(), b.extent()])
    return Tensor(dtype, map(size, a.shape, b.shape), values, span, format)


def _merged_optionals(a: Tensor, b: Tensor, when: Condition | None) -> Optional:
    sides = [side if isinstance(side, Optional) else Optional(side, True) for side in (a, b)]
    elements = [side.element for side in sides if side.present is not False] or [sides[1].element]
    present = sides[0].present if sides[0].present == sides[1].present else None
    return Optional(_merged(elements[0], elements[-1], when), present)
