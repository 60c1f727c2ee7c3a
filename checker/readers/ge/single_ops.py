"""The lists that `atc --singleop` compiles: unrelated operators, each with its own descriptors."""

from __future__ import annotations

from typing import Any

from ....rules import GE, Tensor, findings
from ....rules.algebra.notation import shape_text
from ....rules.dialects.ge.descriptors import PLAIN_FORMATS, Descriptor, Dims, NodeDescriptors, count
from ....rules.dialects.ge.dtypes import dtype_named
from ....rules.facts.layouts import ND
from ....rules.records import NamedTuple
from ...errors import NoGraph
from ...graph.model import Call, Declared, Fault, Graph, Model, Node
from ..common.values import as_axes, as_integer, as_list, as_name, as_nodes, as_object, as_string, each, mistyped, once
from ..contents import constant, is_followed
from .tensors import checked_dims, declaration, format_named, sound_ranges

ATTRIBUTE_TYPES: dict[str, tuple[type, ...]] = {
    "bool": (bool, int),
    "int": (bool, int),
    "float": (int, float),
    "string": (str,),
    "data_type": (str, int),
}
ANY_SIZE = (-1, -1)


class Port(NamedTuple):
    described: Descriptor
    declared: Declared
    is_omitted: bool
    fault: str  # What is wrong with its ranges.
    stated: dict[str, Any]


def read_single_ops(document: list[Any]) -> Model:
    _refuse_look_alikes(document)
    reader = ListReader()
    each(reader.add, as_nodes(document, ""))
    return reader.model


class ListReader:
    def __init__(self) -> None:
        self.model = Model(Graph(), "ge")
        self.position = -1
        self.taken: set[str] = set()
        self.port = once(_port)
        self.attribute = once(_attribute)

    def add(self, item: Any) -> None:
        self.position += 1
        if isinstance(item, dict) and "compile_flag" in item and "op" not in item:
            return  # A setting for the operators after it.
        op = as_object(item, required=("op",))
        operator = as_name(op["op"], "op")
        name = self.new_name(as_string(op.get("name") or f"{operator}_{self.position}", "name"))
        inputs = each(self.port, op.get("input_desc") or [], "input_desc")
        names = [self.feed(port, name, index) for index, port in enumerate(inputs)]
        while names and not names[-1]:
            names.pop()
        outputs = each(self.port, op.get("output_desc") or [], "output_desc")
        attributes = dict(each(self.attribute, op.get("attr") or [], "attr"))
        descriptors = NodeDescriptors(_side(inputs), _side(outputs), stands_alone=True)
        call = Call(GE, operator, 1, attributes, len(outputs), descriptors=descriptors)
        node = Node(name, call, names, [f"{name}:{index}" for index in range(len(outputs))])
        self.model.graph.nodes.append(node)
        self.model.graph.outputs += node.outputs
        for side, ports in (("input", inputs), ("output", outputs)):
            for index, port in enumerate(ports):
                if port.fault:
                    self.model.faults.append(Fault(findings.INVALID_SIZE, f"{side} {index} {port.fault}", node))

    def new_name(self, wanted: str) -> str:
        name = f"{wanted}_{self.position}" if wanted in self.taken else wanted
        self.taken.add(name)
        return name

    def feed(self, port: Port, operator: str, index: int) -> str:
        """Gives the graph the constant or the input that an operator reads."""
        if port.is_omitted:
            return ""
        name = f"{operator}/input {index}"
        if port.stated.get("is_const") and (value := _constant(port, f"input_desc[{index}].const_value")):
            self.model.graph.constants[name] = value
        else:
            self.model.graph.inputs[name] = port.declared
        return name


def _refuse_look_alikes(document: list[Any]) -> None:
    ops = [item for item in document if isinstance(item, dict) and isinstance(item.get("op"), str)]
    sides = [side for op in ops for key in ("input_desc", "output_desc") if isinstance(side := op.get(key), list)]
    if not sides:
        raise NoGraph("it is a JSON list, but none of GE operators with `op`, `input_desc` and `output_desc`")
    tensors = [tensor for side in sides for tensor in side if isinstance(tensor, dict)]
    if tensors and not any("shape" in tensor for tensor in tensors):
        raise NoGraph("it seems to be a list of operator definitions, whose tensors have no shapes to check")
    if tensors and all(isinstance(tensor.get("type"), list) for tensor in tensors):
        raise NoGraph(
            "it seems to be a list of operator definitions or test cases, with a choice of types for each port"
        )


def _side(ports: tuple[Port, ...]) -> tuple[Descriptor, ...]:
    return tuple([port.described for port in ports])


def _port(item: Any) -> Port:
    tensor = as_object(item)
    dtype = _upper(tensor, "type")
    stated_format = _upper(tensor, "format")
    layout = format_named(stated_format)
    format = layout if layout in PLAIN_FORMATS else ND
    if origin_format := _upper(tensor, "origin_format"):
        format = format_named(origin_format)
    stored = _dims(tensor, "shape")
    origin = _dims(tensor, "origin_shape")
    dims = origin or (stored if layout in PLAIN_FORMATS else None)
    if not origin_format and layout not in PLAIN_FORMATS and layout != "FRACTAL_NZ":
        dims = None  # Nothing says which axes were blocked.
    described = Descriptor(dtype_named(dtype), dims, format, stored, layout)
    fault = ""
    if listed := tensor.get("shape_range"):
        described, fault = _with_ranges(described, each(_integers, as_axes(listed, "shape_range"), "shape_range"))
    is_omitted = stated_format.endswith("RESERVED") and dtype.endswith("UNDEFINED")
    return Port(described, declaration(described), is_omitted, fault, tensor)


def _upper(tensor: dict[str, Any], key: str) -> str:
    return "" if tensor.get(key) is None else as_string(tensor[key], key).upper()


def _dims(tensor: dict[str, Any], key: str) -> Dims | None:
    return None if tensor.get(key) is None else checked_dims(_integers(tensor[key], key))


def _integers(value: Any, path: str = "") -> Dims:
    return each(as_integer, as_axes(value, path), path)


def _with_ranges(described: Descriptor, pairs: tuple[Dims, ...]) -> tuple[Descriptor, str]:
    """The descriptor with these ranges for its dynamic dims, or as it is with what is wrong with them."""
    stored = described.stored
    dynamic = (stored or ()).count(-1)
    if len(pairs) != dynamic:
        shape = shape_text(stored or (-2,))
        return described, f"needs a range for each -1 in {shape}, so {dynamic}, but has {len(pairs)}"
    ranges = sound_ranges([(0, -1) if pair == ANY_SIZE else pair for pair in pairs])
    if ranges is None:
        return described, f"has the ranges {shape_text(pairs)}, but each must be [low, high], with -1 for an open end"
    rest = iter(ranges)
    whole = tuple(next(rest) if dim == -1 else (dim, dim) for dim in stored or ())
    return described._replace(ranges=whole if described.dims == stored else None), ""


def _constant(port: Port, path: str) -> Tensor | None:
    if port.stated.get("const_value") is None:
        return None
    described = port.described
    dtype = described.dtype
    size = count(described.dims)
    values = as_list(port.stated["const_value"], path)
    if size != len(values) or dtype not in ("int32", "int64", "uint32", "uint64") or not is_followed(dtype, size):
        return None
    return constant(dtype, described.dims or (), each(as_integer, values, path)).with_format(described.origin_format)


def _attribute(item: Any) -> tuple[str, Any]:
    attribute = as_object(item, required=("name", "type", "value"))
    kind = as_string(attribute["type"], "type").lower()
    return as_string(attribute["name"], "name"), _value(attribute["value"], kind, "value")


def _value(value: Any, kind: str, path: str) -> Any:
    if kind.startswith("list_") and kind.count("list_") <= 2:
        inner = kind.removeprefix("list_")
        return tuple(_value(item, inner, f"{path}[{index}]") for index, item in enumerate(as_list(value, path)))
    if kind not in ATTRIBUTE_TYPES:
        mistyped("type", f"{', '.join(ATTRIBUTE_TYPES)} or a list of one", kind)
    if kind == "int" and not isinstance(value, bool):
        return as_integer(value, path)
    if kind == "float" and value in ("inf", "-inf", "nan"):
        return float(value)
    if type(value) not in ATTRIBUTE_TYPES[kind]:
        mistyped(path, f"of type {kind}", value)
    return as_integer(int(value), path) if isinstance(value, int) else value
