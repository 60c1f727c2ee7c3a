"""How Ascend devices store a tensor: the blocked shape that follows from its origin shape and format."""

from __future__ import annotations

from math import gcd, lcm

from ..algebra.dims import Dim, ceil_div
from .layouts import LETTERED
from .tensors import Shape

BLOCK = 16
# Formats whose letters name the axes of an origin shape.
NAMED_FORMATS = frozenset(LETTERED)
# The axes that a shape of rank 0 to 3 has, unless its descriptor names them.
_SHORT_SHAPES = {"NCHW": ("", "C", "CH", "CHW"), "NHWC": ("", "C", "HW", "HWC"), "HWCN": ("", "C", "CN", "WCN")}


def default_c0(dtype: str | None) -> int:
    """The length of the innermost block."""
    return 32 if dtype in ("int8", "uint8") else BLOCK


def named_sizes(shape: Shape, format: str, axis_names: str = "") -> dict[str, Dim] | None:
    """The sizes of N, C, D, H and W, with 1 for each that the shape lacks. None if the format does not tell."""
    letters = "NCHW" if format == "ND" and len(shape) == 4 else format
    if letters not in NAMED_FORMATS or len(shape) > len(letters):
        return None
    if len(shape) < len(letters):
        usual = _SHORT_SHAPES.get(letters)
        short = axis_names or (usual[len(shape)] if usual else "")
        if len(set(short) & set(letters)) != len(shape) or len(short) != len(shape):
            return None
        letters = short
    return {**dict.fromkeys("NCDHW", 1), **dict(zip(letters, shape))}


def storage_shape(
    origin_shape: Shape, origin_format: str, storage_format: str, c0: int = BLOCK, groups: int = 1, axis_names: str = ""
) -> Shape | None:
    """The shape in the storage format, or None where no formula is known.

    `groups` is a filter's group count, and `axis_names` names the axes of an origin shape shorter than its format.
    """
    if storage_format == origin_format:
        return origin_shape
    if storage_format == "FRACTAL_NZ":
        *batch, rows, columns = origin_shape if len(origin_shape) > 1 else (*origin_shape, 1, 1)[:2]
        return (*batch, ceil_div(columns, c0), ceil_div(rows, BLOCK), BLOCK, c0)
    if storage_format == "FRACTAL_Z" and origin_format == "ND" and len(origin_shape) == 2:
        return ceil_div(origin_shape[0], c0), ceil_div(origin_shape[1], BLOCK), BLOCK, c0
    sizes = named_sizes(origin_shape, origin_format, axis_names)
    if sizes is None:
        return None
    n, c, d, h, w = (sizes[letter] for letter in "NCDHW")
    if storage_format == "NDC1HWC0":
        return n, d, ceil_div(c, c0), h, w, c0
    if storage_format == "FRACTAL_Z_3D":
        return _fractal_z(n, c, d * h * w, c0, groups)
    if ("D" in origin_format and origin_format != "ND") != (storage_format in NAMED_FORMATS and "D" in storage_format):
        return None
    if storage_format in NAMED_FORMATS:
        return tuple(sizes[letter] for letter in storage_format)
    if storage_format in ("NC1HWC0", "NC1HWC0_C04"):
        block = c0 if storage_format == "NC1HWC0" else 4
        return n, ceil_div(c, block), h, w, block
    if storage_format == "FRACTAL_Z":
        return _fractal_z(n, c, h * w, c0, groups)
    if storage_format == "FRACTAL_Z_C04":
        return ceil_div(4 * h * w, c0), ceil_div(n, BLOCK), BLOCK, c0
    return None


def _fractal_z(filters: Dim, channels: Dim, window: Dim, c0: int, groups: int) -> Shape | None:
    if groups <= 1:
        return ceil_div(channels, c0) * window, ceil_div(filters, BLOCK), BLOCK, c0
    if not isinstance(filters, int) or not isinstance(channels, int) or filters % groups:
        return None
    # Groups are merged until their channels and their filters both fill whole blocks.
    per_group = filters // groups
    merged = min(groups, lcm(c0 // gcd(channels, c0), BLOCK // gcd(per_group, BLOCK)))
    depth = ceil_div(groups, merged) * ceil_div(channels * merged, c0)
    return depth * window, ceil_div(per_group * merged, BLOCK), BLOCK, c0
