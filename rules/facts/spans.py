"""Whole-number limits on the elements of a tensor, and how arithmetic moves them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import ceil, floor, isfinite

from ..algebra.conditions import at_most, less
from ..algebra.dims import Dim, bounds, ceil_div, is_fed, maximum, minimum
from ..records import NamedTuple
from . import scalars
from .dtypes import INTEGER_RANGES
from .scalars import Fold, Value, is_dim

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Up to what magnitude each float type holds every whole number.
WHOLE_FLOATS = {"float32": 2**24, "float64": 2**53}
NUMBER_TYPES = frozenset((bool, int, float))
MAX_SYMBOLIC_VALUES = 8
MAX_PARTS = 8


class Span(NamedTuple):
    """Every element is a number from `lo` to `hi`. Unless the tensor is empty, it holds each end that it `has`."""

    lo: Dim
    hi: Dim
    is_ramp: bool = False  # The elements are lo, lo + 1, ..., hi, in this order.
    has_lo: bool = True
    has_hi: bool = True
    # Index tuples have limits of their own for each entry: the element at offset i lies in `parts[i // stride % n]`.
    parts: tuple[Span, ...] = ()
    stride: Dim = 1

    @property
    def is_uniform(self) -> bool:
        return self.lo == self.hi

    @property
    def is_fed(self) -> bool:
        return is_fed(self.lo) or is_fed(self.hi)

    def shuffled(self) -> Span:
        """Of the same elements in another order."""
        return Span(self.lo, self.hi, False, self.has_lo, self.has_hi)

    def loosened(self) -> Span:
        """Of some of the elements."""
        return limits(self.lo, self.hi)


def limits(lo: Dim, hi: Dim) -> Span:
    """A span whose ends need not occur. If they are equal, they do."""
    return Span(lo, hi, False, lo == hi, lo == hi)


ANY_INTEGER = limits(*INTEGER_RANGES["int64"])


def parted(parts: Sequence[Span | None], stride: Dim, are_all_present: bool = False) -> Span | None:
    """Of index tuples, each of whose entries has its own span."""
    whole = joined(parts, are_all_present)
    if whole is None or not 1 < len(parts) <= MAX_PARTS:
        return whole
    return whole._replace(parts=tuple(part.shuffled() for part in parts if part), stride=stride)


def of_values(values: tuple[Value, ...]) -> Span | None:
    numbers: tuple[Any, ...] = values
    if NUMBER_TYPES.issuperset(map(type, values)) and all(map(isfinite, numbers)):
        least, most = min(numbers), max(numbers)
        lo, hi = floor(least), ceil(most)
        is_ramp = hi - lo + 1 == len(values) and values == tuple(range(lo, hi + 1))
        return Span(lo, hi, is_ramp, lo == least, hi == most)
    distinct = [value if is_dim(value) else scalars.whole(value) for value in dict.fromkeys(values)]
    dims = [dim for dim in distinct if dim is not None]
    if len(dims) < len(distinct) or len(dims) > MAX_SYMBOLIC_VALUES:
        return None
    return Span(minimum(*dims), maximum(*dims))


def of_dtype(dtype: str | None) -> Span | None:
    """What is true of any element. A float has no span, as it may be NaN."""
    if dtype == "bool":
        return limits(0, 1)
    return limits(*INTEGER_RANGES[dtype]) if dtype in INTEGER_RANGES else None


def joined(spans: Iterable[Span | None], are_all_present: bool = False) -> Span | None:
    """Of elements that each lie in one of the spans. With all of them present, the outermost ends still occur."""
    given = list(spans)
    known = [span for span in given if span is not None]
    if not known or len(known) < len(given):
        return None
    lo = minimum(*(span.lo for span in known))
    hi = maximum(*(span.hi for span in known))
    if not are_all_present:
        return limits(lo, hi)
    return Span(lo, hi, False, all(span.has_lo for span in known), all(span.has_hi for span in known))


def converted(span: Span | None, dtype: str | None) -> Span | None:
    """The span once the elements are rounded to this dtype, or None if they may wrap. Sizes fit in 32 bits."""
    if span is None:
        return None
    constants = [end for end in span[:2] if isinstance(end, int)]
    if dtype in WHOLE_FLOATS:
        is_exact = all(abs(end) <= WHOLE_FLOATS[dtype] for end in constants)
        return span if is_exact else None
    room = of_dtype(dtype)
    if room is None or not all(bounds(room.lo)[0] <= end <= bounds(room.hi)[1] for end in constants):
        return None
    if dtype in ("int32", "int64"):
        return span
    return span if at_most(room.lo, span.lo) is True and at_most(span.hi, room.hi) is True else None


def folded(fold: Fold, dtype: str | None, operands: list[Span], do_all_meet: bool) -> Span | None:
    """The span of an elementwise result. Ends occur only if each element of one operand meets each of the other."""
    rule = _RULES.get(fold)
    if dtype in WHOLE_FLOATS:
        rule = _FLOAT_RULES.get(fold, rule)
    if rule is None or not _may_follow(fold, operands):
        return None
    span = rule(*operands)
    if span is not None and not (do_all_meet or any(operand.is_uniform for operand in operands)):
        span = span.loosened()
    return converted(span, dtype)


def _may_follow(fold: Fold, operands: list[Span]) -> bool:
    """What the caller feeds is followed only as far as an assumption about it stays a plain limit."""
    if not any(span.is_fed for span in operands) or fold in (scalars.least, scalars.greatest):
        return True
    if fold in (scalars.modulo, scalars.fmod):
        return not operands[1].is_fed
    is_shift = fold is scalars.add or (fold is scalars.subtract and operands[0].is_fed)
    return is_shift and any(span.is_uniform and isinstance(span.lo, int) for span in operands)


def _negative(a: Span) -> Span:
    return Span(-a.hi, -a.lo, False, a.has_hi, a.has_lo)


def _absolute(a: Span) -> Span:
    if at_most(0, a.lo) is True:
        return a
    return Span(maximum(a.lo, -a.hi, 0), maximum(a.hi, -a.lo), False, False, a.has_lo and a.has_hi)


def _rising(combine: Callable[[Dim, Dim], Dim]) -> Callable[[Span, Span], Span]:
    return lambda a, b: Span(
        combine(a.lo, b.lo), combine(a.hi, b.hi), False, a.has_lo and b.has_lo, a.has_hi and b.has_hi
    )


def _sum(a: Span, b: Span) -> Span:
    is_shifted_ramp = (a.is_ramp and b.is_uniform) or (b.is_ramp and a.is_uniform)
    return _rising(lambda x, y: x + y)(a, b)._replace(is_ramp=is_shifted_ramp)


def _product(a: Span, b: Span) -> Span:
    if at_most(0, a.lo) is True and at_most(0, b.lo) is True:
        return _rising(lambda x, y: x * y)(a, b)
    corners = [x * y for x in a[:2] for y in b[:2]]
    do_occur = a.has_lo and a.has_hi and b.has_lo and b.has_hi
    return Span(minimum(*corners), maximum(*corners), False, do_occur, do_occur)


def _quotient(a: Span, b: Span) -> Span | None:
    """Whole numbers, rounded toward 0."""
    if less(0, b.lo) is not True:
        return None
    if not b.is_uniform:
        return limits(minimum(a.lo, 0), maximum(a.hi, 0))
    lo, hi = scalars.divide(a.lo, b.lo), scalars.divide(a.hi, b.lo)
    return Span(lo, hi, False, a.has_lo, a.has_hi) if is_dim(lo) and is_dim(hi) else None


def _real_quotient(a: Span, b: Span) -> Span | None:
    if less(0, b.lo) is not True:
        return None
    lo = minimum(a.lo // b.lo, a.lo // b.hi)
    return limits(lo, maximum(ceil_div(a.hi, b.lo), ceil_div(a.hi, b.hi)))


def _modulo(a: Span, b: Span) -> Span | None:
    """With the divisor's sign."""
    if at_most(0, b.lo) is not True:
        return None
    if at_most(0, a.lo) is not True:
        return limits(0, b.hi - 1)
    counts_from_zero = a.is_ramp and a.lo == 0 and b.is_uniform
    return Span(0, minimum(a.hi, b.hi - 1), False, counts_from_zero, counts_from_zero)


def _remainder(a: Span, b: Span) -> Span | None:
    """With the dividend's sign."""
    span = _modulo(a, b)
    return span if span is None or at_most(0, a.lo) is True else limits(1 - b.hi, b.hi - 1)


def _shrinking(least: int) -> Callable[[Span], Span | None]:
    """For a function that takes each x from `least` on to a number from 0 to x."""
    return lambda a: limits(0, a.hi) if at_most(least, a.lo) is True else None


def _less(a: Span, b: Span) -> Span | None:
    if less(a.hi, b.lo) is True:
        return Span(1, 1)
    return Span(0, 0) if at_most(b.hi, a.lo) is True else None


def _not(a: Span | None) -> Span | None:
    return a and limits(1 - a.hi, 1 - a.lo)


_RULES: dict[Fold, Callable[..., Span | None]] = {
    scalars.negative: _negative,
    scalars.absolute: _absolute,
    scalars.rectified: lambda a: _rising(maximum)(a, Span(0, 0)),
    scalars.floor: Span.shuffled,
    scalars.ceiling: Span.shuffled,
    scalars.rounded: Span.shuffled,
    scalars.sign: lambda a: limits(-1, 1),
    scalars.root: _shrinking(0),
    scalars.logarithm: _shrinking(1),
    scalars.invert: _not,
    scalars.add: _sum,
    scalars.subtract: lambda a, b: _sum(a, _negative(b)),
    scalars.multiply: _product,
    scalars.divide: _quotient,
    scalars.modulo: _modulo,
    scalars.fmod: _remainder,
    scalars.least: _rising(minimum),
    scalars.greatest: _rising(maximum),
    scalars.is_less: _less,
    scalars.is_greater: lambda a, b: _less(b, a),
    scalars.is_at_least: lambda a, b: _not(_less(a, b)),
    scalars.is_at_most: lambda a, b: _not(_less(b, a)),
}
_FLOAT_RULES: dict[Fold, Callable[..., Span | None] | None] = {
    scalars.divide: _real_quotient,
    scalars.modulo: None,
    scalars.fmod: None,
}
