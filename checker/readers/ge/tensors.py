"""GE's tensor descriptors, each with a storage view and an origin view, and its constants."""

from __future__ import annotations

from typing import Any, TypeVar

from ....rules import Tensor
from ....rules.algebra.notation import shape_text
from ....rules.dialects.ge.descriptors import PLAIN_FORMATS, Descriptor, Dims, Ranges, count
from ....rules.dialects.ge.dtypes import PROTO_NAMES, dtype_numbered
from ....rules.facts.dtypes import STRUCT_CODES, bit_width
from ....rules.facts.layouts import ND
from ...errors import require_rank_limit
from ...graph.model import Declared
from ..contents import constant, is_followed, unpacked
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
UNKNOWN_RANKS = ((-2,), (-3,))
# A format held as a number has the format in its lowest byte, and a convolution's groups in the next two.
FORMAT_MASK = 0xFF
GROUPS_SHIFT = 8
GROUPS_MASK = 0xFFFF
DUAL_DTYPE = 13
NO_RECORD: Record = {}

Item = TypeVar("Item")


def attribute(record: Record, name: str, kind: type[Item]) -> Item | None:
    """One of GE's own bookkeeping attributes, if it is there and of the type that GE gives it."""
    value = record.get("attr", NO_RECORD).get(name)
    return value if isinstance(value, kind) else None


def listed(record: Record, name: str, kind: type[Item]) -> tuple[Item, ...] | None:
    items = record.get("attr", NO_RECORD).get(name)
    return items if type(items) is tuple and {kind}.issuperset(map(type, items)) else None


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


def read_constant(record: Record, described: Descriptor) -> Tensor:
    """A TensorDef. Its elements are kept only where they can bear on a shape."""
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


def data_fault(record: Record, described: Descriptor) -> str | None:
    """What is wrong with a TensorDef whose data is there, but too short."""
    data = record.get("data", b"")
    if isinstance(data, str) or described.dtype not in STRUCT_CODES:
        return None
    needed = (count(described.stored) or 0) * (bit_width(described.dtype) or 0) // 8
    if not 0 < len(data) < needed:
        return None
    return f"its {described.dtype}{shape_text(described.stored or ())} value needs {needed} bytes, but has {len(data)}"


def declaration(described: Descriptor) -> Declared:
    if not described.is_sound:
        return Declared(described.dtype, None, described.origin_format)
    dims = tuple([None if dim < 0 else dim for dim in described.dims or ()])
    return Declared(described.dtype, dims, described.origin_format, described.ranges if dims else None)
