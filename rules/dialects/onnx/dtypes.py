"""How ONNX's attributes name a dtype."""

from __future__ import annotations

from ... import Context, findings


def require_dtype_code(ctx: Context, name: str, code: int) -> None:
    """`facts.dtypes.onnx_dtype` gives the dtype. One newer than its table is merely unknown."""
    if not 0 < code < 64:
        ctx.report(findings.ATTRIBUTE_VALUE, "`{}` is {}, which is no dtype", name, code)
