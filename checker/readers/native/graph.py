"""Reads gkcheck's own JSON graph. Stored graphs must open in every later release, so the format only ever grows."""

from __future__ import annotations

import re
from itertools import accumulate
from typing import Any

from ....rules.authoring.op import GE, MINDSPORE, ONNX
from ....rules.dialects.onnx.schemas import find_schema, newest_opset
from ....rules.facts.dtypes import ONNX_DTYPES
from ...errors import MAX_NESTING, NoGraph
from ...graph.model import Call, Declared, Graph, Model, Node, is_placeholder
from ..common.values import (
    as_integer,
    as_name,
    as_nodes,
    as_object,
    as_string,
    choices,
    member,
    mistyped,
    refuse,
    shown,
)
from ..contents import left_out, record_unread
from .tensors import DTYPE_ATTRIBUTES, read_constant, read_dtype, read_type

VERSION = 1
DOMAINS = {"onnx": ONNX, "ge": GE, "mindspore": MINDSPORE}
GRAPH_KEYS = ("name", "inputs", "constants", "nodes", "outputs")
DOCUMENT_KEYS = ("$schema", "version", "dialect", "opset", *GRAPH_KEYS)
NODE_KEYS = dict.fromkeys(("name", "op", "domain", "inputs", "outputs", "attrs")).keys()
# Attributes that hold a dtype, and so may be given its name.
ONNX_DTYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype", "output_type", "stash_type", "precision")
# Other JSON that lies beside models, by a key that gives it away.
LOOK_ALIKES = {
    "kernelName": "the launch settings of a compiled kernel, whose graph is in the .info file of the same name",
    **dict.fromkeys(("graph_fusion", "ub_fusion", "session_and_graph_id"), "ATC's report of its fusion passes"),
    **dict.fromkeys(("dump", "profiler", "max_opqueue_num"), "an AscendCL configuration"),
    **dict.fromkeys(("dependencies", "devDependencies", "scripts", "lockfileVersion"), "a package manifest"),
    **dict.fromkeys(("architectures", "model_type"), "a model's configuration"),
    "arg_nodes": "an MXNet or TVM graph, which gkcheck reads only once it is exported to ONNX",
    "properties": "a JSON Schema",
    "nbformat": "a Jupyter notebook",
    "runs": "a SARIF report",
}


def read_graph(document: Any, text: str) -> Model:
    if not _is_meant_as_graph(document):
        raise NoGraph(_what_else(document))
    version = document.get("version")
    if version is not None and as_integer(version, "version", wanted=f"the format's version, {VERSION}") != VERSION:
        refuse("version", f"is {version}, but this release of gkcheck reads version {VERSION} of the format")
    as_object(document, "", DOCUMENT_KEYS)
    dialect = _dialect(document.get("dialect"))
    model = Model(Graph(), dialect)
    reader = GraphReader(dialect, _opsets(document.get("opset"), dialect))
    if dialect == "onnx" and any(not 1 <= n <= (newest_opset(d) or n) for d, n in reader.opsets.items()):
        from ..onnx.binary import unknown_opsets

        model.faults += unknown_opsets(reader.opsets)
    model.graph = reader.graph(as_object(document, "", required=("nodes", "outputs")), "")
    _share_ranges(model.graph.inputs)
    record_unread(model, left_out)
    _locate(reader.in_text_order, text)
    return model


def _is_meant_as_graph(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    keys = {key.lower() for key in document}
    nodes = document.get("nodes")
    first = nodes[0] if isinstance(nodes, list) and nodes and isinstance(nodes[0], dict) else {}
    return (
        (isinstance(dialect := document.get("dialect"), str) and dialect.lower() in DOMAINS)
        or (bool(keys & {"dialect", "opset"}) and "nodes" in keys)
        or ("op" in first and "outputs" in first)
    )


def _what_else(document: Any) -> str:
    keys = [key.rstrip("0123456789_") for key in document] if isinstance(document, dict) else []
    kind = next((LOOK_ALIKES[key] for key in keys if key in LOOK_ALIKES), None)
    return f"it seems to be {kind}" if kind else 'it is JSON, but no graph: that would have a "dialect" and "nodes"'


def _dialect(value: Any) -> str:
    if value is None:
        refuse("dialect", f"is missing: it takes {', '.join(DOMAINS)}")
    if (name := as_string(value, "dialect").strip().lower()) not in DOMAINS:
        refuse("dialect", f"is {shown(value)}: {choices(name, DOMAINS)}")
    return name


def _opsets(value: Any, dialect: str) -> dict[str, int]:
    """One version, or a version for each domain."""
    if dialect != "onnx":
        if value is not None:
            refuse("opset", f"belongs to the onnx dialect, but this graph's is {dialect}")
        return {DOMAINS[dialect]: 1}
    if value is None:
        refuse("opset", 'is missing: an onnx graph needs one, such as "opset": 21')
    if not isinstance(value, dict):
        return {ONNX: as_integer(value, "opset", 1, "a version number, or an object with one for each domain")}
    return {
        domain or ONNX: as_integer(version, member("opset", domain), 1, "a version number")
        for domain, version in as_object(value, "opset").items()
    }


class GraphReader:
    def __init__(self, dialect: str, opsets: dict[str, int]) -> None:
        self.dialect = dialect
        self.opsets = opsets
        self.calls: dict[tuple[Any, ...], Call] = {}
        self.in_text_order: list[Node] = []
        self.depth = 0

    def graph(self, stated: dict[str, Any], path: str) -> Graph:
        graph = Graph(as_string(_given(stated, "name", ""), member(path, "name")))
        inputs = _given(stated, "inputs", {})
        if not path and not isinstance(inputs, dict) and inputs != []:
            mistyped("inputs", 'an object such as {"x": {"dtype": "float32", "shape": [1, 3]}}', inputs)
        names, types = self.ports(inputs, member(path, "inputs"), is_partial=bool(path))
        if len(set(names)) < len(names):
            refuse(member(path, "inputs"), "names an input twice")
        graph.inputs = {name: types.get(name, Declared()) for name in names}
        constants = member(path, "constants")
        for name, value in as_object(_given(stated, "constants", {}), constants).items():
            place = member(constants, name)
            graph.constants[as_name(name, place)] = read_constant(value, place, self.dialect)
        graph.nodes = self.nodes(stated["nodes"], member(path, "nodes"))
        graph.outputs, graph.declared = self.ports(stated["outputs"], member(path, "outputs"), is_partial=True)
        return graph

    def ports(self, value: Any, path: str, is_partial: bool) -> tuple[list[str], dict[str, Declared]]:
        """A graph's inputs or outputs: a list of names, or an object of types."""
        if not isinstance(value, dict):
            return [as_name(name, f"{path}[{index}]") for index, name in enumerate(_names(value, path))], {}
        types = {
            as_name(name, member(path, name)): read_type(kind, member(path, name), self.dialect, is_partial)
            for name, kind in as_object(value, path).items()
        }
        return list(types), types

    def nodes(self, value: Any, path: str) -> list[Node]:
        nodes = []
        calls = self.calls
        in_text_order = self.in_text_order
        for index, stated in enumerate(as_nodes(value, path)):
            # The usual node passes these few quick tests. Any other is gone through key by key.
            try:
                name = stated.get("name", "")
                inputs = stated["inputs"]
                outputs = stated["outputs"]
                attributes = stated.get("attrs")
                spelt = repr(attributes) if attributes or type(attributes) is not dict else "None"
                call = calls[stated["op"], stated.get("domain"), len(outputs), spelt]
                "".join([name, *inputs, *outputs])  # Raises unless each is a string.
                is_usual = type(inputs) is type(outputs) is list and type(stated) is dict and stated.keys() <= NODE_KEYS
            except (AttributeError, KeyError, TypeError, RecursionError):
                is_usual = False
            if is_usual:
                in_text_order.append(node := Node(name, call, inputs, outputs))
            else:
                node = self.node(stated, f"{path}[{index}]")
            nodes.append(node)
        return nodes

    def node(self, value: Any, path: str) -> Node:
        stated = as_object(value, path, NODE_KEYS, ("op", "outputs"))
        name = as_string(_given(stated, "name", ""), f"{path}.name")
        operator = as_name(stated["op"], f"{path}.op")
        inputs = _names(_given(stated, "inputs", []), f"{path}.inputs")
        outputs = _names(stated["outputs"], f"{path}.outputs")
        domain = self.domain(stated.get("domain"), f"{path}.domain")
        first_inner = len(self.in_text_order)
        opset = self.opsets.get(domain) or newest_opset(domain) or 1
        schema = find_schema(domain, operator, opset) if self.dialect == "onnx" else None
        given = as_object(_given(stated, "attrs", {}), f"{path}.attrs")
        kinds = schema.attributes if schema else {}
        attributes = {
            key: self.attribute(key, item, kinds.get(key, ""), member(f"{path}.attrs", key))
            for key, item in given.items()
            if item is not None
        }
        call = Call(domain, operator, opset, attributes, len(outputs))
        if len(self.in_text_order) == first_inner and not call.bodies:
            call = self.calls.setdefault((domain, operator, len(outputs), repr(sorted(given.items())), "sorted"), call)
            self.calls[operator, stated.get("domain"), len(outputs), repr(given or None)] = call
        node = Node(name, call, inputs, outputs)
        is_op_first = next(key for key in stated if key in ("op", "attrs")) == "op"
        self.in_text_order.insert(first_inner if is_op_first else len(self.in_text_order), node)
        return node

    def domain(self, value: Any, path: str) -> str:
        if value is not None and self.dialect != "onnx":
            refuse(path, f"belongs to the onnx dialect, but this graph's is {self.dialect}")
        domain = DOMAINS[self.dialect] if value in (None, "") else as_string(value, path)
        if domain == ONNX and ONNX not in self.opsets:
            refuse("opset", f"has no version for {ONNX}")
        return domain

    def attribute(self, key: str, value: Any, kind: str, path: str) -> Any:
        """`kind` is the type that the operator's ONNX schema gives the attribute, if there is one."""
        if isinstance(value, str) and self.dialect != "onnx" and key in DTYPE_ATTRIBUTES:
            return read_dtype(value, path)
        if isinstance(value, str) and kind == "int" and key in ONNX_DTYPE_ATTRIBUTES:
            if (dtype := read_dtype(value, path)) not in ONNX_DTYPES:
                refuse(path, f"is {dtype}, which ONNX lacks")
            return ONNX_DTYPES.index(dtype)
        is_lone = kind in ("ints", "floats", "strings") and not isinstance(value, list)
        return self.attribute_value([value] if is_lone else value, kind.removesuffix("s"), path)

    def attribute_value(self, value: Any, kind: str, path: str, depth: int = 0) -> Any:
        if isinstance(value, list):
            if depth == MAX_NESTING:
                refuse(path.partition("[0][0]")[0], f"is nested more than {MAX_NESTING} deep")
            items = tuple([self.attribute_value(item, kind, f"{path}[{i}]", depth + 1) for i, item in enumerate(value)])
            if any(isinstance(item, Graph) for item in items) and (depth or {*map(type, items)} != {Graph}):
                refuse(path, "holds a subgraph, so it must be a flat list of subgraphs")
            return items
        if isinstance(value, dict):
            if kind == "graph" or "nodes" in value or "outputs" in value:
                return self.subgraph(value, path)
            reader = read_type if kind == "type_proto" else read_constant
            return reader(value, path, self.dialect)
        if isinstance(value, float):
            # JSON has one kind of number. Only ONNX has attributes that refuse an integer.
            is_whole = value.is_integer() and abs(value) <= 2**53 and (kind == "int" or self.dialect != "onnx")
            return int(value) if is_whole else value
        if isinstance(value, str):
            return value
        if isinstance(value, bool):
            return int(value) if self.dialect == "onnx" else value
        if kind == "float" and value is not None and abs(value) < 1e308:
            return float(value)
        return as_integer(value, path, wanted="a number, a string, a list or an object")

    def subgraph(self, value: Any, path: str) -> Graph:
        self.depth += 1
        if self.depth > MAX_NESTING:
            refuse(path.partition(".attrs")[0], f"has subgraphs nested more than {MAX_NESTING} deep")
        graph = self.graph(as_object(value, path, GRAPH_KEYS, ("nodes", "outputs")), path)
        self.depth -= 1
        return graph


def _given(stated: dict[str, Any], key: str, default: Any) -> Any:
    """Scripts write null for what they leave out."""
    return default if stated.get(key) is None else stated[key]


def _names(value: Any, path: str) -> list[str]:
    """Tensor names, of which null or an empty one is left out. A lone name serves as a list of one."""
    if isinstance(value, str):
        return [value]
    if not isinstance(value, list):
        mistyped(path, "a list of tensor names", value)
    for index, name in enumerate(value):
        if name is not None and not isinstance(name, str):
            mistyped(f"{path}[{index}]", "a tensor's name", name)
    return [name or "" for name in value]


def _share_ranges(inputs: dict[str, Declared]) -> None:
    """A name is one size wherever it stands, so it lies in every range that is stated for it."""
    shared: dict[str, tuple[int, int | None]] = {}
    for name, kind in inputs.items():
        for axis, (dim, (low, high)) in enumerate(zip(kind.dims or (), kind.ranges or ())):
            if isinstance(dim, str) and not is_placeholder(dim):
                lo, hi = shared.get(dim, (low, high))
                lo = max(lo, low)
                hi = min((end for end in (hi, high) if end is not None), default=None)
                shared[dim] = lo, hi
                if hi is not None and lo > hi:
                    place = f"{member('inputs', name)}.range[{axis}]"
                    refuse(place, f"has no size in common with the range that {shown(dim)} has elsewhere")
    for name, kind in inputs.items():
        if kind.dims and not shared.keys().isdisjoint(kind.dims):
            own = kind.ranges or ((0, None),) * len(kind.dims)
            ranges = tuple(shared.get(dim, pair) if isinstance(dim, str) else pair for dim, pair in zip(kind.dims, own))
            inputs[name] = kind._replace(ranges=ranges)


def _locate(nodes: list[Node], text: str) -> None:
    """The parser keeps no positions, so each node gets the line of its "op" key, if there are just as many."""
    between = re.split(r'"op"(?=\s*:\s*")', text)
    if len(between) == len(nodes) + 1:
        for node, newlines in zip(nodes, accumulate([piece.count("\n") for piece in between])):
            node.line = newlines + 1
