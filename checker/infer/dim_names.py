"""Reads a dim's name that is an expression, like `past + sequence`. It is parsed, never evaluated."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...rules import Dim, bounds

TOKENS = re.compile(r"\s*(\w+|//|\S)")
MAX_LENGTH = 200


def parse_dim(text: str, named: Mapping[str, Dim]) -> Dim | None:
    """The size that the name spells with `+ - * //` and brackets, or None if it is not one of known names."""
    if len(text) > MAX_LENGTH:
        return None
    tokens = ["", *reversed(TOKENS.findall(text))]

    def factor() -> Dim:
        token = tokens.pop()
        if token != "(":
            return int(token) if token.isdecimal() else named[token]
        inner = terms()
        if tokens.pop() != ")":
            raise KeyError(token)
        return inner

    def factors() -> Dim:
        result = factor()
        while tokens[-1] in ("*", "//"):
            result = result * factor() if tokens.pop() == "*" else result // factor()
        return result

    def terms() -> Dim:
        result = factors()
        while tokens[-1] in ("+", "-"):
            result = result + factors() if tokens.pop() == "+" else result - factors()
        return result

    try:
        dim = terms()
    except (LookupError, ZeroDivisionError):
        return None
    return dim if tokens == [""] and bounds(dim)[0] >= 0 else None
