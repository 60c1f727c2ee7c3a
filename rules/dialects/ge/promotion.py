"""The dtype in which GE combines two operands that differ. It follows PyTorch, where a float beats any integer."""

from __future__ import annotations

# Each dtype, with those that are one step wider. Two dtypes combine in the narrowest that is at least as wide as both.
WIDER = {
    "bool": ("uint8", "int8"),
    "uint8": ("int16",),
    "int8": ("int16",),
    "int16": ("int32",),
    "int32": ("int64",),
    "int64": ("float16", "bfloat16"),
    "float16": ("float32", "complex32"),
    "bfloat16": ("float32",),
    "float32": ("float64", "complex64"),
    "float64": ("complex128",),
    "complex32": ("complex64",),
    "complex64": ("complex128",),
    "complex128": (),
}


def _at_least(dtype: str) -> set[str]:
    return {dtype}.union(*map(_at_least, WIDER.get(dtype, ())))


def combined_dtype(a: str | None, b: str | None, declared: str | None) -> str | None:
    """None if the two do not combine. Older releases give that of the first operand, so a descriptor may say so."""
    if a is None or b is None:
        return declared or a or b
    if a in (b, declared):
        return a
    common = _at_least(a) & _at_least(b)
    return next((dtype for dtype in WIDER if dtype in common), None)
