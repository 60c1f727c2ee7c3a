"""Reads a MindSpore graph kernel (`.info` or `.json`), in versions 1 and 2."""

from __future__ import annotations

from math import prod
from typing import Any

from ....rules.authoring.op import MINDSPORE
from ....rules.dialects.mindspore.descriptors import Descriptor, KernelDescriptors, agreement, declared_text, described
from ....rules.dialects.mindspore.formats import format_named
from ....rules.facts.dtypes import INTEGER_RANGES
from ....rules.facts.tensors import Tensor
from ....rules.findings import DESCRIPTOR_MISMATCH
from ....rules.records import NamedTuple
from ...errors import MAX_NESTING
from ...graph.model import Call, Declared, Fault, Graph, Model, Node
from ..common.values import as_integer, as_list, as_name, as_nodes, as_object, as_string, each, mistyped, once, refuse
from ..native.tensors import DTYPE_ATTRIBUTES, known_dtype, read_dim, read_elements, read_shape


class Port(NamedTuple):
    """One description of a tensor. `constant` is set for an inline one."""

    name: str
    declared: Descriptor
    constant: Tensor | None


def read_kernel(document: dict[str, Any]) -> Model:
    return KernelReader(as_object(document)).read()


class KernelReader:
    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        version = document.get("version")
        self.version = 1 if version is None else as_integer(version, "version", 0) or 1
        self.model = Model(Graph(), "mindspore")
        self.graph = self.model.graph
        self.declared = once(_declared)
        self.attributes = once(_attributes)
        self.calls: dict[tuple[Any, ...], Call] = {}
        self.uses: set[tuple[str, Descriptor]] = set()
        self.inline: dict[tuple[str, Any], str] = {}
        self.made: set[str] = set()
        self.exports: dict[str, list[Descriptor]] = {}

    def read(self) -> Model:
        document = self.document
        graph = self.graph
        is_single = document.get("op_desc") is None and document.get("composite") is False
        for port in self.inputs(document):
            if port.constant is None and port.name in graph.inputs:
                self.compare(port, "the kernel lists the input `{}` as {} and as {}")
            elif port.constant is None:
                graph.inputs[port.name] = Declared(*port.declared)
            else:
                self.stored(port)
        for port in self.outputs(document):
            graph.outputs.append(port.name)
            self.exports.setdefault(port.name, []).append(port.declared)
            if port.constant is not None:
                graph.outputs[-1] = self.stored(port)
            elif port.name in graph.inputs:
                self.compare(port, "`{}` enters the kernel as {}, but leaves it as {}")
        if is_single:
            graph.nodes = [self.node(document)]
        else:
            operators = as_nodes(as_object(document, required=("op_desc",))["op_desc"], "op_desc")
            graph.nodes = list(each(self.node, operators, "op_desc"))
        return self.model

    def compare(self, port: Port, template: str) -> None:
        """A kernel input's second description must agree with its first."""
        first = Descriptor(*self.graph.inputs[port.name][:3])
        if agreement(port.declared, described(first)) is False:
            message = template.format(port.name, declared_text(first), declared_text(port.declared))
            self.model.faults.append(Fault(DESCRIPTOR_MISMATCH, message))

    def node(self, value: Any) -> Node:
        stated = as_object(value, required=("name",))
        operator = as_name(stated["name"], "name")
        inputs = self.inputs(stated)
        outputs = self.outputs(stated)
        input_names = []
        uses = []
        is_repeat = []
        for port in inputs:
            name = port.name if port.constant is None else self.stored(port)
            input_names.append(name)
            uses.append(port.declared)
            is_repeat.append((name, port.declared) in self.uses)
            self.uses.add((name, port.declared))
        output_names = []
        results = []
        exports = []
        for position, (name, declared, _) in enumerate(outputs):
            output_names.append(name)
            results.append(declared)
            if name in self.exports:
                exports += [(position, export) for export in self.exports[name] if export != declared]
        self.made.update(output_names)
        descriptors = KernelDescriptors(tuple(uses), tuple(is_repeat), tuple(results), tuple(exports))
        attributes, spelt = self.attributes(stated.get("attr"))
        key = operator, descriptors, spelt
        if (call := self.calls.get(key)) is None:
            call = self.calls[key] = Call(MINDSPORE, operator, self.version, attributes, len(outputs), "", descriptors)
        scope = stated.get("ptr_address")
        notes = scope.encode(errors="replace") if isinstance(scope, str) and "/" in scope else b""
        return Node("", call, input_names, output_names, notes)

    def stored(self, port: Port) -> str:
        """Stores an inline constant. Each use carries its own value, so one whose name is taken gets another."""
        assert port.constant is not None
        key = (port.name, port.constant.key())
        graph = self.graph
        if key not in self.inline:
            is_taken = port.name in graph.constants or port.name in graph.inputs or port.name in self.made
            self.inline[key] = f"{port.name}#{len(self.inline)}" if is_taken else port.name
            graph.constants[self.inline[key]] = port.constant
        return self.inline[key]

    def inputs(self, holder: dict[str, Any]) -> list[Port]:
        """Each inner list is one formal parameter."""
        ports: list[Port] = []
        for index, tensors in enumerate(as_list(_entries(holder.get("input_desc")), "input_desc")):
            ports += each(self.port, _entries(tensors), f"input_desc[{index}]")
        return ports

    def outputs(self, holder: dict[str, Any]) -> tuple[Port, ...]:
        return each(self.port, as_object(holder, required=("output_desc",))["output_desc"], "output_desc")

    def port(self, value: Any) -> Port:
        stated = as_object(value, required=("tensor_name", "shape", "data_type"))
        kind = stated["data_type"], stated.get("format"), stated["shape"], stated.get("symbolic_shape")
        declared = self.declared(kind)
        constant = _constant(stated["value"], declared, "value") if "value" in stated else None
        return Port(as_name(stated["tensor_name"], "tensor_name"), declared, constant)


def _entries(value: Any) -> Any:
    """An empty list is also written as null, or as an empty object."""
    return [] if value is None or value == {} else value


def _declared(stated: tuple[Any, Any, Any, Any]) -> Descriptor:
    """Dtypes and formats that we do not know stand for themselves."""
    data_type, format, shape, symbols = stated
    dtype = as_name(data_type, "data_type")
    if not dtype.isidentifier():
        mistyped("data_type", 'a name such as "float32"', dtype)
    format = format_named(as_string(format or "DefaultFormat", "format"))
    dims = read_shape(shape, "shape")
    for axis, dim in enumerate(dims or ()):
        if isinstance(dim, str):
            mistyped(f"shape[{axis}]", "a size or -1", dim)
    if dims and symbols:
        if len(as_list(symbols, "symbolic_shape")) != len(dims):
            refuse("symbolic_shape", f"has {len(symbols)} entries, but the shape has {len(dims)}")
        dims = tuple(
            read_dim(symbols[axis], f"symbolic_shape[{axis}]") if dim is None else dim for axis, dim in enumerate(dims)
        )
    return Descriptor(known_dtype(dtype) or dtype, dims, format)


def _constant(value: Any, declared: Descriptor, path: str) -> Tensor:
    """Only integers bear on shapes. An empty list carries a garbage number, and a lone number fills any shape."""
    tensor = described(declared)
    dtype = declared.dtype
    shape: Any = declared.dims
    if dtype not in INTEGER_RANGES or shape is None or not all(isinstance(dim, int) and dim for dim in shape):
        return tensor
    if isinstance(value, list):
        return read_elements(value, path, dtype, shape).with_format(declared.format)
    if isinstance(value, (str, dict)):
        mistyped(path, "a number or a list", value)
    is_index = type(value) is int and prod(shape) == 1
    return Tensor(dtype, shape, (value,), format=declared.format) if is_index else tensor


def _attributes(value: Any) -> tuple[dict[str, Any], str]:
    """The attributes, and a text that is the same for equal ones."""
    attributes = {name: given for name, given in each(_attribute, _entries(value), "attr") if given is not None}
    return attributes, repr(attributes)


def _attribute(entry: Any) -> tuple[str, Any]:
    """The JSON value is trusted over `data_type`. Most attributes are hints that no rule reads, so any value passes."""
    name = as_string(as_object(entry, required=("name",))["name"], "name")
    given = entry.get("value")
    if name in DTYPE_ATTRIBUTES and isinstance(given, str):
        return name, known_dtype(given) or given
    return name, _attribute_value(given, "value", 0)


def _attribute_value(value: Any, path: str, depth: int) -> Any:
    if not isinstance(value, list):
        return "{...}" if isinstance(value, dict) else value
    if depth == MAX_NESTING:
        refuse(path, f"is nested more than {MAX_NESTING} deep")
    return tuple([_attribute_value(item, path, depth + 1) for item in value])
