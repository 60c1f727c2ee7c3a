"""Shapes and values as a person reads them."""

from __future__ import annotations

from collections.abc import Iterable

from .dims import Dim, Expr, by_age, is_known, plain_name

MAX_READABLE = 40
MAX_NAMES = 4


def shape_text(shape: Iterable[object]) -> str:
    """A shape or a list of values, with `?` for whatever has no short name."""
    return f"[{', '.join(map(value_text, shape))}]"


def value_text(value: object) -> str:
    if value is None:
        return "?"
    if isinstance(value, Expr):
        return _readable(value)
    if type(value) in (tuple, list):
        return shape_text(value)  # type: ignore[arg-type]
    return f"{value:g}" if isinstance(value, float) else str(value)


def full_text(size: Dim) -> str:
    """Like `value_text`, but however long, if the input sizes alone decide it."""
    return str(size) if is_known(size) else value_text(size)


def _readable(dim: Expr) -> str:
    """A long expression is shown as a function of its symbols: nobody could read it."""
    names = [plain_name(symbol) for symbol in sorted(dim.symbols, key=by_age)]
    if "?" in names:
        return "?"
    if dim.weight <= MAX_READABLE and len(text := str(dim)) <= MAX_READABLE + max(map(len, names)):
        return text
    if not is_known(dim):
        # The node that decides last is the one to look at.
        return f"f({names[-1]}{', ...' if len(names) > 1 else ''})"
    return f"f({', '.join(names if len(names) <= MAX_NAMES else [*names[:MAX_NAMES], '...'])})"
