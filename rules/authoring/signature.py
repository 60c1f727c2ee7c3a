"""An operator's signature: how many inputs and outputs it has, their dtypes, and its attributes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import repeat

from .. import findings
from ..facts.dtypes import INTEGER_RANGES
from ..facts.tensors import Tensor, Undecided
from .context import Context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

ANY_NUMBER = 2**31 - 1
ITEM_TYPES: dict[str, tuple[type, ...]] = {"int": (int,), "float": (float,), "string": (str,), "tensor": (Tensor,)}
COUNTS = ("inputs", "outputs")  # Kinds of attribute that repeat how many the node has.

# Each type variable's dtype, with None for one that is at fault.
Dtypes: TypeAlias = "dict[str, str | None]"
# Gives an output's dtype from the attributes, and from the dtypes of the inputs.
Chooser: TypeAlias = "Callable[[Context, Mapping[str, Any], Dtypes], str | None]"


class Parameter:
    """A formal input or output. Those of one `variable` share a dtype, which is one of `dtypes` if any are listed.

    The marks are `?` for optional, `*` for variadic, and `~` for variadic with a dtype for each.
    """

    __slots__ = ("choose", "dtypes", "is_mixed", "is_optional", "is_variadic", "name", "variable")

    def __init__(
        self, name: str, variable: str, dtypes: Sequence[str] = (), marks: str = "", choose: Chooser | None = None
    ) -> None:
        self.name, self.variable, self.dtypes, self.choose = name, variable, dtypes, choose
        self.is_optional = "?" in marks
        self.is_mixed = "~" in marks
        self.is_variadic = self.is_mixed or "*" in marks


class Signature:
    """`attributes` gives the kind of each, or "" for any. One signature serves all nodes, so nothing changes it."""

    since: int | None = None  # The opset that brought it, in a dialect that has opsets.
    is_removed = False
    takes_any_attribute = False
    takes_unknown_inputs = False  # A node with more inputs is unchecked, and not at fault.
    overrides_dtypes = False  # Its output dtypes beat the rule's. Otherwise they only fill in and are checked.

    def __init__(
        self,
        inputs: list[Parameter],
        outputs: list[Parameter],
        counts: Sequence[int],
        attributes: Mapping[str, str],
        required: Sequence[str],
    ) -> None:
        self.inputs, self.outputs = inputs, outputs
        self.min_inputs, self.max_inputs, self.min_outputs, self.max_outputs = counts
        self.attributes, self.required = attributes, required
        self.is_variadic = any(parameter.is_variadic for parameter in inputs)

    @property
    def chooses_dtypes(self) -> bool:
        return any(parameter.choose for parameter in self.outputs)

    def parameters(self, count: int) -> list[Parameter]:
        """The parameter that each of so many inputs fills."""
        if not self.is_variadic:
            return self.inputs
        repeats = count - len(self.inputs) + 1
        return [formal for formal in self.inputs for _ in range(repeats if formal.is_variadic else 1)]

    def verify(self, ctx: Context, attributes: Mapping[str, Any]) -> Dtypes:
        """Ends the rule on a fault that leaves the node without a meaning."""
        if self.is_removed:
            template, hint = "the operator is deprecated from opset {} on", "export again, at one opset throughout"
            ctx.fail(findings.UNDEFINED_OPERATOR, template, self.since, hint=hint)
        has_outputs = self.min_outputs <= ctx.output_count <= self.max_outputs
        if not (has_outputs and self.min_inputs <= len(ctx.inputs) <= self.max_inputs):
            self._refuse_arity(ctx)
        operands = list(zip(ctx.inputs, self.parameters(len(ctx.inputs))))
        for position, (tensor, parameter) in enumerate(operands) if None in ctx.inputs else ():
            if tensor is None and not (parameter.is_optional or parameter.is_variadic):
                ctx.fail(findings.ARITY, "input {} ({}) is required, but is left empty", position, parameter.name)
        self._verify_attributes(ctx, attributes)
        bound = self._verify_dtypes(ctx, operands)
        for output in self.outputs:
            if output.choose:
                bound[output.variable] = output.choose(ctx, attributes, bound)
        return bound

    def _when(self, ctx: Context) -> str:
        return "" if self.since is None else f" at opset {ctx.opset}"

    def _refuse_arity(self, ctx: Context) -> None:
        if self.takes_unknown_inputs and len(ctx.inputs) > self.max_inputs:
            raise Undecided("it has more inputs than gkcheck knows of")
        for what, count, least, most in (
            ("input", len(ctx.inputs), self.min_inputs, self.max_inputs),
            ("output", ctx.output_count, self.min_outputs, self.max_outputs),
        ):
            if not least <= count <= most:
                ctx.fail(
                    findings.ARITY, "takes {}{}, but has {}", _wanted(what, count, least, most), self._when(ctx), count
                )

    def _verify_attributes(self, ctx: Context, attributes: Mapping[str, Any]) -> None:
        for name in self.required:
            if name not in attributes:
                ctx.fail(findings.ATTRIBUTE_MISSING, "the required attribute `{}` is missing", name)
        for name, value in attributes.items():
            kind = self.attributes.get(name)
            if kind is None and not (self.takes_any_attribute or name.startswith("__")):
                hint = self._hint_for_unknown(name)
                ctx.fail(findings.ATTRIBUTE_UNKNOWN, "has no attribute `{}`{}", name, self._when(ctx), hint=hint)
            if kind:
                _verify_attribute(ctx, name, kind, value)

    def _hint_for_unknown(self, attribute: str) -> str:
        from .suggestions import did_you_mean

        inputs = [parameter.name for parameter in self.inputs]
        if attribute in inputs:
            return f"`{attribute}` became an input: pass it as input {inputs.index(attribute)}, in a constant"
        return did_you_mean(attribute, self.attributes)

    def _verify_dtypes(self, ctx: Context, operands: list[tuple[Tensor | None, Parameter]]) -> Dtypes:
        bound: Dtypes = {}
        holders: dict[str, Tensor] = {}
        for position, (tensor, parameter) in enumerate(operands):
            if tensor is None or tensor.dtype is None:
                continue
            variable, dtype = parameter.variable, tensor.dtype
            if variable in bound and bound[variable] != dtype:
                if bound[variable] is not None:
                    template = "operands must have one dtype, but are {} and {}"
                    blamed = holders[variable], tensor
                    ctx.report(findings.DTYPE_MISMATCH, template, bound[variable], dtype, at=blamed)
                bound[variable] = None
            elif parameter.dtypes and dtype not in parameter.dtypes:
                _report_dtype(ctx, position, parameter.name, parameter.dtypes, self._when(ctx))
                bound[variable] = None
            elif not parameter.is_mixed:
                bound[variable], holders[variable] = dtype, tensor
        return bound

    def typed(self, ctx: Context, position: int, output: Tensor, bound: Dtypes) -> Tensor:
        """An output with the dtype that the signature implies."""
        if not self.outputs:
            return output
        parameter = self.outputs[position if position < len(self.outputs) else -1]
        variable, allowed = parameter.variable, parameter.dtypes
        if parameter.is_mixed:
            return output
        if variable in bound and len(allowed) != 1:
            is_decisive = self.overrides_dtypes or bound[variable] is None or output.dtype is None
            return _retyped(output, bound[variable]) if is_decisive else output
        if output.dtype is None:
            return output.with_dtype(allowed[0]) if len(allowed) == 1 else output
        if allowed and output.dtype not in allowed and None not in bound.values():
            shown = position, parameter.name, output.dtype, self._when(ctx)
            ctx.report(findings.DTYPE_UNSUPPORTED, "output {} ({}) cannot be {}{}", *shown)
            return output.with_dtype(None)
        return output


def require_dtype(ctx: Context, operand: Tensor, allowed: Sequence[str]) -> None:
    """For an input whose dtypes depend on more than a signature can say."""
    if operand.dtype is not None and operand.dtype not in allowed:
        _report_dtype(ctx, ctx.inputs.index(operand), ctx.role(operand), allowed)


def _report_dtype(ctx: Context, position: int, name: str, allowed: Sequence[str], when: str = "") -> None:
    operand = ctx.inputs[position]
    assert operand is not None
    hint = f"it takes {', '.join(allowed)}" if len(allowed) <= 8 else ""
    shown = position, name, operand.dtype, when
    ctx.report(findings.DTYPE_UNSUPPORTED, "input {} ({}) cannot be {}{}", *shown, at=operand, hint=hint)


def _retyped(output: Tensor, dtype: str | None) -> Tensor:
    if output.dtype == dtype:
        return output
    if output.ranked and output.dtype == "int64" and dtype == "int32":  # Sizes and positions, which stay as they are.
        return Tensor(dtype, output.shape, output.values, output.span, output.format)
    return output.with_dtype(dtype)


def _wanted(what: str, count: int, least: int, most: int) -> str:
    limit = least if count < least else most
    counted = f"{limit} {what}" if limit == 1 else f"{limit} {what}s"
    if least == most:
        return counted
    return f"at least {counted}" if count < least else f"at most {counted}"


def _verify_attribute(ctx: Context, name: str, kind: str, value: Any) -> None:
    type_name = "int" if kind in COUNTS else kind
    if not _has_type(value, type_name):
        ctx.fail(findings.ATTRIBUTE_TYPE, "attribute `{}` must be of type {}, but is {}", name, type_name, value)
    if kind in COUNTS:
        count = len(ctx.inputs) if kind == "inputs" else ctx.output_count
        if value != count:
            ctx.fail(findings.ARITY, "`{}` is {}, but the node has {} {}", name, value, count, kind)


def _has_type(value: Any, kind: str) -> bool:
    if kind == "integers":
        return _holds_integers(value)
    is_list = kind.endswith("s")
    if (type(value) is tuple) != is_list:
        return False
    types = ITEM_TYPES.get(kind.removesuffix("s"))
    items = value if is_list else (value,)
    if types is None:
        return not any(isinstance(item, (int, float, str)) for item in items)
    return all(map(isinstance, items, repeat(types)))


def _holds_integers(value: Any) -> bool:
    if isinstance(value, Tensor):
        return value.dtype is None or value.dtype in INTEGER_RANGES
    return all(map(_holds_integers, value)) if type(value) is tuple else isinstance(value, int)
