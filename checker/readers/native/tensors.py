"""The types and constants of a JSON graph."""

from __future__ import annotations

import re
from functools import lru_cache
from math import prod
from typing import Any

from ....rules.algebra.dims import INT64_MAX
from ....rules.algebra.notation import shape_text
from ....rules.dialects.ge.dtypes import PROTO_NAMES, dtype_named
from ....rules.facts import scalars
from ....rules.facts.dtypes import FLOAT_CODES, INTEGER_RANGES, ONNX_DTYPES
from ....rules.facts.layouts import LETTERED, ND
from ....rules.facts.tensors import MAX_RANK, Tensor
from ...graph.model import Declared
from ..common.values import as_axes, as_integer, as_list, as_object, as_string, choices, each, mistyped, refuse, shown
from ..contents import constant, is_followed

TYPE_KEYS = ("dtype", "shape", "format", "range")
CONSTANT_KEYS = ("dtype", "shape", "format", "value")
DTYPES = tuple(dict.fromkeys(filter(None, (*ONNX_DTYPES, *map(dtype_named, PROTO_NAMES)))))
# ONNX writes FLOAT8E4M3FN, without the underscore.
DTYPE_ALIASES = {name.replace("_", ""): name for name in DTYPES}
DTYPE_ALIASES |= {"fp64": "float64", "boolean": "bool", "str": "string", "float8e8m0": "float8_e8m0fnu"}
DTYPE_ALIASES |= {"float4e2m1": "float4_e2m1fn", "float6e2m3": "float6_e2m3fn", "float6e3m2": "float6_e3m2fn"}
# The attributes of GE and MindSpore that hold a dtype.
DTYPE_ATTRIBUTES = ("dst_type", "dtype", "out_idx", "output_type")
FORMATS = (
    *(ND, *LETTERED, "NC", "CN", "NCL", "NC1HWC0", "NC1HWC0_C04", "NDC1HWC0", "C1HWNC0", "C1HWNCoC0", "FRACTAL_NZ"),
    *("FRACTAL_Z", "FRACTAL_Z_3D", "FRACTAL_Z_C04", "FRACTAL_ZZ", "FRACTAL_ZN_LSTM", "FRACTAL_ZN_RNN", "ND_RNN_BIAS"),
    "DefaultFormat",
)
FORMAT_SPELLINGS = {name.upper(): name for name in FORMATS} | {"DEFAULTFORMAT": ND}


@lru_cache
def known_dtype(name: str) -> str | None:
    """The dtype that numpy, ONNX, GE or MindSpore calls so, in any case."""
    match = re.fullmatch(r"(?:(seq|optional)\()?(?:tensor\(|dt_)?(\w+)\){0,2}", name.strip().lower())
    dtype = match and (dtype_named(match[2]) or DTYPE_ALIASES.get(match[2].replace("_", "")))
    return f"{match[1]}({dtype})" if match and match[1] and dtype else dtype


def read_dtype(value: Any, path: str) -> str:
    if not isinstance(value, str):
        mistyped(path, 'a name such as "float32"', value)
    if (dtype := known_dtype(value)) is None:
        usual = "write one such as float32, float16, int64, int32 or bool"
        advice = usual if value.lower() in ("int", "uint", "integer") else choices(value, DTYPES, usual)
        refuse(path, f"is {shown(value)}, which is no dtype: {advice}")
    return dtype


def _format(value: Any, path: str) -> str:
    name = ND if value is None else as_string(value, path)
    if (format := FORMAT_SPELLINGS.get(name.strip().upper().removeprefix("FORMAT_"))) is None:
        refuse(path, f"is {shown(name)}, which is no format: {choices(name, FORMATS)}")
    return format


def read_dim(value: Any, path: str = "") -> int | str | None:
    if isinstance(value, str):
        value = value.strip()
        if not re.fullmatch(r"-?[0-9]{1,30}", value):
            return str(value) or None
        value = int(value)
    size = -1 if value is None else as_integer(value, path, -1, "a size, a name or -1")
    return None if size == -1 else size


def read_shape(value: Any, path: str) -> tuple[int | str | None, ...] | None:
    """The dims, or None for an unknown rank."""
    if value is None or value == [-2]:
        return None
    dims = each(read_dim, as_axes(value, path), path)
    if prod([dim for dim in dims if dim and isinstance(dim, int)]) > INT64_MAX:
        refuse(path, "has more elements than 64 bits can count")
    return dims


def read_type(value: Any, path: str, dialect: str, is_partial: bool = False) -> Declared:
    """A partial type may leave out its dtype and shape."""
    stated = as_object(value, path, TYPE_KEYS, () if is_partial else ("dtype", "shape"))
    dtype = None if stated.get("dtype") is None else read_dtype(stated["dtype"], f"{path}.dtype")
    dims = read_shape(stated.get("shape"), f"{path}.shape")
    format = _format(stated.get("format"), f"{path}.format")
    # GE puts NCHW on tensors of any rank.
    if dialect == "onnx" and format in LETTERED and dims is not None and len(dims) != len(format):
        refuse(f"{path}.format", f"is {format}, which has {len(format)} axes, but the shape has {len(dims)}")
    if stated.get("range") in (None, []):
        return Declared(dtype, dims, format)
    pairs = as_list(stated["range"], f"{path}.range")
    if dims is None or len(pairs) != len(dims):
        has = "the rank is unknown" if dims is None else f"has {len(pairs)} for {len(dims)} dims"
        refuse(f"{path}.range", f"needs one [low, high] pair for each dim, static ones too, but {has}")
    ranges = tuple(_range(pair, dim, f"{path}.range[{axis}]") for axis, (pair, dim) in enumerate(zip(pairs, dims)))
    return Declared(dtype, dims, format, ranges)


def _range(pair: Any, dim: int | str | None, path: str) -> tuple[int, int | None]:
    if not isinstance(pair, list) or len(pair) != 2:
        refuse(path, "must be a pair [low, high]")
    low = as_integer(pair[0], f"{path}[0]", 0, "a size")
    high = -1 if pair[1] is None else as_integer(pair[1], f"{path}[1]", -1, "a size, or -1 for no limit")
    if 0 <= high < low:
        refuse(path, f"runs downward, from {low} to {high}")
    if isinstance(dim, int) and (dim < low or 0 <= high < dim):
        refuse(path, f"is [{low}, {high}], but the dim is {dim}")
    return low, None if high == -1 else high


def read_constant(value: Any, path: str, dialect: str) -> Tensor:
    """A constant has a value, or a shape alone if it is a weight. With both, a flat value takes that shape."""
    stated = as_object(value, path, CONSTANT_KEYS, ("dtype",))
    dtype = read_dtype(stated["dtype"], f"{path}.dtype")
    format = _format(stated.get("format"), f"{path}.format")
    if "(" in dtype:
        refuse(f"{path}.dtype", f"is {dtype}, but a constant is a tensor")
    shape: Any = read_shape(stated.get("shape"), f"{path}.shape")
    if stated.get("shape") is not None and not (shape is not None and all(isinstance(dim, int) for dim in shape)):
        refuse(f"{path}.shape", "must hold sizes only: a constant is never dynamic")
    if stated.get("value") is not None:
        tensor = read_elements(stated["value"], f"{path}.value", dtype, shape)
    elif shape is None:
        refuse(path, 'needs a "value", or a "shape" if it is a weight')
    else:
        tensor = Tensor(dtype, shape)
    # No ONNX operator reads a format.
    return tensor if dialect == "onnx" else tensor.with_format(format)


def read_elements(value: Any, path: str, dtype: str, shape: tuple[int, ...] | None = None) -> Tensor:
    nesting, items = _flattened(value, path)
    if shape is not None and shape != nesting and (len(nesting) > 1 or prod(shape) != len(items)):
        refuse(path, f"has shape {shape_text(nesting)}, which does not fit the stated {shape_text(shape)}")
    lo, hi = (0, 1) if dtype == "bool" else INTEGER_RANGES.get(dtype, (None, None))
    for index, item in enumerate(items):
        if dtype == "string" or not isinstance(item, (int, float)):
            fits = dtype == "string" and isinstance(item, str)
        elif lo is None or hi is None:
            fits = isinstance(item, float) or abs(item) < 1e308
        else:
            fits = lo <= item <= hi and item == int(item)
        if not fits:
            refuse(_element_path(path, nesting, index), f"is {shown(item)}, which {dtype} cannot hold")
    if dtype in FLOAT_CODES and is_followed(dtype, len(items)):
        items = [_rounded(item, dtype) for item in items]
    elif lo is not None:
        items = [int(item) for item in items]
    return constant(dtype, nesting if shape is None else shape, items)


def _rounded(number: float, dtype: str) -> float:
    """The number as the dtype stores it, which decides how a scaled size rounds."""
    stored = scalars.convert(float(number), dtype)
    return stored if isinstance(stored, float) else number


def _flattened(value: Any, path: str) -> tuple[tuple[int, ...], list[Any]]:
    """The shape of nested lists, and their elements in order."""
    shape: list[int] = []
    items = [value]
    while items and isinstance(items[0], list):
        if len(shape) == MAX_RANK:
            refuse(path, f"is nested more than {MAX_RANK} deep")
        for index, row in enumerate(items):
            if not isinstance(row, list) or len(row) != len(items[0]):
                refuse(_element_path(path, shape, index), f"must be a list of {len(items[0])}, like the first row")
        shape.append(len(items[0]))
        items = [item for row in items for item in row]
    return tuple(shape), items


def _element_path(path: str, shape: tuple[int, ...] | list[int], index: int) -> str:
    return path + "".join(f"[{index // prod(shape[axis + 1 :]) % size}]" for axis, size in enumerate(shape))
