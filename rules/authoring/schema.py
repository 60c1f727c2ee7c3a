"""Signatures of ONNX operators: arity, attributes and type constraints, from the table generated from `onnx.defs`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

from .. import findings
from ..facts.tensors import Tensor
from .context import Context
from .registry import rows

TABLE = "schemas.tsv"
ITEM_TYPES: dict[str, tuple[type, ...]] = {"int": (int,), "float": (float,), "string": (str,), "tensor": (Tensor,)}


class Parameter:
    """A formal input or output, written `name:type` and then `?` if optional, `*` if variadic, `~` if also mixed."""

    __slots__ = ("is_mixed", "is_optional", "is_variadic", "name", "type")

    def __init__(self, text: str) -> None:
        self.name, _, self.type = text.rstrip("?*~").rpartition(":")
        self.is_optional, self.is_variadic, self.is_mixed = text[-1] == "?", text[-1] in "*~", text[-1] == "~"


class Schema:
    def __init__(self, row: list[str]) -> None:
        since, counts, inputs, outputs, attributes, types, flags = row
        self.since = int(since)
        self.min_inputs, self.max_inputs, self.min_outputs, self.max_outputs = map(int, counts.split())
        self.inputs = [Parameter(text) for text in inputs.split()]
        self.outputs = [Parameter(text) for text in outputs.split()]
        self.attributes = dict(text.rstrip("!").split(":") for text in attributes.split())
        self.required = [text.partition(":")[0] for text in attributes.split() if text[-1] == "!"]
        self.types = {name: dtypes.split("|") for name, dtypes in (text.split("=") for text in types.split())}
        self.is_removed, self.takes_any_attribute = "removed" in flags, "open" in flags

    def verify_call(self, ctx: Context, attributes: Mapping[str, Any]) -> None:
        """Check arity and attributes. Ends the rule on a fault that leaves the node without a meaning."""
        if self.is_removed:
            template, hint = "the operator is deprecated from opset {} on", "export again, at one opset throughout"
            ctx.fail(findings.UNDEFINED_OPERATOR, template, self.since, hint=hint)
        for what, count, least, most in (
            ("input", len(ctx.inputs), self.min_inputs, self.max_inputs),
            ("output", ctx.output_count, self.min_outputs, self.max_outputs),
        ):
            if not least <= count <= most:
                wanted = least if least == most else f"at least {least}" if count < least else f"at most {most}"
                noun = what if str(wanted).split()[-1] == "1" else f"{what}s"
                ctx.fail(findings.ARITY, "takes {} {} at opset {}, but has {}", wanted, noun, ctx.opset, count)
        for position, (tensor, parameter) in enumerate(zip(ctx.inputs, self.inputs)):
            if tensor is None and not (parameter.is_optional or parameter.is_variadic):
                ctx.fail(findings.ARITY, "input {} ({}) is required, but is left empty", position, parameter.name)
        for name in self.required:
            if name not in attributes:
                ctx.fail(findings.ATTRIBUTE_MISSING, "the required attribute `{}` is missing", name)
        for name, value in attributes.items():
            kind = self.attributes.get(name)
            if kind is None and not (self.takes_any_attribute or name.startswith("__")):
                from .suggestions import did_you_mean

                hint = did_you_mean(name, self.attributes)
                ctx.fail(findings.ATTRIBUTE_UNKNOWN, "has no attribute `{}` at opset {}", name, ctx.opset, hint=hint)
            if kind is not None and not _has_type(value, kind):
                ctx.fail(findings.ATTRIBUTE_TYPE, "attribute `{}` must be of type {}, but is {}", name, kind, value)

    def verify_dtypes(self, ctx: Context) -> dict[str, str | None]:
        """Check the inputs' types. Returns each type variable's dtype, with None for one that is at fault."""
        bound: dict[str, str | None] = {}
        holders: dict[str, Tensor] = {}
        last = len(self.inputs) - 1
        for position, tensor in enumerate(ctx.inputs[: self.max_inputs]):
            if tensor is None or tensor.dtype is None:
                continue
            parameter = self.inputs[min(position, last)]
            variable, dtype = parameter.type, tensor.dtype
            if variable in bound and bound[variable] != dtype:
                if bound[variable] is not None:
                    template = "operands must have one dtype, but are {} and {}"
                    ctx.report(
                        findings.DTYPE_MISMATCH, template, bound[variable], dtype, at=(holders[variable], tensor)
                    )
                bound[variable] = None
            elif dtype not in (allowed := self.allowed(parameter)):
                template = "input {} ({}) cannot be {} at opset {}"
                hint = f"it takes {', '.join(allowed)}" if len(allowed) <= 8 else ""
                shown = position, parameter.name, dtype, ctx.opset
                ctx.report(findings.DTYPE_UNSUPPORTED, template, *shown, at=tensor, hint=hint)
                bound[variable] = None
            elif not parameter.is_mixed:
                bound[variable], holders[variable] = dtype, tensor
        return bound

    def allowed(self, parameter: Parameter) -> list[str]:
        return self.types.get(parameter.type) or [parameter.type]

    def typed(self, ctx: Context, position: int, output: Tensor, bound: dict[str, str | None]) -> Tensor:
        """An output with the dtype that the signature implies, where the rule left it open."""
        if not self.outputs:
            return output
        parameter = self.outputs[min(position, len(self.outputs) - 1)]
        allowed = self.allowed(parameter)
        if parameter.is_mixed:
            return output
        if parameter.type in bound and len(allowed) > 1:
            at_fault = bound[parameter.type] is None
            return output.with_dtype(bound[parameter.type]) if at_fault or output.dtype is None else output
        if output.dtype is None:
            return output.with_dtype(allowed[0]) if len(allowed) == 1 else output
        if output.dtype not in allowed and None not in bound.values():
            template = "output {} ({}) cannot be {} at opset {}"
            ctx.report(findings.DTYPE_UNSUPPORTED, template, position, parameter.name, output.dtype, ctx.opset)
            return output.with_dtype(None)
        return output


def _has_type(value: Any, kind: str) -> bool:
    is_list = kind.endswith("s")
    if (type(value) is tuple) != is_list:
        return False
    types = ITEM_TYPES.get(kind.removesuffix("s"))
    items = value if is_list else (value,)
    if types is None:
        return not any(isinstance(item, (int, float, str)) for item in items)
    return all(isinstance(item, types) for item in items)


@cache
def find_schema(domain: str, operator: str, opset: int) -> Schema | None:
    usable = [row for row in rows(TABLE, domain, operator) if int(row[0]) <= opset]
    return Schema(usable[-1]) if usable else None


def first_opset(domain: str, operator: str) -> int | None:
    return next((int(row[0]) for row in rows(TABLE, domain, operator)), None)


@cache
def newest_opset(domain: str) -> int | None:
    """The newest opset of the domain that the table knows, if it knows the domain."""
    return next((int(row[0]) for row in rows(TABLE, domain, "*")), None)
