"""ONNX's TensorProto and TypeProto, as facts."""

from __future__ import annotations

from math import prod
from struct import pack

from ....rules.algebra.dims import INT64_MAX
from ....rules.algebra.notation import shape_text
from ....rules.facts.dtypes import INTEGER_RANGES, bit_width, onnx_dtype
from ....rules.facts.tensors import Tensor, Unranked
from ....rules.findings import INVALID_TENSOR
from ...errors import MAX_NESTING, Unreadable, require_rank_limit
from ...graph.model import Declared, Fault
from ..contents import as_size_table, constant, is_followed, unpacked
from ..wire import FIXED32, FIXED64, VARINT, Buffer, Message
from .fields import (
    DimensionField,
    EntryField,
    MapTypeField,
    SequenceTypeField,
    ShapeField,
    SparseTensorField,
    TensorField,
    TensorTypeField,
    TypeField,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .external import DataFiles

EXTERNAL = 1  # A value of `data_location`.
FIXED_FIELDS = {
    **dict.fromkeys(("float32", "complex64"), (TensorField.FLOAT_DATA, FIXED32)),
    **dict.fromkeys(("float64", "complex128"), (TensorField.DOUBLE_DATA, FIXED64)),
}
VARINT_FIELDS = {"int64": TensorField.INT64_DATA, "uint32": TensorField.UINT64_DATA, "uint64": TensorField.UINT64_DATA}


class TensorReader:
    """Reads stored tensors. External data is looked for beside `model_path`, and nowhere if that is None."""

    def __init__(self, model_path: str | None, faults: list[Fault]) -> None:
        self.model_path = model_path
        self.files: DataFiles | None = None
        self.faults = faults
        self.misfits: list[str] = []
        self.unread: dict[Tensor, str] = {}

    def dense(self, proto: Message) -> Tensor:
        code = proto.integer(TensorField.DATA_TYPE)
        shape = proto.integers(TensorField.DIMS)
        dtype = onnx_dtype(code)
        if not self._has_sound_shape(proto, shape):
            return Unranked(dtype)
        if code <= 0:
            self._fault(proto, "has no dtype")
        count = prod(shape)
        if dtype is None or dtype == "string":
            if dtype and (stored := len(proto.payloads(TensorField.STRING_DATA))) != count:
                self._fault(proto, f"holds {stored} strings, but its shape {shape_text(shape)} needs {count}")
            return Tensor(dtype, shape)
        needed = (count * (bit_width(dtype) or 0) + 7) // 8
        if proto.integer(TensorField.DATA_LOCATION) == EXTERNAL:
            return self._external(proto, dtype, shape, needed)
        pieces: list[Buffer]
        if (raw := proto.payload(TensorField.RAW_DATA)) is not None:
            pieces = [raw]
        elif dtype in FIXED_FIELDS:
            pieces = proto.values(*FIXED_FIELDS[dtype])
        else:
            return self._from_varints(proto, dtype, shape, needed)
        if (stored := sum(map(len, pieces))) != needed:
            self._fault(proto, f"holds {stored} bytes, but {dtype}{shape_text(shape)} needs {needed}")
        elif is_followed(dtype, count):
            return constant(dtype, shape, unpacked(dtype, count, b"".join(pieces)))
        else:
            return as_size_table(dtype, shape, pieces)
        return Tensor(dtype, shape)

    def sparse(self, proto: Message) -> tuple[str, Tensor]:
        values = proto.message(SparseTensorField.VALUES)
        shape = proto.integers(SparseTensorField.DIMS)
        name = values.text(TensorField.NAME)
        dtype = onnx_dtype(values.integer(TensorField.DATA_TYPE))
        if not self._has_sound_shape(values, shape):
            return name, Unranked(dtype)
        return name, self._without_contents(dtype, shape, "it is stored as a sparse tensor")

    def report_misfits(self) -> None:
        """One data file that is cut short spoils every later tensor, so the first stands for the rest."""
        if self.misfits:
            first, *others = self.misfits
            message = f"{first}; {len(others) + 1:,} external tensors in all do not fit" if others else first
            hint = "the data file is cut short, or belongs to another export: fetch or export both files again"
            self.faults.append(Fault(INVALID_TENSOR, message, hint=hint))

    def _has_sound_shape(self, proto: Message, shape: list[int]) -> bool:
        require_rank_limit(len(shape))
        if shape and (min(shape) < 0 or prod(shape) > INT64_MAX):
            why = "a negative size" if min(shape) < 0 else "more elements than 64 bits can count"
            self._fault(proto, f"has shape {shape_text(shape)}, with {why}")
            return False
        return True

    def _from_varints(self, proto: Message, dtype: str, shape: list[int], needed: int) -> Tensor:
        number = VARINT_FIELDS.get(dtype, TensorField.INT32_DATA)
        count = prod(shape)
        if not is_followed(dtype, count):
            # Counting would read the weights. Each element takes a byte at least, and the narrowest share one.
            stored = sum(1 if type(piece) is int else len(piece) for piece in proto.values(number, VARINT))
            if stored < min(count, needed):
                self._fault(proto, f"holds fewer elements than its shape {shape_text(shape)} needs")
            return Tensor(dtype, shape)
        values = proto.integers(number)
        if len(values) != count:
            self._fault(proto, f"holds {len(values)} elements, but its shape {shape_text(shape)} needs {count}")
            return Tensor(dtype, shape)
        if dtype == "float16":
            bits = pack(f"<{count}H", *(value & 0xFFFF for value in values))
            return constant(dtype, shape, unpacked(dtype, count, bits))
        lo, hi = INTEGER_RANGES.get(dtype, INTEGER_RANGES["int32"])
        return constant(dtype, shape, [(value - lo) % (hi - lo + 1) + lo for value in values])

    def _external(self, proto: Message, dtype: str, shape: list[int], needed: int) -> Tensor:
        from .external import DataFiles, Misfit, Unavailable

        self.files = self.files or DataFiles(self.model_path)
        pairs = proto.messages(TensorField.EXTERNAL_DATA)
        entries = {pair.text(EntryField.KEY): pair.text(EntryField.VALUE) for pair in pairs}
        count = prod(shape)
        try:
            extent = self.files.extent(entries, needed)
            if not is_followed(dtype, count):
                return Tensor(dtype, shape)
            return constant(dtype, shape, unpacked(dtype, count, extent.read()))
        except Misfit as complaint:
            self.misfits.append(f"{_label(proto)} {complaint}")
            return self._without_contents(dtype, shape, f"it {complaint}")
        except Unavailable as reason:
            return self._without_contents(dtype, shape, str(reason))

    def _without_contents(self, dtype: str | None, shape: list[int], reason: str) -> Tensor:
        if 0 in shape:
            return constant(dtype, shape, ())
        tensor = Tensor(dtype, shape)
        if is_followed(dtype, prod(shape)):
            self.unread[tensor] = reason
        return tensor

    def _fault(self, proto: Message, complaint: str) -> None:
        self.faults.append(Fault(INVALID_TENSOR, f"{_label(proto)} {complaint}"))


def _label(proto: Message) -> str:
    name = proto.text(TensorField.NAME)
    return f"tensor `{name}`" if name else "a constant"


def declared_type(proto: Message, depth: int = 0) -> Declared:
    if depth > MAX_NESTING:
        raise Unreadable(f"types are nested more than {MAX_NESTING} deep")
    for number in (TypeField.TENSOR_TYPE, TypeField.SPARSE_TENSOR_TYPE):
        if number in proto:
            return _tensor_type(proto.message(number))
    for number, kind in ((TypeField.SEQUENCE_TYPE, "seq"), (TypeField.OPTIONAL_TYPE, "optional")):
        if number in proto:
            inner = declared_type(proto.message(number).message(SequenceTypeField.ELEM_TYPE), depth + 1)
            return Declared(f"{kind}({inner.dtype})", inner.dims) if inner.dtype else Declared()
    if TypeField.MAP_TYPE in proto:
        pair = proto.message(TypeField.MAP_TYPE)
        key = onnx_dtype(pair.integer(MapTypeField.KEY_TYPE))
        value = declared_type(pair.message(MapTypeField.VALUE_TYPE), depth + 1).dtype
        return Declared(key and value and f"map({key},{value})")
    return Declared()


def _tensor_type(proto: Message) -> Declared:
    dtype = onnx_dtype(proto.integer(TensorTypeField.ELEM_TYPE))
    if TensorTypeField.SHAPE not in proto:
        return Declared(dtype)
    dims = proto.message(TensorTypeField.SHAPE).messages(ShapeField.DIM)
    require_rank_limit(len(dims))
    return Declared(dtype, tuple(map(_declared_dim, dims)))


def _declared_dim(proto: Message) -> int | str | None:
    size = proto.integer(DimensionField.DIM_VALUE, -1)
    if size >= 0:
        return size
    return proto.text(DimensionField.DIM_PARAM) or None
