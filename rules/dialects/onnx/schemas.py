"""Signatures of ONNX operators: arity, attributes and type constraints, from the table generated from `onnx.defs`."""

from __future__ import annotations

from functools import cache

from ... import Context, findings
from ...authoring.registry import rows
from ...authoring.signature import Parameter, Signature

TABLE = "schemas.tsv"


def _parameter(text: str, types: dict[str, list[str]]) -> Parameter:
    """From `name:type` and its mark. The type is a variable, or else a dtype."""
    bare = text.rstrip("?*~")
    name, _, variable = bare.rpartition(":")
    return Parameter(name, variable, types.get(variable) or (variable,), text[len(bare) :])


def _signature(row: list[str]) -> Signature:
    since, counts, inputs, outputs, attributes, constraints, flags = row
    types = {name: dtypes.split("|") for name, dtypes in (text.split("=") for text in constraints.split())}
    signature = Signature(
        [_parameter(text, types) for text in inputs.split()],
        [_parameter(text, types) for text in outputs.split()],
        [int(count) for count in counts.split()],
        dict(text.rstrip("!").split(":") for text in attributes.split()),
        [text.partition(":")[0] for text in attributes.split() if text[-1] == "!"],
    )
    signature.since = int(since)
    signature.is_removed = "removed" in flags
    signature.takes_any_attribute = "open" in flags
    return signature


@cache
def find_schema(domain: str, operator: str, opset: int) -> Signature | None:
    usable = [row for row in rows(TABLE, domain, operator) if int(row[0]) <= opset]
    return _signature(usable[-1]) if usable else None


def first_opset(domain: str, operator: str) -> int | None:
    return next((int(row[0]) for row in rows(TABLE, domain, operator)), None)


@cache
def newest_opset(domain: str) -> int | None:
    """The newest opset of the domain that the table knows, if it knows the domain."""
    return next((int(row[0]) for row in rows(TABLE, domain, "*")), None)


def require_dtype_code(ctx: Context, name: str, code: int) -> None:
    """`facts.dtypes.onnx_dtype` gives the dtype. One newer than its table is merely unknown."""
    if not 0 < code < 64:
        ctx.report(findings.ATTRIBUTE_VALUE, "`{}` is {}, which is no dtype", name, code)
