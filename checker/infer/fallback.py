"""Operators without a rule: one that the installed onnx knows borrows its function body or its inference."""

from __future__ import annotations

from ...rules import MICROSOFT, ML, ONNX, Tensor, findings
from ...rules.authoring.registry import all_spellings
from ...rules.authoring.suggestions import did_you_mean
from ...rules.dialects.onnx.schemas import find_schema, first_opset, newest_opset
from ..graph.model import Call
from .context import NodeContext
from .frames import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NEWEST = 2**31 - 1


def _installed_schema(call: Call) -> Any:
    from onnx import defs

    try:
        return defs.get_schema(call.name, min(call.opset or NEWEST, NEWEST), "" if call.domain == ONNX else call.domain)
    except defs.SchemaError:
        return None


def is_unchanged(call: Call, since: int) -> bool:
    """Whether the operator is as it was at opset `since`, as far as the installed onnx knows."""
    schema = _installed_schema(call)
    return schema is None or bool(schema.since_version <= since)


def without_rule(call: Call, step: Step, ctx: NodeContext) -> list[Tensor]:
    """The outputs, as far as anything knows the operator."""
    newest = newest_opset(call.domain)
    if newest is not None and call.domain != MICROSOFT:
        if (schema := _installed_schema(call)) is not None:
            from .borrowing import borrow

            if (outputs := borrow(schema, call, ctx)) is not None:
                step.is_borrowed = True
                return outputs
        elif call.opset <= newest and call.domain in (ONNX, ML) and not find_schema(call.domain, call.name, ctx.opset):
            _report_undefined(call, ctx)
    ctx.report(findings.UNCHECKED_OPERATOR, "{} ({}) has no rule", call.name, call.domain)
    return []


def _report_undefined(call: Call, ctx: NodeContext) -> None:
    if first := first_opset(call.domain, call.name):
        template = "{} came with opset {}, but the model imports opset {}"
        ctx.fail(findings.UNDEFINED_OPERATOR, template, call.name, first, call.opset, hint="raise the model's opset")
    if first_opset(MICROSOFT, call.name):
        hint = f"it belongs to the domain {MICROSOFT}"
    else:
        hint = did_you_mean(call.name, (spelling.name for spelling in all_spellings(call.domain)))
    # No error: TensorRT's plug-ins, among others, put custom operators in the default domain.
    ctx.report(findings.UNKNOWN_OPERATOR, "{} has no operator `{}`", call.domain, call.name, hint=hint)
