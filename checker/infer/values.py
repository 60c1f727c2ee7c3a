"""Gives an input of one element the value that the user says it is fed."""

from __future__ import annotations

from math import isfinite

from ...rules import Tensor
from ...rules.algebra.notation import shape_text
from ...rules.facts.dtypes import FLOAT_CODES, INTEGER_RANGES
from ...rules.facts.scalars import convert
from ..errors import OptionError


def with_value(name: str, fact: Tensor, value: float) -> Tensor:
    if not fact.ranked or any(size != 1 for size in fact.shape):
        shape = shape_text(fact.shape) if fact.ranked else "of no known shape"
        step = "" if fact.ranked and isinstance(fact.size, int) else ": set its shape too"
        raise OptionError(f"only an input of one element can be given a value, and `{name}` is {shape}{step}")
    if not _fits(value, fact.dtype) or (element := convert(value, fact.dtype)) is None:
        raise OptionError(f"input `{name}` is {fact.dtype}, and cannot be given the value {value!r}")
    return Tensor(fact.dtype, fact.shape, [element], format=fact.format)


def _fits(value: object, dtype: str | None) -> bool:
    if not isinstance(value, (int, float)):
        return False
    if dtype == "bool":
        return value in (0, 1)
    if dtype in INTEGER_RANGES:
        lo, hi = INTEGER_RANGES[dtype]
        return lo <= value <= hi and value == int(value)
    return dtype in FLOAT_CODES and abs(value) < 2**1000 and isfinite(value)
