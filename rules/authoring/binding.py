"""Fills the fields of a rule from a node's inputs and attributes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..facts.tensors import UNKNOWN_VALUES, Tensor, Undecided, Unranked
from ..findings import ARITY, ATTRIBUTE_MISSING, ATTRIBUTE_TYPE, OPERAND_VALUE, RANK_MISMATCH
from ..records import NamedTuple
from .context import Context
from .op import MISSING, Attr, Input, Inputs, Op, OutputCount, Setting, Spelling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NEUTRAL_RULES = "gkcheck.rules.ops."
SCALARS: dict[str, tuple[type, ...]] = {"int": (int,), "bool": (int,), "float": (int, float), "str": (str,)}
OPERAND_SOURCES = (Input, Inputs, Setting)
DESCRIPTIONS = {"int": "an integer", "bool": "a bool", "float": "a number", "str": "a string", "Tensor": "numbers"}


class Field(NamedTuple):
    name: str
    kind: str  # The annotation, without `| None` and `tuple[..., ...]`.
    is_tuple: bool
    source: Any
    default: Any


def fields(spelling: Spelling) -> list[Field]:
    if spelling.fields is None:
        spelling.fields = list(_fields(spelling))
    result: list[Field] = spelling.fields
    return result


def _annotations(spelling: Spelling) -> dict[str, Any]:
    annotations: dict[str, Any] = {}
    for base in reversed(spelling.op.__mro__[: spelling.op.__mro__.index(Op)]):
        # A prototype lets any attribute pass, so none may reach a neutral rule just by its name.
        is_closed = spelling.signature is not None and base.__module__.startswith(NEUTRAL_RULES)
        for name, annotation in base.__annotations__.items():
            if name in spelling.bindings or not is_closed:
                annotations[name] = annotation
    return annotations


def _fields(spelling: Spelling) -> Iterator[Field]:
    position = 0
    for name, annotation in _annotations(spelling).items():
        text = annotation.__name__ if isinstance(annotation, type) else str(annotation)
        if "ClassVar" in text:
            continue
        text = text.replace(f"{Tensor.__module__}.", "").removesuffix(" | None")
        is_tuple = text.startswith("tuple[")
        kind = text[len("tuple[") : -len(", ...]")] if is_tuple else text
        source = spelling.bindings.get(name, MISSING)
        if source is MISSING and kind != "Tensor":
            source = Attr(name)
        elif source is MISSING and spelling.signature:
            continue  # A prototype names all its inputs.
        elif source is MISSING:
            source = Inputs(position) if is_tuple else Input(position)
        if isinstance(source, Input) and kind == "Tensor":
            position = source.position + 1
        own_default = source.default if isinstance(source, Attr) else MISSING
        default = getattr(spelling.op, name, MISSING) if own_default is MISSING else own_default
        yield Field(name, kind, is_tuple, source, default)


class Binder:
    """Binds one call to operands, of which the same are omitted each time. It reads the attributes only once."""

    __slots__ = ("attributes", "first", "operand_fields", "spelling")

    def __init__(self, spelling: Spelling, attributes: Mapping[str, Any]) -> None:
        self.spelling, self.attributes = spelling, attributes
        self.first: dict[str, Any] | None = None
        self.operand_fields: list[Field] | None = None

    def bind(self, ctx: Context) -> Op:
        op = self.spelling.op()
        filled = op.__dict__
        if self.first is None:
            _fill(filled, fields(self.spelling), ctx, self.attributes)
            self.first = filled.copy()
            return op
        if self.operand_fields is None:
            self.operand_fields = [field for field in fields(self.spelling) if type(field.source) in OPERAND_SOURCES]
        filled.update(self.first)
        _fill(filled, self.operand_fields, ctx, self.attributes)
        return op


def _fill(filled: dict[str, Any], to_fill: list[Field], ctx: Context, attributes: Mapping[str, Any]) -> None:
    inputs = ctx.inputs
    for field in to_fill:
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
            filled[name] = tuple([tensor or Unranked() for tensor in inputs[source.positions]])
        elif type(source) is OutputCount:
            filled[name] = ctx.output_count
        elif type(source) is Setting:
            filled[name] = _setting(ctx, field, attributes)
        else:
            filled[name] = source


def _setting(ctx: Context, field: Field, attributes: Mapping[str, Any]) -> Any:
    position, names = field.source.position, field.source.names
    value = ctx.inputs[position] if position is not None and position < len(ctx.inputs) else None
    name = next((name for name in names if name in attributes), None)
    if value is None and name is not None:
        value = attributes[name]
        if not isinstance(value, Tensor):
            value = _constant(ctx, field._replace(source=Attr(name)), value)
    if value is None:
        if field.default is MISSING:
            ctx.fail(ATTRIBUTE_MISSING, "the required attribute `{}` is missing", (*names, field.name)[0])
        return field.default
    if field.source.is_list and value.ranked and value.rank != 1:
        if value.rank:
            template = "`{}` must be a number or a flat list, but has rank {}"
            ctx.fail(RANK_MISMATCH, template, (*names, field.name)[0], value.rank, at=value)
        value = value.viewed((1,))
    return value if field.kind == "Tensor" else _contents(ctx, field, value)


def input_roles(spelling: Spelling, count: int) -> list[str]:
    """What the rule calls each input."""
    roles = [f"input {position}" for position in range(count)]
    for field in fields(spelling):
        position = field.source.position if isinstance(field.source, (Input, Setting)) else None
        if position is not None and -count <= position < count:
            roles[position] = field.name.replace("_", " ").strip()
    return roles


def _contents(ctx: Context, field: Field, tensor: Tensor) -> Any:
    values: Any = tensor.dims() if field.kind == "Dim" else tensor.elements()
    if field.kind != "Dim" and not all(isinstance(value, SCALARS[field.kind]) for value in values):
        raise Undecided(UNKNOWN_VALUES)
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
    if types is None or (type(value) in types and not field.is_tuple):
        return value
    items = value if field.is_tuple and type(value) is tuple else (value,)
    for item in items:
        if not isinstance(item, types):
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
