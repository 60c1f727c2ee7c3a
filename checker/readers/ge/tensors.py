"""GE's tensor descriptors, each with a storage view and an origin view, and its constants."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from math import inf, isqrt, prod
from typing import Any, NamedTuple, TypeVar

from ....rules import Dim, Rule, Shape, Tensor, Unranked, findings, unknown
from ....rules.algebra.dims import INT64_MAX
from ....rules.algebra.notation import shape_text
from ....rules.dialects.ge.dtypes import PROTO_NAMES, dtype_numbered
from ....rules.facts.dtypes import STRUCT_CODES, bit_width
from ....rules.facts.layouts import ND
from ....rules.facts.storage import NAMED_FORMATS, default_c0, storage_shape
from ...errors import require_rank_limit
from ...graph.model import Declared
from ..common.contents import constant, is_followed, unpacked
from .schema import Record

FORMAT_NUMBERS = {
    0: "NCHW",
    1: "NHWC",
    2: ND,
    3: "NC1HWC0",
    4: "FRACTAL_Z",
    12: "NC1HWC0_C04",
    13: "FRACTAL_Z_C04",
    14: "CHWN",
    16: "HWCN",
    27: "NDHWC",
    29: "FRACTAL_NZ",
    30: "NCDHW",
    31: "DHWCN",
    32: "NDC1HWC0",
    33: "FRACTAL_Z_3D",
    36: "DHWNC",
}
NO_FORMAT = ("", "RESERVED", "FORMAT_RESERVED", "ALL", "NULL")
# Formats in which the stored shape is a logical one.
PLAIN_FORMATS = NAMED_FORMATS | {ND, "NC", "CN", "NCL", "MD"}
UNKNOWN_RANKS = ((-2,), (-3,))
MAX_GROUPS = 1 << 20
# A format held as a number has the format in its lowest byte, and a convolution's groups in the next two.
FORMAT_MASK = 0xFF
GROUPS_SHIFT = 8
GROUPS_MASK = 0xFFFF
DUAL_DTYPE = 13

Dims = tuple[int, ...]
Ranges = tuple[tuple[int, int | None], ...]
Item = TypeVar("Item")


class Descriptor(NamedTuple):
    """A dim of -1 is not known, and `dims` of None is an unknown rank. `format` and `dims` are the origin view."""

    dtype: str | None = None
    dims: Dims | None = None
    format: str = ND
    stored: Dims | None = None
    layout: str = ND
    ranges: Ranges | None = None
    value_ranges: Ranges | None = None
    groups: int = 0  # 0 where the file does not say.

    @property
    def origin_format(self) -> str:
        return self.layout if self.format == ND and self.layout in PLAIN_FORMATS else self.format

    @property
    def is_sound(self) -> bool:
        return self.dims is not None and not _size_fault(self.dims)

    def declared(self) -> Declared:
        if not self.is_sound:
            return Declared(self.dtype, None, self.origin_format)
        dims = tuple(None if dim < 0 else dim for dim in self.dims or ())
        return Declared(self.dtype, dims, self.origin_format, self.ranges if dims else None)

    def fact(self) -> Tensor:
        if not self.is_sound:
            return Unranked(self.dtype, self.origin_format)
        dims = self.dims or ()
        ranges = self.ranges or ((0, None),) * len(dims)
        shape = [_within(*pair) if dim < 0 else dim for dim, pair in zip(dims, ranges)]
        has_values = len(dims) <= 1 and len(self.value_ranges or ()) == count(dims)
        values = [_within(*pair) for pair in self.value_ranges or ()] if has_values else None
        return Tensor(self.dtype, shape, values or None, format=self.origin_format)


def _within(lo: int, hi: int | None) -> Dim:
    return unknown(lo, inf if hi is None else hi)


def _size_fault(dims: Dims) -> str:
    if min(dims, default=0) < -1:
        return "but a dim is a size or -1"
    return "with more elements than 64 bits can count" if abs(prod(filter(None, dims))) > INT64_MAX else ""


def count(dims: Dims | None) -> int | None:
    """The number of elements, if it is known."""
    return None if dims is None or min(dims, default=0) < 0 else prod(dims)


def attribute(record: Record, name: str, kind: type[Item]) -> Item | None:
    """One of GE's own bookkeeping attributes, if it is there and of the type that GE gives it."""
    value = record.get("attr", {}).get(name)
    return value if isinstance(value, kind) else None


def listed(record: Record, name: str, kind: type[Item]) -> tuple[Item, ...] | None:
    items = attribute(record, name, tuple)
    return items if items is not None and all(isinstance(item, kind) for item in items) else None


def checked_dims(dims: Dims) -> Dims | None:
    require_rank_limit(len(dims))
    return None if dims in UNKNOWN_RANKS else dims


def sound_ranges(pairs: Any) -> Ranges | None:
    """The pairs with None for an open high end, or None unless each is a range of sizes."""
    if not pairs or not all(
        len(pair) == 2 and pair[0] >= 0 and (pair[1] == -1 or pair[0] <= pair[1]) for pair in pairs
    ):
        return None
    return tuple((lo, None if hi == -1 else hi) for lo, hi in pairs)


def format_named(name: str | None) -> str:
    name = (name or "").partition(":")[0]
    return ND if name in NO_FORMAT else name


def _format(packed: int | None, name: str | None) -> str:
    """The number wins over the name."""
    numbered = None if packed is None else FORMAT_NUMBERS.get(packed & FORMAT_MASK)
    return numbered or format_named(name)


def read_descriptor(record: Record, is_inferred: bool) -> Descriptor:
    """Unless it `is_inferred`, a descriptor with an empty shape is a blank one, whose dtype is a mere default."""
    packed = attribute(record, "format_for_int", int)
    layout = _format(packed, record.get("layout"))
    format = _format(attribute(record, "origin_format_for_int", int), attribute(record, "origin_format", str))
    stored = record.get("shape", ())
    origin = listed(record, "origin_shape", int)
    if not (stored or origin or is_inferred):
        return Descriptor(format=format, layout=layout)
    dims = checked_dims(origin or stored) if origin or layout in PLAIN_FORMATS else None
    is_set = attribute(record, "origin_shape_initialized", int)
    if origin == () and count(stored) == 1 and is_set:
        dims = ()
    ranges = sound_ranges(listed(record, "origin_shape_range", tuple))
    if ranges is None and dims == stored:
        ranges = sound_ranges(listed(record, "shape_range", tuple))
    number = attribute(record, "__tensor_desc_data_type__", int)
    if number is None:
        dtype = dtype_numbered(record.get("dtype", 0), PROTO_NAMES)
    else:
        dtype = "dual" if number == DUAL_DTYPE else dtype_numbered(number)
    return Descriptor(
        dtype,
        dims,
        format,
        checked_dims(stored) if stored or is_inferred else None,
        layout,
        ranges if len(ranges or ()) == len(dims or ()) else None,
        sound_ranges(listed(record, "value_range", tuple)),
        (packed or 0) >> GROUPS_SHIFT & GROUPS_MASK,
    )


def read_constant(record: Record) -> Tensor:
    """A TensorDef. Its elements are kept only where they can bear on a shape."""
    described = read_descriptor(record.get("desc", {}), is_inferred=True)
    data = record.get("data", b"")
    dtype = described.dtype
    dims = described.dims or ()
    size = count(described.dims)
    if not (dtype and size and is_followed(dtype, size) and described.stored == dims):
        return described.fact()
    length = size * (bit_width(dtype) or 0) // 8
    if isinstance(data, str):
        data = _json_bytes(data, length)
    if len(data) != length:
        return described.fact()
    return constant(dtype, dims, unpacked(dtype, size, data)).with_format(described.origin_format)


def _json_bytes(data: str, length: int) -> bytes:
    """JSON holds bytes as they are or C-escaped, and has lost those that were no UTF-8."""
    if len(data) <= length or not data.isascii():
        return b"" if "\ufffd" in data else data.encode()
    from google.protobuf.text_encoding import CUnescape

    try:
        return CUnescape(data)
    except (ValueError, DeprecationWarning):
        return b""


def data_fault(record: Record) -> str | None:
    """What is wrong with a TensorDef whose data is there, but too short."""
    described = read_descriptor(record.get("desc", {}), is_inferred=True)
    data = record.get("data", b"")
    if isinstance(data, str) or described.dtype not in STRUCT_CODES:
        return None
    needed = (count(described.stored) or 0) * (bit_width(described.dtype) or 0) // 8
    shown = f"{described.dtype}{shape_text(described.stored or ())}"
    return f"its {shown} value needs {needed} bytes, but has {len(data)}" if 0 < len(data) < needed else None


def descriptor_fault(described: Descriptor) -> tuple[Rule, str] | None:
    """What is wrong with a descriptor by itself. The message follows the name of its port."""
    dims = described.dims
    stored = described.stored
    for shape in (dims, stored):
        if shape and (fault := _size_fault(shape)):
            return findings.INVALID_SIZE, f"has shape {shape_text(shape)}, {fault}"
    if dims is None or stored is None or (dims == stored and described.layout in (described.format, *PLAIN_FORMATS)):
        return None
    origin = f"its origin shape {shape_text(dims)} {described.format}"
    start = f"is stored as {shape_text(stored)} {described.layout}, but {origin}"
    if described.layout in PLAIN_FORMATS:
        if None in (count(dims), count(stored)) or count(dims) == count(stored):
            return None
        return findings.STORAGE_SHAPE, f"{start} has {count(dims)} elements, not {count(stored)}"
    usual = None
    for fit in _storage_shapes(described):
        if len(fit) == len(stored) and all(a == b or a < 0 or not isinstance(b, int) for a, b in zip(stored, fit)):
            return None
        usual = usual or fit
    return (findings.STORAGE_SHAPE, f"{start} needs {shape_text(usual)}") if usual else None


def _storage_shapes(described: Descriptor) -> Iterator[Shape]:
    """The usual storage shape first, then those that follow from what a descriptor need not state."""
    origin = described.fact().shape
    format = described.format
    layout = described.layout
    last = described.stored[-1] if described.stored else 0
    c0 = last if last in (2, 4, 8, 16, 32, 64, 128, 256) else default_c0(described.dtype)
    usual = storage_shape(origin, format, layout, c0, described.groups or 1)
    if usual is None:
        return
    yield usual
    variants = [storage_shape(origin, ND, layout, c0)] if len(origin) == 2 else []
    if format in NAMED_FORMATS and len(origin) < len(format):
        names = ("".join(letters) for letters in combinations(format, len(origin)))
        variants += [storage_shape(origin, format, layout, c0, axis_names=name) for name in names]
    elif layout.startswith("FRACTAL_Z") and described.groups <= 1:
        filters = origin[format.index("N") if format in NAMED_FORMATS else 0]
        if not isinstance(filters, int) or filters > MAX_GROUPS:
            yield tuple(unknown() for _ in usual)
            return
        small = [factor for factor in range(1, isqrt(filters) + 1) if not filters % factor]
        variants += [storage_shape(origin, format, layout, c0, g) for f in small for g in (f, filters // f)]
    yield from filter(None, variants)
