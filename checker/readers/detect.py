"""Opens a file, tells its format by its content, and hands it to that reader."""

from __future__ import annotations

import mmap
import os
import stat
from typing import TYPE_CHECKING, TypeAlias

from ..errors import NoGraph, Unreadable
from ..graph.model import Model
from .wire import Buffer, Malformed, Message

if TYPE_CHECKING:
    from onnx import ModelProto

Source: TypeAlias = "str | os.PathLike[str] | bytes | ModelProto"
# Small files are quicker to read than to map.
MAP_FROM = 1 << 18
PRINTABLE = bytes([9, 10, 12, 13, 26, *range(32, 256)])
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def read(source: Source) -> Model:
    if isinstance(source, (str, os.PathLike)):
        return read_path(os.fspath(source))
    return read_bytes(memoryview(source if isinstance(source, bytes) else source.SerializeToString()))


def read_path(path: str) -> Model:
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            is_mapped = stat.S_ISREG(status.st_mode) and status.st_size >= MAP_FROM
            if not (stat.S_ISREG(status.st_mode) or stat.S_ISFIFO(status.st_mode)):
                raise Unreadable("it is a device, not a file")
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)) if is_mapped else file.read()
    except (OSError, ValueError) as error:
        raise Unreadable(f"cannot open it: {getattr(error, 'strerror', None) or error}") from None
    return read_bytes(data, os.path.realpath(os.path.dirname(path)))


def read_bytes(data: Buffer, folder: str | None = None) -> Model:
    """External tensors are looked for in `folder`."""
    head = bytes(data[:512])
    if not head:
        raise NoGraph("the file is empty")
    if head.startswith(UTF16_MARKS) or not head.translate(None, PRINTABLE):
        from .text import read_text

        return read_text(data, folder)
    try:
        proto = Message((data,))
        # Both keep their graph in field 7. Only ONNX has a version in field 1 and opsets in field 8.
        if not proto.integer(1) and 8 not in proto and 6 in proto.message(7):
            from .ge.proto import read_air

            return read_air(data)
        from .onnx.binary import read_model

        return read_model(proto, folder)
    except Malformed as error:
        from .foreign import explain_binary

        raise explain_binary(head, len(data), error) from None
