"""Splits protobuf messages into fields without touching large payloads, which protobuf's own parser would copy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from struct import unpack

from ...rules.algebra.dims import INT64_MAX
from ..errors import Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

Buffer: TypeAlias = "bytes | memoryview"
# A payload up to this size is copied, which is faster to walk. A larger one stays a view of the mapped file.
SMALL = 4096
# A tag is a field's number, followed by three bits for one of these wire types.
VARINT, FIXED64, LENGTH_DELIMITED, START_GROUP, END_GROUP, FIXED32 = range(6)
FIXED_WIDTHS = {FIXED64: 8, FIXED32: 4}
MAX_FIELD_NUMBER = (1 << 29) - 1
UINT64_MASK = (1 << 64) - 1


def tag_of(number: int, wire_type: int = LENGTH_DELIMITED) -> int:
    return number << 3 | wire_type


# One-byte tags of varints and payloads, which nearly all fields have.
SHORT_TAGS = frozenset(tag_of(number, kind) for number in range(1, 16) for kind in (VARINT, LENGTH_DELIMITED))


class Malformed(Unreadable):
    """The bytes are no protobuf message."""


class Truncated(Malformed):
    """A field runs past the end of its message."""


def encoded_varint(value: int) -> bytes:
    value &= UINT64_MASK
    encoded = bytearray()
    while value > 127:
        encoded.append(value & 127 | 128)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def varint(data: Buffer, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[position]
        position += 1
        value |= (byte & 127) << shift
        if byte < 128:
            return value & UINT64_MASK, position
    raise Malformed("a number is longer than ten bytes")


def fields(data: Buffer) -> list[tuple[int, Any]]:
    """Each field's tag and its value: an int for a varint, and else its bytes."""
    found: list[tuple[int, Any]] = []
    position = 0
    end = len(data)
    is_view = type(data) is memoryview
    groups: list[tuple[int, int]] = []  # Each open group's field number, and how many fields came before it.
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
                    value += (high << 7) - 128
                    position += 1
                else:
                    value, position = varint(data, position - 1)
            if tag & LENGTH_DELIMITED:
                start = position
                position += value
                piece: Any = data[start:position]
                if is_view:
                    piece = piece.tobytes() if value <= SMALL else _payload(piece)
                value = piece
            found.append((tag, value))
    except IndexError:
        # The tag that ends a group is the only field of one byte, and so may be the last byte.
        if not (groups and position == end - 1 and data[position] == tag_of(groups[-1][0], END_GROUP)):
            raise Truncated("it ends in the middle of a field") from None
        del found[groups.pop()[1] :]
        position = end
    if position > end or groups:
        raise Truncated("it ends in the middle of a field")
    return found


def _payload(piece: Buffer) -> Buffer:
    if isinstance(piece, bytes):
        return piece
    if len(piece) <= SMALL:
        return piece.tobytes()
    if step_over := getattr(piece.obj, "step_over", None):  # It is a `MappedFile`.
        step_over(len(piece))
    return piece


def _unusual_field(
    data: Buffer, tag: int, position: int, found: list[tuple[int, Any]], groups: list[tuple[int, int]]
) -> int:
    number, kind = divmod(tag, 8)
    is_stray_end = kind == END_GROUP and not (groups and groups[-1][0] == number)
    if not 1 <= number <= MAX_FIELD_NUMBER or kind > FIXED32 or is_stray_end:
        raise Malformed("it holds a field that protobuf does not allow")
    if kind == START_GROUP:
        groups.append((number, len(found)))
    elif kind == END_GROUP:
        del found[groups.pop()[1] :]  # No schema here has groups, so their fields are unknown ones.
    elif kind in FIXED_WIDTHS:
        size = FIXED_WIDTHS[kind]
        found.append((tag, bytes(data[position : position + size])))
        position += size
    else:
        value, position = varint(data, position)
        if kind == VARINT:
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
    """Fields by number. Several buffers merge into one message, as protobuf has it.

    A value of another wire type than a field's own is an unknown field, so fields are looked up by their whole tags.
    """

    __slots__ = ("fields", "last")

    def __init__(self, buffers: Iterable[Buffer]) -> None:
        self.fields: list[tuple[int, Any]] = []
        for buffer in buffers:
            self.fields += fields(buffer)
        self.last = dict(self.fields)  # Of a field that is not repeated, the last value counts.

    def __contains__(self, number: int) -> bool:
        """Whether the field has a payload."""
        return number << 3 | LENGTH_DELIMITED in self.last

    def has_integer(self, number: int) -> bool:
        return number << 3 | VARINT in self.last

    def values(self, number: int, wire_type: int) -> list[Any]:
        """Those of a repeated field, which come one by one or packed into payloads."""
        tags = number << 3 | wire_type, number << 3 | LENGTH_DELIMITED
        return [value for tag, value in self.fields if tag in tags]

    def payloads(self, number: int) -> list[Buffer]:
        wanted = number << 3 | LENGTH_DELIMITED
        return [value for tag, value in self.fields if tag == wanted] if wanted in self.last else []

    def message(self, number: int) -> Message:
        return Message(self.payloads(number))

    def messages(self, number: int) -> list[Message]:
        return [Message((payload,)) for payload in self.payloads(number)]

    def payload(self, number: int) -> Buffer | None:
        return self.last.get(number << 3 | LENGTH_DELIMITED)

    def text(self, number: int) -> str:
        return text(self.last.get(number << 3 | LENGTH_DELIMITED, b""))

    def texts(self, number: int) -> list[str]:
        return [text(payload) for payload in self.payloads(number)]

    def integer(self, number: int, default: int = 0) -> int:
        value: int = self.last.get(number << 3 | VARINT, default)
        return value if value <= INT64_MAX else signed(value)

    def integers(self, number: int) -> list[int]:
        found = self.values(number, VARINT)
        if number in self:
            found = [item for value in found for item in ((value,) if type(value) is int else _packed_varints(value))]
        return list(map(signed, found)) if found and max(found) > INT64_MAX else found

    def floats(self, number: int) -> tuple[float, ...]:
        data = b"".join(self.values(number, FIXED32))
        if len(data) % 4:
            raise Truncated("it ends in the middle of a number")
        return unpack(f"<{len(data) // 4}f", data)


def _packed_varints(data: Buffer) -> Iterator[int]:
    position = 0
    try:
        while position < len(data):
            value, position = varint(data, position)
            yield value
    except IndexError:
        raise Truncated("it ends in the middle of a number") from None
