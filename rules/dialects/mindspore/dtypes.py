"""How MindSpore's attributes name a dtype, and the dtype functions of its prototypes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ... import Context, findings
from ...authoring.signature import Chooser, Dtypes
from ...facts.dtypes import INTEGER_RANGES

# MindSpore's TypeId numbers. Those of the complex types vary by release.
TYPE_IDS = {
    **{30: "bool", 32: "int8", 33: "int16", 34: "int32", 35: "int64", 37: "uint8", 38: "uint16", 39: "uint32"},
    **{40: "uint64", 42: "float16", 43: "float32", 44: "float64", 45: "bfloat16", 51: "complex64", 52: "complex128"},
}
LAST_STABLE_ID = 45
# The dtype of a complex number's parts, and the reverse.
COUNTERPARTS = {"complex64": "float32", "complex128": "float64", "float32": "complex64", "float64": "complex128"}


def dtype_setting(ctx: Context, name: str, value: object) -> str | None:
    """The dtype that a name or a TypeId stands for. An id that we lack is merely unknown."""
    if isinstance(value, str):
        return value
    if not isinstance(value, int):
        ctx.fail(findings.ATTRIBUTE_TYPE, "`{}` must be a dtype's name or id, not {}", name, value)
    is_complex = value > LAST_STABLE_ID and (ctx.declared_dtype() or "").startswith("complex")
    return None if is_complex else TYPE_IDS.get(value)


def _attribute(name: str, otherwise: str = "") -> Chooser:
    """The dtype that this attribute names, or else that of an input."""

    def choose(ctx: Context, attributes: Mapping[str, Any], bound: Dtypes) -> str | None:
        return dtype_setting(ctx, name, attributes[name]) if name in attributes else bound.get(otherwise)

    return choose


def _index(name: str, default: str) -> Chooser:
    def choose(ctx: Context, attributes: Mapping[str, Any], bound: Dtypes) -> str | None:
        dtype = dtype_setting(ctx, name, attributes.get(name, default))
        if dtype is not None and dtype not in INTEGER_RANGES:
            ctx.fail(findings.ATTRIBUTE_TYPE, "`{}` must hold integers, but is {}", name, dtype)
        return dtype

    return choose


def _truth(compared: str) -> Chooser:
    """Old files hold a truth value as 0 or 1 in the dtype of what was compared."""

    def choose(ctx: Context, attributes: Mapping[str, Any], bound: Dtypes) -> str | None:
        dtype = bound.get(compared)
        return dtype if dtype and dtype == ctx.declared_dtype() else "bool"

    return choose


def _counterpart(operand: str) -> Chooser:
    return lambda ctx, attributes, bound: COUNTERPARTS.get(bound.get(operand) or "")


CHOOSERS: dict[str, Callable[..., Chooser]]
CHOOSERS = {"attribute": _attribute, "index": _index, "truth": _truth, "counterpart": _counterpart}
