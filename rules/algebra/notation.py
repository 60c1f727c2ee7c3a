"""Shapes and values as a person reads them."""

from __future__ import annotations

from collections.abc import Iterable

from .dims import Expr, is_known


def shape_text(shape: Iterable[object]) -> str:
    """A shape or a list of values, with `?` for whatever the input sizes do not tell."""
    return f"[{', '.join(map(value_text, shape))}]"


def value_text(value: object) -> str:
    if value is None or (isinstance(value, Expr) and not is_known(value)):
        return "?"
    if type(value) in (tuple, list):
        return shape_text(value)  # type: ignore[arg-type]
    return f"{value:g}" if isinstance(value, float) else str(value)
