"""ONNX's TensorProto and TypeProto, as facts."""

from __future__ import annotations

import os
import stat
from math import prod
from struct import pack

from ....rules.algebra.dims import INT64_MAX
from ....rules.algebra.notation import shape_text
from ....rules.facts.dtypes import INTEGER_RANGES, bit_width, onnx_dtype
from ....rules.facts.tensors import Tensor, Unranked
from ....rules.findings import INVALID_TENSOR
from ...errors import MAX_NESTING, Unreadable, require_rank_limit
from ...graph.model import Declared, Fault
from ..contents import constant, is_followed, unpacked
from ..wire import Buffer, Message

# TensorProto's field numbers.
DIMS, DATA_TYPE, FLOAT_DATA, INT32_DATA, STRING_DATA, INT64_DATA, NAME, RAW_DATA = 1, 2, 4, 5, 6, 7, 8, 9
DOUBLE_DATA, UINT64_DATA, EXTERNAL_DATA, DATA_LOCATION = 10, 11, 13, 14
FIXED_FIELDS = {
    **dict.fromkeys(("float32", "complex64"), (FLOAT_DATA, 4)),
    **dict.fromkeys(("float64", "complex128"), (DOUBLE_DATA, 8)),
}
VARINT_FIELDS = {"int64": INT64_DATA, "uint32": UINT64_DATA, "uint64": UINT64_DATA}


class TensorReader:
    """Reads stored tensors. External data comes only from inside `folder`, and never if that is None."""

    def __init__(self, folder: str | None, faults: list[Fault]) -> None:
        self.folder, self.faults = folder, faults

    def dense(self, proto: Message) -> Tensor:
        code, shape = proto.integer(DATA_TYPE), proto.integers(DIMS)
        dtype = onnx_dtype(code)
        if not self._has_sound_shape(proto, shape):
            return Unranked(dtype)
        if code <= 0:
            self._fault(proto, "has no dtype")
        count = prod(shape)
        if dtype is None or dtype == "string":
            if dtype and (stored := len(proto.payloads(STRING_DATA))) != count:
                self._fault(proto, f"holds {stored} strings, but its shape {shape_text(shape)} needs {count}")
            return Tensor(dtype, shape)
        needed = (count * (bit_width(dtype) or 0) + 7) // 8
        followed = is_followed(dtype, count)
        pieces: list[Buffer]
        if proto.integer(DATA_LOCATION) == 1:
            data = self._external(proto, needed) if followed else None
            return Tensor(dtype, shape) if data is None else constant(dtype, shape, unpacked(dtype, count, data))
        if (raw := proto.payload(RAW_DATA)) is not None:
            pieces = [raw]
        elif dtype in FIXED_FIELDS:
            pieces = proto.fixed(*FIXED_FIELDS[dtype])
        else:
            return self._from_varints(proto, dtype, shape, needed)
        if (stored := sum(map(len, pieces))) != needed:
            self._fault(proto, f"holds {stored} bytes, but {dtype}{shape_text(shape)} needs {needed}")
        elif followed:
            return constant(dtype, shape, unpacked(dtype, count, b"".join(pieces)))
        return Tensor(dtype, shape)

    def sparse(self, proto: Message) -> tuple[str, Tensor]:
        values, shape = proto.message(1), proto.integers(3)
        dtype = onnx_dtype(values.integer(DATA_TYPE))
        return values.text(NAME), Tensor(dtype, shape) if self._has_sound_shape(values, shape) else Unranked(dtype)

    def _has_sound_shape(self, proto: Message, shape: list[int]) -> bool:
        require_rank_limit(len(shape))
        if shape and (min(shape) < 0 or prod(shape) > INT64_MAX):
            why = "a negative size" if min(shape) < 0 else "more elements than 64 bits can count"
            self._fault(proto, f"has shape {shape_text(shape)}, with {why}")
            return False
        return True

    def _from_varints(self, proto: Message, dtype: str, shape: list[int], needed: int) -> Tensor:
        number, count = VARINT_FIELDS.get(dtype, INT32_DATA), prod(shape)
        if not is_followed(dtype, count):
            # Counting would read the weights. Each element takes a byte at least, and the narrowest share one.
            stored = sum(1 if type(piece) is int else len(piece) for piece in proto.values.get(number, ()))
            if stored < min(count, needed):
                self._fault(proto, f"holds fewer elements than its shape {shape_text(shape)} needs")
            return Tensor(dtype, shape)
        values = proto.integers(number)
        if len(values) != count:
            self._fault(proto, f"holds {len(values)} elements, but its shape {shape_text(shape)} needs {count}")
            return Tensor(dtype, shape)
        if dtype == "float16":
            return constant(dtype, shape, unpacked(dtype, count, pack(f"<{count}H", *(v & 0xFFFF for v in values))))
        lo, hi = INTEGER_RANGES.get(dtype, INTEGER_RANGES["int32"])
        return constant(dtype, shape, [(value - lo) % (hi - lo + 1) + lo for value in values])

    def _external(self, proto: Message, size: int) -> bytes | None:
        entries = {entry.text(1): entry.text(2) for entry in proto.messages(EXTERNAL_DATA)}
        if self.folder is None:
            return None
        try:
            path = os.path.realpath(os.path.join(self.folder, entries.get("location", "")))
            inside = os.path.commonpath([path, self.folder]) == self.folder
            if not inside or int(entries.get("length", size)) != size or not stat.S_ISREG(os.stat(path).st_mode):
                return None
            with open(path, "rb") as file:
                file.seek(int(entries.get("offset", 0)))
                data = file.read(size)
        except (OSError, ValueError, OverflowError):
            return None
        # What Git LFS leaves in place of the data would pass for numbers.
        return data if len(data) == size and not _is_lfs_pointer(path) else None

    def _fault(self, proto: Message, complaint: str) -> None:
        name = proto.text(NAME)
        self.faults.append(Fault(INVALID_TENSOR, f"{f'tensor `{name}`' if name else 'a constant'} {complaint}"))


def _is_lfs_pointer(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(LFS_POINTER)) == LFS_POINTER


LFS_POINTER = b"version https://git-lfs"


def declared_type(proto: Message, depth: int = 0) -> Declared:
    if depth > MAX_NESTING:
        raise Unreadable(f"types are nested more than {MAX_NESTING} deep")
    for number in (1, 8):  # A dense or a sparse tensor.
        if number in proto:
            tensor = proto.message(number)
            dtype = onnx_dtype(tensor.integer(1))
            if 2 not in tensor:
                return Declared(dtype)
            dims = tuple(map(_declared_dim, tensor.message(2).messages(1)))
            require_rank_limit(len(dims))
            return Declared(dtype, dims)
    for number, kind in ((4, "seq"), (9, "optional")):
        if number in proto:
            inner = declared_type(proto.message(number).message(1), depth + 1)
            return Declared(inner.dtype and f"{kind}({inner.dtype})", inner.dims if inner.dtype else None)
    if 5 in proto:
        pair = proto.message(5)
        key, value = onnx_dtype(pair.integer(1)), declared_type(pair.message(2), depth + 1).dtype
        return Declared(key and value and f"map({key},{value})")
    return Declared()


def _declared_dim(proto: Message) -> int | str | None:
    size = proto.integer(1, -1)
    return size if size >= 0 else proto.text(2) or None
