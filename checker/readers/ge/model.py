"""Builds the graph of a GE model from its records, whichever form the file had."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ....rules import GE, Tensor, findings
from ....rules.dialects.ge.descriptors import Descriptor, NodeDescriptors
from ....rules.dialects.ge.dialect import closes_loop
from ....rules.facts.layouts import LETTERED, ND
from ...errors import MAX_NESTING, MAX_NODES, Unreadable
from ...graph.model import Call, Declared, Fault, Graph, Model, Node
from ..contents import left_out, record_unread
from .schema import Record
from .tensors import NO_RECORD, attribute, data_fault, declaration, read_constant, read_descriptor

INPUT_TYPES = ("Data", "RefData", "AippData")
SOURCE_TYPES = (*INPUT_TYPES, "Variable", "VariableV2")
# An operator gets these once the compiler has chosen its kernel.
COMPILER_MARKS = ("imply_type", "_fe_imply_type", "_ge_attr_op_kernel_lib_name", "fusion_scope")
FRAMEWORK_FORMATS = {0: "NCHW", 1: "NCHW", 3: "NHWC", 5: "NCHW"}  # Caffe, MindSpore, TensorFlow and ONNX.
# With its type and its producers, these make up an operator's call.
CALL_FIELDS = ("attr", "input_desc", "output_desc", "subgraph_name")
MAX_OUTPUTS = 4096
BLANK = Descriptor()
EDGE = re.compile(r"(.+):(-1|[0-9]{1,9})", re.DOTALL)


def build_model(record: Record, may_lack_attributes: bool = False) -> Model:
    graphs = record.get("graph") or (record,)
    ops = [op for graph in graphs for op in graph.get("op", ())]
    if not ops:
        raise Unreadable("the GE model has no operators")
    if len(ops) > MAX_NODES:
        raise Unreadable(f"it has {len(ops):,} nodes, and the limit is {MAX_NODES:,}")
    builder = Builder(record, ops, may_lack_attributes)
    builder.unused = {graph.get("name", ""): graph for graph in graphs[1:]}
    model = Model(builder.graph(graphs[0], None, ()), "ge")
    model.faults = builder.faults
    record_unread(model, left_out)
    for name in builder.unused:
        message = f"no operator names the subgraph `{name}`, so it was not checked"
        model.faults.append(Fault(findings.UNCHECKED_OPERATOR, message, hint="list it in a `subgraph_name`"))
    return model


class Operator:
    """An OpDef with its edges read. `outputs` grows where the file describes none, and others read some."""

    __slots__ = ("controls", "edges", "name", "outputs", "record", "type")

    def __init__(self, record: Record) -> None:
        self.record = record
        self.name: str = record.get("name", "")
        self.type: str = record.get("type", "")
        if not (self.name and self.type):
            raise Unreadable(f"the operator `{self.name or self.type}` has no {'type' if self.name else 'name'}")
        self.outputs: tuple[Descriptor, ...] = ()
        self.edges: list[tuple[str, int]] = []
        self.controls: list[str] = []
        for text in record.get("input", ()):
            if not text:
                self.edges.append(("", 0))
            elif not (match := EDGE.fullmatch(text)):
                raise Unreadable(
                    f"the operator `{self.name}` has the input {text[:80]!r}, which is no `producer:index`"
                )
            elif match[2] == "-1":
                self.controls.append(match[1])
            else:
                self.edges.append((match[1], int(match[2])))


class Builder:
    def __init__(self, model: Record, ops: list[Record], may_lack_attributes: bool) -> None:
        self.may_lack_attributes = may_lack_attributes
        self.faults: list[Fault] = []
        self.unused: dict[str, Record] = {}
        self.used: set[str] = set()
        self.calls: dict[tuple[Any, ...], Call] = {}
        # The decoders share the parts that are written alike, so these know a part by its identity.
        self.descriptors: dict[tuple[int, bool], Descriptor] = {}
        self.sides: dict[tuple[int, bool], tuple[Descriptor, ...]] = {}
        self.calls_by_parts: dict[tuple[Any, ...], Call] = {}
        self.is_compiled = "memory_size" in model.get("attr", ()) or any(map(_is_compiled, ops))
        # The briefest dumps keep little but names and edges.
        self.is_bare = not any(op.get("input_desc") or op.get("output_desc") for op in ops)
        chosen = re.search(r"--input_format[= ]+(\w+)", attribute(model, "atc_cmdline", str) or "")
        framework = attribute(model, "framework_type", int)
        default = chosen[1] if chosen else FRAMEWORK_FORMATS.get(-1 if framework is None else framework)
        self.default_format = default if default in LETTERED else ND

    def descriptor(self, port: Record, is_inferred: bool) -> Descriptor:
        key = id(port), is_inferred
        if key not in self.descriptors:
            self.descriptors[key] = read_descriptor(port, is_inferred)
        return self.descriptors[key]

    def side(self, op: Operator, field: str) -> tuple[Descriptor, ...]:
        """The descriptors of an operator's inputs, or of its outputs."""
        ports: Sequence[Record] = op.record.get(field, ())
        is_input = op.type in INPUT_TYPES
        key = id(ports), is_input
        if key not in self.sides:
            found = [self.descriptor(port, self.is_compiled or (is_input and _states_scalar(port))) for port in ports]
            self.sides[key] = tuple(found)
        return self.sides[key]

    def input_side(self, op: Operator) -> tuple[Descriptor, ...]:
        """A source has one input, which is described as its output is."""
        described = self.side(op, "input_desc")
        if op.type in SOURCE_TYPES:
            return (op.outputs or described or (BLANK,))[:1]
        return _padded(described, len(op.edges))

    def graph(self, record: Record, parent: Node | None, scope: tuple[str, ...]) -> Graph:
        graph = Graph(record.get("name", ""))
        ops = list(map(Operator, record.get("op", ())))
        by_name = {op.name: op for op in ops}
        for op in ops:
            op.outputs = self.side(op, "output_desc")
        _add_read_outputs(ops, by_name)
        if parent:
            graph.inputs = {f"input {position}": Declared() for position in range(len(parent.inputs))}
            graph.outputs = [""] * len(parent.outputs)
        for op in ops:
            node = self.node(op, by_name, scope)
            graph.nodes.append(node)
            if op.type in INPUT_TYPES:
                node.inputs = [self.fed(graph, op, by_name) if parent is None else _argument(graph, op)]
            elif op.type == "NetOutput":
                _set_outputs(graph, op, node.inputs, is_root=parent is None)
        return graph

    def fed(self, graph: Graph, op: Operator, by_name: dict[str, Operator]) -> str:
        """Declares a graph input, under the operator's name as ATC's `--input_shape` has it."""
        name = f"{op.name} " if op.name.rpartition(":")[0] in by_name else op.name
        declared = declaration(self.input_side(op)[0])
        if declared.dtype is None and op.record.get("output_desc"):
            declared = declared._replace(dtype=self.descriptor(op.record["output_desc"][0], is_inferred=True).dtype)
        graph.inputs[name] = declared
        return name

    def node(self, op: Operator, by_name: dict[str, Operator], scope: tuple[str, ...]) -> Node:
        inputs, producers = _wiring(op, by_name)
        outputs = [f"{op.name}:{index}" for index in range(len(op.outputs))]
        parts = op.type, len(outputs), *map(id, map(op.record.get, CALL_FIELDS)), *map(id, producers)
        known = self.calls_by_parts.get(parts)
        node = Node(op.name, known or self.new_call(op), inputs, outputs)
        if not known:
            call = node.call
            self.attach_subgraphs(op, node, scope)
            call.descriptors = self.node_descriptors(op, tuple(producers), has_subgraphs=bool(call.bodies))
            if not (call.bodies or any(isinstance(value, Tensor) for value in call.attributes.values())):
                # Equal layers share a call, and so one application of their rule.
                node.call = self.calls.setdefault((op.type, call.descriptors, repr(call.attributes)), call)
                self.calls_by_parts[parts] = node.call
        for name in op.controls:
            if name not in by_name:
                message = f"it waits for `{name}`, which is never defined"
                self.faults.append(Fault(findings.UNDEFINED_TENSOR, message, node, scope))
        if not (known or self.is_compiled):
            self.check_value(op, node, scope)
        return node

    def new_call(self, op: Operator) -> Call:
        attributes = {
            key: read_constant(value, self.held(value)) if type(value) is dict else value
            for key, value in op.record.get("attr", {}).items()
            if key[:1] != "_"
        }
        return Call(GE, op.type, 1, attributes, len(op.outputs))

    def held(self, tensor: Record) -> Descriptor:
        """The descriptor of a tensor that an attribute holds."""
        return self.descriptor(tensor.get("desc", NO_RECORD), is_inferred=True)

    def node_descriptors(
        self, op: Operator, producers: tuple[Descriptor | None, ...], has_subgraphs: bool
    ) -> NodeDescriptors:
        return NodeDescriptors(
            self.input_side(op),
            op.outputs,
            producers,
            is_compiled=self.is_compiled,
            is_bare=self.is_bare,
            may_lack_attributes=self.may_lack_attributes,
            is_fused=self.is_compiled and (attribute(op.record, "fusion_scope", int) or 0) > 0,
            has_subgraphs=has_subgraphs,
            is_format_locked=bool(attribute(op.record, "_format_locked", int)),
            default_format=self.default_format if op.type in INPUT_TYPES else ND,
        )

    def check_value(self, op: Operator, node: Node, scope: tuple[str, ...]) -> None:
        value = attribute(op.record, "value", dict)
        if value and (message := data_fault(value, self.held(value))):
            self.faults.append(Fault(findings.INVALID_TENSOR, message, node, scope))

    def attach_subgraphs(self, op: Operator, node: Node, scope: tuple[str, ...]) -> None:
        names = op.record.get("subgraph_name", ())
        if names and len(scope) >= 2 * MAX_NESTING:
            raise Unreadable(f"its subgraphs are nested more than {MAX_NESTING} deep")
        for name in names:
            if name in self.used:
                raise Unreadable(f"the subgraph `{name}` belongs to more than one operator, or to itself")
            if name in self.unused:
                self.used.add(name)
                node.call.bodies[self.graph(self.unused.pop(name), node, (*scope, op.name, name))] = name
        node.call.attributes["subgraphs"] = tuple(node.call.bodies) if len(node.call.bodies) == len(names) else ()


def _is_compiled(op: Record) -> bool:
    return bool(op.get("output_i")) or ("attr" in op and not op["attr"].keys().isdisjoint(COMPILER_MARKS))


def _states_scalar(port: Record) -> bool:
    """A graph input's shape is never inferred, so an empty one that was set is a scalar's.

    GE marks a shape as set. TorchAir notes PyTorch's own description beside it.
    """
    return bool(attribute(port, "origin_shape_initialized", int) or attribute(port, "_meta", str))


def _padded(side: tuple[Descriptor, ...], count: int) -> tuple[Descriptor, ...]:
    return side + (BLANK,) * (count - len(side))


def _add_read_outputs(ops: list[Operator], by_name: dict[str, Operator]) -> None:
    """An operator that describes no outputs has those that others read."""
    undescribed = {name: op for name, op in by_name.items() if not op.outputs}
    for op in ops if undescribed else ():
        for source, index in op.edges:
            if (producer := undescribed.get(source)) and index < MAX_OUTPUTS:
                producer.outputs = _padded(producer.outputs, index + 1)


def _wiring(op: Operator, by_name: dict[str, Operator]) -> tuple[list[str], list[Descriptor | None]]:
    """The names of a node's inputs, and how the producer of each describes it."""
    edges = () if op.type in SOURCE_TYPES else op.edges
    inputs = []
    producers = []
    for source, index in edges:
        producer = by_name.get(source)
        is_cut = producer and closes_loop(producer.type, op.type)
        inputs.append(f"{source}:{index}" if source and not is_cut else "")
        producers.append(_described(producer, index))
    while inputs and not edges[len(inputs) - 1][0]:
        inputs.pop()
    return inputs, producers


def _described(producer: Operator | None, index: int) -> Descriptor | None:
    """A producer's own word on an output. One with subgraphs may state the greatest shape of its branches."""
    if producer is None or index >= len(producer.outputs) or producer.record.get("subgraph_name"):
        return None
    return producer.outputs[index]


def _argument(graph: Graph, op: Operator) -> str:
    name = f"input {attribute(op.record, '_parent_node_index', int)}"
    return name if name in graph.inputs else ""


def _set_outputs(graph: Graph, op: Operator, names: list[str], is_root: bool) -> None:
    if is_root:
        graph.outputs += filter(None, names)
        return
    places = [attribute(port, "_parent_node_index", int) for port in op.record.get("input_desc", ())]
    for name, place in zip(names, places if any(place is not None for place in places) else range(len(names))):
        if place is not None and 0 <= place < len(graph.outputs):
            graph.outputs[place] = name
