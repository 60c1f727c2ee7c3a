"""Fills the fields of a rule from a node's inputs and attributes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..facts.tensors import Tensor, Undecided, Unranked
from ..findings import ARITY, ATTRIBUTE_MISSING, ATTRIBUTE_TYPE, OPERAND_VALUE
from .context import Context
from .op import MISSING, Attr, Input, Inputs, Op, OutputCount, Spelling

SCALARS: dict[str, tuple[type, ...]] = {"int": (int,), "bool": (int,), "float": (int, float), "str": (str,)}
DESCRIPTIONS = {"int": "an integer", "bool": "a bool", "float": "a number", "str": "a string", "Tensor": "numbers"}


class Field(NamedTuple):
    name: str
    kind: str  # The annotation, without `| None` and `tuple[..., ...]`.
    is_tuple: bool
    source: Any
    default: Any


def fields(spelling: Spelling) -> list[Field]:
    if spelling.fields is None:
        annotations: dict[str, Any] = {}
        for base in reversed(spelling.op.__mro__[: spelling.op.__mro__.index(Op)]):
            annotations.update(base.__annotations__)
        found, position = [], 0
        for name, annotation in annotations.items():
            text = annotation.__name__ if isinstance(annotation, type) else str(annotation)
            if "ClassVar" in text:
                continue
            text = text.replace(f"{Tensor.__module__}.", "").removesuffix(" | None")
            is_tuple = text.startswith("tuple[")
            kind = text[len("tuple[") : -len(", ...]")] if is_tuple else text
            source = spelling.bindings.get(name, MISSING)
            if source is MISSING and kind == "Tensor":
                source = Inputs(position) if is_tuple else Input(position)
            elif source is MISSING:
                source = Attr(name)
            if isinstance(source, Input) and kind == "Tensor":
                position = source.position + 1
            own_default = source.default if isinstance(source, Attr) else MISSING
            default = getattr(spelling.op, name, MISSING) if own_default is MISSING else own_default
            found.append(Field(name, kind, is_tuple, source, default))
        spelling.fields = found
    result: list[Field] = spelling.fields
    return result


def bind(spelling: Spelling, ctx: Context, attributes: Mapping[str, Any]) -> Op:
    op = spelling.op()
    filled, inputs = op.__dict__, ctx.inputs
    for field in fields(spelling):
        name, kind, _, source, default = field
        if type(source) is Input:
            tensor = inputs[source.position] if source.position < len(inputs) else None
            if tensor is not None:
                filled[name] = tensor if kind == "Tensor" else _contents(ctx, field, tensor)
            elif default is MISSING:
                ctx.fail(ARITY, "input {} ({}) is missing", source.position, name)
        elif type(source) is Attr:
            value = attributes.get(source.name, default)
            if value is MISSING:
                ctx.fail(ATTRIBUTE_MISSING, "the required attribute `{}` is missing", source.name)
            filled[name] = value if value is None else _converted(ctx, field, value)
        elif type(source) is Inputs:
            # An omitted input keeps its place, as a tensor of which nothing is known.
            filled[name] = tuple(Unranked() if tensor is None else tensor for tensor in inputs[source.positions])
        elif type(source) is OutputCount:
            filled[name] = ctx.output_count
        else:
            filled[name] = source
    return op


def input_roles(spelling: Spelling, count: int) -> list[str]:
    """What the rule calls each input."""
    roles = [f"input {position}" for position in range(count)]
    for field in fields(spelling):
        if isinstance(field.source, Input) and field.source.position < count:
            roles[field.source.position] = field.name.replace("_", " ").strip()
    return roles


def _contents(ctx: Context, field: Field, tensor: Tensor) -> Any:
    values: Any = tensor.dims() if field.kind == "Dim" else tensor.elements()
    if field.kind != "Dim" and not all(isinstance(value, SCALARS[field.kind]) for value in values):
        raise Undecided("too little is known of its operands")
    if field.is_tuple:
        return values
    if len(values) != 1:
        ctx.fail(OPERAND_VALUE, "`{}` must be one value, not {}", field.name, len(values), at=tensor)
    return values[0]


def _converted(ctx: Context, field: Field, value: Any) -> Any:
    """An attribute as the field's type. A lone value serves as a list of one."""
    if field.kind == "Tensor" and not field.is_tuple:
        return value if isinstance(value, Tensor) else _constant(ctx, field, value)
    types = SCALARS.get("int" if field.kind == "Dim" else field.kind)
    if types is None:
        return value
    items = value if field.is_tuple and type(value) is tuple else (value,)
    if not all(isinstance(item, types) for item in items):
        _mistyped(ctx, field, value)
    return items if field.is_tuple else value


def _constant(ctx: Context, field: Field, value: Any) -> Tensor:
    shape, items = [], (value,)
    while items and all(isinstance(item, tuple) and len(item) == len(items[0]) for item in items):
        shape.append(len(items[0]))
        items = tuple(inner for item in items for inner in item)
    if all(isinstance(item, int) for item in items):
        return Tensor("int64", shape, map(int, items))
    if not all(isinstance(item, (int, float)) for item in items):
        _mistyped(ctx, field, value)
    return Tensor("float32", shape, map(float, items))


def _mistyped(ctx: Context, field: Field, value: Any) -> None:
    wanted = DESCRIPTIONS.get(field.kind, "an integer")
    if field.is_tuple:
        wanted = f"a list of {wanted.split()[-1]}s"
    ctx.fail(ATTRIBUTE_TYPE, "attribute `{}` must be {}, not {}", field.source.name, wanted, value)
