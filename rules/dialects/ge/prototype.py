"""What ONNX's schemas state, GE's operators state in one line: their inputs, dtypes and outputs.

    "x:T paddings:index ?fill:T -> x"

A port is named after the field that it fills. `?` makes it optional and `*` variadic. After the colon come its dtypes,
joined by `|`; ports marked `T` share one dtype. A port in `<>` is an attribute in the operator's `D` variant, under the
name after `=` if there is one. Each output gives its dtype: a port's, a dtype's name, or `?`. The default is one output
like the first port.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from ... import GE, Attr, Context, Input, Inputs, Op, Outputs, Tensor, Undecided, Unranked, findings, spelled
from ...authoring.op import OpType
from ...facts.layouts import ND, Port, Ports

INDEX_DTYPES = ("int32", "int64")


class Parameter(NamedTuple):
    name: str
    mark: str
    dtypes: tuple[str, ...]
    is_shared: bool


class Prototype:
    """`reads_origin` says that the attributes keep their meaning when the compiler blocks the operands."""

    def __init__(self, ports: list[str], results: list[str], reads_origin: bool) -> None:
        self.parameters = [_parameter(port) for port in ports]
        self.results = results or [self.parameters[0].name]
        self.reads_origin = reads_origin
        self.is_variadic = any(parameter.mark == "*" for parameter in self.parameters)

    def bindings(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for position, (name, mark, _, _) in enumerate(self.parameters):
            if mark == "*":
                after = self.parameters[position + 1 :]
                # What follows a variadic port is filled by `Prototyped.verify`, once the count is known to suffice.
                return found | {name: Inputs(position, -len(after) or None)} | {later.name: None for later in after}
            found[name] = Input(position)
        return found

    def has_room(self, inputs: int, outputs: int) -> bool:
        fits_outputs = outputs <= len(self.results) or self.results[-1].startswith("*")
        return fits_outputs and (self.is_variadic or inputs <= len(self.parameters))

    def operands(self, ctx: Context) -> list[tuple[Parameter, Tensor | None]]:
        extra = len(ctx.inputs) - len(self.parameters)
        spread = [p for p in self.parameters for _ in range(extra + 1 if p.mark == "*" else 1)]
        return list(zip(spread, ctx.inputs))

    def verify(self, ctx: Context) -> None:
        # A variadic port may be empty only where the number of outputs is free too.
        spare = ("?", "*") if self.results == ["*?"] else ("?",)
        least, count = sum(parameter.mark not in spare for parameter in self.parameters), len(ctx.inputs)
        if count < least or not self.has_room(count, 0):
            names = ", ".join(parameter.name + "..." * (parameter.mark == "*") for parameter in self.parameters)
            ctx.fail(findings.ARITY, "takes the inputs ({}), but has {}", names, count)
        if not self.has_room(0, ctx.output_count):
            ctx.fail(findings.ARITY, "has {} outputs, but gives at most {}", ctx.output_count, len(self.results))
        first: Tensor | None = None
        for position, ((name, mark, dtypes, is_shared), tensor) in enumerate(self.operands(ctx)):
            if tensor is None and not mark:
                ctx.fail(findings.ARITY, "input {} ({}) is missing", position, name)
            if tensor is None or tensor.dtype is None:
                continue
            if dtypes and tensor.dtype not in dtypes:
                template, shown = "{} must be {}, but is {}", (name, " or ".join(dtypes), tensor.dtype)
                ctx.report(findings.DTYPE_UNSUPPORTED, template, *shown, at=tensor, hint="Cast the operand")
            elif is_shared and first is None:
                first = tensor
            elif is_shared and first and first.dtype != tensor.dtype:
                roles = ctx.role(first), first.dtype, ctx.role(tensor), tensor.dtype
                ctx.report(findings.DTYPE_MISMATCH, "{} is {}, but {} is {}", *roles, at=(first, tensor))

    def unranked(self, ctx: Context) -> list[Tensor]:
        """The outputs, of which no more than the dtype is known."""
        dtypes = {p.name: tensor.dtype if tensor else None for p, tensor in reversed(self.operands(ctx))} | {"?": None}
        names = (self.results + self.results[-1:] * ctx.output_count)[: ctx.output_count]
        return [Unranked(dtypes.get(name, name)) for name in (name.lstrip("*") for name in names)]


def _parameter(port: str) -> Parameter:
    name, _, types = port.strip("<>").partition(":")
    listed = [dtype for name in types.split("|") for dtype in (INDEX_DTYPES if name == "index" else (name,))]
    mark = name[0] if name[0] in "?*" else ""
    dtypes = tuple(dtype for dtype in listed if dtype not in ("", "T"))
    return Parameter(name.removeprefix(mark).partition("=")[0], mark, dtypes, "T" in listed)


class GeOp(Op):
    """GE's defaults for formats."""

    min_format_rank: ClassVar[int] = 1  # A port of lower rank takes no format from across its edge.

    def anchor_formats(self, ports: Ports) -> None:
        """Set the formats that the node has before any reaches it."""

    def infer_format(self, ports: Ports) -> None:
        ports.fill()


class Prototyped(Op):
    """Wraps a rule: checks the prototype before it, and passes formats forward after it."""

    prototype: ClassVar[Prototype]

    def verify(self, ctx: Context) -> None:
        self.prototype.verify(ctx)
        if self.prototype.is_variadic and (last := self.prototype.parameters[-1]).mark != "*":
            setattr(self, last.name, ctx.inputs[-1])
        super().verify(ctx)

    def infer(self, ctx: Context) -> Outputs:
        try:
            result = super().infer(ctx)
        except Undecided as reason:
            ctx.leave_open(str(reason))
            result = self.prototype.unranked(ctx)
        assert isinstance(self, GeOp)
        outputs = [result] if isinstance(result, Tensor) else list(result)
        ports = Ports([Port(tensor, ND) for tensor in ctx.inputs], [Port(tensor, ND) for tensor in outputs])
        for port in ports.inputs:
            if port.tensor and (ctx.declared or port.rank >= self.min_format_rank):
                port.format = port.tensor.format
        self.anchor_formats(ports)
        if outputs and any(port.format != ND for port in ports.inputs):
            self.infer_format(ports)
        return [t if t.format == p.format else t.with_format(p.format) for t, p in zip(outputs, ports.outputs)]


def ge(names: str, text: str, /, *, reads_origin: bool = False, **bindings: Any) -> Callable[[OpType], OpType]:
    """Spell a rule in GE, under this prototype. A name that ends in `(D)` also stands for its `D` variant."""
    module = sys._getframe(1).f_globals["__name__"]
    ports, _, results = (part.split() for part in text.partition("->"))
    variants = [(names.replace("(D)", ""), ports, bindings)]
    if constant_names := " ".join(name.replace("(D)", "D") for name in names.split() if name.endswith("(D)")):
        renamed = [port.strip("<>").partition(":")[0].split("=") for port in ports if port[0] == "<"]
        attributes = {parts[0]: Attr(parts[-1]) for parts in renamed}
        variants.append((constant_names, [port for port in ports if port[0] != "<"], bindings | attributes))

    def register(rule: OpType) -> OpType:
        for variant_names, variant_ports, variant_bindings in variants:
            prototype = Prototype(variant_ports, results, reads_origin)
            namespace = {"prototype": prototype, "__doc__": rule.__doc__, "__module__": rule.__module__}
            wrapped: Any = type(rule.__name__, (Prototyped, rule, GeOp), namespace)
            spelled(GE, variant_names, **(prototype.bindings() | variant_bindings))(wrapped)
            for spelling in wrapped.spellings:
                spelling.module = module
        return rule

    return register
