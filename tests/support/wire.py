"""Writes protobuf's wire format by hand."""


def varint(value):
    value &= 2**64 - 1
    return bytes([value & 127 | 128]) + varint(value >> 7) if value > 127 else bytes([value])


def delimited(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def message(*fields):
    """Each field is a number with an integer, a string or bytes."""
    data = b""
    for number, value in fields:
        if isinstance(value, int):
            data += varint(number << 3) + varint(value)
        else:
            data += delimited(number, value.encode() if isinstance(value, str) else value)
    return data
