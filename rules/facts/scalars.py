"""Arithmetic on single elements, as a runtime would do it. Each function gives None for a result that is not known."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import repeat
from struct import pack, unpack

from ..algebra.conditions import Truth, all_of, any_of, at_most, choose, equal, less, negate
from ..algebra.dims import Dim, Expr, bounds, ceil_div, floor_div, maximum, minimum
from ..records import NamedTuple
from .dtypes import FLOAT_CODES, INTEGER_RANGES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias, TypeGuard

# One element. Integers and bools (1 or 0) are dims; None is an element that is not known.
Value: TypeAlias = "Dim | float | Ratio | None"
Fold: TypeAlias = "Callable[..., Value]"
DIM_TYPES = (int, Expr)
# Sizes times a fraction with terms up to this are exact in float32.
MAX_EXACT = 1 << 12


class Ratio(NamedTuple):
    """A float that depends on sizes: `top / bottom`, rounded at most once. `bottom` is positive."""

    top: Dim
    bottom: Dim

    @property
    def is_exact(self) -> bool:
        return isinstance(self.bottom, int) and self.bottom & (self.bottom - 1) == 0

    def __str__(self) -> str:
        return str(self.top) if self.bottom == 1 else f"({self.top})/({self.bottom})"


def is_dim(value: object) -> TypeGuard[Dim]:
    return isinstance(value, DIM_TYPES)


def are_dims(values: tuple[Value, ...]) -> TypeGuard[tuple[Dim, ...]]:
    return all(map(isinstance, values, repeat(DIM_TYPES)))


def _ratio(top: Dim, bottom: Dim) -> Value:
    if bounds(bottom)[0] <= 0:
        return None
    if isinstance(top, int) and isinstance(bottom, int):
        return top / bottom
    whole = floor_div(top, bottom)
    return _ratio(whole, 1) if bottom != 1 and whole * bottom == top else Ratio(top, bottom)


def _exact(value: Value) -> Ratio | None:
    """The float as a fraction, unless it has been rounded: a second rounding could cross an integer."""
    if isinstance(value, float) and math.isfinite(value):
        top, bottom = value.as_integer_ratio()
        return Ratio(top, bottom) if bottom <= MAX_EXACT and abs(top) <= MAX_EXACT**2 else None
    return value if isinstance(value, Ratio) and value.is_exact else None


def _binary(on_dims: Fold, on_floats: Fold, on_ratios: Fold | None = None) -> Fold:
    def fold(a: Value, b: Value) -> Value:
        if isinstance(a, DIM_TYPES) and isinstance(b, DIM_TYPES):
            return on_dims(a, b)
        if a is None or b is None:
            return None
        if isinstance(a, float) and isinstance(b, float):
            return on_floats(a, b)
        x, y = _exact(a), _exact(b)
        return on_ratios(*x, *y) if on_ratios and x and y else None

    return fold


def _truncated(top: Dim, bottom: Dim) -> Dim | None:
    if bounds(bottom)[1] < 0:
        top, bottom = -top, -bottom
    if bottom == 0 or bounds(bottom)[0] < 0:
        return None
    sign = at_most(0, top)
    return floor_div(top, bottom) if sign is True else choose(sign, floor_div(top, bottom), ceil_div(top, bottom))


def _fmod(a: Dim, b: Dim) -> Value:
    quotient = _truncated(a, b)
    return None if quotient is None else a - b * quotient


def _comparison(on_dims: Callable[[Dim, Dim], Truth], on_floats: Callable[[float, float], bool]) -> Fold:
    return _binary(
        lambda a, b: bit(on_dims(a, b)),
        lambda a, b: int(on_floats(a, b)),
        lambda a, p, b, q: bit(on_dims(a * q, b * p)),
    )


def bit(truth: Truth) -> Dim:
    return choose(truth, 1, 0)


def truth_of(value: Dim) -> Truth:
    return negate(equal(value, 0))


add = _binary(lambda a, b: a + b, lambda a, b: a + b, lambda a, p, b, q: _ratio(a * q + b * p, p * q))
subtract = _binary(lambda a, b: a - b, lambda a, b: a - b, lambda a, p, b, q: _ratio(a * q - b * p, p * q))
multiply = _binary(lambda a, b: a * b, lambda a, b: a * b, lambda a, p, b, q: _ratio(a * b, p * q))
divide = _binary(
    _truncated,
    lambda a, b: a / b if b else None,
    lambda a, p, b, q: _ratio(a * q, p * b) if bounds(b)[1] >= 0 else _ratio(-a * q, -p * b),
)
modulo = _binary(lambda a, b: None if b == 0 else a - b * floor_div(a, b), lambda a, b: None)
fmod = _binary(_fmod, lambda a, b: math.fmod(a, b) if b and math.isfinite(a) else None)
least = _binary(
    minimum,
    lambda a, b: min(a, b) if a == a and b == b else None,
    lambda a, p, b, q: _ratio(minimum(a * q, b * p), p * q),
)
greatest = _binary(
    maximum,
    lambda a, b: max(a, b) if a == a and b == b else None,
    lambda a, p, b, q: _ratio(maximum(a * q, b * p), p * q),
)
is_equal = _comparison(equal, lambda a, b: a == b)
is_less = _comparison(less, lambda a, b: a < b)
is_greater = _comparison(lambda a, b: less(b, a), lambda a, b: a > b)
is_at_most = _comparison(at_most, lambda a, b: a <= b)
is_at_least = _comparison(lambda a, b: at_most(b, a), lambda a, b: a >= b)


def both(a: Value, b: Value) -> Value:
    if is_dim(a) and is_dim(b):
        return bit(all_of(truth_of(a), truth_of(b)))
    return 0 if 0 in (a, b) else None


def either(a: Value, b: Value) -> Value:
    if is_dim(a) and is_dim(b):
        return bit(any_of(truth_of(a), truth_of(b)))
    return 1 if 1 in (a, b) else None


def differ(a: Value, b: Value) -> Value:
    return invert(is_equal(a, b))


def invert(a: Value) -> Value:
    return bit(equal(a, 0)) if is_dim(a) else None


def select(condition: Value, a: Value, b: Value) -> Value:
    if isinstance(condition, int) or a == b:
        return b if condition == 0 else a
    return choose(truth_of(condition), a, b) if is_dim(condition) and is_dim(a) and is_dim(b) else None


def negative(a: Value) -> Value:
    if isinstance(a, Ratio):
        return Ratio(-a.top, a.bottom)
    return None if a is None else -a


def absolute(a: Value) -> Value:
    return greatest(a, negative(a))


def sign(a: Value) -> Value:
    if isinstance(a, float):
        return math.copysign(bool(a), a) if a == a else None
    return maximum(-1, minimum(1, a)) if is_dim(a) else None


def rectified(a: Value) -> Value:
    return greatest(a, 0 if is_dim(a) else 0.0)


def floor(a: Value) -> Value:
    if isinstance(a, Ratio):
        return _ratio(floor_div(*a), 1)
    return float(math.floor(a)) if isinstance(a, float) and math.isfinite(a) else None


def ceiling(a: Value) -> Value:
    return negative(floor(negative(a)))


def rounded(a: Value) -> Value:
    if isinstance(a, float) and math.isfinite(a):
        return float(round(a))
    return a if isinstance(a, Ratio) and a.bottom == 1 else None


def whole(a: Value) -> Dim | None:
    """A float that is a whole number, as a dim."""
    exact = _exact(a)
    return exact.top if exact and exact.bottom == 1 else None


def root(a: Value) -> Value:
    return math.sqrt(a) if isinstance(a, float) and a >= 0 else None


def logarithm(a: Value) -> Value:
    """Runtimes differ in the last digit of any but this one."""
    return 0.0 if a == 1 else None


def floor_divide(a: Value, b: Value) -> Value:
    return a // b if is_dim(a) and is_dim(b) and b != 0 else floor(divide(a, b))


def reciprocal(a: Value) -> Value:
    return divide(1.0, a)


def power(a: Value, b: Value) -> Value:
    """Only small whole powers and square roots: runtimes differ in the last digit of any other."""
    if b == 0.5 and isinstance(a, (int, float)):
        return root(float(a))
    if not isinstance(b, (int, float)) or b not in range(17):
        return None
    result: Value = 1 if is_dim(a) else 1.0
    for _ in range(int(b)):
        result = multiply(result, a)
    return result


def convert(value: Any, dtype: str | None) -> Value:
    """The value as an element of this dtype: truncated, wrapped or rounded."""
    if value is None:
        return None
    if dtype in INTEGER_RANGES:
        if type(value) is Ratio:
            value = _truncated(*value)
        lo, hi = INTEGER_RANGES[dtype]
        if type(value) is int and lo <= value <= hi:
            return value
        if isinstance(value, int):
            return (value - lo) % (hi - lo + 1) + lo
        if isinstance(value, float):
            return int(value) if lo <= value <= hi else None
        # Sizes are taken to fit in 32 bits.
        fits = value is not None and (lo < -(2**30) or (lo <= value.lo and (hi > 2**30 or value.hi <= hi)))
        return value if fits else None
    if dtype == "bool" and isinstance(value, float):
        return int(value != 0)
    if dtype == "bool":
        return bit(truth_of(value if is_dim(value) else value.top))
    if dtype not in FLOAT_CODES:
        return None
    if isinstance(value, (int, float)):
        try:
            return float(unpack(FLOAT_CODES[dtype], pack(FLOAT_CODES[dtype], float(value)))[0])
        except OverflowError:
            return None
    if dtype == "float16":
        return None
    return value if isinstance(value, Ratio) else Ratio(value, 1)


def scaled(size: Dim, scale: Value) -> Dim | None:
    """`floor(size * scale)` in float32, as Resize computes it."""
    if isinstance(scale, Ratio):
        return _scaled_exactly(size, *scale) if scale.is_exact else None
    if not isinstance(scale, float) or not math.isfinite(scale):
        return None
    if isinstance(size, int):
        result = convert(convert(single(size) * scale, "float32"), "int64")
        return result if isinstance(result, int) else None
    for bottom in range(1, 257):
        top = round(scale * bottom)
        # A scale that was rounded down by more than this can leave the product just under a whole number.
        if convert(top / bottom, "float32") == scale and scale >= top / bottom * (1 - 2**-25):
            return _scaled_exactly(size, top, bottom)
    return None


def _scaled_exactly(size: Dim, top: Dim, bottom: Dim) -> Dim | None:
    """None if the size is known to reach where float32 could round the product past a whole number.

    Two roundings move it by at most 2^-23 of itself, and a whole number that it does not hit is 1/bottom away.
    """
    if isinstance(top, int) and top > 0 and isinstance(bottom, int) and bottom & (bottom - 1) == 0:
        # Factors of 2 only change the exponent, so this product is not rounded at all while it fits 24 bits.
        greatest = bounds(size)[1] * (top // (top & -top)) / 2
    else:
        greatest = bounds(size * top)[1]
    return None if 2**23 < greatest < math.inf else floor_div(size * top, bottom)


def single(value: float) -> float:
    """The nearest float32."""
    return float(unpack("f", pack("f", value))[0])
