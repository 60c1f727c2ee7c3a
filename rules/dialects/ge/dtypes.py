"""GE's element types, which files number in two ways."""

from __future__ import annotations

from ... import Context, findings
from ...facts.dtypes import ONNX_DTYPES

# Indexed by the number that a tensor descriptor holds.
PROTO_NAMES = (
    *("UNDEFINED", "FLOAT", "FLOAT16", "INT8", "UINT8", "INT16", "UINT16", "INT32", "INT64", "UINT32", "UINT64"),
    *("BOOL", "DOUBLE", "STRING", "DUAL_SUB_INT8", "DUAL_SUB_UINT8", "COMPLEX64", "COMPLEX128", "QINT8", "QINT16"),
    *("QINT32", "QUINT8", "QUINT16", "RESOURCE", "STRING_REF", "DUAL", "VARIANT", "BF16", "INT4", "UINT1", "INT2"),
    *("UINT2", "COMPLEX32", "HIFLOAT8", "FLOAT8_E5M2", "FLOAT8_E4M3FN", "FLOAT8_E8M0", "FLOAT6_E3M2", "FLOAT6_E2M3"),
    *("FLOAT4_E2M1", "FLOAT4_E1M2", "HIFLOAT4"),
)
# Indexed by the number that an attribute holds.
CPP_NAMES = (
    *("FLOAT", "FLOAT16", "INT8", "INT32", "UINT8", "", "INT16", "UINT16", "UINT32", "INT64", "UINT64", "DOUBLE"),
    *("BOOL", *PROTO_NAMES[13:28], "UNDEFINED", *PROTO_NAMES[28:]),
)
_RENAMED = {
    **{"float": "float32", "fp32": "float32", "double": "float64", "half": "float16", "fp16": "float16"},
    **{"bf16": "bfloat16", "float8_e8m0": "float8_e8m0fnu", "float6_e3m2": "float6_e3m2fn"},
    **{"float6_e2m3": "float6_e2m3fn", "float4_e2m1": "float4_e2m1fn"},
}
_BY_NAME = {name.lower(): name.lower() for name in (*PROTO_NAMES[1:], *ONNX_DTYPES) if name} | _RENAMED


def dtype_named(name: str) -> str | None:
    """The dtype that GE or numpy calls so, in any case. None for an undefined one, or one newer than this table."""
    return _BY_NAME.get(name.lower().removeprefix("dt_"))


def dtype_numbered(number: int, names: tuple[str, ...] = CPP_NAMES) -> str | None:
    return dtype_named(names[number]) if 0 <= number < len(names) else None


def dtype_attribute(ctx: Context, name: str, value: object, default: str | None = None) -> str | None:
    """The dtype that an attribute gives by number or by name. Without one, the declared output's beats the default."""
    if value is None:
        return declared_dtype(ctx) or default
    if not isinstance(value, (int, str)):
        ctx.fail(findings.ATTRIBUTE_TYPE, "attribute `{}` must be a dtype, not {}", name, value)
    dtype = dtype_numbered(value) if isinstance(value, int) else dtype_named(value)
    is_newer = len(CPP_NAMES) <= value < 128 if isinstance(value, int) else False
    if dtype is None and not is_newer:
        ctx.report(findings.ATTRIBUTE_VALUE, "`{}` is {}, which is no dtype", name, value)
    return dtype


def index_dtype(ctx: Context, name: str, value: object, default: str, output: int = 0) -> str | None:
    """The dtype of an output that holds sizes or positions."""
    dtype = declared_dtype(ctx, output) or default if value is None else dtype_attribute(ctx, name, value)
    if dtype in ("int32", "int64", None):
        return dtype
    if value is not None:
        ctx.report(findings.ATTRIBUTE_VALUE, "`{}` is {}, but must be int32 or int64", name, dtype)
    return default if value is None else None


def declared_dtype(ctx: Context, output: int = 0) -> str | None:
    declared = ctx.declared[output] if output < len(ctx.declared) else None
    return declared.dtype if declared else None


def accumulated_dtype(ctx: Context, operand: str | None) -> str | None:
    """The dtype of a sum of products: small integers widen, and floats may be declared wider or narrower."""
    if operand in ("int8", "uint8", "int4"):
        return "int32"
    declared = declared_dtype(ctx)
    return declared if "float" in (operand or "") and "float" in (declared or "") else operand
