"""The one-line notation for a signature, which also binds the fields of a rule.

    "x:T <pads=paddings:index[]> ?fill:T; mode N:inputs! -> x int32"

The inputs come first, each named after the field that it fills:

- `?` before the name makes it optional, `*` variadic, and `*?` variadic or absent.
- `=` gives the dialect's own name for it, where that differs.
- After the colon come its dtypes, joined by `|`. Inputs marked `T` share one. `index` is int32 or int64, and `signed`
  and `integer` stand for those dtypes too.
- `[]` at the end makes it a list of numbers, for which a scalar may stand.
- `<>` around it says that an attribute can take its place: in the `D` variant of a name that ends in `(D)`, and
  otherwise whenever the input is absent. Several names may follow the `=`, joined by commas.
- A last `...` says that a node may have further inputs, and is unchecked then.

After `;` come attributes, as `field=name:kind`, of which only the field is needed, and `!` if required. The kinds
`inputs` and `outputs` must equal the node's number of those. A field of an adapter takes the attribute of its name
without being listed. A field of a neutral rule keeps its default unless it is listed, or bound by a keyword.

After `->` comes each output's dtype: an input's, a dtype's name, one of the dialect's functions as `name(arguments)`,
or `?` for what the rule gives. `*` before the last makes it variadic. The default is one output like the first input.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ..records import NamedTuple
from .op import Attr, Input, Inputs, Setting, Spelling, register
from .signature import ANY_NUMBER, Chooser, Parameter, Signature

if TYPE_CHECKING:
    from .op import OpType

SIGNED = ("int8", "int16", "int32", "int64")
DTYPE_SETS = {
    "index": ("int32", "int64"),
    "signed": SIGNED,
    "integer": (*SIGNED, "uint8", "uint16", "uint32", "uint64"),
    "T": (),
    "": (),
}


class Port(NamedTuple):
    """An input as the notation has it."""

    field: str
    names: tuple[str, ...]
    marks: str
    types: tuple[str, ...]
    is_list: bool
    is_setting: bool  # An attribute can take its place.

    @property
    def variable(self) -> str:
        return "T" if "T" in self.types else self.field

    def parameter(self) -> Parameter:
        dtypes = [dtype for name in self.types for dtype in DTYPE_SETS.get(name, (name,))]
        marks = self.marks if "T" in self.types else self.marks.replace("*", "~")
        return Parameter(self.names[0], self.variable, dtypes, marks + "?" * self.is_setting)


def _port(text: str) -> Port:
    bare = text.strip("<>")
    label, _, types = bare.removesuffix("[]").partition(":")
    field, _, names = label.lstrip("*?").partition("=")
    marks = label[: label.index(field)]
    return Port(field, tuple((names or field).split(",")), marks, tuple(types.split("|")), "[]" in bare, bare != text)


class Notation:
    """Spells the rules of one dialect. `choosers` makes each of its dtype functions from the arguments given."""

    def __init__(self, domain: str, choosers: Mapping[str, Callable[..., Chooser]], min_outputs: int = 0) -> None:
        self.domain, self.choosers, self.min_outputs = domain, choosers, min_outputs

    def __call__(self, names: str, prototype: str, /, **bindings: Any) -> Callable[[OpType], OpType]:
        """Register a rule under each of the space-separated names. Keywords bind fields as in `spelled`."""
        module = sys._getframe(1).f_globals["__name__"]

        def decorate(op: OpType) -> OpType:
            variants = {name: "either" for name in names.split() if not name.endswith("(D)")}
            for stem in (name.removesuffix("(D)") for name in names.split() if name.endswith("(D)")):
                variants |= {stem: "input", f"{stem}D": "attribute"}
            read = {form: self._read(prototype, form) for form in set(variants.values())}
            for name, form in variants.items():
                signature, named = read[form]
                register(Spelling(op, self.domain, name, 1, named | bindings, module, signature))
            return op

        return decorate

    def _read(self, prototype: str, form: str) -> tuple[Signature, dict[str, Any]]:
        """`form` says what a port in `<>` is here: an input, an attribute or either."""
        call, _, results = prototype.partition("->")
        inputs, _, listed = (part.split() for part in call.partition(";"))
        written = [_port(text) for text in inputs if text != "..."]
        settings = [port for port in written if port.is_setting and form != "input"]
        ports = [port for port in written if not (port.is_setting and form == "attribute")]
        ports = [port._replace(is_setting=port in settings) for port in ports]
        bindings: dict[str, Any] = {port.field: Setting(None, port.names, port.is_list) for port in settings}
        bindings |= _input_bindings(ports)
        kinds = {name: "integers" for port in settings for name in port.names}
        required = [port.names[0] for port in settings if form == "attribute"]
        for text in listed:
            label, _, kind = text.removesuffix("!").partition(":")
            field, _, name = label.partition("=")
            bindings[field] = Attr(name or field)
            kinds[name or field] = kind
            required += [name or field] if text.endswith("!") else []
        parameters = [port.parameter() for port in ports]
        variables = {port.field: port.variable for port in written}
        outputs = [self._output(text, variables) for text in results.split() or [written[0].field]]
        least = sum(not parameter.is_optional for parameter in parameters)
        counts = least, _most(parameters), self.min_outputs, _most(outputs)
        signature = Signature(parameters, outputs, counts, kinds, required)
        signature.takes_any_attribute = signature.overrides_dtypes = True
        signature.takes_unknown_inputs = "..." in inputs
        return signature, bindings

    def _output(self, text: str, variables: Mapping[str, str]) -> Parameter:
        dtype = text.removeprefix("*")
        marks = "*" if dtype != text else ""
        if dtype == "?" or dtype in variables:
            return Parameter(dtype, variables.get(dtype, "?"), marks=marks)
        function, _, arguments = dtype.removesuffix(")").partition("(")
        if not arguments:
            return Parameter(dtype, dtype, marks=marks, choose=lambda *_: dtype)
        choose = self.choosers[function](*(variables.get(argument, argument) for argument in arguments.split(",")))
        return Parameter(dtype, dtype, marks=marks, choose=choose)


def _most(parameters: list[Parameter]) -> int:
    return ANY_NUMBER if any(parameter.is_variadic for parameter in parameters) else len(parameters)


def _input_bindings(ports: list[Port]) -> dict[str, Any]:
    bindings: dict[str, Any] = {}
    shift = 0
    for index, port in enumerate(ports):
        if "*" in port.marks:
            bindings[port.field] = Inputs(index, index + 1 - len(ports) or None)
            shift = -len(ports)  # What follows a variadic port is counted from the end.
        elif port.is_setting or port.is_list:
            bindings[port.field] = Setting(index + shift, port.names if port.is_setting else (), port.is_list)
        else:
            bindings[port.field] = Input(index + shift)
    return bindings
