"""Splits protobuf messages into fields without touching large payloads, which protobuf's own parser would copy."""

from __future__ import annotations

import mmap
from collections.abc import Iterable
from struct import unpack
from typing import Any, TypeAlias

from ..errors import Unreadable

Buffer: TypeAlias = "bytes | memoryview"
# A payload up to this size is copied, which is faster to walk. A larger one stays a view of the mapped file.
SMALL = 4096
RELEASE_AFTER = 16 << 20
DELIMITED = (bytes, memoryview)
# One-byte tags of varints and payloads, which nearly all fields have.
SHORT_TAGS = frozenset(number << 3 | kind for number in range(1, 16) for kind in (0, 2))
_skipped = 0


class Malformed(Unreadable):
    """The bytes are no protobuf message."""


class Truncated(Malformed):
    """A field runs past the end of its message."""


class Fixed(bytes):
    """A 32- or 64-bit value, as opposed to a length-delimited one."""


def varint(data: Buffer, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[position]
        position += 1
        value |= (byte & 127) << shift
        if byte < 128:
            return value & 0xFFFF_FFFF_FFFF_FFFF, position
    raise Malformed("a number is longer than ten bytes")


def fields(data: Buffer) -> list[tuple[int, Any]]:
    """Each field's tag and its value: an int, a `Fixed`, or the payload."""
    found: list[tuple[int, Any]] = []
    position, end, is_view = 0, len(data), type(data) is memoryview
    groups: list[tuple[int, int]] = []
    try:
        while position < end:
            tag = data[position]
            value: Any = data[position + 1]
            position += 2
            if tag not in SHORT_TAGS:
                tag, position = varint(data, position - 2)
                position = _unusual_field(data, tag, position, found, groups)
                continue
            if value > 127:
                if (high := data[position]) < 128:
                    value, position = value - 128 + (high << 7), position + 1
                else:
                    value, position = varint(data, position - 1)
            if tag & 2:
                start = position
                position += value
                value = _payload(data[start:position]) if is_view else data[start:position]
            found.append((tag, value))
    except IndexError:
        if not (groups and position == end - 1 and data[position] == groups[-1][0] + 1):
            raise Truncated("it ends in the middle of a field") from None
        del found[groups.pop()[1] :]
        position = end
    if position > end or groups:
        raise Truncated("it ends in the middle of a field")
    return found


def _payload(piece: Buffer) -> Buffer:
    global _skipped
    if len(piece) <= SMALL or isinstance(piece, bytes):
        return bytes(piece)
    _skipped += len(piece)
    # The system maps whole runs of pages around each header that is read. Left mapped, they count as our memory.
    if _skipped > RELEASE_AFTER and hasattr(piece.obj, "madvise"):
        piece.obj.madvise(mmap.MADV_DONTNEED)
        _skipped = 0
    return piece


def _unusual_field(
    data: Buffer, tag: int, position: int, found: list[tuple[int, Any]], groups: list[tuple[int, int]]
) -> int:
    kind = tag & 7
    if not 8 <= tag < 1 << 32 or kind > 5 or (kind == 4 and not (groups and groups[-1][0] == tag - 1)):
        raise Malformed("it holds a field that protobuf does not allow")
    if kind == 3:
        groups.append((tag, len(found)))
    elif kind == 4:
        del found[groups.pop()[1] :]  # No schema here has groups, so their fields are unknown ones.
    elif kind in (1, 5):
        size = 8 if kind == 1 else 4
        found.append((tag, Fixed(data[position : position + size])))
        position += size
    else:
        value, position = varint(data, position)
        if kind == 0:
            found.append((tag, value))
        else:
            found.append((tag, _payload(data[position : position + value])))
            position += value
    return position


def text(data: Buffer) -> str:
    """Bytes that are not UTF-8 become escapes, so such names stay distinct and printable."""
    return str(data, "utf-8", "backslashreplace")


def signed(value: int) -> int:
    return value - (1 << 64) if value >> 63 else value


class Message:
    """Fields by number. Several buffers merge into one message, as protobuf has it."""

    __slots__ = ("values",)

    def __init__(self, buffers: Iterable[Buffer]) -> None:
        values: dict[int, list[Any]] = {}
        self.values = values
        for buffer in buffers:
            for tag, value in fields(buffer):
                if tag >> 3 in values:
                    values[tag >> 3].append(value)
                else:
                    values[tag >> 3] = [value]

    def __contains__(self, number: int) -> bool:
        """Whether the field has a payload. A value of another wire type than a field's own is an unknown field."""
        return self.payload(number) is not None

    def payloads(self, number: int) -> list[Buffer]:
        return [value for value in self.values.get(number, ()) if type(value) in DELIMITED]

    def message(self, number: int) -> Message:
        return Message(self.payloads(number))

    def messages(self, number: int) -> list[Message]:
        return [Message((payload,)) for payload in self.payloads(number)]

    def payload(self, number: int) -> Buffer | None:
        for value in reversed(self.values.get(number, ())):
            if type(value) in DELIMITED:
                return value  # type: ignore[no-any-return]
        return None

    def text(self, number: int) -> str:
        return text(self.payload(number) or b"")

    def texts(self, number: int) -> list[str]:
        return [text(payload) for payload in self.payloads(number)]

    def integer(self, number: int, default: int = 0) -> int:
        for value in reversed(self.values.get(number, ())):
            if type(value) is int:
                return signed(value)
        return default

    def integers(self, number: int) -> list[int]:
        """A repeated varint field, packed or not."""
        found = []
        for value in self.values.get(number, ()):
            if type(value) is int:
                found.append(signed(value))
            elif type(value) in DELIMITED:
                position = 0
                try:
                    while position < len(value):
                        item, position = varint(value, position)
                        found.append(signed(item))
                except IndexError:
                    raise Truncated("it ends in the middle of a number") from None
        return found

    def fixed(self, number: int, width: int) -> list[Buffer]:
        """The pieces of a repeated 4- or 8-byte field, packed or not."""
        values = self.values.get(number, ())
        return [v for v in values if type(v) in DELIMITED or (type(v) is Fixed and len(v) == width)]

    def floats(self, number: int) -> tuple[float, ...]:
        data = b"".join(self.fixed(number, 4))
        if len(data) % 4:
            raise Truncated("it ends in the middle of a number")
        return unpack(f"<{len(data) // 4}f", data)
