"""GE's element types, which files number in two ways, and the dtype functions of its prototypes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ... import Context, findings
from ...authoring.signature import Chooser, Dtypes
from ...facts.dtypes import INTEGER_RANGES, ONNX_DTYPES
from .promotion import combined_dtype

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
INDEX_DTYPES = ("int32", "int64")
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
    if value in (None, CPP_NAMES.index("UNDEFINED")):
        return ctx.declared_dtype() or default
    if not isinstance(value, (int, str)):
        ctx.fail(findings.ATTRIBUTE_TYPE, "attribute `{}` must be a dtype, not {}", name, value)
    dtype = dtype_numbered(value) if isinstance(value, int) else dtype_named(value)
    is_newer = len(CPP_NAMES) <= value < 128 if isinstance(value, int) else False
    if dtype is None and not is_newer:
        ctx.report(findings.ATTRIBUTE_VALUE, "`{}` is {}, which is no dtype", name, value)
    return dtype


def _attribute(name: str, default: str | None = None) -> Chooser:
    return lambda ctx, attributes, bound: dtype_attribute(ctx, name, attributes.get(name), default)


def _attribute_or_like(name: str, operand: str) -> Chooser:
    return lambda ctx, attributes, bound: dtype_attribute(ctx, name, attributes.get(name), bound.get(operand))


def _index(name: str, default: str, output: str = "0") -> Chooser:
    """Of an output that holds sizes or positions."""

    def choose(ctx: Context, attributes: Mapping[str, Any], bound: Dtypes) -> str | None:
        if name not in attributes:
            declared = ctx.declared_dtype(int(output))
            return declared if declared in INDEX_DTYPES else default
        dtype = dtype_attribute(ctx, name, attributes[name])
        if dtype is None or dtype in INDEX_DTYPES:
            return dtype
        ctx.report(findings.ATTRIBUTE_VALUE, "`{}` is {}, but must be int32 or int64", name, dtype)
        return None

    return choose


def _accumulated(operand: str) -> Chooser:
    """Of a sum of products: small integers widen, and floats may be declared wider or narrower."""

    def choose(ctx: Context, attributes: Mapping[str, Any], bound: Dtypes) -> str | None:
        dtype, declared = bound.get(operand), ctx.declared_dtype()
        if dtype in ("int8", "uint8", "int4"):
            return "int32"
        return declared if "float" in (dtype or "") and "float" in (declared or "") else dtype

    return choose


def _pooled(operand: str) -> Chooser:
    """A pool of int8 may be declared to widen."""

    def choose(ctx: Context, attributes: Mapping[str, Any], bound: Dtypes) -> str | None:
        dtype = bound.get(operand)
        return (ctx.declared_dtype() or dtype) if dtype == "int8" else dtype

    return choose


def _statistics(data: str, weights: str) -> Chooser:
    """Of a mean or a variance. Releases differ on mixed operands, and a descriptor may widen it."""

    def choose(ctx: Context, attributes: Mapping[str, Any], bound: Dtypes) -> str | None:
        return bound.get(data) if bound.get(data) == bound.get(weights) and not ctx.declared else None

    return choose


def _fractional(operand: str, *whole: str) -> Chooser:
    """Of a result that these dtypes, or else bool and all integers, cannot hold. Older releases keep them."""

    def choose(ctx: Context, attributes: Mapping[str, Any], bound: Dtypes) -> str | None:
        dtype = bound.get(operand)
        is_whole = dtype in (whole or ("bool", *INTEGER_RANGES))
        return (ctx.declared_dtype() or "float32") if is_whole else dtype

    return choose


def _promoted(first: str, second: str) -> Chooser:
    def choose(ctx: Context, attributes: Mapping[str, Any], bound: Dtypes) -> str | None:
        a, b = bound.get(first), bound.get(second)
        dtype = combined_dtype(a, b, ctx.declared_dtype())
        if a and b and dtype is None:
            template, blamed = "operands of {} and {} have no common dtype", tuple(filter(None, ctx.inputs))
            ctx.report(findings.DTYPE_MISMATCH, template, a, b, at=blamed, hint="Cast one operand")
        return dtype

    return choose


def _widened(operand: str, switch: str) -> Chooser:
    """Of a result that an attribute turns from float16 to float32."""

    def choose(ctx: Context, attributes: Mapping[str, Any], bound: Dtypes) -> str | None:
        dtype = bound.get(operand)
        return "float32" if dtype == "float16" and attributes.get(switch) else dtype

    return choose


def _usually(dtype: str, output: str) -> Chooser:
    """Of an output on whose dtype releases differ, so that its descriptor decides."""
    return lambda ctx, attributes, bound: ctx.declared_dtype(int(output)) or dtype


CHOOSERS: dict[str, Callable[..., Chooser]] = {
    "attribute": _attribute,
    "attribute_or_like": _attribute_or_like,
    "index": _index,
    "accumulated": _accumulated,
    "pooled": _pooled,
    "statistics": _statistics,
    "fractional": _fractional,
    "promoted": _promoted,
    "widened": _widened,
    "usually": _usually,
}
