"""Lines of styled text."""

from __future__ import annotations

from collections.abc import Iterable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

Span: TypeAlias = tuple[str, str]  # Text, and a style as rich names it.
Line: TypeAlias = list[Span]
PIPE_WIDTH = 120


def inert(text: str) -> str:
    """Text with escapes for its control characters, so that a name cannot start a line or steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def plain(lines: Iterable[Line]) -> str:
    return "".join(inert("".join([text for text, _ in line])).rstrip() + "\n" for line in lines)
