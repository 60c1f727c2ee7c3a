"""The lists that `atc --singleop` compiles: unrelated operators, each with its own descriptors."""

from __future__ import annotations

from typing import Any

from ....rules import GE, Rule, Tensor, findings
from ....rules.algebra.notation import shape_text
from ....rules.dialects.ge.descriptors import PLAIN_FORMATS, Descriptor, NodeDescriptors, count
from ....rules.dialects.ge.dtypes import dtype_named
from ....rules.facts.layouts import ND
from ...errors import NoGraph
from ...graph.model import Call, Fault, Graph, Model, Node
from ..common.contents import constant, is_followed
from ..common.values import as_axes, as_integer, as_list, as_name, as_nodes, as_object, as_string, mistyped
from .tensors import checked_dims, declaration, format_named, sound_ranges

ATTRIBUTE_TYPES: dict[str, tuple[type, ...]] = {
    "bool": (bool, int),
    "int": (bool, int),
    "float": (int, float),
    "string": (str,),
    "data_type": (str, int),
}
ANY_SIZE = (-1, -1)


def read_single_ops(document: list[Any]) -> Model:
    _refuse_look_alikes(document)
    model = Model(Graph(), "ge")
    taken: set[str] = set()
    for position, item in enumerate(as_nodes(document, "")):
        path = f"[{position}]"
        if isinstance(item, dict) and "compile_flag" in item and "op" not in item:
            continue  # A setting for the operators after it.
        op = as_object(item, path, required=("op",))
        operator = as_name(op["op"], f"{path}.op")
        name = as_string(op.get("name") or f"{operator}_{position}", f"{path}.name")
        name = f"{name}_{position}" if name in taken else name
        taken.add(name)
        _add_operator(model, op, operator, name, path)
    return model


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


def _add_operator(model: Model, op: dict[str, Any], operator: str, name: str, path: str) -> None:
    graph = model.graph
    faults = []
    sides: dict[str, list[Descriptor]] = {"input": [], "output": []}
    inputs = []
    for side, ports in sides.items():
        for index, item in enumerate(as_list(op.get(f"{side}_desc") or [], f"{path}.{side}_desc")):
            place = f"{path}.{side}_desc[{index}]"
            tensor = as_object(item, place)
            described, fault = _descriptor(tensor, place)
            ports.append(described)
            if fault:
                faults.append((fault[0], f"{side} {index} {fault[1]}"))
            if side == "input":
                inputs.append("" if _is_omitted(tensor) else f"{name}/input {index}")
                if inputs[-1] and (value := _constant(tensor, described, place)):
                    graph.constants[inputs[-1]] = value
                elif inputs[-1]:
                    graph.inputs[inputs[-1]] = declaration(described)
    while inputs and not inputs[-1]:
        inputs.pop()
    descriptors = NodeDescriptors(tuple(sides["input"]), tuple(sides["output"]), stands_alone=True)
    attributes = dict(
        _attribute(item, f"{path}.attr[{index}]")
        for index, item in enumerate(as_list(op.get("attr") or [], f"{path}.attr"))
    )
    outputs = [f"{name}:{index}" for index in range(len(sides["output"]))]
    node = Node(name, Call(GE, operator, 1, attributes, len(outputs), descriptors=descriptors), inputs, outputs)
    graph.nodes.append(node)
    graph.outputs += outputs
    model.faults += [Fault(rule, message, node) for rule, message in faults]


def _is_omitted(tensor: dict[str, Any]) -> bool:
    has_no_format = str(tensor.get("format")).upper().endswith("RESERVED")
    return has_no_format and str(tensor.get("type")).upper().endswith("UNDEFINED")


def _upper(tensor: dict[str, Any], key: str, path: str) -> str:
    return "" if tensor.get(key) is None else as_string(tensor[key], f"{path}.{key}").upper()


def _dims(tensor: dict[str, Any], key: str, path: str) -> tuple[int, ...] | None:
    return None if tensor.get(key) is None else checked_dims(_integers(tensor[key], f"{path}.{key}"))


def _integers(value: Any, path: str) -> tuple[int, ...]:
    return tuple(as_integer(item, f"{path}[{index}]") for index, item in enumerate(as_axes(value, path)))


def _descriptor(tensor: dict[str, Any], path: str) -> tuple[Descriptor, tuple[Rule, str] | None]:
    """The descriptor, and what is wrong with its ranges."""
    dtype = _upper(tensor, "type", path)
    layout = format_named(_upper(tensor, "format", path))
    format = layout if layout in PLAIN_FORMATS else ND
    if origin_format := _upper(tensor, "origin_format", path):
        format = format_named(origin_format)
    stored = _dims(tensor, "shape", path)
    origin = _dims(tensor, "origin_shape", path)
    dims = origin or (stored if layout in PLAIN_FORMATS else None)
    if not origin_format and layout not in (*PLAIN_FORMATS, "FRACTAL_NZ"):
        dims = None  # Nothing says which axes were blocked.
    described = Descriptor(dtype_named(dtype), dims, format, stored, layout)
    listed = as_axes(tensor.get("shape_range") or [], f"{path}.shape_range")
    pairs = [_integers(pair, f"{path}.shape_range[{index}]") for index, pair in enumerate(listed)]
    if not pairs:
        return described, None
    ranges = sound_ranges([(0, -1) if pair == ANY_SIZE else pair for pair in pairs])
    dynamic = (stored or ()).count(-1)
    if len(pairs) != dynamic:
        message = f"needs a range for each -1 in {shape_text(stored or (-2,))}, so {dynamic}, but has {len(pairs)}"
        return described, (findings.INVALID_SIZE, message)
    if ranges is None:
        message = f"has the ranges {shape_text(pairs)}, but each must be [low, high], with -1 for an open end"
        return described, (findings.INVALID_SIZE, message)
    rest = iter(ranges)
    whole = tuple(next(rest) if dim == -1 else (dim, dim) for dim in stored or ())
    return described._replace(ranges=whole if dims == stored else None), None


def _constant(tensor: dict[str, Any], described: Descriptor, path: str) -> Tensor | None:
    if not tensor.get("is_const") or tensor.get("const_value") is None:
        return None
    dtype = described.dtype
    size = count(described.dims)
    values = as_list(tensor["const_value"], f"{path}.const_value")
    if size != len(values) or dtype not in ("int32", "int64", "uint32", "uint64") or not is_followed(dtype, size):
        return None
    integers = [as_integer(value, f"{path}.const_value[{index}]") for index, value in enumerate(values)]
    return constant(dtype, described.dims or (), integers).with_format(described.origin_format)


def _attribute(item: Any, path: str) -> tuple[str, Any]:
    attribute = as_object(item, path, required=("name", "type", "value"))
    kind = as_string(attribute["type"], f"{path}.type").lower()
    return as_string(attribute["name"], f"{path}.name"), _value(attribute["value"], kind, f"{path}.value")


def _value(value: Any, kind: str, path: str) -> Any:
    if kind.startswith("list_") and kind.count("list_") <= 2:
        inner = kind.removeprefix("list_")
        return tuple(_value(item, inner, f"{path}[{index}]") for index, item in enumerate(as_list(value, path)))
    if kind not in ATTRIBUTE_TYPES:
        mistyped(path.partition(".value")[0] + ".type", f"{', '.join(ATTRIBUTE_TYPES)} or a list of one", kind)
    if kind == "int" and not isinstance(value, bool):
        return as_integer(value, path)
    if kind == "float" and value in ("inf", "-inf", "nan"):
        return float(value)
    if type(value) not in ATTRIBUTE_TYPES[kind]:
        mistyped(path, f"of type {kind}", value)
    return as_integer(int(value), path) if isinstance(value, int) else value
