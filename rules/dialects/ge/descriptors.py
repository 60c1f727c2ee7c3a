"""What a GE file states of a node's ports, each in a storage view and an origin view, and what is wrong with that."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from math import inf, isqrt, prod

from ... import Dim, Rule, Shape, Tensor, Unranked, findings, unknown
from ...algebra.dims import INT64_MAX
from ...algebra.notation import shape_text
from ...facts.layouts import ND
from ...facts.storage import NAMED_FORMATS, default_c0, storage_shape
from ...records import NamedTuple

# Formats in which the stored shape is a logical one.
PLAIN_FORMATS = NAMED_FORMATS | {ND, "NC", "CN", "NCL", "MD"}
MAX_GROUPS = 1 << 20

Dims = tuple[int, ...]
Ranges = tuple[tuple[int, int | None], ...]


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

    def without_shape(self) -> Descriptor:
        return Descriptor(self.dtype, format=self.format, layout=self.layout)

    def is_exactly(self, fact: Tensor) -> bool:
        """Whether this states the fact's dtype and sizes and no elements, which is usual and leaves little to do."""
        return fact.ranked and fact.shape == self.dims and fact.dtype == self.dtype and not self.value_ranges

    def fact(self) -> Tensor:
        dims = self.dims
        if dims is None or _size_fault(dims):
            return Unranked(self.dtype, self.origin_format)
        if -1 not in dims and not self.value_ranges:
            return Tensor(self.dtype, dims, format=self.origin_format)
        ranges = self.ranges or ((0, None),) * len(dims)
        shape = [_within(*pair) if dim < 0 else dim for dim, pair in zip(dims, ranges)]
        has_values = len(dims) <= 1 and len(self.value_ranges or ()) == count(dims)
        values = [_within(*pair) for pair in self.value_ranges or ()] if has_values else None
        return Tensor(self.dtype, shape, values or None, format=self.origin_format)


class NodeDescriptors(NamedTuple):
    inputs: tuple[Descriptor, ...]
    outputs: tuple[Descriptor, ...]
    producers: tuple[Descriptor | None, ...] = ()  # How the other end of each input's edge is described, if it is.
    is_compiled: bool = False
    is_bare: bool = False  # The dump keeps little but names and edges.
    may_lack_attributes: bool = False  # The dump drops some.
    is_fused: bool = False
    has_subgraphs: bool = False
    stands_alone: bool = False  # A single operator has no producers, and promises nothing about its dynamic dims.
    is_format_locked: bool = False
    default_format: str = ND  # For a graph input that no format reaches.

    def without_shapes(self) -> NodeDescriptors:
        inputs, outputs = (tuple(port.without_shape() for port in side) for side in (self.inputs, self.outputs))
        producers = tuple(port and port.without_shape() for port in self.producers)
        return self._replace(inputs=inputs, outputs=outputs, producers=producers)


def _within(lo: int, hi: int | None) -> Dim:
    return unknown(lo, inf if hi is None else hi)


def _size_fault(dims: Dims) -> str:
    size = 1
    for dim in dims:
        if dim < -1:
            return "but a dim is a size or -1"
        size *= dim or 1
    return "with more elements than 64 bits can count" if abs(size) > INT64_MAX else ""


def count(dims: Dims | None) -> int | None:
    """The number of elements, if it is known."""
    return None if dims is None or (dims and min(dims) < 0) else prod(dims)


def descriptor_fault(described: Descriptor) -> tuple[Rule, str] | None:
    """What is wrong with a descriptor by itself. The message follows the name of its port."""
    dims = described.dims
    stored = described.stored
    for shape in (dims,) if dims == stored else (dims, stored):
        if shape and (fault := _size_fault(shape)):
            return findings.INVALID_SIZE, f"has shape {shape_text(shape)}, {fault}"
    if dims is None or stored is None or (dims == stored and described.layout == described.format):
        return None
    if not (misfit := _storage_misfit(described, stored)):
        return None
    origin = f"its origin shape {shape_text(dims)} {described.format}"
    return findings.STORAGE_SHAPE, f"is stored as {shape_text(stored)} {described.layout}, but {origin} {misfit}"


def _storage_misfit(described: Descriptor, stored: Dims) -> str:
    """What the origin shape has or needs, if the stored one does not follow from it."""
    if described.layout in PLAIN_FORMATS:
        counts = count(described.dims), count(stored)
        return "" if None in counts or counts[0] == counts[1] else f"has {counts[0]} elements, not {counts[1]}"
    usual = None
    for fit in _storage_shapes(described):
        if len(fit) == len(stored) and all(a == b or a < 0 or not isinstance(b, int) for a, b in zip(stored, fit)):
            return ""
        usual = usual or fit
    return f"needs {shape_text(usual)}" if usual else ""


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
    if layout == "FRACTAL_NZ" and len(origin) == 1:
        variants.append(storage_shape((1, *origin), ND, layout, c0))  # A vector may be a row as well as a column.
    elif format in NAMED_FORMATS and len(origin) < len(format):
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
