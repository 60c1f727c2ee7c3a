"""Facts: what is known of a value. They are immutable and hold no names, so equal layers share them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeGuard

from ..algebra.conditions import Truth, choose
from ..algebra.dims import Dim, Expr, bounds, is_known, maximum, minimum, product, unknown

if TYPE_CHECKING:
    from .scalars import Ratio

Shape: TypeAlias = "tuple[Dim, ...]"
# One element. Integers and bools (1 or 0) are dims; None is an element that is not known.
Value: TypeAlias = "Dim | float | Ratio | None"

MAX_VALUES = 256
MAX_RANK = 64


class Unknown(Exception):
    """A rule asked for a rank or a value that is not known. The node then counts as unchecked."""


class Span(NamedTuple):
    """The least and greatest element of a tensor of whole numbers. Both do occur in it, unless it is empty."""

    lo: Dim
    hi: Dim
    is_ramp: bool = False  # The elements are lo, lo + 1, ..., hi, in this order.


class Axis(NamedTuple):
    """One axis of an operand. A finding that names it can trace where its size came from."""

    tensor: Tensor
    position: int

    @property
    def size(self) -> Dim:
        return self.tensor.shape[self.position]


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
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Dim:
        return product(self.shape)

    def at(self, axis: int) -> Axis:
        return Axis(self, axis % len(self.shape))

    def each_axis(self) -> list[Axis]:
        return [Axis(self, position) for position in range(self.rank)]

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

    def rearranged(self, shape: Iterable[Dim], values: Iterable[Value] | None = None) -> Tensor:
        """Every element at least once, in any order."""
        span = self.extent() if values is None else None
        return Tensor(self.dtype, shape, values, span and Span(span.lo, span.hi), self.format)

    def without(self, axes: Iterable[int]) -> Tensor:
        dropped = set(axes)
        return self.viewed(dim for axis, dim in enumerate(self.shape) if axis not in dropped)

    def resized(self, axis: int, size: Dim) -> Tensor:
        return self.with_shape(size if i == axis % self.rank else dim for i, dim in enumerate(self.shape))

    def unranked(self) -> Tensor:
        return Unranked(self.dtype, self.format)

    def ranked_as(self, rank: int) -> Tensor:
        """This tensor or, if its rank is not known, one of the rank that the operator needs."""
        return self if self.ranked else self.with_shape([unknown() for _ in range(rank)])

    def refreshed(self) -> Tensor:
        """Another tensor that this fact describes, like a second item of a sequence: its unknown sizes are its own."""
        if not self.ranked or all(map(is_known, self.shape)):
            return self
        return self.with_shape([dim if is_known(dim) else unknown() for dim in self.shape])

    def elements(self) -> tuple[Value, ...]:
        """The elements, with None for each that is not known. Raises `Unknown` if their count is not."""
        if self.values is not None:
            return self.values
        count = self.size
        if not isinstance(count, int) or count > MAX_VALUES:
            raise Unknown
        return (None,) * count

    def dims(self, least: float = 0) -> Shape:
        """The elements as dims. One that is not known becomes a new unknown, from `least` up."""
        return tuple(value if is_dim(value) else unknown(least) for value in self.elements())

    def ints(self) -> tuple[int, ...]:
        """The elements as plain ints. Raises `Unknown` unless all are constant."""
        values: tuple[Any, ...] = self.elements()
        if not all(isinstance(value, int) for value in values):
            raise Unknown
        return values

    def item(self) -> Value:
        """The only element, or None if it is not known."""
        return self.values[0] if self.values is not None and len(self.values) == 1 else None

    def dim(self, least: float = 0) -> Dim:
        """The only element as a dim, or a new unknown from `least` up."""
        value = self.item()
        return value if is_dim(value) else unknown(least)

    def extent(self) -> Span | None:
        """The span, also of a tensor that is small enough to carry its elements."""
        values: Any = self.values
        if not values:
            return self.span
        if all(isinstance(value, int) for value in values):
            return Span(min(values), max(values), values == tuple(range(values[0], values[0] + len(values))))
        return Span(minimum(*values), maximum(*values)) if len(values) <= 8 and all(map(is_dim, values)) else None

    def __repr__(self) -> str:
        from ..algebra.notation import shape_text

        return f"{self.dtype or '?'}{shape_text(self.shape)}"


def is_dim(value: object) -> TypeGuard[Dim]:
    return isinstance(value, (int, Expr))


class Unranked(Tensor):
    """A tensor of unknown rank. Asking for its shape ends the rule, so rules need not test for it."""

    __slots__ = ()
    ranked = False

    def __init__(self, dtype: str | None = None, format: str = "ND") -> None:
        self.dtype, self.format, self.values, self.span = dtype, format, None, None

    @property
    def shape(self) -> Shape:  # type: ignore[override]
        raise Unknown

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

    def key(self) -> Hashable:
        return self.element.key(), self.length, None if self.items is None else tuple(item.key() for item in self.items)

    def __repr__(self) -> str:
        return f"seq({self.element})"


class Optional(Unranked):
    """A tensor or sequence that may be absent. `present` is None where that is not known."""

    __slots__ = ("element", "present")

    def __init__(self, element: Tensor, present: bool | None) -> None:
        super().__init__(element.dtype and f"optional({element.dtype})")
        self.element, self.present = element, present

    def key(self) -> Hashable:
        return Optional, self.element.key(), self.present

    def __repr__(self) -> str:
        return f"optional({self.element})"


def either(a: Tensor, b: Tensor, when: Truth | None = None) -> Tensor:
    """What is true of a value that is `a` or `b`: `a` exactly `when` that holds, if it is given."""

    def merge(x: Dim, y: Dim) -> Dim:
        if x == y:
            return x
        if when is not None:
            return choose(when, x, y)
        return unknown(min(bounds(x)[0], bounds(y)[0]), max(bounds(x)[1], bounds(y)[1]))

    if a.key() == b.key():
        return a
    if isinstance(a, Optional) or isinstance(b, Optional):
        (x, has_x), (y, has_y) = ((t.element, t.present) if isinstance(t, Optional) else (t, True) for t in (a, b))
        element = y if has_x is False else x if has_y is False else either(x, y, when)
        return Optional(element, has_x if has_x == has_y else None)
    if isinstance(a, Sequence) and isinstance(b, Sequence):
        element = b.element if a.length == 0 else a.element if b.length == 0 else either(a.element, b.element, when)
        return Sequence(element, merge(a.length, b.length))
    dtype = a.dtype if b.dtype in (a.dtype, None) else b.dtype if a.dtype is None else None
    format = a.format if a.format == b.format else "ND"
    if not (a.ranked and b.ranked and a.rank == b.rank):
        return Unranked(dtype, format)
    values = None
    if a.shape == b.shape and a.values and b.values:
        pairs: Any = zip(a.values, b.values)
        values = [
            x if x == y else merge(x, y) if when is not None and is_dim(x) and is_dim(y) else None for x, y in pairs
        ]
    return Tensor(dtype, map(merge, a.shape, b.shape), values, format=format)
