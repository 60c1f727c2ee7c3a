"""Element types, by numpy's names. A container is spelt `seq(float32)`, `optional(...)` or `map(int64,float32)`."""

from functools import cache

# Indexed by ONNX's TensorProto.DataType.
ONNX_DTYPES: tuple[str | None, ...] = (
    *(None, "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool", "float16", "float64"),
    *("uint32", "uint64", "complex64", "complex128", "bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2"),
    *("float8_e5m2fnuz", "uint4", "int4", "float4_e2m1fn", "float8_e8m0fnu", "uint2", "int2", "float6_e2m3fn"),
    "float6_e3m2fn",
)

INTEGER_RANGES = {
    **{f"int{bits}": (-(1 << bits - 1), (1 << bits - 1) - 1) for bits in (2, 4, 8, 16, 32, 64)},
    **{f"uint{bits}": (0, (1 << bits) - 1) for bits in (2, 4, 8, 16, 32, 64)},
}

# The `struct` codes of the types whose contents are followed.
FLOAT_CODES = {"float16": "e", "float32": "f", "float64": "d"}
STRUCT_CODES = {
    **{"bool": "B", "int8": "b", "uint8": "B", "int16": "h", "uint16": "H"},
    **{"int32": "i", "uint32": "I", "int64": "q", "uint64": "Q"},
    **FLOAT_CODES,
}


def onnx_dtype(code: int) -> str | None:
    """The name of an ONNX type code, or None for one that is undefined or newer than this table."""
    return ONNX_DTYPES[code] if 0 <= code < len(ONNX_DTYPES) else None


@cache
def bit_width(dtype: str) -> int | None:
    """Bits per element, or None for strings and containers."""
    digits = dtype.partition("_")[0].lstrip("abcdefghijklmnopqrstuvwxyz")
    return 8 if dtype == "bool" else int(digits) if digits.isdigit() else None
